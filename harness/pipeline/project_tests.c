#include "pipeline/project_tests.h"

#include "base/files.h"
#include "base/text.h"
#include "pretend/watch.h"
#include "project/checkpoint.h"
#include "project/environment.h"
#include "project/guard.h"
#include "project/jit_caches.h"
#include "project/left_out.h"
#include "project/test_judging.h"
#include "project/test_verdict.h"
#include "project/widening.h"
#include "results/groups.h"
#include "suites/fixtures.h"

typedef struct {
    const Session *session;
    const ProjectTests *tests;
    Shell *shell; /* NULL until the command starts */
    Progress progress;
    gboolean tested; /* the tree has been, since its checkpoint */
} Testing;

static void tick(gpointer data)
{
    Testing *testing = data;
    if (testing->shell)
        shell_tick(testing->shell);
    console_show_progress(testing->session->console, testing->progress);
}

static void record(const Testing *testing, const Platform *platform, Cell *cell)
{
    recorder_expect(testing->session->recorder, platform, testing->tests->rules, cell);
    recorder_add(testing->session->recorder, cell);
}

/* `(test)` is recorded last, so that a resumed run which has it has its tests too. */
static void judge(const Testing *testing, const Platform *platform, const Watch *watch, const char *junit,
                  Cell *whole)
{
    const ProjectTests *tests = testing->tests;
    g_autoptr(Suite) suite = verdict_read_suite(testing->shell, junit);
    g_autoptr(GPtrArray) cells =
        verdict_of_tests(testing->shell, suite, tests->tree, testing->session->skip_statuses, whole);
    test_judging_amend(watch, suite, testing->shell->env,
                       journal_results(recorder_journal(testing->session->recorder)), cells, whole);
    /* The recorder keeps copies, and a large suite should not be in memory twice. */
    for (guint i = 0; i < cells->len; i++) {
        record(testing, platform, cells->pdata[i]);
        g_free(g_steal_pointer(&cells->pdata[i]));
    }
    if (outcome_is_failure(whole->outcome) && tests->tree && !tests->tree->from_bundle && !platform->as) {
        g_autofree char *command =
            g_strconcat("export " JUNIT_VARIABLE "=$(mktemp -u); ", tests->command, NULL);
        whole->command = build_tree_command(tests->tree, command);
    }
    if (tests->tree && !tests->tree->from_bundle)
        left_out_note(tests->tree, testing->shell, whole);
    record(testing, platform, whole);
}

static gboolean run_on(Testing *testing, const Platform *platform, Cell *cell, const char *scratch,
                       GError **error)
{
    const Session *session = testing->session;
    const ProjectTests *tests = testing->tests;
    const BuildTree *tree = tests->tree;
    if (tree && (testing->progress.total > 1 || tests->timed_later) &&
        !(testing->tested ? checkpoint_restore : checkpoint_take)(tree, error))
        return FALSE;
    testing->tested = TRUE;
    g_autofree char *folder = g_build_filename(scratch, "watch", NULL),
                    *junit = g_build_filename(scratch, "junit.xml", NULL);
    g_autofree char *store = tree ? g_build_filename(tree->folder->path, BUILD_TREE_PTX, NULL) : NULL;
    WatchSpec spec = {.platform = *platform,
                      .folder = folder,
                      .code = tree ? tree->top : NULL,
                      .ptx_store = store,
                      .nvcc = tests->nvcc,
                      .cache = host_cache_folder(session->host),
                      .cache_limit = session->options->cache_limit};
    g_autoptr(Watch) watch = files_make_folder(scratch, error) ? watch_new(&spec, error) : NULL;
    g_autofree char *spare = g_build_filename(scratch, "caches", NULL), *here = files_resolve(".");
    g_autoptr(LockedFolder) caches = watch ? jit_caches_open(spec.cache, tree ? tree->folder->path : here,
                                                             platform, cell->program, spare, error)
                                           : NULL;
    if (!caches)
        return FALSE;
    watch_prepare(watch, session->pool);
    if (!pool_run(session->pool, error))
        return FALSE;

    g_auto(GStrv) env = watch_environment(
        watch, environment_with_reports(g_strdupv((char **)tests->env), tests->command, junit));
    g_autofree char *plugin = g_build_filename(scratch, "pytest", NULL);
    env = fixtures_environment(plugin, jit_caches_environment(caches, env));
    env = platform_is_other_gpu(platform) ? widening_test_environment(session->host, env) : env;
    gboolean guarded = tree && !tree->from_bundle;
    env = guarded ? guard_start(tree, env) : env;
    g_autofree char *log = logs_assign(tests->logs, cell);
    g_autoptr(Shell) shell =
        shell_start(session->pool, &(ShellSpec){.command = tests->command,
                                                .folder = tree ? tree->copy : NULL,
                                                .log = log,
                                                .env = env,
                                                .timeout = session->options->test_timeout});
    testing->shell = shell;
    gboolean ended = pool_run(session->pool, error) && shell_check(shell, error) &&
                     (!guarded || guard_check(tree, TRUE, error));
    if (ended && !shell->stopped && shell->result.end == CHILD_EXITED && shell->result.code <= 128)
        jit_caches_keep(caches, cell->program);
    if (ended) {
        watch_read(watch);
        judge(testing, platform, watch, junit, cell);
    }
    testing->shell = NULL;
    return ended;
}

