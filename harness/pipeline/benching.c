#include "pipeline/benching.h"

#include "compare/timing_change.h"
#include "host/cupti.h"
#include "pipeline/bench_turns.h"
#include "project/jit_caches.h"
#include "results/groups.h"

/* Runs of each side. Past the least, they also end once each side has had SECONDS_LIMIT on average. */
enum { LEAST_RUNS = 3, MOST_RUNS = 20, SECONDS_LIMIT = 60 };
/* A kernel with less of the whole holds nothing up, unless it looks slower. */
#define MINOR_SHARE 0.01

typedef struct {
    const Session *session; /* the last */
    gboolean has_base;
    GPtrArray *sides; /* BenchSide, of all sessions */
    GHashTable *logs; /* a Session to its Logs */
    char *library;
} Benching;

static void record(const BenchSide *side, const Platform *platform, Cell *cell)
{
    /* What a project expects to fail is its builds and tests. */
    if (cell->outcome != OUTCOME_PASSED && !side->unbuilt)
        recorder_expect(side->session->recorder, platform, side->rules, cell);
    recorder_add(side->session->recorder, cell);
}

static void record_untimed(const BenchSide *side, const char *why)
{
    Cell cell = side->cell;
    cell_set_reason(&cell, REASON_NOT_TIMED, why);
    record(side, NULL, &cell);
}

static gboolean is_going(const Turns *turns)
{
    return turns->cell.outcome == OUTCOME_PASSED;
}

/* Its counterpart of the base commit, or else the first side that has not failed. That may be itself. */
static Turns *base_of(const Benching *benching, const GPtrArray *all, Turns *turns)
{
    for (guint i = 0; i < all->len; i++) {
        Turns *other = all->pdata[i];
        if (is_going(other) && (!benching->has_base || cell_key_equal(&other->cell, &turns->cell)))
            return other;
    }
    return turns;
}

/* Sums up each side, marks the cells whose comparison is clear, and tells whether all that matter are. */
static gboolean settle(const Benching *benching, const GPtrArray *all)
{
    gboolean settled = TRUE;
    for (guint i = 0; i < all->len; i++) {
        Turns *turns = all->pdata[i];
        if (!is_going(turns))
            continue;
        turns_sum_up(turns);
        const Turns *base = base_of(benching, all, turns);
        g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
        for (guint j = 0; j < base->cells->len; j++)
            g_hash_table_insert(earlier, (gpointer)((Cell *)base->cells->pdata[j])->key[AXIS_KERNEL],
                                base->cells->pdata[j]);
        for (guint j = 0; j < turns->cells->len; j++) {
            Cell *after = turns->cells->pdata[j],
                 *before = g_hash_table_lookup(earlier, after->key[AXIS_KERNEL]) ?: after;
            double threshold = benching->session->options->threshold;
            Shift shift = shift_of_cells(before, after, threshold);
            gboolean matters = after->bench.share >= MINOR_SHARE || shift.change > threshold;
            after->timing.ended = shift.clear ? ENDED_CLEAR : matters ? ENDED_LIMIT : ENDED_UNTOLD;
            before->timing.ended = after->timing.ended == ENDED_LIMIT ? ENDED_LIMIT : before->timing.ended;
            settled &= after->timing.ended != ENDED_LIMIT;
        }
    }
    return settled;
}

/* The fewest runs that a side has which is still going; G_MAXUINT if none is. */
static guint fewest_runs(const GPtrArray *all)
{
    guint fewest = G_MAXUINT;
    for (guint i = 0; i < all->len; i++)
        if (is_going(all->pdata[i]))
            fewest = MIN(fewest, ((const Turns *)all->pdata[i])->runs->len);
    return fewest;
}

/* Every other round goes backwards, so that a GPU which warms up favours no side. */
static gboolean take_rounds(const Benching *benching, const GPtrArray *all, const TimerSpec *timer,
                            GError **error)
{
    gint64 start = g_get_monotonic_time();
    Progress progress = {.phase = "timing", .counted = "runs"};
    for (guint round = 0;; round++) {
        progress.total = MAX(round + 1, LEAST_RUNS) * all->len;
        for (guint i = 0; i < all->len; i++, progress.done++) {
            Turns *turns = all->pdata[round % 2 ? all->len - 1 - i : i];
            progress.share = (double)progress.done / progress.total;
            if (is_going(turns) && (!bench_side_enter(turns->side, benching->sides, error) ||
                                    !turns_take(turns, benching->session, *timer, progress, error)))
                return FALSE;
        }
        guint runs = fewest_runs(all);
        if (runs >= LEAST_RUNS &&
            (settle(benching, all) || runs >= MOST_RUNS ||
             g_get_monotonic_time() - start > (gint64)SECONDS_LIMIT * G_USEC_PER_SEC * all->len))
            return TRUE;
    }
}

