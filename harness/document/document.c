#include "document/document.h"

static void phrase_clear(gpointer phrase)
{
    g_free((char *)((Phrase *)phrase)->text);
}

static Block *block_new(Block *parent, BlockKind kind)
{
    Block *block = g_new(Block, 1);
    *block = (Block){.kind = kind,
                     .phrases = g_array_new(FALSE, FALSE, sizeof(Phrase)),
                     .children = g_ptr_array_new_with_free_func((GDestroyNotify)block_free)};
    g_array_set_clear_func(block->phrases, phrase_clear);
    if (parent)
        g_ptr_array_add(parent->children, block);
    return block;
}

Block *document_new(void)
{
    return block_new(NULL, BLOCK_DOCUMENT);
}

void block_free(Block *block)
{
    g_array_unref(block->phrases);
    g_ptr_array_unref(block->children);
    g_clear_pointer(&block->table, table_free);
    g_clear_pointer(&block->estimates, g_array_unref);
    g_free(block);
}

G_GNUC_PRINTF(3, 0) static Block *append(Block *block, Style style, const char *format, va_list arguments)
{
    g_array_append_vals(block->phrases, &(Phrase){g_strdup_vprintf(format, arguments), style}, 1);
    return block;
}

void block_append(Block *block, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(block, style, format, arguments);
    va_end(arguments);
}

Block *block_section(Block *parent, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Block *block = append(block_new(parent, BLOCK_SECTION), style, format, arguments);
    va_end(arguments);
    return block;
}

Block *block_paragraph(Block *parent, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Block *block = append(block_new(parent, BLOCK_PARAGRAPH), style, format, arguments);
    va_end(arguments);
    return block;
}

Block *block_item(Block *parent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Block *block = append(block_new(parent, BLOCK_ITEM), STYLE_PLAIN, format, arguments);
    va_end(arguments);
    return block;
}

void block_items(Block *parent, const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        block_item(parent, "%s", (const char *)texts->pdata[i]);
}

Block *block_fold(Block *parent, const char *title)
{
    Block *block = block_new(parent, BLOCK_FOLD);
    block_append(block, STYLE_BOLD, "%s", title);
    return block;
}

void block_alert(Block *parent, Style style, const char *text)
{
    block_append(block_new(parent, BLOCK_ALERT), style, "%s", text);
}

void block_term(Block *parent, Style style, const char *term, const char *meaning)
{
    Block *block = block_new(parent, BLOCK_TERM);
    block_append(block, style, "%s", term);
    block_append(block, STYLE_PLAIN, "%s", meaning);
}

void block_quote(Block *parent, const char *text)
{
    block_append(block_new(parent, BLOCK_QUOTE), STYLE_PLAIN, "%s", text);
}

Block *block_plot(Block *parent, const char *title, const char *subtitle)
{
    Block *plot = block_new(parent, BLOCK_PLOT);
    plot->estimates = g_array_new(FALSE, FALSE, sizeof(PlotPoint));
    block_append(plot, STYLE_CODE, "%s", title);
    block_append(plot, STYLE_DIM, "%s", subtitle);
    return plot;
}

void plot_add(Block *plot, const char *label, const char *text, PlotPoint estimate)
{
    block_append(plot, STYLE_PLAIN, "%s", label);
    block_append(plot, STYLE_PLAIN, "%s", text);
    g_array_append_val(plot->estimates, estimate);
}

Table *block_table(Block *parent, const char *align)
{
    return block_new(parent, BLOCK_TABLE)->table = table_new(align);
}
