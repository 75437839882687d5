/* The build phase: from a selection, through the engine, to the session and perhaps a bundle. */
#include "base/files.h"
#include "base/text.h"
#include "build/bundle.h"
#include "build/engine.h"
#include "checkout/revision.h"
#include "matrix/safety.h"
#include "pipeline/diagnosing.h"
#include "pipeline/feeds.h"
#include "pipeline/pipeline.h"
#include "pipeline/projects.h"

/* Of a budget, once there is a failure to diagnose. */
#define DIAGNOSE_SHARE 0.25

typedef struct {
    const Session *session;
    const Selection *selection;
    BundleWriter *bundle;
    GHashTable *said; /* reasons for not caching */
    Progress progress;
} Building;

static void describe_project(const Selection *selection, Run *run)
{
    g_autofree char *folder = selection_folder(selection);
    Revision revision = folder ? revision_of(folder) : (Revision){0};
    run->project =
        folder && selection_project(selection) ? text_intern(strrchr(folder, '/') + 1) : revision.name;
    run->commit = revision.commit;
    run->edited = revision.edited;
}

static Run *describe_selection(const Selection *selection, const SelectionOptions *wanted)
{
    Run *run = run_new();
    g_autoptr(Hash) keys = hash_new();
    for (guint i = 0; i < selection->units->len; i++) {
        const Unit *unit = selection->units->pdata[i];
        const Toolchain *toolchain = unit->toolchain;
        for (guint row = 0; row < unit_rows(unit); row++)
            hash_text(keys, "flags", unit_cell(unit, row, TARGET_HOST).key[AXIS_FLAGS]);
        if (unit->kind == UNIT_ENTRIES || unit->kind == UNIT_HOST_ENTRY)
            run->not_linked = text_intern("Nothing from the compile database was host-linked; `archproof "
                                          "run FOLDER` builds and tests the whole project.");
        text_list_add(&run->unchecked, run->not_linked);
        text_list_add(&run->toolkits, toolchain->toolkit->version);
        text_list_add(&run->host_compilers, toolchain->host_cxx->name);
    }
    for (guint i = 0; i < selection->notes->len; i++) {
        g_autofree char *note = text_without_home(selection->notes->pdata[i]);
        text_list_add(&run->notes, note);
    }
    describe_project(selection, run);
    run->digest = text_intern(selection->digest.hex);
    run->keys = text_intern(hash_digest(keys).hex);
    g_autofree char *file = selection->matrix_file ? text_without_home(selection->matrix_file) : NULL;
    run->matrix_file = text_intern(file);
    run->as = selection->as;
    run->skip_statuses = selection->skip_statuses;
    run->drivers = selection->drivers;
    run->shard = (int)wanted->shard;
    run->shard_count = (int)wanted->shard_count;
    run->dropped_flags = text_list_of(words_strv(selection->dropped_flags));
    run->entries_left_out = (int)selection->entries_left_out;
    return run;
}

static void take(Building *building, const Unit *unit, const Built *built)
{
    const Session *session = building->session;
    const Toolkit *toolkit = unit->toolchain->toolkit;
    GError *error = NULL;
    if (building->bundle && !bundle_add(building->bundle, toolkit, built, &error))
        pool_fail(session->pool, error);
    if (built->cell.not_cached && built->cell.outcome == OUTCOME_BUILT &&
        g_hash_table_add(building->said, (char *)built->cell.not_cached))
        console_say(session->console, "%s is not cached: %s", unit->name, built->cell.not_cached);
    run_queue_use_toolkit(session->queue, toolkit);
    g_autofree char *library_path = g_strjoinv(":", toolkit->library_dirs);
    run_queue_take(session->queue, built, building->selection->rules, library_path, NULL);
    building->progress.done++;
}

