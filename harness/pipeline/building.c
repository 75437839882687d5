/* The build phase: from a selection, through the engine, to the session and perhaps a bundle. */
#include "base/files.h"
#include "base/text.h"
#include "build/bundle.h"
#include "build/engine.h"
#include "matrix/safety.h"
#include "pipeline/diagnosing.h"
#include "pipeline/halt.h"
#include "pipeline/projects.h"

/* Of a budget, once there is a failure to diagnose. */
#define DIAGNOSE_SHARE 0.25

typedef struct {
    Pipeline *pipeline;
    const Selection *selection;
    Engine *engine;
    BundleWriter *bundle;
    GHashTable *said; /* reasons for not caching */
    guint finished;   /* cells */
} Building;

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
            text_list_add(&run->unchecked, "Nothing from the compile database was host-linked; `archproof "
                                           "run FOLDER` builds and tests the whole project.");
        text_list_add(&run->toolkits, toolchain->toolkit->version);
        text_list_add(&run->host_compilers, toolchain->host_cxx->name);
    }
    for (guint i = 0; i < selection->notes->len; i++) {
        g_autofree char *note = text_without_home(selection->notes->pdata[i]);
        text_list_add(&run->notes, note);
    }
    run->digest = text_intern(selection->digest.hex);
    run->keys = text_intern(hash_digest(keys).hex);
    run->as = selection->as;
    run->drivers = selection->drivers;
    run->shard = (int)wanted->shard;
    run->shard_count = (int)wanted->shard_count;
    run->dropped_flags = text_list_of(words_strv(selection->dropped_flags));
    run->entries_left_out = (int)selection->entries_left_out;
    return run;
}

static void finished(const Unit *unit, const Built *built, gpointer data)
{
    Building *building = data;
    Pipeline *pipeline = building->pipeline;
    const Toolkit *toolkit = unit->toolchain->toolkit;
    GError *error = NULL;
    if (building->bundle && !bundle_add(building->bundle, toolkit, built, &error))
        pool_fail(pipeline->pool, error);
    if (built->cell.not_cached && built->cell.outcome == OUTCOME_BUILT &&
        g_hash_table_add(building->said, (char *)built->cell.not_cached)) {
        g_autofree char *text = g_strdup_printf("%s is not cached: %s", unit->name, built->cell.not_cached);
        pipeline->options.notice(text, pipeline->options.data);
    }
    session_use_toolkit(pipeline, toolkit);
    g_autofree char *library_path = g_strjoinv(":", toolkit->library_dirs);
    session_take(pipeline, built, building->selection->rules, library_path, NULL);
    pipeline->progress.done = ++building->finished + engine_foreseen(building->engine);
    session_show_progress(pipeline);
}

static void foreseen(const Unit *unit G_GNUC_UNUSED, const Built *built, gpointer data)
{
    Building *building = data;
    halt_foresee(building->pipeline, &built->cell, building->selection->rules);
    building->pipeline->progress.done = building->finished + engine_foreseen(building->engine);
}

static gboolean decides(const Cell *cell, gpointer data)
{
    const Building *building = data;
    return halt_is_decided_by(building->pipeline, cell, building->selection->rules);
}

static gboolean has(const Cell *cell, gpointer data)
{
    return session_has(((const Building *)data)->pipeline, cell);
}

static void left(const Cell *cell, gpointer data)
{
    Building *building = data;
    halt_leave(building->pipeline, cell, building->selection->rules);
}

static void tick(gpointer data)
{
    Building *building = data;
    Pipeline *pipeline = building->pipeline;
    engine_feed(building->engine);
    gboolean diagnoses = pipeline->options.diagnose && pipeline->failed;
    halt_reserve(pipeline, running_reserve(pipeline, pipeline->progress.done) +
                               (diagnoses ? DIAGNOSE_SHARE * pipeline->options.budget : 0));
    pipeline->progress.share = engine_progress(building->engine);
    session_show_progress(pipeline);
}

/* A user's code rests on files that the run's digest does not cover, so the engine is always asked again. It
 * answers from the cache where nothing has changed. */
static gboolean is_finished(const Pipeline *pipeline, const Unit *unit)
{
    if (unit->kind != UNIT_CORPUS || *unit->toolchain->flags)
        return FALSE;
    for (guint i = 0; i < unit->targets->len; i++) {
        Cell cell = unit_cell(unit, 0, target_set_at(unit->targets, i));
        if (!session_has(pipeline, &cell))
            return FALSE;
    }
    return TRUE;
}

