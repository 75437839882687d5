#include "pipeline/project_folder.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "pipeline/logs.h"
#include "project/environment.h"
#include "project/presets.h"
#include "project/systems.h"

/* Results that -o does not name would go to results/ in the current folder. */
static gboolean keep_results_out(Session *session, const char *project, const char *cache, GError **error)
{
    g_autofree char *here = files_resolve("results"), *folder = g_build_filename(cache, "results", NULL);
    if (session->output || !files_is_inside(here, project))
        return TRUE;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *path = g_strdup_printf("%s/run-%s-%08x.jsonl", folder, date, g_random_int());
    session->output = text_intern(path);
    return files_make_folder(folder, error);
}

static gboolean read_folder(ProjectFolder *folder, Session *session, GError **error)
{
    const Project *project = folder->project;
    g_autofree char *cache = files_resolve(host_cache_folder(session->host));
    g_autofree char *logs = g_getenv(LOGS_VARIABLE) ? files_resolve(g_getenv(LOGS_VARIABLE)) : NULL;
    if (strpbrk(cache, " :;") || strcmp(cache, project->folder) == 0)
        return error_set(
            error, STATUS_INPUT,
            "a project is built in the cache, which cannot be %s: its path must have no space, : or ;, and "
            "must not be the project's; choose another with --cache",
            cache);
    g_autofree char *bundle = session->options->bundle ? files_resolve(session->options->bundle) : NULL;
    folder->own_paths = text_list_of((char *[]){cache, logs ?: bundle, logs ? bundle : NULL, NULL});
    SnapshotSpec spec = {project->folder, project->copies, folder->own_paths,
                         MAX(session->options->cache_limit, CACHE_DEFAULT_LIMIT)};
    folder->snapshot = snapshot_new(&spec, error);
    if (!folder->snapshot)
        return FALSE;
    for (guint i = 0; i < folder->snapshot->unreadable->len; i++)
        console_say(session->console, "%s cannot be read, and is left out of the copy",
                    (char *)folder->snapshot->unreadable->pdata[i]);
    return keep_results_out(session, folder->snapshot->top, cache, error);
}

static gboolean uses_presets(const GPtrArray *units)
{
    for (guint i = 0; i < units->len; i++) {
        const Project *project = ((const Unit *)units->pdata[i])->project;
        if (project && (project->preset || strstr(project->build ?: project->cmake ?: "", "--preset")))
            return TRUE;
    }
    return FALSE;
}

static void note_presets(const Project *project, const Selection *selection, Run *run)
{
    g_autoptr(GPtrArray) names = presets_names(project->folder);
    if (!names->len || uses_presets(selection->units) || uses_presets(selection->other_shards))
        return;
    g_autofree char *some = words_join_some(names, 6);
    g_autofree char *sentence = g_strdup_printf(
        "No CMake preset was chosen, though the project has some: %s. --preset NAME builds with one.", some);
    text_list_add(&run->unchecked, sentence);
}

/* So that a configuration that cannot be built is refused before any is. */
static gboolean check_configurations(const ProjectFolder *folder, const GPtrArray *units,
                                     const Session *session, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < units->len; i++) {
        const Project *project = ((const Unit *)units->pdata[i])->project;
        Commands commands;
        if (!project || !g_hash_table_add(seen, (gpointer)project))
            continue;
        if (!environment_check(project, error) ||
            !systems_choose(project, folder->snapshot, &commands, error))
            return FALSE;
        if (commands.note && g_hash_table_add(seen, (gpointer)commands.note))
            console_say(session->console, "%s", commands.note);
    }
    return TRUE;
}

gboolean project_folder_read(ProjectFolder *folder, const Unit *unit, const Selection *selection,
                             Session *session, Run *run, GError **error)
{
    const Project *project = unit->project;
    const char *config = unit->toolchain->config;
    *folder = (ProjectFolder){.project = project};
    if (project->folder && (!read_folder(folder, session, error) ||
                            !check_configurations(folder, selection->units, session, error)))
        return FALSE;
    if (project->folder)
        note_presets(project, selection, run);
    else
        text_list_add(&run->unchecked, "The tests ran on code that archproof did not build, so the toolchain "
                                       "that is named is only this host's.");
    g_autoptr(Hash) hash = hash_new();
    hash_text(hash, "selection", run->digest);
    /* The selection's digest has each configuration's own, and shards must agree. */
    hash_text(hash, "build", config ? NULL : project->build);
    hash_text(hash, "test", config ? NULL : project->test);
    hash_words(hash, "copy", project->copies);
    hash_text(hash, "code", folder->snapshot ? snapshot_code_digest(folder->snapshot).hex : NULL);
    run->digest = text_intern(hash_digest(hash).hex);
    return TRUE;
}
