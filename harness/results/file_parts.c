#include "results/file_parts.h"

#include <stdio.h>
#include <string.h>

#include "results/reader.h"

static void add_line(GArray *extents, Extent line)
{
    Extent *last = extents->len ? &g_array_index(extents, Extent, extents->len - 1) : NULL;
    if (last && last->end == line.start)
        last->end = line.end;
    else
        g_array_append_val(extents, line);
}

static gboolean place_line(FileParts *parts, const char *text, Extent line)
{
    static const char opening[] = "{\"type\":\"", kernel[] = "\",\"kernel\":\"";
    const char *type = g_str_has_prefix(text, opening) ? text + strlen(opening) : NULL;
    const char *end = type ? strchr(type, '"') : NULL;
    if (!end)
        return FALSE;
    if (g_str_has_prefix(end, kernel)) {
        /* What follows an escape may be spelled in several ways. */
        guint hash = 0;
        for (const char *c = end + strlen(kernel); *c && *c != '"' && *c != '\\'; c++)
            hash = hash * 1000003 + (guchar)*c;
        add_line(parts->parts->pdata[(hash ^ hash >> 16) % parts->parts->len], line);
        return TRUE;
    }
    gboolean of_run = g_str_has_prefix(type, "run\"") || g_str_has_prefix(type, "resume\"") ||
                      g_str_has_prefix(type, "end\"");
    for (guint i = 0; of_run && i < parts->parts->len; i++)
        add_line(parts->parts->pdata[i], line);
    return of_run || g_str_has_prefix(type, "attempt\"") || g_str_has_prefix(type, "base\"");
}

FileParts *file_parts_new(const char *path, guint count)
{
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    g_autoptr(FileParts) parts = g_new(FileParts, 1);
    *parts = (FileParts){g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                         g_array_new(FALSE, TRUE, sizeof(RunCounts))};
    while (parts->parts->len < count)
        g_ptr_array_add(parts->parts, g_array_new(FALSE, FALSE, sizeof(Extent)));
    g_autoptr(GString) text = g_string_new(NULL);
    gboolean sound = TRUE;
    for (Extent line = {0}; sound && reader_next_line(file, text);) {
        line = (Extent){line.end, line.end + (goffset)text->len, line.line + 1};
        sound = text->str[text->len - 1] == '\n' && place_line(parts, text->str, line);
    }
    sound &= !ferror(file);
    (void)fclose(file);
    return sound ? g_steal_pointer(&parts) : NULL;
}

void file_parts_free(FileParts *parts)
{
    g_ptr_array_unref(parts->parts);
    g_array_unref(parts->counts);
    g_free(parts);
}
