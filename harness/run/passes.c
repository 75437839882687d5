#include "run/passes.h"

#include "base/text.h"
#include "run/stopping.h"

#define PASSES 3

/* One measurement, which several cells may share. */
typedef struct {
    Timing passes[PASSES];
    int count;
    double wall_ms;
    const char *warning;
} Series;

typedef struct {
    Task *task;
    Series *series;
    gboolean retrying;
} Member;

struct Passes {
    Station *station;
    void (*finished)(Task *task, gpointer data);
    void (*idle)(gpointer data);
    gpointer data;
    GHashTable *library_series; /* text to Series */

    GArray *batch; /* Member */
    int pass;
    guint next;
    gint64 asked_at;
    gboolean fresh; /* this pass has had its new worker */
};

static void clear_member(gpointer member)
{
    g_rc_box_release(((Member *)member)->series);
}

Passes *passes_new(Station *station, void (*finished)(Task *task, gpointer data), void (*idle)(gpointer data),
                   gpointer data)
{
    Passes *passes = g_new(Passes, 1);
    *passes = (Passes){.station = station, .finished = finished, .idle = idle, .data = data};
    passes->library_series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_rc_box_release);
    passes->batch = g_array_new(FALSE, FALSE, sizeof(Member));
    g_array_set_clear_func(passes->batch, clear_member);
    return passes;
}

void passes_free(Passes *passes)
{
    g_array_unref(passes->batch);
    g_hash_table_unref(passes->library_series);
    g_free(passes);
}

/* Flags can change the size of the work, and a toolkit the libraries that a kernel does not report. */
static Series *library_series(Passes *passes, const Cell *cell)
{
    g_autofree char *key = g_strjoin("\n", cell->key[AXIS_KERNEL], cell->key[AXIS_TOOLKIT],
                                     cell->key[AXIS_FLAGS], cell->libraries, NULL);
    if (!g_hash_table_contains(passes->library_series, key))
        g_hash_table_insert(passes->library_series, g_strdup(key), g_rc_box_new0(Series));
    return g_rc_box_acquire(g_hash_table_lookup(passes->library_series, key));
}

void passes_add(Passes *passes, Task *task, gboolean library_work)
{
    Member member = {.task = task,
                     .series =
                         library_work ? library_series(passes, &task->job.cell) : g_rc_box_new0(Series)};
    g_array_append_val(passes->batch, member);
}

static void finish_batch(Passes *passes)
{
    double bandwidth = station_copy_bandwidth(passes->station);
    for (guint i = 0; i < passes->batch->len; i++) {
        const Member *member = &g_array_index(passes->batch, Member, i);
        Timing *timing = &member->task->job.cell.timing;
        *timing = timings_combine(member->series->passes, PASSES);
        timing->copy_share = bandwidth > 0 ? timing->gb_per_s / bandwidth : 0;
        timing->wall_ms = member->series->wall_ms;
        task_warn(member->task, member->series->warning ?: "");
        passes->finished(member->task, passes->data);
    }
    g_array_set_size(passes->batch, 0);
    passes->pass = 0;
}

static void take_timing(Attempt *attempt, gpointer data);

gboolean passes_run(Passes *passes)
{
    for (; passes->pass < PASSES; passes->pass++, passes->next = 0, passes->fresh = FALSE) {
        for (; passes->next < passes->batch->len; passes->next++) {
            const Member *member = &g_array_index(passes->batch, Member, passes->next);
            if (member->series->count > passes->pass)
                continue;
            if (!passes->fresh || member->retrying)
                station_retire(passes->station);
            passes->fresh = TRUE;
            passes->asked_at = g_get_monotonic_time();
            station_ask(passes->station, member->task, REQUEST_TIME, take_timing, passes);
            return TRUE;
        }
    }
    finish_batch(passes);
    return FALSE;
}

/* Whether the member leaves the batch untimed. Not fitting on this GPU takes nothing from a passed check, but
 * failing at the large size does. */
static gboolean drops_out(Member *member, Attempt *attempt)
{
    gboolean retried = member->retrying;
    member->retrying = FALSE;
    if (outcome_is_failure(attempt->outcome)) {
        attempt_end(attempt, attempt->outcome, "at its size for timing: %s", attempt->message);
        member->retrying = !task_settle(member->task, attempt);
        return !member->retrying;
    }
    if (retried)
        task_settle(member->task, &(Attempt){.outcome = OUTCOME_PASSED});
    if (attempt->outcome == OUTCOME_PASSED)
        return FALSE;
    g_autofree char *warning = g_strconcat("not timed: ", attempt->message, NULL);
    task_warn(member->task, warning);
    return TRUE;
}

static void take_timing(Attempt *attempt, gpointer data)
{
    Passes *passes = data;
    Member *member = &g_array_index(passes->batch, Member, passes->next);
    Series *series = member->series;
    series->wall_ms += (double)(g_get_monotonic_time() - passes->asked_at) / 1000;
    if (drops_out(member, attempt)) {
        passes->finished(member->task, passes->data);
        g_array_remove_index(passes->batch, passes->next);
    } else if (attempt->outcome == OUTCOME_PASSED) {
        series->passes[series->count++] = attempt->timing;
        if (*attempt->warning)
            series->warning = text_intern(attempt->warning);
    }
    if (!passes_run(passes))
        passes->idle(passes->data);
}
