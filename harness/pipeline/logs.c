#include "pipeline/logs.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"

static char *folder_beside(const char *results)
{
    gsize length = strlen(results) - (g_str_has_suffix(results, ".jsonl") ? strlen(".jsonl") : 0);
    return g_strdup_printf("%.*s.logs", (int)length, results);
}

Logs *logs_open(const Session *session, const char *project, gboolean is_public, GError **error)
{
    const char *named = g_getenv(LOGS_VARIABLE), *path = recorder_path(session->recorder);
    g_autofree char *results = files_resolve(path), *cache = files_resolve(host_cache_folder(session->host));
    g_autofree char *folder = NULL;
    Logs logs = {.run = digest_of(results, strlen(results)), .mode = is_public ? 0666 : 0600};
    if (named && *named) {
        folder = g_strdup(named);
    } else if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_str_has_prefix(path, "/dev/") &&
               !(project && files_is_inside(results, project)) && !files_is_inside(results, cache)) {
        folder = folder_beside(path);
    } else {
        folder = cache_project_path(cache, logs.run);
        logs.kept = locked_folder_take(folder, LOCK_WAIT, TRUE, error);
        if (!logs.kept)
            return NULL;
    }
    if (!logs.kept && !files_make_folder(folder, error))
        return NULL;
    logs.folder = g_steal_pointer(&folder);
    return g_memdup2(&logs, sizeof logs);
}

/* The logs are still held, so that the report never names one that is gone. */
void logs_close(Logs *logs, const Session *session)
{
    cache_trim(session->cache, session->options->cache_limit);
    g_clear_pointer(&logs->kept, locked_folder_release);
    g_free(logs->folder);
    g_free(logs);
}

char *logs_assign(const Logs *logs, Cell *cell)
{
    g_autoptr(Hash) hash = hash_new();
    hash_text(hash, "run", logs->run.hex);
    FOR_EACH_AXIS (axis, AXES_ALL)
        hash_text(hash, axis_name(axis), cell->key[axis]);
    g_autofree char *as = cell_as_name(cell) ? g_strdelimit(g_strdup(cell_as_name(cell)), " ", '-') : NULL;
    char *path =
        g_strdup_printf("%s/%s-%s%s%s-%.8s.log", logs->folder,
                        cell->kind == KIND_BUILD ? "build"
                        : cell_is_bench(cell)    ? "bench"
                                                 : "test",
                        cell->key[AXIS_TOOLKIT], as ? "-as-" : "", as ? as : "", hash_digest(hash).hex);
    /* If it cannot be made, its command says so. */
    files_remove(path);
    files_write(path, NULL, 0, logs->mode, NULL);
    g_autofree char *shown = text_without_home(path);
    cell->log = text_intern(shown);
    return path;
}
