#include "pipeline/bench_turns.h"

#include "base/files.h"
#include "project/environment.h"
#include "project/guard.h"
#include "project/jit_caches.h"
#include "project/lacking.h"
#include "project/left_out.h"
#include "project/shell.h"
#include "results/groups.h"
#include "run/bench_cells.h"

/* For a side whose command is the tests', which have run on this platform. */
static void look_at_tests(Turns *turns)
{
    const GPtrArray *cells = recorder_results(turns->side->session->recorder)->cells;
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        if (!cell_is_test(cell) || !axes_agree(AXES_ALL & ~AXES(AXIS_KERNEL), cell, &turns->cell))
            continue;
        if (cell->kind == KIND_TEST_COMMAND && outcome_is_failure(cell->outcome))
            turns_give_up(turns, "the test command fails; mend that, or give --bench another");
        if (cell->outcome == OUTCOME_PASSED)
            words_add(names, cell->key[AXIS_KERNEL], NULL);
    }
    turns->cell.bench.tests = bench_digest(names);
}

Turns *turns_new(BenchSide *side, const Platform *platform)
{
    Turns *turns = g_new(Turns, 1);
    *turns = (Turns){side, *platform, side->cell,
                     .runs = g_ptr_array_new_with_free_func((GDestroyNotify)timed_run_free)};
    platform_set_key(platform, &turns->cell);
    turns->cell.outcome = OUTCOME_PASSED;
    if (!side->is_own && !side->cell.key[AXIS_GPU])
        look_at_tests(turns);
    return turns;
}

void turns_free(Turns *turns)
{
    g_strfreev(turns->env);
    g_free(turns->log);
    g_clear_pointer(&turns->caches, locked_folder_release);
    g_clear_pointer(&turns->code, g_hash_table_unref);
    g_clear_pointer(&turns->cells, g_ptr_array_unref);
    g_ptr_array_unref(turns->runs);
    g_free(turns);
}

void turns_give_up(Turns *turns, const char *why)
{
    turns->cell.outcome = OUTCOME_BUILT;
    cell_set_reason(&turns->cell, REASON_NOT_TIMED, why);
}

gboolean turns_prepare(Turns *turns, const Logs *logs, GError **error)
{
    const BenchSide *side = turns->side;
    g_autofree char *spare = g_build_filename(side->scratch, "caches", NULL), *here = files_resolve("."),
                    *junit = g_build_filename(side->scratch, "junit.xml", NULL);
    files_remove(spare);
    turns->caches = files_make_folder(side->scratch, error)
                        ? jit_caches_open(host_cache_folder(side->session->host), side->path ?: here,
                                          &turns->platform, side->cell.program, spare, error)
                        : NULL;
    if (!turns->caches)
        return FALSE;
    GStrv env = environment_with_reports(g_strdupv(side->env), side->command, junit);
    /* Tests that share the GPU would slow each other. */
    env = g_environ_setenv(env, "CTEST_PARALLEL_LEVEL", "1", TRUE);
    turns->env = jit_caches_environment(turns->caches, platform_environment(&turns->platform, env));
    turns->log = logs_assign(logs, &turns->cell);
    return TRUE;
}

static void note_failure(Turns *turns, const Shell *shell)
{
    const BenchSide *side = turns->side;
    g_autofree char *ending = shell_ending(shell), *tail = shell_log_tail(shell);
    g_autofree char *line = g_strconcat("the timed command ", ending, NULL);
    g_autoptr(Suite) no_tests = suite_read("", NULL, 0);
    const char *lacking =
        side->tree && side->tree->from_bundle ? lacking_explains(shell, no_tests, NULL) : NULL;
    if (lacking || !side->is_own) {
        g_autofree char *why =
            lacking ? g_strconcat("this host lacks ", lacking, NULL)
                    : g_strdup_printf("%s; see %s, or give --bench another", line, turns->cell.log);
        turns_give_up(turns, why);
        return;
    }
    cell_fail(&turns->cell,
              shell_timed_out(shell)    ? OUTCOME_TIMEOUT
              : shell_was_killed(shell) ? OUTCOME_CRASHED
                                        : OUTCOME_WRONG,
              STAGE_RUN, "%s%s\n%s", line, shell_timed_out(shell) ? "; --test-timeout gives it longer" : "",
              tail);
    turns->cell.diagnostic = build_tree_translate(side->tree, NULL, turns->cell.diagnostic);
    cell_add_error(&turns->cell, line);
    if (build_tree_has_checkout(side->tree)) {
        turns->cell.command = build_tree_command(side->tree, side->command);
        left_out_note(side->tree, shell, &turns->cell);
    }
}