static void see_other_shards(Pipeline *pipeline, const GPtrArray *units)
{
    pipeline->saw_other_shards = TRUE;
    for (guint i = 0; pipeline->baseline && i < units->len; i++) {
        const Unit *unit = units->pdata[i];
        /* A project's cells are known only once it is built. */
        pipeline->saw_other_shards &= !unit->project;
        for (guint j = 0; j < unit_rows(unit) * unit->targets->len; j++) {
            Cell cell =
                unit_cell(unit, j / unit->targets->len, target_set_at(unit->targets, j % unit->targets->len));
            baseline_see(pipeline->baseline, &cell, TRUE);
        }
    }
}

static gboolean build_units(Building *building, GError **error)
{
    Pipeline *pipeline = building->pipeline;
    const PipelineOptions *options = &pipeline->options;
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    pipeline->progress = (Progress){.phase = "building", .counted = "cells"};
    for (guint i = 0; i < building->selection->units->len; i++) {
        Unit *unit = building->selection->units->pdata[i];
        /* A bundle needs the binaries of finished units too. */
        if (!unit->project && (building->bundle || !is_finished(pipeline, unit))) {
            g_ptr_array_add(units, unit);
            pipeline->progress.total += unit_rows(unit) * unit->targets->len;
        }
    }
    EngineOptions engine_options = {
        .jobs = options->jobs,
        .isolate = options->isolate,
        .binaries = building->bundle || session_runs(pipeline),
        .timeout = options->build_timeout,
        .cache_limit = options->cache_limit,
        .folder = pipeline->workspace->folder,
        .headers = building->selection->headers,
        .relocatable_files = building->selection->relocatable_files,
        .finished = finished,
        .data = building,
    };
    EngineOptions watched = engine_options;
    watched.foreseen = foreseen;
    watched.decides = decides;
    watched.has = pipeline->resumed ? has : NULL;
    watched.deadline = options->budget > 0
                           ? halt_deadline(pipeline, running_reserve(pipeline, pipeline->progress.total))
                           : 0;
    watched.gpu_arch = session_runs(pipeline) ? g_array_index(pipeline->driver->gpus, Gpu, 0).arch : 0;
    g_autoptr(Engine) engine = engine_new(pipeline->pool, pipeline->host, units, &watched, error);
    building->engine = engine;
    pool_set_tick(pipeline->pool, tick, building);
    GError *failure = NULL;
    gboolean going = engine && (pool_run(pipeline->pool, &failure) || halt_explains(failure, error));
    pool_set_tick(pipeline->pool, NULL, NULL);
    if (going)
        engine_flush(engine, left);
    halt_reserve(pipeline, 0);
    return going && diagnosing_run(pipeline, building->selection->units, NULL, &engine_options, error);
}

static gboolean check_paths(const Pipeline *pipeline, GError **error)
{
    g_autofree char *cache = files_resolve(host_cache_folder(pipeline->host));
    g_autofree char *headers = files_resource("kernels/include");
    return safety_check_path(cache, PATH_WORK, error) && safety_check_path(headers, PATH_INCLUDE, error);
}

gboolean building_feed(Pipeline *pipeline, const SelectionOptions *wanted, GError **error)
{
    const PipelineOptions *options = &pipeline->options;
    g_autoptr(Selection) selection =
        check_paths(pipeline, error) ? selection_new(wanted, pipeline->host, error) : NULL;
    if (!selection)
        return FALSE;
    for (guint i = 0; i < selection->notes->len; i++)
        options->notice(selection->notes->pdata[i], options->data);
    g_autoptr(Run) run = describe_selection(selection, wanted);
    g_autoptr(Projects) projects = projects_new(pipeline, selection, run, error);
    if (!projects || (options->bundle && !bundle_check_folder(options->bundle, error)) ||
        !session_open(pipeline, run, error))
        return FALSE;
    see_other_shards(pipeline, selection->other_shards);
    g_autoptr(BundleWriter) bundle = options->bundle ? bundle_create(options->bundle, error) : NULL;
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    Building building = {pipeline, selection, NULL, bundle, said, 0};
    return (bundle || !options->bundle) && build_units(&building, error) &&
           projects_feed(projects, bundle, error) &&
           (!bundle ||
            bundle_finish(bundle, run, selection->rules, journal_results(pipeline->journal)->untried, error));
}
