#include "pipeline/test_run.h"

#include "base/exit_statuses.h"
#include "base/files.h"
#include "base/text.h"
#include "project/environment.h"
#include "project/guard.h"
#include "project/jit_caches.h"
#include "project/left_out.h"
#include "project/test_judging.h"
#include "project/test_verdict.h"
#include "project/widening.h"
#include "suites/fixtures.h"

static gboolean open_folders(TestRun *run, GError **error)
{
    const ProjectTests *tests = run->tests;
    const BuildTree *tree = run->tree;
    g_autofree char *folder = g_build_filename(run->scratch, "watch", NULL),
                    *store = tree ? build_tree_part(tree, BUILD_TREE_PTX) : NULL;
    WatchSpec spec = {.platform = *run->platform,
                      .folder = folder,
                      .code = tree ? tree->top : NULL,
                      .ptx_store = store,
                      .nvcc = tests->nvcc,
                      .cache = host_cache_folder(run->session->host),
                      .cache_limit = run->session->options->cache_limit};
    run->watch = files_make_folder(run->scratch, error) ? watch_new(&spec, error) : NULL;
    /* The caches that go by files also hold their paths. */
    run->inputs = g_strconcat(run->whole.program ?: "", tree && tree != tests->tree ? tree->top : NULL, NULL);
    g_autofree char *spare = g_build_filename(run->scratch, "caches", NULL), *here = files_resolve(".");
    if (run->watch)
        run->caches = jit_caches_open(spec.cache, tree ? tests->tree->folder->path : here, run->platform,
                                      run->inputs, spare, error);
    return run->caches != NULL;
}

TestRun *test_run_new(const Session *session, const ProjectTests *tests, const Platform *platform,
                      const BuildTree *tree, GStrv env, gboolean keeps_log, GError **error)
{
    static guint serial;
    g_autoptr(TestRun) run = g_new(TestRun, 1);
    *run = (TestRun){session, tests, platform, tree, .env = env, .whole = tests->cell};
    recorder_expect(session->recorder, platform, tests->rules, &run->whole);
    run->scratch = g_strdup_printf("%s/test-%u", session->workspace->path, serial++);
    run->junit = g_build_filename(run->scratch, "junit.xml", NULL);
    if (!open_folders(run, error))
        return NULL;
    g_autofree char *plugin = g_build_filename(run->scratch, "pytest", NULL);
    env = watch_environment(run->watch, environment_with_reports(env, tests->command, run->junit));
    env = fixtures_environment(plugin, jit_caches_environment(run->caches, env));
    env = platform_is_other_gpu(platform) ? widening_test_environment(session->host, env) : env;
    run->env = build_tree_has_checkout(run->tree) || tree != tests->tree ? guard_start(tree, env) : env;
    run->log =
        keeps_log ? logs_assign(tests->logs, &run->whole) : g_build_filename(run->scratch, "log", NULL);
    watch_prepare(run->watch, session->pool);
    return g_steal_pointer(&run);
}

void test_run_free(TestRun *run)
{
    g_clear_pointer(&run->unsure, g_ptr_array_unref);
    g_clear_pointer(&run->cells, g_ptr_array_unref);
    g_clear_pointer(&run->suite, suite_free);
    g_clear_pointer(&run->shell, shell_free);
    g_clear_pointer(&run->caches, locked_folder_release);
    g_clear_pointer(&run->watch, watch_free);
    files_remove(run->scratch);
    g_strfreev(run->env);
    g_free(run->scratch);
    g_free(run->junit);
    g_free(run->log);
    g_free(run->inputs);
    g_free(run);
}

void test_run_tick(TestRun *run)
{
    if (run->shell)
        shell_tick(run->shell);
    else if (watch_is_prepared(run->watch))
        run->shell =
            shell_start(run->session->pool, &(ShellSpec){.command = run->tests->command,
                                                         .folder = run->tree ? run->tree->copy : NULL,
                                                         .log = run->log,
                                                         .env = run->env,
                                                         .timeout = run->session->options->test_timeout});
}

gboolean test_run_has_ended(const TestRun *run)
{
    return run->shell && !run->shell->child;
}

/* The whole command's name is NULL. */
static void count_skip(GHashTable *skips, const char *name)
{
    g_hash_table_insert(skips, (char *)name,
                        GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(skips, name)) + 1));
}

void test_run_count_skips(TestRun *run, GHashTable *skips)
{
    run->suite = verdict_read_suite(run->shell, run->junit);
    if (exit_statuses_have(run->session->skip_statuses, run->shell->result.code) ||
        (run->suite->reported && !run->suite->tests->len))
        count_skip(skips, NULL);
    for (guint i = 0; i < run->suite->tests->len; i++) {
        const SuiteTest *test = &g_array_index(run->suite->tests, SuiteTest, i);
        if (test->outcome == OUTCOME_BUILT)
            count_skip(skips, test->name);
    }
}

void test_run_doubt_skips(TestRun *run, GHashTable *skips, guint runs)
{
    g_autoptr(GPtrArray) earlier = run->unsure;
    run->unsure = g_ptr_array_new();
    for (guint i = 0, next = 0; i <= run->cells->len; i++) {
        gboolean whole = i == run->cells->len;
        Cell *cell = whole ? &run->whole : run->cells->pdata[i];
        const char *name = whole ? NULL : g_array_index(run->suite->tests, SuiteTest, i).name;
        gboolean was = next < earlier->len && earlier->pdata[next] == cell;
        next += was;
        if (was || (cell->reason_code == REASON_SKIPPED && !(whole && i) &&
                    GPOINTER_TO_UINT(g_hash_table_lookup(skips, name)) < runs))
            g_ptr_array_add(run->unsure, cell);
    }
}

gboolean test_run_judge(TestRun *run, GError **error)
{
    const Shell *shell = run->shell;
    if (!shell_check(shell, error) ||
        (build_tree_has_checkout(run->tree) && !guard_check(run->tree, TRUE, error)))
        return FALSE;
    if (!shell->stopped && shell->result.end == CHILD_EXITED && shell->result.code <= 128)
        jit_caches_keep(run->caches, run->inputs);
    g_clear_pointer(&run->caches, locked_folder_release);
    watch_read(run->watch);
    run->suite = run->suite ?: verdict_read_suite(shell, run->junit);
    run->cells = verdict_of_tests(shell, run->suite, run->tree, run->session->skip_statuses, &run->whole);
    run->unsure = test_judging_amend(run->watch, run->suite, shell->env,
                                     recorder_results(run->session->recorder), run->cells, &run->whole);
    if (build_tree_has_checkout(run->tree))
        left_out_note(run->tree, shell, &run->whole);
    return TRUE;
}

static void record(const TestRun *run, Cell *cell)
{
    recorder_expect(run->session->recorder, run->platform, run->tests->rules, cell);
    recorder_add(run->session->recorder, cell);
}

/* `(test)` is recorded last, so that a resumed run which has it has its tests too. */
void test_run_record(TestRun *run)
{
    /* The recorder keeps copies, and a large suite should not be in memory twice. */
    for (guint i = 0; i < run->cells->len; i++) {
        record(run, run->cells->pdata[i]);
        g_free(g_steal_pointer(&run->cells->pdata[i]));
    }
    if (outcome_is_failure(run->whole.outcome) && build_tree_has_checkout(run->tree) && !run->platform->as) {
        g_autofree char *command =
            g_strconcat("export " JUNIT_VARIABLE "=$(mktemp -u); ", run->tests->command, NULL);
        run->whole.command = build_tree_command(run->tests->tree, command);
    }
    record(run, &run->whole);
}
