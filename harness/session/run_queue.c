#include "session/run_queue.h"

#include "base/text.h"
#include "cuda/load.h"
#include "matrix/pretended.h"
#include "session/libraries.h"

/* To start a worker, and for a cell on one platform; both generous. */
#define START_SECONDS 2
#define CELL_SECONDS 0.25

typedef struct {
    Cell key;
    TargetSet *targets, *runnable; /* all that were asked for, and those that can run */
    GArray *rules;                 /* may be NULL */
} WaitingUnit;

struct RunQueue {
    Host *host;
    const Platforms *platforms;
    Recorder *recorder;
    Pool *pool;
    GArray *waiting;      /* RunJob, without a platform */
    GHashTable *units;    /* a set of WaitingUnit */
    GHashTable *toolkits; /* of the build: a version to its Toolkit */
};

static void waiting_unit_free(gpointer data)
{
    WaitingUnit *unit = data;
    g_array_unref(unit->targets);
    g_array_unref(unit->runnable);
    g_clear_pointer(&unit->rules, g_array_unref);
    g_free(unit);
}

RunQueue *run_queue_new(Host *host, const Platforms *platforms, Recorder *recorder, Pool *pool)
{
    RunQueue queue = {host,
                      platforms,
                      recorder,
                      pool,
                      g_array_new(FALSE, FALSE, sizeof(RunJob)),
                      g_hash_table_new_full(cell_key_hash, cell_key_equal, waiting_unit_free, NULL),
                      g_hash_table_new(g_str_hash, g_str_equal)};
    return g_memdup2(&queue, sizeof queue);
}

void run_queue_free(RunQueue *queue)
{
    g_array_unref(queue->waiting);
    g_hash_table_unref(queue->units);
    g_hash_table_unref(queue->toolkits);
    g_free(queue);
}

/* It is made if need be, and then gets the rules. */
static WaitingUnit *unit_of(const RunQueue *queue, const Cell *cell, const GArray *rules)
{
    Cell key = cell_key_on(cell, AXES_UNIT);
    WaitingUnit *unit = g_hash_table_lookup(queue->units, &key);
    if (!unit) {
        unit = g_new(WaitingUnit, 1);
        *unit = (WaitingUnit){key, target_set_new(), target_set_new(),
                              rules ? g_array_ref((GArray *)rules) : NULL};
        g_hash_table_add(queue->units, unit);
    }
    return unit;
}

void run_queue_take(RunQueue *queue, const Built *built, const GArray *rules, const char *library_path,
                    const char *obstacle)
{
    Cell cell = built->cell;
    GError *error = NULL;
    if (!journal_refresh(recorder_journal(queue->recorder), &cell, &error))
        pool_fail(queue->pool, error);
    WaitingUnit *unit = platforms_can_run(queue->platforms) ? unit_of(queue, &cell, rules) : NULL;
    /* A target that the toolkit refuses is in no binary that it builds. */
    if (unit && cell.outcome != OUTCOME_UNSUPPORTED)
        target_set_add(unit->targets, cell_target(&cell));
    if (!built->binary || obstacle || !unit) {
        if (cell.outcome == OUTCOME_BUILT && !cell.reason && obstacle)
            cell_set_reason(&cell, REASON_HOST_LACKS, obstacle);
        else if (cell.outcome == OUTCOME_BUILT && !cell.reason)
            platforms_say_why_not(queue->platforms, &cell);
        recorder_expect(queue->recorder, NULL, rules, &cell);
        recorder_add(queue->recorder, &cell);
        return;
    }
    RunJob job = {.cell = cell,
                  .binary = built->binary,
                  .program = built->link == LINK_PROGRAM,
                  .whole = built->whole,
                  .library_path = text_intern(library_path),
                  .ptx_store = built->ptx_store};
    target_set_add(unit->runnable, cell_target(&cell));
    g_array_append_val(queue->waiting, job);
}

void run_queue_take_untried(RunQueue *queue, const Cell *cell, const GArray *rules)
{
    recorder_add_untried(queue->recorder, cell);
    /* Another GPU chooses among all of a unit's targets, tried or not. */
    if (platforms_can_run(queue->platforms) && !cell->key[AXIS_GPU])
        target_set_add(unit_of(queue, cell, rules)->targets, cell_target(cell));
}

void run_queue_use_toolkit(RunQueue *queue, const Toolkit *toolkit)
{
    g_hash_table_insert(queue->toolkits, toolkit->version, (gpointer)toolkit);
}

