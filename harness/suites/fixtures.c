#include "suites/fixtures.h"

#include <string.h>

#include "base/carry.h"
#include "base/env.h"
#include "base/files.h"
#include "base/text.h"

#define VARIABLE "ARCHPROOF_FIXTURES"
#define METADATA "archproof_fixtures-1.dist-info"

CARRY(fixtures_plugin, "harness/suites/archproof_fixtures.py");

/* As an installed package, since a plugin that is asked for by name stops a pytest with another PYTHONPATH.
 */
GStrv fixtures_environment(const char *folder, GStrv env)
{
    const char *const files[][2] = {
        {"archproof_fixtures.py", fixtures_plugin},
        {METADATA "/METADATA", "Metadata-Version: 2.1\nName: archproof-fixtures\nVersion: 1\n"},
        {METADATA "/entry_points.txt", "[pytest11]\narchproof = archproof_fixtures\n"},
    };
    g_autofree char *metadata = g_build_filename(folder, METADATA, NULL),
                    *list = g_build_filename(folder, "uses", NULL);
    gboolean written = files_make_folder(metadata, NULL);
    for (gsize i = 0; written && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i][0], NULL);
        written = files_write_text(path, files[i][1], NULL);
    }
    return written ? g_environ_setenv(env_join(env, "PYTHONPATH", NULL, ":", folder), VARIABLE, list, TRUE)
                   : env;
}

gboolean fixtures_count_tests(char *const *env, guint *done, guint *total)
{
    g_autofree char *path = g_strconcat(g_environ_getenv((char **)env, VARIABLE) ?: "", ".count", NULL),
                    *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return FALSE;
    char *rest;
    *done = (guint)g_ascii_strtoull(text, &rest, 10);
    *total = (guint)g_ascii_strtoull(rest, NULL, 10);
    return TRUE;
}

GHashTable *fixtures_read(char *const *env)
{
    GHashTable *uses = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    const char *path = env ? g_environ_getenv((char **)env, VARIABLE) : NULL;
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!path || !g_file_get_contents(path, &text, &size, NULL))
        return uses;
    for (const char *at = text, *test; (test = at + strlen(at) + 1) < text + size;) {
        const char *fixture = text_intern(at);
        if (!g_hash_table_contains(uses, fixture))
            g_hash_table_insert(uses, (char *)fixture, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(uses, fixture), (char *)text_intern(test));
        at = MIN(test + strlen(test) + 1, text + size);
    }
    return uses;
}
