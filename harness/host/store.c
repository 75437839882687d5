#include "host/store.h"

#include "base/files.h"
#include "base/text.h"

char *store_folder(void)
{
    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "archproof", NULL);
    return files_resolve(folder);
}

gboolean store_is_ready(const char *prefix)
{
    g_autofree char *marker = g_build_filename(prefix, STORE_READY, NULL);
    return g_file_test(marker, G_FILE_TEST_EXISTS);
}

GPtrArray *store_prefixes(const char *kind)
{
    GPtrArray *prefixes = words_new();
    g_autofree char *folder = store_folder();
    g_autofree char *start = g_strconcat(kind, "-", NULL);
    g_autoptr(GPtrArray) names = files_list(folder);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *prefix = g_build_filename(folder, names->pdata[i], NULL);
        if (g_str_has_prefix(names->pdata[i], start) && store_is_ready(prefix))
            words_add(prefixes, prefix, NULL);
    }
    return prefixes;
}

gboolean store_is_version(const char *text)
{
    return g_regex_match_simple("^\\d+(\\.\\d+){0,2}\\z", text, G_REGEX_RAW, 0);
}