gboolean project_tests_refresh(const Session *session, const Cell *test, GError **error)
{
    const Results *results = journal_results(recorder_journal(session->recorder));
    g_autoptr(GArray) stale = g_array_new(FALSE, FALSE, sizeof(Cell));
    for (guint i = 0; i < results->cells->len; i++) {
        const Cell *cell = results->cells->pdata[i];
        if (cell_is_test(cell) && axes_agree(AXES_TOOLCHAIN, cell, test) && cell->program != test->program)
            g_array_append_val(stale, *cell);
    }
    for (guint i = 0; i < stale->len; i++)
        if (g_hash_table_contains(results->by_key, &g_array_index(stale, Cell, i)) &&
            !journal_retract(recorder_journal(session->recorder), &g_array_index(stale, Cell, i), error))
            return FALSE;
    return TRUE;
}

/* The command is then recorded as built, which gives way to any of its runs. */
static void leave(const Session *session, const ProjectTests *tests, const Cell *placed)
{
    recorder_add_untried(session->recorder, placed);
    Cell cell = tests->cell;
    cell_set_reason(&cell, stop_reason(session->stop), NULL);
    recorder_expect(session->recorder, NULL, tests->rules, &cell);
    recorder_add(session->recorder, &cell);
}

gboolean project_tests_run(const Session *session, const ProjectTests *tests, GError **error)
{
    if (!platforms_can_run(session->platforms)) {
        run_queue_take(session->queue, &(Built){.cell = tests->cell}, tests->rules, NULL, NULL);
        return TRUE;
    }
    g_autoptr(GArray) platforms = platforms_list(session->platforms, tests->targets);
    g_autofree char *scratch = g_build_filename(session->workspace->path, "test", NULL);
    Testing testing = {
        session, tests, NULL, {.phase = "running", .total = platforms->len, .counted = "test runs"}, FALSE};
    pool_set_tick(session->pool, tick, &testing);
    gboolean going = TRUE;
    for (guint i = 0; going && i < platforms->len; i++) {
        const Platform *platform = &g_array_index(platforms, Platform, i);
        Cell cell = tests->cell;
        recorder_expect(session->recorder, platform, tests->rules, &cell);
        testing.progress.done = i;
        testing.progress.share = (double)i / platforms->len;
        if (recorder_find(session->recorder, &cell))
            continue;
        GError *failure = NULL;
        gboolean ran = !stop_has_come(session->stop) && run_on(&testing, platform, &cell, scratch, &failure);
        going = !failure || stop_explains(failure, error);
        if (going && !ran)
            leave(session, tests, &cell);
        files_remove(scratch);
    }
    pool_set_tick(session->pool, NULL, NULL);
    if (tests->tree && !tests->timed_later)
        checkpoint_drop(tests->tree);
    return going;
}
