/* What a report says, apart from how it looks. A report adds blocks to a document, and a writer lays them out
 * for a terminal, as Markdown or as HTML. All text goes in as it is, and only the writers escape it, so no
 * name or message can become markup. */
#pragma once

#include <stdio.h>

#include "document/table.h"

typedef enum {
    BLOCK_DOCUMENT,
    BLOCK_SECTION,   /* a heading, and the blocks under it */
    BLOCK_FOLD,      /* a section that starts closed, where the format can do that */
    BLOCK_PARAGRAPH, /* under an item, one more sentence of it */
    BLOCK_ALERT,     /* a sentence that must not be missed */
    BLOCK_ITEM,      /* those that follow one another make a list; it may hold further blocks */
    BLOCK_TERM,      /* a word or mark and what it stands for, which may take several lines */
    BLOCK_QUOTE,     /* a line of a tool's output */
    BLOCK_TABLE,
    BLOCK_PLOT, /* only HTML shows it, so it adds nothing to what the text says */
} BlockKind;

/* A figure and its interval. */
typedef struct {
    double value, low, high;
} PlotPoint;

typedef struct {
    BlockKind kind;
    GArray *phrases;     /* Phrase; a term has two */
    GPtrArray *children; /* Block */
    Table *table;
    GArray
        *estimates; /* of a plot. Its phrases are its title and subtitle, and then two for each of these. */
    /* Of a document that goes into someone's own page: Markdown keeps its headings out of that page's
     * outline, and a terminal indents it. */
    gboolean embedded;
} Block;

Block *document_new(void);
void block_free(Block *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Block, block_free)

/* Each adds to `parent`, which owns the result. */
Block *block_section(Block *parent, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
Block *block_fold(Block *parent, const char *title);
Block *block_paragraph(Block *parent, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
Block *block_item(Block *parent, const char *format, ...) G_GNUC_PRINTF(2, 3);
void block_items(Block *parent, const GPtrArray *texts);
void block_alert(Block *parent, Style style, const char *text);
void block_term(Block *parent, Style style, const char *term, const char *meaning);
void block_quote(Block *parent, const char *text);
Table *block_table(Block *parent, const char *align);
Block *block_plot(Block *parent, const char *title, const char *subtitle);
/* A row of a plot. `text` gives its figure. */
void plot_add(Block *plot, const char *label, const char *text, PlotPoint estimate);

/* Goes on with a heading, paragraph or item in another style. */
void block_append(Block *block, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

static inline Phrase block_phrase(const Block *block, guint i)
{
    return g_array_index(block->phrases, Phrase, i);
}

/* NULL before the first and after the last. */
static inline const Block *block_child(const Block *block, guint i)
{
    return i < block->children->len ? block->children->pdata[i] : NULL;
}

/* `width` is the terminal's, in columns; 0 is unlimited. */
void document_write_text(const Block *document, FILE *out, gboolean colour, int width);
void document_write_markdown(const Block *document, FILE *out);
/* Elements for the body of a page, with classes named for the styles. */
void document_write_html(const Block *document, FILE *out);