static void report(const EngineEvent *event, gpointer data)
{
    Building *building = data;
    const Session *session = building->session;
    switch (event->kind) {
    case ENGINE_CELL:
        take(building, event->unit, event->built);
        break;
    case ENGINE_UNTRIED:
        run_queue_take_untried(session->queue, &event->built->cell, building->selection->rules);
        return;
    case ENGINE_EARLY_FAILURE:
        recorder_announce(session->recorder, &event->built->cell, building->selection->rules);
        return;
    case ENGINE_PROGRESS:
        building->progress.share = event->share;
        break;
    }
    gboolean diagnoses = session->options->diagnose && stop_saw_failure(session->stop);
    stop_reserve(session->stop, run_queue_reserve(session->queue, session->options->budget) +
                                    (diagnoses ? DIAGNOSE_SHARE * session->options->budget : 0));
    console_show_progress(session->console, building->progress);
}

static gboolean is_recorded(const RunQueue *queue, const Unit *unit)
{
    for (guint i = 0; i < unit_cell_count(unit); i++) {
        Cell cell = unit_cell_at(unit, i);
        if (!run_queue_is_done_with(queue, &cell))
            return FALSE;
    }
    return TRUE;
}

/* A user's code rests on files that the run's digest does not cover, so the engine is always asked again. It
 * answers from the cache where nothing has changed. */
static gboolean may_have_changed(const Unit *unit)
{
    return unit->kind != UNIT_CORPUS || *unit->toolchain->flags;
}

static gboolean build_units(Building *building, GError **error)
{
    const Session *session = building->session;
    const PipelineOptions *options = session->options;
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    g_autoptr(GHashTable) recorded = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < building->selection->units->len; i++) {
        Unit *unit = building->selection->units->pdata[i];
        gboolean again =
            recorder_resumed(session->recorder) && !unit->project && is_recorded(session->queue, unit);
        /* A bundle needs the binaries of finished units too. */
        if (unit->project || (again && !building->bundle && !may_have_changed(unit)))
            continue;
        g_ptr_array_add(units, unit);
        building->progress.total += unit_cell_count(unit);
        if (again)
            g_hash_table_add(recorded, unit);
    }
    Cache *cache = options->isolate ? NULL : session->cache;
    g_autoptr(Costs) costs = costs_new(cache, building->selection->headers, options->isolate);
    EngineOptions engine_options = {
        .jobs = options->jobs,
        .cache = cache,
        .costs = costs,
        .last = recorded,
        .binaries = building->bundle || platforms_can_run(session->platforms),
        .timeout = options->build_timeout,
        .folder = session->workspace->path,
        .headers = building->selection->headers,
        .relocatable_files = building->selection->relocatable_files,
        .report = report,
        .data = building,
    };
    gboolean going = engine_build(session->pool, session->host, units, &engine_options, error);
    stop_reserve(session->stop, 0);
    return going && diagnosing_run(session, building->selection->units, NULL, &engine_options, error);
}

static gboolean check_paths(Host *host, GError **error)
{
    g_autofree char *cache = files_resolve(host_cache_folder(host));
    g_autofree char *headers = files_resource("kernels/include");
    return safety_check_path(cache, PATH_WORK, error) && safety_check_path(headers, PATH_INCLUDE, error);
}

gboolean building_feed(Session *session, const SelectionOptions *wanted, GError **error)
{
    const PipelineOptions *options = session->options;
    g_autoptr(Selection) selection =
        check_paths(session->host, error) ? selection_new(wanted, session->host, error) : NULL;
    if (!selection)
        return FALSE;
    for (guint i = 0; i < selection->notes->len; i++)
        console_say(session->console, "%s", (const char *)selection->notes->pdata[i]);
    g_autoptr(Run) run = describe_selection(selection, wanted);
    g_autoptr(Projects) projects = projects_new(session, selection, run, error);
    if (!projects || (options->bundle && !bundle_check_folder(options->bundle, error)) ||
        !session_open(session, run, error))
        return FALSE;
    recorder_note_toolkits(session->recorder, selection->units);
    recorder_note_other_shards(session->recorder, selection->other_shards);
    g_autoptr(BundleWriter) bundle = options->bundle ? bundle_create(options->bundle, error) : NULL;
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    Building building = {session, selection, bundle, said, {.phase = "building", .counted = "cells"}};
    return (bundle || !options->bundle) && build_units(&building, error) &&
           projects_feed(projects, bundle, error) &&
           (!bundle || bundle_finish(bundle, run, selection->rules,
                                     recorder_results(session->recorder)->untried, error));
}
