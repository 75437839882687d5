#include "document/file_rows.h"

#include <string.h>

#include "base/text.h"

enum { NAMES_SHOWN = 3, FOLDED_WIDTH = 90 };

/* What they share at each end is written once, and neither end cuts a number or a character. */
static char *brace_names(const GPtrArray *names)
{
    const char *first = names->pdata[0];
    gsize length = strlen(first), head = length, tail = length;
    for (guint i = 1; i < names->len; i++)
        while (strncmp(first, names->pdata[i], head) != 0 ||
               (head > 0 && (g_ascii_isdigit(first[head - 1]) || first[head - 1] & 0x80)))
            head--;
    for (guint i = 0; i < names->len; i++) {
        const char *rest = (const char *)names->pdata[i] + head;
        while (tail > 0 &&
               (!g_str_has_suffix(rest, first + length - tail) || !g_ascii_ispunct(first[length - tail])))
            tail--;
    }
    GString *text = g_string_new_len(first, (gssize)head);
    for (guint i = 0; i < names->len; i++) {
        const char *rest = (const char *)names->pdata[i] + head;
        g_string_append_printf(text, "%c%.*s", i ? ',' : '{', (int)(strlen(rest) - tail), rest);
    }
    g_string_append_printf(text, "}%s", first + length - tail);
    return g_string_free(text, head + tail < strlen("lib.so") + 1 || text->len > FOLDED_WIDTH);
}

static char *fold_names(const GPtrArray *names)
{
    char *braced = names->len > 1 ? brace_names(names) : NULL;
    if (braced)
        return braced;
    guint shown = 0;
    for (gsize width = 0; shown < MIN(names->len, NAMES_SHOWN) && width < FOLDED_WIDTH / 2; shown++)
        width += strlen(names->pdata[shown]) + (shown ? strlen(", ") : 0);
    return words_join_some(names, shown);
}

typedef struct {
    char *columns;
    GPtrArray *files;
} FileRow;

static void file_row_free(gpointer data)
{
    FileRow *row = data;
    g_free(row->columns);
    g_ptr_array_unref(row->files);
    g_free(row);
}

FileRows *file_rows_new(void)
{
    return g_ptr_array_new_with_free_func(file_row_free);
}

void file_rows_add(FileRows *rows, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *columns = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    guint i = 0;
    while (i < rows->len && strcmp(((FileRow *)rows->pdata[i])->columns, columns) != 0)
        i++;
    if (i == rows->len)
        g_ptr_array_add(rows,
                        g_memdup2(&(FileRow){g_steal_pointer(&columns), g_ptr_array_new()}, sizeof(FileRow)));
    g_ptr_array_add(((FileRow *)rows->pdata[i])->files, (gpointer)file);
}

void file_rows_fill(const FileRows *rows, Table *table, Style first_column)
{
    for (guint i = 0; i < rows->len; i++) {
        const FileRow *row = rows->pdata[i];
        g_auto(GStrv) columns = g_strsplit(row->columns, "\t", -1);
        words_sort(row->files);
        g_autofree char *files = fold_names(row->files);
        table_row(table, NULL);
        for (char **column = columns; *column; column++)
            table_cell(table, column == columns ? first_column : STYLE_PLAIN, "%s", *column);
        table_cell(table, STYLE_PLAIN, "%s", files);
    }
}
