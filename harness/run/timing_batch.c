#include "run/timing_batch.h"

#include "base/text.h"
#include "run/stopping.h"

#define PASSES 3

/* One measurement, which several cells may share. */
typedef struct {
    Timing passes[PASSES];
    int count;
    double wall_ms;
    const char *warning;
} Measurement;

typedef struct {
    CellRun *run;
    Measurement *measurement;
    gboolean retrying;
} TimedCell;

struct TimingBatch {
    GpuSlot *slot;
    void (*finished)(CellRun *run, gpointer data);
    void (*idle)(gpointer data);
    gpointer data;
    GHashTable *library_measurement; /* text to Measurement */

    GArray *cells; /* TimedCell */
    int pass;
    guint next;
    gint64 asked_at;
    gboolean fresh; /* this pass has a worker that no earlier one had */
};

static void clear_timed(gpointer timed)
{
    g_rc_box_release(((TimedCell *)timed)->measurement);
}

TimingBatch *timing_batch_new(GpuSlot *slot, void (*finished)(CellRun *run, gpointer data),
                              void (*idle)(gpointer data), gpointer data)
{
    TimingBatch *batch = g_new(TimingBatch, 1);
    *batch = (TimingBatch){.slot = slot, .finished = finished, .idle = idle, .data = data};
    batch->library_measurement = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_rc_box_release);
    batch->cells = g_array_new(FALSE, FALSE, sizeof(TimedCell));
    g_array_set_clear_func(batch->cells, clear_timed);
    return batch;
}

void timing_batch_free(TimingBatch *batch)
{
    g_array_unref(batch->cells);
    g_hash_table_unref(batch->library_measurement);
    g_free(batch);
}

/* Flags can change the size of the work, and a toolkit the libraries that a kernel does not report. */
static Measurement *library_measurement(TimingBatch *batch, const Cell *cell)
{
    g_autofree char *key =
        g_strjoin("\n", cell->key[AXIS_KERNEL], cell->key[AXIS_TOOLKIT], cell->key[AXIS_FLAGS],
                  cell->key[AXIS_DRIVER] ?: "", cell->libraries, NULL);
    if (!g_hash_table_contains(batch->library_measurement, key))
        g_hash_table_insert(batch->library_measurement, g_strdup(key), g_rc_box_new0(Measurement));
    return g_rc_box_acquire(g_hash_table_lookup(batch->library_measurement, key));
}

void timing_batch_add(TimingBatch *batch, CellRun *run, gboolean library_work)
{
    TimedCell timed = {.run = run,
                       .measurement = library_work ? library_measurement(batch, &run->job.cell)
                                                   : g_rc_box_new0(Measurement)};
    g_array_append_val(batch->cells, timed);
}

static void finish_batch(TimingBatch *batch)
{
    double bandwidth = gpu_slot_copy_bandwidth(batch->slot);
    for (guint i = 0; i < batch->cells->len; i++) {
        const TimedCell *timed = &g_array_index(batch->cells, TimedCell, i);
        Timing *timing = &timed->run->job.cell.timing;
        *timing = timings_combine(timed->measurement->passes, PASSES);
        timing->copy_share = bandwidth > 0 ? timing->gb_per_s / bandwidth : 0;
        timing->wall_ms = timed->measurement->wall_ms;
        cell_warn(&timed->run->job.cell, timed->measurement->warning);
        batch->finished(timed->run, batch->data);
    }
    g_array_set_size(batch->cells, 0);
    batch->pass = 0;
}

static void take_timing(Attempt *attempt, gpointer data);

gboolean timing_batch_run(TimingBatch *batch)
{
    for (; batch->pass < PASSES; batch->pass++, batch->next = 0, batch->fresh = FALSE) {
        for (; batch->next < batch->cells->len; batch->next++) {
            const TimedCell *timed = &g_array_index(batch->cells, TimedCell, batch->next);
            if (timed->measurement->count > batch->pass)
                continue;
            if ((batch->pass > 0 && !batch->fresh) || timed->retrying)
                gpu_slot_end_timings(batch->slot);
            batch->fresh = TRUE;
            batch->asked_at = g_get_monotonic_time();
            gpu_slot_ask(batch->slot, timed->run, ACTION_TIME, take_timing, batch);
            return TRUE;
        }
    }
    finish_batch(batch);
    return FALSE;
}

/* Whether the cell leaves the batch untimed. Not fitting on this GPU takes nothing from a passed check, but
 * failing at the large size does. */
static gboolean drops_out(TimedCell *timed, Attempt *attempt)
{
    gboolean retried = timed->retrying;
    timed->retrying = FALSE;
    if (outcome_is_failure(attempt->outcome)) {
        attempt_end(attempt, attempt->outcome, "at its size for timing: %s", attempt->message);
        timed->retrying = !cell_run_settle(timed->run, attempt);
        return !timed->retrying;
    }
    if (retried)
        cell_run_settle(timed->run, &(Attempt){.outcome = OUTCOME_PASSED});
    /* The memory that it lacks may be what earlier cells left in this worker. */
    timed->retrying = attempt->disturbed && !retried;
    if (attempt->outcome == OUTCOME_PASSED || timed->retrying)
        return FALSE;
    g_autofree char *warning = g_strconcat("not timed: ", attempt->message, NULL);
    cell_warn(&timed->run->job.cell, warning);
    return TRUE;
}

static void take_timing(Attempt *attempt, gpointer data)
{
    TimingBatch *batch = data;
    TimedCell *timed = &g_array_index(batch->cells, TimedCell, batch->next);
    Measurement *measurement = timed->measurement;
    measurement->wall_ms += (double)(g_get_monotonic_time() - batch->asked_at) / 1000;
    if (drops_out(timed, attempt)) {
        batch->finished(timed->run, batch->data);
        g_array_remove_index(batch->cells, batch->next);
    } else if (attempt->outcome == OUTCOME_PASSED) {
        measurement->passes[measurement->count++] = attempt->timing;
        if (*attempt->warning)
            measurement->warning = text_intern(attempt->warning);
    }
    if (!timing_batch_run(batch))
        batch->idle(batch->data);
}
