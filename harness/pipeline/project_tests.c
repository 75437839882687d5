#include "pipeline/project_tests.h"

#include "base/files.h"
#include "base/text.h"
#include "causes/failures.h"
#include "pipeline/test_run.h"
#include "project/checkpoint.h"
#include "project/replicas.h"
#include "project/retest.h"
#include "results/groups.h"

enum { LOOK_MICROSECONDS = G_USEC_PER_SEC / 4, GRACE_SECONDS = 2 };

typedef struct {
    const Session *session;
    const ProjectTests *tests;
    GArray *platforms;     /* those that have no `(test)` yet, the native ones first */
    guint finished;        /* so many of them have been recorded or left */
    guint width;           /* how many may run at once */
    gboolean tested;       /* the tree has been, since its checkpoint */
    gboolean lacks_native; /* a run as itself was left, which those as other GPUs are held against */
} Testing;

/* Runs that start together. */
typedef struct {
    const Testing *testing;
    const char *phase;
    TestRun **runs;
    guint count;              /* less those that were given up, which are the last */
    const Replicas *replicas; /* NULL for a run that is alone */
    const char *breach;
    gint64 looked, first_failure; /* by `g_get_monotonic_time` */
} Wave;

static const Platform *platform_at(const Testing *testing, guint index)
{
    return &g_array_index(testing->platforms, Platform, index);
}

static const char *name_of(const Platform *platform)
{
    return platform_as_name(platform) ?: "native";
}

static void show_progress(const Wave *wave)
{
    g_autoptr(GPtrArray) parts = words_new();
    double least = 1;
    for (guint i = 0; i < wave->count; i++) {
        TestRun *run = wave->runs[i];
        const Tally *tally = &run->tally;
        const char *name = name_of(run->platform);
        if (test_run_has_ended(run)) {
            words_printf(parts, "%s done", name);
            continue;
        }
        tally_update(&run->tally, run->log, run->env);
        gboolean planned = tally->total && tally->done <= tally->total;
        least = MIN(least, planned ? (double)tally->done / tally->total : 0);
        if (planned)
            words_printf(parts, "%s %u/%u", name, tally->done, tally->total);
        else if (tally->done)
            words_printf(parts, "%s %u so far", name, tally->done);
        else
            words_printf(parts, "%s %s", name, run->shell ? "running" : "assembling");
    }
    guint waiting = wave->testing->platforms->len - wave->testing->finished - wave->count;
    gboolean is_usual = strcmp(wave->phase, "testing") == 0;
    if (waiting && is_usual)
        words_printf(parts, "%u more to come", waiting);
    g_autofree char *detail = words_join(", ", parts);
    double share =
        is_usual ? (wave->testing->finished + least * wave->count) / wave->testing->platforms->len : least;
    console_show_progress(wave->testing->session->console,
                          (Progress){.phase = wave->phase, .share = share, .detail = detail});
}

static void give_up_from(Wave *wave, guint first)
{
    for (guint i = first; i < wave->count; i++)
        if (wave->runs[i]->shell && wave->runs[i]->shell->child)
            child_kill(wave->runs[i]->shell->child);
    wave->count = first;
}

/* Runs are judged in their order, so a failure waits for those before it. For the later ones it waits only as
 * long again as it took. */
static void hasten_failure(Wave *wave)
{
    for (guint i = 0; i < wave->count && test_run_has_ended(wave->runs[i]); i++) {
        const ChildResult *result = &wave->runs[i]->shell->result;
        if (child_succeeded(result))
            continue;
        wave->first_failure = wave->first_failure ?: wave->looked;
        if ((double)(wave->looked - wave->first_failure) >
            (result->wall_seconds + GRACE_SECONDS) * G_USEC_PER_SEC)
            give_up_from(wave, i + 1);
        return;
    }
}

static void tick(gpointer data)
{
    Wave *wave = data;
    for (guint i = 0; i < wave->count; i++)
        test_run_tick(wave->runs[i]);
    if (wave->breach || g_get_monotonic_time() - wave->looked < LOOK_MICROSECONDS)
        return;
    wave->looked = g_get_monotonic_time();
    show_progress(wave);
    wave->breach = wave->replicas ? replicas_breach(wave->replicas) : NULL;
    if (wave->breach)
        give_up_from(wave, 0);
    else if (wave->testing->session->options->fail_fast)
        hasten_failure(wave);
}

/* TRUE also if the run's stop cut it short. */
static gboolean run_wave(Wave *wave, GError **error)
{
    Pool *pool = wave->testing->session->pool;
    GError *failure = NULL;
    pool_set_tick(pool, tick, wave);
    gboolean going = pool_run(pool, &failure) || stop_explains(failure, error);
    pool_set_tick(pool, NULL, NULL);
    if (wave->replicas && !wave->breach)
        wave->breach = replicas_breach(wave->replicas);
    return going;
}

