/* A document as GitHub's Markdown. Users keep such text in their READMEs and check it with `report --check`,
 * so any change to the layout makes their tables stale. */
#include <string.h>

#include "document/document.h"
#include "document/escape.h"

typedef struct {
    FILE *out;
    gboolean embedded;
} Markdown;

/* Nothing can be escaped between backticks. */
static gboolean is_plain_code(const char *text)
{
    return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.")];
}

static void write_phrase(FILE *out, Phrase phrase)
{
    if (phrase.style == STYLE_CODE && is_plain_code(phrase.text)) {
        fprintf(out, "`%s`", phrase.text);
        return;
    }
    const char *mark = *phrase.text && (phrase.style == STYLE_BOLD || phrase.style == STYLE_BAD) ? "**" : "";
    fputs(mark, out);
    escape_write(out, ESCAPE_MARKDOWN, phrase.text);
    fputs(mark, out);
}

/* Without `styled`, the text stands within markup that styles all of it. */
static void write_between(FILE *out, const char *before, const Block *block, gboolean styled,
                          const char *after)
{
    fputs(before, out);
    for (guint i = 0; i < block->phrases->len; i++) {
        Phrase phrase = block_phrase(block, i);
        /* Leading spaces would make code of a line. */
        write_phrase(out, (Phrase){phrase.text + (i ? 0 : strspn(phrase.text, " ")),
                                   styled ? phrase.style : STYLE_PLAIN});
    }
    fputs(after, out);
}

static void write_table(FILE *out, const Table *table)
{
    if (table->caption) {
        write_phrase(out, (Phrase){table->caption, STYLE_BOLD});
        fputs("\n\n", out);
    }
    for (guint row = 0; row < table_height(table); row++) {
        for (guint column = 0; column < table->columns; column++) {
            fputs("| ", out);
            write_phrase(out, table_at(table, row, column));
            fputc(' ', out);
        }
        fputs("|\n", out);
        for (guint column = 0; row == 0 && column < table->columns; column++) {
            char align = table_alignment(table, column);
            fprintf(out, "|%s---%s", align == 'c' ? ":" : "", align == 'l' ? "" : ":");
        }
        fputs(row == 0 ? "|\n" : "", out);
    }
}

static void write_children(const Markdown *markdown, const Block *parent, guint first, int indent);

/* Terms run on in one paragraph, since a legend should not outweigh its table. */
static void write_term(FILE *out, const Block *block, const Block *next)
{
    write_phrase(out, (Phrase){block_phrase(block, 0).text, STYLE_BOLD});
    fputs(*block_phrase(block, 0).text ? ": " : "", out);
    write_phrase(out, block_phrase(block, 1));
    fputs(next && next->kind == BLOCK_TERM ? ". " : ".\n", out);
}

static void write_item(const Markdown *markdown, const Block *item, int indent)
{
    guint i = 0;
    write_between(markdown->out, "- ", item, TRUE, "");
    for (; block_child(item, i) && block_child(item, i)->kind == BLOCK_PARAGRAPH; i++)
        write_between(markdown->out, ". ", block_child(item, i), TRUE, "");
    fputc('\n', markdown->out);
    write_children(markdown, item, i, indent + 2);
}

static void write_block(const Markdown *markdown, const Block *block, int indent)
{
    FILE *out = markdown->out;
    switch (block->kind) {
    case BLOCK_SECTION:
        write_between(out, markdown->embedded ? "**" : "### ", block, FALSE,
                      markdown->embedded ? "**\n" : "\n");
        fputs(block->children->len ? "\n" : "", out);
        write_children(markdown, block, 0, indent);
        break;
    case BLOCK_FOLD:
        fputs("<details><summary>", out);
        escape_write(out, ESCAPE_XML, block_phrase(block, 0).text);
        fputs("</summary>\n\n", out);
        write_children(markdown, block, 0, indent);
        fputs("\n</details>\n", out);
        break;
    case BLOCK_ALERT:
        write_between(out, "> **", block, FALSE,
                      g_str_has_suffix(block_phrase(block, 0).text, ".") ? "**\n" : ".**\n");
        break;
    case BLOCK_ITEM:
        write_item(markdown, block, indent);
        break;
    case BLOCK_TABLE:
        write_table(out, block->table);
        break;
    default:
        write_between(out, block->kind == BLOCK_QUOTE ? "> " : "", block, TRUE, "\n");
    }
}

static void write_children(const Markdown *markdown, const Block *parent, guint first, int indent)
{
    for (guint i = first; i < parent->children->len; i++) {
        const Block *block = block_child(parent, i), *before = i > first ? block_child(parent, i - 1) : NULL;
        if (block->kind == BLOCK_PLOT)
            continue;
        gboolean goes_on =
            before && before->kind == block->kind && (block->kind == BLOCK_ITEM || block->kind == BLOCK_TERM);
        fprintf(markdown->out, "%s%*s", before && !goes_on ? "\n" : "", indent, "");
        if (block->kind == BLOCK_TERM)
            write_term(markdown->out, block, block_child(parent, i + 1));
        else
            write_block(markdown, block, indent);
    }
}

void document_write_markdown(const Block *document, FILE *out)
{
    write_children(&(Markdown){out, document->embedded}, document, 0, 0);
}