/* Libraries tune their kernels in the first run, and then remember. So that one counts only if the second is
 * like it, and it is the second whose code is read. */
static void count_run(Turns *turns, TimedRun *run, const char *cubins)
{
    if (turns->taken == 2 && !timed_runs_agree(turns->runs->pdata[0], run))
        g_ptr_array_set_size(turns->runs, 0);
    if (turns->taken == 2)
        turns->code = bench_read_cubins(cubins, turns->platform.gpu->arch);
    if (run->unfinished > 0)
        cell_warn(&turns->cell, "launches that had not ended when their process did are not counted");
    g_ptr_array_add(turns->runs, run);
}

typedef struct {
    Shell *shell;
    const Console *console;
    Progress progress;
} Ticking;

static void tick(gpointer data)
{
    const Ticking *ticking = data;
    shell_tick(ticking->shell);
    console_show_progress(ticking->console, ticking->progress);
}

gboolean turns_take(Turns *turns, const Session *session, TimerSpec timer, Progress progress, GError **error)
{
    const BenchSide *side = turns->side;
    g_autofree char *scratch = g_build_filename(side->scratch, "run", NULL);
    g_autofree char *records = g_build_filename(scratch, "records", NULL),
                    *cubins = g_build_filename(scratch, "cubins", NULL),
                    *empty = g_build_filename(scratch, "work", NULL);
    files_remove(scratch);
    if (!files_make_folder(records, error) || !files_make_folder(cubins, error) ||
        !files_make_folder(empty, error))
        return FALSE;
    timer.records = records;
    timer.cubins = ++turns->taken == 2 ? cubins : NULL;
    gboolean guarded = build_tree_has_checkout(side->tree), programs = side->cell.key[AXIS_GPU] != NULL;
    g_auto(GStrv) env = g_strdupv(turns->env);
    env = timer_environment(&timer, guarded ? guard_start(side->tree, env) : env);
    g_autoptr(Shell) shell = shell_start(session->pool, &(ShellSpec){.command = side->command,
                                                                     .folder = side->tree ? side->tree->copy
                                                                               : programs ? empty
                                                                                          : NULL,
                                                                     .log = turns->log,
                                                                     .env = env,
                                                                     .timeout = side->timeout});
    Ticking ticking = {shell, session->console, progress};
    pool_set_tick(session->pool, tick, &ticking);
    gboolean ended = pool_run(session->pool, error);
    pool_set_tick(session->pool, NULL, NULL);
    if (!ended || !shell_check(shell, error) || (guarded && !guard_check(side->tree, TRUE, error)))
        return FALSE;
    g_autoptr(TimedRun) run = timer_read(records);
    gboolean succeeded = child_succeeded(&shell->result) && !shell->stopped;
    if (run->problem && (succeeded || run->caused_by_timer))
        turns_give_up(turns, run->problem);
    else if (!succeeded)
        note_failure(turns, shell);
    else
        count_run(turns, g_steal_pointer(&run), cubins);
    return TRUE;
}

void turns_sum_up(Turns *turns)
{
    g_clear_pointer(&turns->cells, g_ptr_array_unref);
    turns->cells =
        bench_cells_new(&turns->cell, (TimedRun *const *)turns->runs->pdata, turns->runs->len, turns->code);
}