gboolean run_queue_is_done_with(const RunQueue *queue, const Cell *cell)
{
    const Cell *built = recorder_find(queue->recorder, cell);
    if (!platforms_can_run(queue->platforms) || (built && built->outcome != OUTCOME_BUILT))
        return built != NULL;
    /* Which cell runs as a GPU shows only when the whole unit has been taken. */
    if (platforms_pretend(queue->platforms))
        return FALSE;
    g_autoptr(GArray) platforms = platforms_list(queue->platforms, NULL);
    Cell placed = *cell;
    for (guint i = 0; i < platforms->len; i++) {
        platform_set_key(&g_array_index(platforms, Platform, i), &placed);
        if (!recorder_find(queue->recorder, &placed))
            return FALSE;
    }
    return TRUE;
}

double run_queue_reserve(const RunQueue *queue, double budget)
{
    const Platforms *platforms = queue->platforms;
    guint runs =
        queue->waiting->len * platforms_driver_count(platforms) * (platforms_pretend(platforms) ? 2 : 1);
    return platforms_can_run(platforms) ? MIN(START_SECONDS + CELL_SECONDS * runs, budget / 3) : 0;
}

/* Where nothing suits the GPU, the unit's first cell that runs shows the refusal. */
static gboolean is_chosen(const WaitingUnit *unit, const char *as, Cell *cell)
{
    Target chosen;
    if (load_choose(unit->targets, 0, pretended_arch(as), 0, &chosen) != LOAD_NO_IMAGE)
        return target_compare(chosen, cell_target(cell)) == 0;
    g_autofree char *warning = g_strdup_printf("none of its targets loads as %s", as);
    cell_warn(cell, warning);
    return target_compare(target_set_at(unit->runnable, 0), cell_target(cell)) == 0;
}

static const char *nvcc_for(const RunQueue *queue, const char *version)
{
    const Toolkit *toolkit =
        g_hash_table_lookup(queue->toolkits, version) ?: libraries_toolkit(queue->host, version);
    return toolkit ? toolkit->nvcc : NULL;
}

GArray *run_queue_jobs(const RunQueue *queue)
{
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(RunJob));
    g_autoptr(GHashTable) lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < queue->waiting->len; i++) {
        const RunJob *waiting = &g_array_index(queue->waiting, RunJob, i);
        WaitingUnit *unit = unit_of(queue, &waiting->cell, NULL);
        if (!g_hash_table_contains(lists, unit))
            g_hash_table_insert(lists, unit, platforms_list(queue->platforms, unit->targets));
        const GArray *platforms = g_hash_table_lookup(lists, unit);
        for (guint j = 0; j < platforms->len; j++) {
            RunJob job = *waiting;
            job.platform = g_array_index(platforms, Platform, j);
            if (job.platform.as && !is_chosen(unit, job.platform.as, &job.cell))
                continue;
            job.nvcc = job.platform.as ? nvcc_for(queue, job.cell.key[AXIS_TOOLKIT]) : NULL;
            job.whole |= job.platform.as != NULL;
            recorder_expect(queue->recorder, &job.platform, unit->rules, &job.cell);
            if (!recorder_find(queue->recorder, &job.cell))
                g_array_append_val(jobs, job);
        }
    }
    return jobs;
}

GArray *run_queue_passed_programs(const RunQueue *queue)
{
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(RunJob));
    g_autoptr(GArray) platforms = queue->waiting->len ? platforms_list_native(queue->platforms) : NULL;
    for (guint i = 0; i < queue->waiting->len; i++) {
        RunJob job = g_array_index(queue->waiting, RunJob, i);
        for (guint j = 0; job.program && j < platforms->len; j++) {
            job.platform = g_array_index(platforms, Platform, j);
            platform_set_key(&job.platform, &job.cell);
            const Cell *found = recorder_find(queue->recorder, &job.cell);
            if (found && found->outcome == OUTCOME_PASSED)
                g_array_append_val(jobs, job);
        }
    }
    return jobs;
}

void run_queue_record_unrun(const RunQueue *queue, GHashTable *kept, Reason reason)
{
    for (guint i = 0; i < queue->waiting->len; i++) {
        Cell cell = g_array_index(queue->waiting, RunJob, i).cell;
        if (!g_hash_table_contains(kept, &cell))
            continue;
        cell_set_reason(&cell, reason, NULL);
        recorder_expect(queue->recorder, NULL, unit_of(queue, &cell, NULL)->rules, &cell);
        recorder_add(queue->recorder, &cell);
    }
}