static const Logs *logs_for(const Benching *benching, const BenchSide *side, GError **error)
{
    Logs *logs = g_hash_table_lookup(benching->logs, side->session);
    if (!logs) {
        const char *project = build_tree_has_checkout(side->tree) ? side->tree->original : NULL;
        logs = logs_open(side->session, project, side->is_public, error);
    }
    if (logs)
        g_hash_table_insert(benching->logs, (gpointer)side->session, logs);
    return logs;
}

/* The last side comes first, and so has the caches that its tests left. Both commits then share what the
 * autotuners chose, so that a close call does not read as a change. */
static gboolean prepare(const Benching *benching, const GPtrArray *all, GError **error)
{
    static const char *const tuners[] = {"TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"};
    for (guint i = all->len; i-- > 0;) {
        Turns *turns = all->pdata[i];
        const Logs *logs = is_going(turns) ? logs_for(benching, turns->side, error) : NULL;
        if (is_going(turns) && (!logs || !turns_prepare(turns, logs, error)))
            return FALSE;
    }
    for (guint i = 0; benching->has_base && i < all->len; i++) {
        Turns *turns = all->pdata[i], *base = base_of(benching, all, turns);
        for (gsize j = 0; is_going(turns) && base != turns && j < G_N_ELEMENTS(tuners); j++)
            base->env = g_environ_setenv(base->env, tuners[j], g_environ_getenv(turns->env, tuners[j]), TRUE);
    }
    return TRUE;
}

static GPtrArray *turns_on(const Benching *benching, const Platform *platform, gboolean has_cupti)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)turns_free);
    g_autofree char *lacking = g_strdup_printf(
        "there is no CUPTI that this driver can run; `archproof add cupti=%d.%d` fetches NVIDIA's",
        platform->driver->cuda / 1000, platform->driver->cuda % 1000 / 10);
    for (guint i = 0; i < benching->sides->len; i++) {
        BenchSide *side = benching->sides->pdata[i];
        Cell placed = side->cell;
        platform_set_key(platform, &placed);
        if (side->cell.key[AXIS_GPU] && !cell_key_equal(&placed, &side->cell))
            continue;
        Turns *turns = turns_new(side, platform);
        g_ptr_array_add(all, turns);
        if (!has_cupti)
            turns_give_up(turns, lacking);
    }
    return all;
}

/* `(bench)` is recorded last, so that a resumed run which has it has its kernels too. */
static void record_all(const Benching *benching, const GPtrArray *all, gboolean stopped)
{
    gboolean enough = fewest_runs(all) >= LEAST_RUNS;
    if (enough && stopped)
        settle(benching, all);
    for (guint i = 0; i < all->len; i++) {
        Turns *turns = all->pdata[i];
        if (turns->caches && !stopped && is_going(turns))
            jit_caches_keep(turns->caches, turns->cell.program);
        if (!is_going(turns)) {
            record(turns->side, &turns->platform, &turns->cell);
        } else if (!enough) {
            turns->cell.outcome = OUTCOME_NONE;
            cell_set_reason(&turns->cell, stop_reason(benching->session->stop), NULL);
            recorder_add_untried(turns->side->session->recorder, &turns->cell);
        }
        for (guint j = enough && is_going(turns) ? turns->cells->len : 0; j-- > 0;)
            record(turns->side, &turns->platform, turns->cells->pdata[j]);
    }
}

static gboolean time_on(const Benching *benching, const Platform *platform, gboolean held, GError **error)
{
    g_autoptr(GPtrArray) found = cupti_find(benching->session->host, platform->driver->cuda);
    g_autofree char *cuptis = words_join(":", found);
    g_autoptr(GPtrArray) all = turns_on(benching, platform, found->len > 0);
    GError *failure = NULL;
    gboolean done =
        held && !stop_has_come(benching->session->stop) && prepare(benching, all, &failure) &&
        take_rounds(benching, all, &(TimerSpec){.library = benching->library, .cuptis = cuptis}, &failure);
    if (failure && !stop_explains(failure, error))
        return FALSE;
    record_all(benching, all, !done);
    return TRUE;
}