static void go_one_at_a_time(Testing *testing, const char *why)
{
    if (testing->width > 1 && testing->platforms->len > 1)
        console_say_once(testing->session->console, "the test runs go one at a time, since %s", why);
    testing->width = 1;
}

static gboolean restore_tree(Testing *testing, GError **error)
{
    gboolean tested = testing->tested;
    testing->tested = FALSE;
    return !tested || checkpoint_restore(testing->tests->tree, error);
}

/* In the tree itself. It takes `narrowed`, the environment of a run of only some tests, which may be NULL.
 * `*judged` stays NULL if the run's stop came first. */
static gboolean run_alone(Testing *testing, const Platform *platform, const char *phase, GStrv narrowed,
                          TestRun **judged, GError **error)
{
    const ProjectTests *tests = testing->tests;
    g_auto(GStrv) env = narrowed ?: g_strdupv((char **)tests->env);
    if (stop_has_come(testing->session->stop))
        return TRUE;
    gboolean is_last = testing->finished + 1 == testing->platforms->len && !narrowed && !tests->timed_later;
    if (tests->tree && (!restore_tree(testing, error) || (!is_last && !checkpoint_take(tests->tree, error))))
        return FALSE;
    testing->tested = tests->tree != NULL;
    g_autoptr(TestRun) run =
        test_run_new(testing->session, tests, platform, tests->tree, g_steal_pointer(&env), !narrowed, error);
    if (!run || !run_wave(&(Wave){testing, phase, &run, .count = 1}, error))
        return FALSE;
    if (!test_run_has_ended(run))
        return TRUE;
    if (!test_run_judge(run, error))
        return FALSE;
    *judged = g_steal_pointer(&run);
    return TRUE;
}

/* Records the next platform's run. Without one, the command is recorded as built, which gives way to any of
 * its runs. */
static void finish(Testing *testing, TestRun *run)
{
    const Session *session = testing->session;
    const Platform *platform = platform_at(testing, testing->finished++);
    if (run) {
        test_run_record(run);
        return;
    }
    testing->lacks_native |= !platform->as;
    Cell placed = testing->tests->cell, cell = placed;
    recorder_expect(session->recorder, platform, testing->tests->rules, &placed);
    recorder_add_untried(session->recorder, &placed);
    cell_set_reason(&cell, stop_reason(session->stop), NULL);
    recorder_expect(session->recorder, NULL, testing->tests->rules, &cell);
    recorder_add(session->recorder, &cell);
}

static gboolean test_alone(Testing *testing, GError **error)
{
    g_autoptr(TestRun) run = NULL;
    if (!run_alone(testing, platform_at(testing, testing->finished), "testing", NULL, &run, error))
        return FALSE;
    finish(testing, run);
    return TRUE;
}

/* Whether what it was given of the GPU may have decided anything. */
static gboolean lacked_room(const TestRun *run)
{
    gboolean skipped = run->whole.reason_code == REASON_SKIPPED;
    for (guint i = 0; i < run->cells->len; i++)
        skipped |= ((const Cell *)run->cells->pdata[i])->reason_code == REASON_SKIPPED;
    const Trace *trace = watch_trace(run->watch);
    return trace->lost || trace->denied || (trace->saw_free_memory && skipped);
}

/* Whether each test that failed among others has failed in the same way alone. */
static gboolean failures_recur(const TestRun *among, const TestRun *alone)
{
    g_autoptr(GHashTable) again = g_hash_table_new(cell_key_hash, cell_key_equal);
    for (guint i = 0; i < alone->cells->len; i++)
        g_hash_table_add(again, alone->cells->pdata[i]);
    for (guint i = 0; i < among->unsure->len; i++) {
        const Cell *first = among->unsure->pdata[i],
                   *second = first == &among->whole ? &alone->whole : g_hash_table_lookup(again, first);
        g_autofree char *one = failure_key(first), *other = second ? failure_key(second) : NULL;
        if (!second || second->reason_code != first->reason_code || strcmp(one, other) != 0)
            return FALSE;
    }
    return TRUE;
}

/* NULL if those tests cannot run without the rest. A test may fail for want of those, which only its words
 * would tell from its first failure. */
static GStrv narrow(const TestRun *run)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    for (guint i = 0; i < run->cells->len && tests->len < run->unsure->len; i++) {
        SuiteTest *test = &g_array_index(run->suite->tests, SuiteTest, i);
        if (run->cells->pdata[i] != run->unsure->pdata[tests->len])
            continue;
        if (outcome_is_failure(test->outcome) && !*test->detail)
            return NULL;
        g_ptr_array_add(tests, test);
    }
    g_autofree char *folder = g_build_filename(run->scratch, "retest", NULL);
    return tests->len == run->unsure->len && tests->len < run->cells->len
               ? retest_environment(tests, watch_trace(run->watch), run->env, folder,
                                    g_strdupv((char **)run->tests->env))
               : NULL;
}

