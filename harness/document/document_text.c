/* A document for a terminal. What a block holds is indented under it. */
#include <string.h>

#include "document/document.h"
#include "document/escape.h"
#include "document/terminal.h"

enum { STEP = 2, TERM_WIDTH = 12 };

static void write_line(const Terminal *terminal, const Block *block, int indent, const char *lead)
{
    fprintf(terminal->out, "%*s%s", indent, "", lead);
    for (guint i = 0; i < block->phrases->len; i++)
        terminal_write(terminal, block_phrase(block, i));
    fputc('\n', terminal->out);
}

/* Words share a column, in every list of them. Single marks need no such room. */
static void write_term(const Terminal *terminal, const Block *block, int indent)
{
    int used = terminal_width_of(block_phrase(block, 0).text);
    int width = used > 1 ? MAX(used + STEP, TERM_WIDTH) : used * (1 + STEP);
    fprintf(terminal->out, "%*s", indent, "");
    terminal_write(terminal, block_phrase(block, 0));
    g_autofree char *meaning = escape_text(ESCAPE_TERMINAL_LINES, block_phrase(block, 1).text);
    g_auto(GStrv) lines = g_strsplit(*meaning ? meaning : " ", "\n", -1);
    for (char **line = lines; *line; line++)
        fprintf(terminal->out, "%*s%s\n", line == lines ? width - used : indent + width, "", *line);
}

static gboolean stands_apart(const Block *block)
{
    return block->kind == BLOCK_SECTION || block->kind == BLOCK_FOLD || block->kind == BLOCK_TABLE;
}

static void write_children(const Terminal *terminal, const Block *parent, int indent)
{
    const Block *before = NULL;
    for (guint i = 0; i < parent->children->len; i++) {
        const Block *block = block_child(parent, i);
        if (block->kind == BLOCK_PLOT)
            continue;
        if (before && (stands_apart(before) || stands_apart(block) ||
                       (before->kind == BLOCK_TERM) != (block->kind == BLOCK_TERM)))
            fputc('\n', terminal->out);
        int own = parent->kind == BLOCK_ITEM && block->kind == BLOCK_ITEM ? indent + STEP : indent;
        if (block->kind == BLOCK_TABLE)
            terminal_write_table(terminal, block->table, own);
        else if (block->kind == BLOCK_TERM)
            write_term(terminal, block, MAX(own, STEP));
        else
            write_line(terminal, block, own, block->kind == BLOCK_QUOTE ? "> " : "");
        write_children(terminal, block, own + STEP);
        before = block;
    }
}

void document_write_text(const Block *document, FILE *out, gboolean colour, int width)
{
    write_children(&(Terminal){out, colour, width}, document, document->embedded ? STEP : 0);
}