static gboolean time_all(Benching *benching, GError **error)
{
    GError *failure = NULL;
    benching->library = timer_install(benching->session->workspace->path, error);
    gboolean held = benching->library && bench_sides_hold(benching->sides, &failure);
    gboolean going = benching->library && (held || stop_explains(failure, error));
    g_autoptr(GArray) platforms = platforms_list_native(benching->session->platforms);
    for (guint i = 0; going && i < platforms->len; i++)
        going = time_on(benching, &g_array_index(platforms, Platform, i), held, error);
    GHashTableIter all;
    gpointer session, logs;
    for (g_hash_table_iter_init(&all, benching->logs); g_hash_table_iter_next(&all, &session, &logs);)
        logs_close(logs, session);
    bench_sides_leave(benching->sides);
    return going;
}

/* Sides are compared by how they did beside each other, so a resumed run keeps all of its timings or none. */
static gboolean is_timed_already(const GPtrArray *sides)
{
    for (guint i = 0; i < sides->len; i++) {
        const BenchSide *side = sides->pdata[i];
        g_autoptr(GArray) platforms = platforms_list_native(side->session->platforms);
        for (guint j = 0; j < platforms->len; j++) {
            Cell cell = side->cell;
            if (!cell.key[AXIS_GPU])
                platform_set_key(&g_array_index(platforms, Platform, j), &cell);
            const Cell *found = recorder_find(side->session->recorder, &cell);
            if (!found || found->outcome != OUTCOME_PASSED || found->program != cell.program)
                return FALSE;
        }
    }
    return sides->len > 0;
}

static gboolean is_timing(const Cell *cell, gconstpointer data G_GNUC_UNUSED)
{
    return cell_is_bench(cell);
}

static gboolean can_be_timed(const BenchSide *side)
{
    return !side->unbuilt && side->command && platforms_can_run(side->session->platforms);
}

/* A failed build speaks for itself, unless nothing else is timed either. */
static void record_the_rest(const Session *session)
{
    const char *no_gpu = platforms_can_run(session->platforms)
                             ? NULL
                             : "there is no GPU; build with --bundle and time that on a host with one";
    const BenchSide *unbuilt = NULL;
    gboolean told = FALSE;
    for (guint i = 0; i < session->sides->len; i++) {
        const BenchSide *side = session->sides->pdata[i];
        unbuilt = side->unbuilt ? side : unbuilt;
        told |= !side->unbuilt;
        if (!side->unbuilt && !can_be_timed(side))
            record_untimed(side, no_gpu ?: "the project has no test command; name one to time with --bench");
    }
    const GPtrArray *cells = recorder_results(session->recorder)->cells;
    for (guint i = 0; i < cells->len; i++)
        told |= ((const Cell *)cells->pdata[i])->timing.median_ms > 0;
    if (told || !cells->len || stop_has_come(session->stop) || !(unbuilt || session->options->time))
        return;
    BenchSide none = {session, cell_key_on(unbuilt ? &unbuilt->cell : cells->pdata[0], AXES_TOOLCHAIN),
                      .unbuilt = TRUE};
    cell_set_kind(&none.cell, KIND_BENCH, NULL);
    none.cell.key[AXIS_TARGET] = target_name(TARGET_HOST);
    none.cell.outcome = OUTCOME_BUILT;
    record_untimed(&none, unbuilt ? "the project did not build" : no_gpu ?: "no program passed, so there is none to time");
}

gboolean benching_run(Session *const *sessions, guint count, GError **error)
{
    g_autoptr(GPtrArray) sides = g_ptr_array_new();
    g_autoptr(GHashTable) logs = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++) {
        if (!bench_side_add_programs(sessions[i], error))
            return FALSE;
        for (guint j = 0; j < sessions[i]->sides->len; j++)
            if (can_be_timed(sessions[i]->sides->pdata[j]))
                g_ptr_array_add(sides, sessions[i]->sides->pdata[j]);
    }
    if (is_timed_already(sides)) {
        bench_sides_hold(sides, NULL);
        bench_sides_leave(sides);
        return TRUE;
    }
    for (guint i = 0; i < count; i++) {
        if ((sessions[i]->sides->len || sessions[i]->options->time) &&
            !journal_retract(recorder_journal(sessions[i]->recorder), is_timing, NULL, error))
            return FALSE;
        record_the_rest(sessions[i]);
    }
    Benching benching = {sessions[count - 1], count > 1, sides, logs, NULL};
    gboolean going = !sides->len || time_all(&benching, error);
    g_free(benching.library);
    /* A record that could not be written has failed its pool. */
    for (guint i = 0; going && i < count; i++) {
        GError *failure = NULL;
        going = pool_run(sessions[i]->pool, &failure) || stop_explains(failure, error);
    }
    return going;
}
