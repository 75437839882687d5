/* A document as HTML. page/page.css styles it. */
#include "document/document.h"
#include "document/escape.h"

static void write_phrase(FILE *out, Phrase phrase)
{
    static const char *const classes[] = {[STYLE_BOLD] = "bold", [STYLE_DIM] = "dim", [STYLE_GOOD] = "good",
                                          [STYLE_WARN] = "warn", [STYLE_BAD] = "bad", [STYLE_CODE] = "code"};
    if (classes[phrase.style])
        fprintf(out, "<span class=\"text-%s\">", classes[phrase.style]);
    escape_write(out, ESCAPE_XML, phrase.text);
    fputs(classes[phrase.style] ? "</span>" : "", out);
}

static void write_table(FILE *out, const Table *table)
{
    fputs("<table>\n", out);
    if (table->caption) {
        fputs("<caption>", out);
        write_phrase(out, (Phrase){table->caption, STYLE_PLAIN});
        fputs("</caption>\n", out);
    }
    for (guint row = 0; row < table_height(table); row++) {
        fputs("<tr>", out);
        for (guint column = 0; column < table->columns; column++) {
            fprintf(out, "<%s class=\"align-%c\">", row ? "td" : "th", table_alignment(table, column));
            write_phrase(out, table_at(table, row, column));
            fputs(row ? "</td>" : "</th>", out);
        }
        fputs("</tr>\n", out);
    }
    fputs("</table>\n", out);
}

/* The scale spans at least a tenth of the first figure, so that noise does not look like a change. A line
 * marks that figure in every row. */
static void write_plot(FILE *out, const Block *plot)
{
    const PlotPoint *all = (const PlotPoint *)plot->estimates->data;
    double least = all->value * 0.95, most = all->value * 1.05;
    for (guint i = 0; i < plot->estimates->len; i++) {
        least = MIN(least, MIN(all[i].low, all[i].value));
        most = MAX(most, MAX(all[i].high, all[i].value));
    }
    double scale = most > least ? 92 / (most - least) : 0, zero = 4 - least * scale;
    fputs("<figure class=\"card plot\"><figcaption>", out);
    write_phrase(out, block_phrase(plot, 0));
    write_phrase(out, block_phrase(plot, 1));
    fputs("</figcaption><table>\n", out);
    for (guint i = 0; i < plot->estimates->len; i++) {
        fputs("<tr><th>", out);
        write_phrase(out, block_phrase(plot, 2 + 2 * i));
        fprintf(out,
                "</th><td class=\"track\"><svg aria-hidden=\"true\"><line class=\"base\" x1=\"%.1f%%\" "
                "x2=\"%.1f%%\" y2=\"100%%\"/><line x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"50%%\" y2=\"50%%\"/>"
                "<circle cx=\"%.1f%%\" cy=\"50%%\" r=\"3\"/></svg></td><td>",
                zero + scale * all->value, zero + scale * all->value, zero + scale * all[i].low,
                zero + scale * all[i].high, zero + scale * all[i].value);
        write_phrase(out, block_phrase(plot, 3 + 2 * i));
        fputs("</td></tr>\n", out);
    }
    fputs("</table></figure>\n", out);
}

/* What goes before a block's text, after it, and after the blocks under it; and around a run of such blocks.
 */
static const struct {
    const char *open, *middle, *close, *open_run, *close_run;
} markup[] = {
    [BLOCK_DOCUMENT] = {"", "", "", "", ""},
    [BLOCK_SECTION] = {"<section>\n<h2>", "</h2>\n", "</section>\n", "", ""},
    [BLOCK_FOLD] = {"<details><summary>", "</summary>\n", "</details>\n", "", ""},
    [BLOCK_PARAGRAPH] = {"<p>", "</p>\n", "", "", ""},
    [BLOCK_ALERT] = {"<p class=\"problem\" role=\"alert\">", "</p>\n", "", "", ""},
    [BLOCK_ITEM] = {"<li>", "", "</li>\n", "<ul>\n", "</ul>\n"},
    [BLOCK_TERM] = {"<dt>", "</dd>\n", "", "<dl>\n", "</dl>\n"},
    [BLOCK_QUOTE] = {"<pre>", "</pre>\n", "", "", ""},
    [BLOCK_TABLE] = {"", "", "", "", ""},
    [BLOCK_PLOT] = {"", "", "", "<div class=\"charts\">\n", "</div>\n"},
};

void document_write_html(const Block *document, FILE *out)
{
    for (guint i = 0; i < document->children->len; i++) {
        const Block *block = block_child(document, i);
        const Block *before = block_child(document, i - 1), *after = block_child(document, i + 1);
        fputs(before && before->kind == block->kind ? "" : markup[block->kind].open_run, out);
        fputs(markup[block->kind].open, out);
        for (guint j = 0; !block->estimates && j < block->phrases->len; j++) {
            fputs(j && block->kind == BLOCK_TERM ? "</dt><dd>" : "", out);
            Phrase phrase = block_phrase(block, j);
            write_phrase(out, block->kind == BLOCK_ALERT ? (Phrase){phrase.text, STYLE_PLAIN} : phrase);
        }
        if (block->estimates && block->estimates->len)
            write_plot(out, block);
        if (block->table)
            write_table(out, block->table);
        fputs(markup[block->kind].middle, out);
        document_write_html(block, out);
        fputs(markup[block->kind].close, out);
        fputs(after && after->kind == block->kind ? "" : markup[block->kind].close_run, out);
    }
}
