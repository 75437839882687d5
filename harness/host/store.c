#include "host/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"

#define READY_FILE ".archproof-ready"

char *store_folder(void)
{
    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "archproof", NULL);
    return files_resolve(folder);
}

gboolean store_is_ready(const char *prefix)
{
    return files_exist_in(prefix, READY_FILE);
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
    return regex_matches(text, "^\\d+(\\.\\d+){0,2}\\z");
}

gboolean store_is_from_wheels(const char *prefix)
{
    g_autofree char *records = g_build_filename(prefix, STORE_WHEEL_RECORDS, NULL);
    return g_file_test(records, G_FILE_TEST_IS_DIR);
}

/* Each package has a record, named NAME-VERSION-BUILD.json by conda and NAME-VERSION.dist-info by pip. */
GHashTable *store_packages(const char *prefix)
{
    GHashTable *packages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) records = words_new();
    for (const char *const *name =
             (const char *[]){"conda-meta", STORE_WHEEL_RECORDS, STORE_SUPPLEMENTS, NULL};
         *name; name++) {
        g_autofree char *folder = g_build_filename(prefix, *name, NULL);
        g_ptr_array_extend_and_steal(records, files_list(folder));
    }
    const GRegex *regex = regex_of("^(.+)-([^-]+)(?:-[^-]+\\.json|\\.dist-info)$");
    for (guint i = 0; i < records->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, records->pdata[i], 0, &match))
            g_hash_table_insert(packages, g_match_info_fetch(match, 1), g_match_info_fetch(match, 2));
    }
    return packages;
}

StoreLock *store_lock(void (*waiting)(void), GError **error)
{
    g_autofree char *path = store_folder();
    g_autoptr(GError) failure = NULL;
    LockedFolder *folder = locked_folder_take(path, LOCK_TRY, FALSE, &failure);
    if (!folder && !failure) {
        waiting();
        folder = locked_folder_take(path, LOCK_WAIT, FALSE, &failure);
    }
    if (!folder) {
        error_set(error, STATUS_ENVIRONMENT, "%s; XDG_DATA_HOME names another place", failure->message);
        return NULL;
    }
    g_autoptr(StoreLock) store = g_new(StoreLock, 1);
    *store = (StoreLock){folder, g_build_filename(path, ".unfinished", NULL)};
    files_remove(store->scratch);
    return files_make_folder(store->scratch, error) ? g_steal_pointer(&store) : NULL;
}

void store_unlock(StoreLock *store)
{
    files_remove(store->scratch);
    locked_folder_release(store->folder);
    g_free(store->scratch);
    g_free(store);
}

gboolean store_source_lacked(const char *prefix, const char *package)
{
    g_autofree char *marker = g_build_filename(prefix, READY_FILE, NULL), *text = NULL;
    g_auto(GStrv) lacked = g_strsplit(g_file_get_contents(marker, &text, NULL, NULL) ? text : "", "\n", -1);
    return text_list_has(lacked, package);
}

gboolean store_publish(const char *staged, const char *prefix, GPtrArray *lacked, GError **error)
{
    g_autofree char *marker = g_build_filename(staged, READY_FILE, NULL), *text = words_join("\n", lacked);
    if (!files_write_text(marker, text, error))
        return FALSE;
    /* An exchange lets builds go on with the toolkit meanwhile. NFS has none, and needs two renames. */
    if (renameat2(AT_FDCWD, staged, AT_FDCWD, prefix, RENAME_EXCHANGE) == 0)
        return TRUE;
    g_autofree char *aside = g_strconcat(staged, ".old", NULL);
    if ((rename(prefix, aside) == 0 || errno == ENOENT) && rename(staged, prefix) == 0)
        return TRUE;
    error_set(error, STATUS_ENVIRONMENT, "cannot put %s in place: %s", prefix, g_strerror(errno));
    (void)rename(aside, prefix);
    return FALSE;
}
