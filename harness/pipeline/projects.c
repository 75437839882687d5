/* Takes a project through its toolchains: in which order, how many at once, and what is left if the run
 * stops. */
#include "pipeline/projects.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "build/order.h"
#include "pipeline/bench_side.h"
#include "pipeline/project_build.h"
#include "pipeline/project_tests.h"
#include "project/ccache.h"

struct Projects {
    ProjectContext context;
    GPtrArray *builds;    /* ProjectBuild: those under way together */
    GHashTable *finished; /* the Units that this process has done with */
    guint total;          /* of all its Units */
};

static void show_progress(const Projects *projects)
{
    guint done = 0, total = 0, first = g_hash_table_size(projects->finished) + 1,
          count = projects->builds->len;
    gboolean known = TRUE;
    for (guint i = 0, expected; i < count; i++) {
        done += project_build_count_files(projects->builds->pdata[i], &expected);
        total += expected;
        known &= expected > 0;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (known)
        g_string_printf(text, "%u/%u CUDA files", done, total);
    else
        g_string_printf(text, "%u CUDA file%s so far", done, done == 1 ? "" : "s");
    if (count > 1 && count == projects->total)
        g_string_append_printf(text, ", in %u toolchains", count);
    else if (count > 1)
        g_string_append_printf(text, ", in toolchains %u to %u of %u", first, first + count - 1,
                               projects->total);
    else if (projects->total > 1)
        g_string_append_printf(text, ", in toolchain %u of %u", first, projects->total);
    console_show_progress(
        projects->context.session->console,
        (Progress){.phase = "building", .share = known ? (double)done / total : 0, .detail = text->str});
}

static void tick(gpointer data)
{
    const Projects *projects = data;
    for (guint i = 0; i < projects->builds->len; i++)
        project_build_tick(projects->builds->pdata[i]);
    show_progress(projects);
}

/* Runs that share a cache take its folders in one order, so that neither waits for the other for ever. */
static int compare_units(gconstpointer a, gconstpointer b)
{
    Cell left = project_cell(*(Unit *const *)a, KIND_BUILD),
         right = project_cell(*(Unit *const *)b, KIND_BUILD);
    return cell_key_compare(&left, &right);
}

static gboolean build_together(Projects *projects, const Unit **units, guint count, GError **error)
{
    g_ptr_array_set_size(projects->builds, 0);
    qsort(units, count, sizeof(gpointer), compare_units);
    const Session *session = projects->context.session;
    for (guint i = 0; i < count; i++) {
        ProjectBuild *build = project_build_new(&projects->context, units[i], error);
        if (!build)
            return FALSE;
        g_ptr_array_add(projects->builds, build);
    }
    for (guint i = 0; i < count; i++)
        project_build_start(projects->builds->pdata[i], MAX(1, session->options->jobs / count));
    pool_set_tick(session->pool, tick, projects);
    gboolean going = pool_run(session->pool, error);
    pool_set_tick(session->pool, NULL, NULL);
    if (!going)
        return FALSE;
    for (guint i = 0; i < count; i++) {
        if (!project_build_finish(projects->builds->pdata[i], error))
            return FALSE;
        g_hash_table_add(projects->finished, (gpointer)units[i]);
    }
    return TRUE;
}

/* A typed command may use every core, or install what it builds, so each is built and tested by itself. So
 * are they where the run may stop, since one whole build tells more than two halves. */
static gboolean build_all(Projects *projects, const GPtrArray *units, GError **error)
{
    gboolean alone = stop_is_possible(projects->context.session->stop);
    for (guint i = 0; i < units->len; i++)
        alone |= ((const Unit *)units->pdata[i])->project->build != NULL;
    guint together = alone ? 1 : projects->context.session->options->jobs;
    gboolean going = TRUE;
    for (guint i = 0; going && i < units->len; i += together)
        going =
            build_together(projects, (const Unit **)units->pdata + i, MIN(together, units->len - i), error);
    return going;
}

/* Ends any build that is still running, and records what its calls have shown. */
static gboolean leave_unfinished(Projects *projects, const GPtrArray *units, GError **error)
{
    const Session *session = projects->context.session;
    GError *failure = NULL;
    if (!pool_run(session->pool, &failure) && !stop_explains(failure, error))
        return FALSE;
    for (guint i = 0; i < projects->builds->len; i++)
        if (!project_build_abandon(projects->builds->pdata[i], error))
            return FALSE;
    for (guint i = 0; i < units->len; i++) {
        Cell cell = project_cell(units->pdata[i], KIND_BUILD);
        if (!g_hash_table_contains(projects->finished, units->pdata[i]))
            run_queue_take_untried(session->queue, &cell, projects->context.selection->rules);
    }
    return TRUE;
}

static gboolean test_installed(Projects *projects, const GPtrArray *units, GError **error)
{
    for (guint i = 0; i < units->len; i++) {
        const Unit *unit = units->pdata[i];
        ProjectTests tests = {.cell = project_cell(unit, KIND_TEST_COMMAND),
                              .command = unit->project->test,
                              .env = environ,
                              .nvcc = unit->toolchain->toolkit->nvcc,
                              .rules = projects->context.selection->rules,
                              .logs = projects->context.logs};
        BenchSpec timed = {tests.cell, unit->project->bench, tests.command, tests.env, tests.rules, TRUE,
                           FALSE};
        if ((tests.command && !project_tests_run(projects->context.session, &tests, error)) ||
            !bench_side_add(projects->context.session, &timed, NULL, error))
            return FALSE;
        g_hash_table_add(projects->finished, (gpointer)unit);
    }
    return TRUE;
}

/* A resumed run builds again what it has, mostly from the cache, which finds any change; but last. */
static GPtrArray *units_in_order(const Projects *projects)
{
    GPtrArray *units = g_ptr_array_new(), *earlier = g_ptr_array_new();
    for (guint i = 0; i < projects->context.selection->units->len; i++) {
        Unit *unit = projects->context.selection->units->pdata[i];
        if (!unit->project)
            continue;
        Cell build = project_cell(unit, KIND_BUILD);
        gboolean built = recorder_find(projects->context.session->recorder, &build) != NULL;
        g_ptr_array_add(built ? earlier : units, unit);
    }
    order_toolchains(units);
    g_ptr_array_extend(units, earlier, NULL, NULL);
    g_ptr_array_unref(earlier);
    return units;
}

static gboolean refresh_tests(Projects *projects, const GPtrArray *units, GError **error)
{
    const Session *session = projects->context.session;
    if (!projects->context.folder.snapshot ||
        (!platforms_can_run(session->platforms) && !recorder_resumed(session->recorder)))
        return TRUE;
    projects->context.test_inputs = text_intern(
        snapshot_whole_digest(projects->context.folder.snapshot, recorder_path(session->recorder)).hex);
    for (guint i = 0; i < units->len; i++) {
        Cell test = project_cell(units->pdata[i], KIND_TEST_COMMAND);
        test.program = projects->context.test_inputs;
        if (!project_tests_refresh(session, &test, error))
            return FALSE;
    }
    return TRUE;
}

gboolean projects_feed(Projects *projects, BundleWriter *bundle, GError **error)
{
    const Session *session = projects->context.session;
    g_autoptr(GPtrArray) units = units_in_order(projects);
    if (!units->len)
        return TRUE;
    if (!refresh_tests(projects, units, error))
        return FALSE;
    projects->context.bundle = bundle;
    const Snapshot *snapshot = projects->context.folder.snapshot;
    gboolean is_public = !snapshot || snapshot->is_public;
    if (bundle && !is_public && !bundle_make_private(bundle, error))
        return FALSE;
    projects->context.logs = logs_open(session, snapshot ? snapshot->top : NULL, is_public, error);
    if (!projects->context.logs)
        return FALSE;
    if (snapshot && !session->options->isolate)
        projects->context.ccache =
            ccache_open(host_cache_folder(session->host), session->options->cache_limit);
    projects->total = units->len;
    GError *failure = NULL;
    gboolean done =
        ((projects->context.folder.snapshot ? build_all : test_installed)(projects, units, &failure) ||
         stop_explains(failure, error)) &&
        leave_unfinished(projects, units, error);
    g_ptr_array_set_size(projects->builds, 0);
    g_clear_pointer(&projects->context.ccache, locked_folder_release);
    logs_close(projects->context.logs, session);
    return done;
}

static const Unit *find_project(const GPtrArray *units)
{
    for (guint i = 0; i < units->len; i++)
        if (((const Unit *)units->pdata[i])->project)
            return units->pdata[i];
    return NULL;
}

Projects *projects_new(Session *session, const Selection *selection, Run *run, GError **error)
{
    const Unit *unit = find_project(selection->units) ?: find_project(selection->other_shards);
    g_autoptr(Projects) projects = g_new(Projects, 1);
    *projects = (Projects){.context = {.session = session, .selection = selection},
                           .finished = g_hash_table_new(NULL, NULL),
                           .builds = g_ptr_array_new_with_free_func((GDestroyNotify)project_build_free)};
    if (unit && !project_folder_read(&projects->context.folder, unit, selection, session, run, error))
        return NULL;
    return g_steal_pointer(&projects);
}

void projects_free(Projects *projects)
{
    g_hash_table_unref(projects->finished);
    g_ptr_array_unref(projects->builds);
    g_clear_pointer(&projects->context.folder.snapshot, snapshot_free);
    g_free(projects);
}