/* Its failures stand if those tests alone repeat them. Otherwise all of it runs again, and that decides. */
static gboolean confirm(Testing *testing, TestRun *among, GHashTable *skips, guint runs, GError **error)
{
    static const char phase[] = "confirming alone";
    test_run_doubt_skips(among, skips, runs);
    gboolean crowded = lacked_room(among), stands = !crowded && !among->unsure->len;
    GStrv narrowed = stands || crowded || testing->width == 1 ? NULL : narrow(among);
    g_autoptr(TestRun) some = NULL, all = NULL;
    if (narrowed && !run_alone(testing, among->platform, phase, narrowed, &some, error))
        return FALSE;
    stands |= some && failures_recur(among, some);
    if (!stands && !run_alone(testing, among->platform, phase, NULL, &all, error))
        return FALSE;
    if (all && (crowded || !failures_recur(among, all)))
        go_one_at_a_time(testing, crowded ? "they may need more of the GPU than each has among the others"
                                          : "a failure or a skip among the others did not recur alone");
    finish(testing, stands ? among : all);
    return TRUE;
}

static gboolean test_side_by_side(Testing *testing, guint count, GError **error)
{
    const Session *session = testing->session;
    const ProjectTests *tests = testing->tests;
    GError *failure = NULL;
    g_autoptr(Replicas) replicas =
        restore_tree(testing, &failure) ? replicas_new(tests->tree, count, session->pool, &failure) : NULL;
    if (!replicas && failure->domain != REPLICAS_UNFIT) {
        testing->width = 1;
        return stop_explains(failure, error);
    }
    if (!replicas) {
        go_one_at_a_time(testing, failure->message);
        g_error_free(failure);
        return TRUE;
    }
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)test_run_free);
    for (guint i = 0; i < count; i++) {
        GStrv env = replicas_environment(replicas, i, host_cache_folder(session->host),
                                         g_strdupv((char **)tests->env));
        TestRun *run = test_run_new(session, tests, platform_at(testing, testing->finished + i),
                                    replicas_tree(replicas, i), env, TRUE, error);
        if (!run)
            return FALSE;
        g_ptr_array_add(runs, run);
    }
    Wave wave = {testing, "testing", (TestRun **)runs->pdata, count, .replicas = replicas};
    if (!run_wave(&wave, error) || !replicas_uncover(replicas, error))
        return FALSE;
    if (wave.breach)
        go_one_at_a_time(testing, wave.breach);
    g_autoptr(GHashTable) skips = g_hash_table_new(NULL, NULL);
    for (guint i = 0; !wave.breach && i < wave.count; i++)
        if (test_run_has_ended(runs->pdata[i]))
            test_run_count_skips(runs->pdata[i], skips);
    /* A run that has ended counts after the budget has, but not after --fail-fast's failure. */
    for (guint i = 0; !wave.breach && i < wave.count; i++) {
        g_autoptr(TestRun) run = g_ptr_array_steal_index(runs, 0);
        if (!test_run_has_ended(run) || stop_reason(session->stop) == REASON_FAIL_FAST ||
            (testing->lacks_native && run->platform->as))
            finish(testing, NULL);
        else if (!test_run_judge(run, error) || !confirm(testing, run, skips, wave.count, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_stale(const Cell *cell, gconstpointer data)
{
    const Cell *test = data;
    return cell_is_test(cell) && axes_agree(AXES_TOOLCHAIN, cell, test) && cell->program != test->program;
}

gboolean project_tests_refresh(const Session *session, const Cell *test, GError **error)
{
    return journal_retract(recorder_journal(session->recorder), is_stale, test, error);
}

gboolean project_tests_run(const Session *session, const ProjectTests *tests, GError **error)
{
    if (!platforms_can_run(session->platforms)) {
        run_queue_take(session->queue, &(Built){.cell = tests->cell}, tests->rules, NULL, NULL);
        return TRUE;
    }
    g_autoptr(GArray) platforms = platforms_list(session->platforms, tests->targets);
    Testing testing = {session, tests, platforms, .width = MIN(session->options->jobs, REPLICAS_LIMIT)};
    for (guint i = platforms->len; i-- > 0;) {
        Cell cell = tests->cell;
        platform_set_key(platform_at(&testing, i), &cell);
        if (recorder_find(session->recorder, &cell))
            g_array_remove_index(platforms, i);
    }
    for (guint i = 0; i < platforms->len && !stop_has_come(session->stop); i++)
        if (!tests->tree || platform_at(&testing, i)->gpu->exclusive)
            go_one_at_a_time(&testing,
                             tests->tree ? "a GPU is in exclusive mode" : "there is no folder to copy");
    gboolean going = TRUE;
    while (going && testing.finished < platforms->len) {
        guint count =
            stop_has_come(session->stop) ? 1 : MIN(testing.width, platforms->len - testing.finished);
        going = count > 1 ? test_side_by_side(&testing, count, error) : test_alone(&testing, error);
    }
    if (tests->tree && !tests->timed_later)
        checkpoint_drop(tests->tree);
    return going;
}
