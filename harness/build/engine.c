#include "build/engine.h"

#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "build/compilation.h"
#include "build/evidence.h"
#include "build/link.h"
#include "build/manifest.h"
#include "build/other_toolkit.h"
#include "build/plain.h"
#include "build/probe.h"

/* Until a job has shown the pace of this machine, costs are taken to be this many times too low. */
#define FIRST_CAUTION 4
#define CAUTION 1.25

typedef struct Task Task;
struct Task {
    Turn turn;         /* first, so that the order leads back here */
    Task *whole;       /* of a probe, which then owns its unit; else NULL */
    Job *job;          /* while it is active */
    Built *foreseen;   /* rows by targets, where there is an outcome; NULL if there is none */
    TargetSet *taken;  /* by probes or an earlier sitting; may be NULL */
    GSList *followers; /* Tasks of the same family, which this one's manifest may answer */
    gboolean started, delivered;
};

struct Engine {
    BuildContext context;
    EngineOptions options;
    char *const *ignored; /* the variables that compilers do not get */
    Costs *costs;
    Task *tasks; /* one for each unit */
    guint count, folders, foreseen;
    GPtrArray *order;        /* the Tasks that the cache does not answer; NULL before the first feed */
    GQueue waiting;          /* the rest of those, and followers */
    guint probed;            /* how far probes have come, through the order twice */
    GHashTable *arch_probes; /* see `probe_rare_arch` */
    GPtrArray *probes;       /* Task, owned */
    GPtrArray *active;       /* Task */
    gint64 began;
    double cost_done, cost_total, cost_probed;
};

static void probe_task_free(gpointer data)
{
    Task *task = data;
    g_clear_pointer(&task->job, job_free);
    unit_free((Unit *)task->turn.unit);
    g_free(task);
}

Engine *engine_new(Pool *pool, Host *host, const GPtrArray *units, const EngineOptions *options,
                   GError **error)
{
    g_autofree char *binaries = g_build_filename(options->folder, "binaries", NULL);
    g_autofree char *store = g_build_filename(options->folder, PTX_STORE, NULL);
    if (!files_make_folder(binaries, error) || !files_make_folder(store, error))
        return NULL;
    Engine *engine = g_new0(Engine, 1);
    Cache *cache = options->isolate ? NULL : cache_new(host_cache_folder(host), options->cache_limit);
    engine->options = *options;
    engine->ignored = host_ignored_variables(host);
    engine->context = (BuildContext){
        .pool = pool,
        .steps = steps_new(pool, cache),
        .cache = cache,
        .headers = options->headers,
        .env = g_environ_setenv(g_strdupv((char **)host_build_environment(host)), "TMPDIR", options->folder,
                                TRUE),
        .folder = options->folder,
        .binaries = g_steal_pointer(&binaries),
        .timeout = options->timeout,
        .relocatable_files = options->relocatable_files,
    };
    engine->costs = costs_new(cache, options->headers, options->isolate);
    engine->active = g_ptr_array_new();
    engine->probes = g_ptr_array_new_with_free_func(probe_task_free);
    engine->arch_probes = g_hash_table_new(NULL, NULL);
    engine->count = units->len;
    engine->tasks = g_new(Task, units->len);
    for (guint i = 0; i < units->len; i++)
        engine->tasks[i] = (Task){.turn.unit = units->pdata[i]};
    return engine;
}

void engine_free(Engine *engine)
{
    for (Task *task = engine->tasks; task < engine->tasks + engine->count; task++) {
        g_clear_pointer(&task->job, job_free);
        g_clear_pointer(&task->turn.first, g_array_unref);
        g_clear_pointer(&task->taken, g_array_unref);
        g_slist_free(task->followers);
        g_free(task->foreseen);
    }
    g_free(engine->tasks);
    g_ptr_array_unref(engine->probes);
    g_hash_table_unref(engine->arch_probes);
    g_clear_pointer(&engine->order, g_ptr_array_unref);
    costs_free(engine->costs);
    g_queue_clear(&engine->waiting);
    g_ptr_array_unref(engine->active);
    steps_free(engine->context.steps);
    g_clear_pointer(&engine->context.cache, cache_free);
    g_strfreev(engine->context.env);
    g_free(engine->context.binaries);
    g_free(engine);
}

static guint cell_count(const Unit *unit)
{
    return unit_rows(unit) * unit->targets->len;
}

static Built *foreseen_at(Task *task, guint row, Target target)
{
    const Unit *unit = task->turn.unit;
    task->foreseen = task->foreseen ?: g_new0(Built, cell_count(unit));
    return &task->foreseen[row * unit->targets->len + (guint)target_set_find(unit->targets, target)];
}

/* The whole unit's cells take the place of these, since some warnings come from comparing its targets. */
static void foresee(Engine *engine, Task *whole, guint row, const Built *built)
{
    Built *kept = foreseen_at(whole, row, cell_target(&built->cell));
    engine->foreseen += !kept->cell.outcome;
    *kept = *built;
    if (engine->options.foreseen)
        engine->options.foreseen(whole->turn.unit, built, engine->options.data);
}

static void deliver(Engine *engine, Task *task)
{
    const Unit *unit = task->turn.unit;
    for (guint i = 0; task->foreseen && i < cell_count(unit); i++)
        engine->foreseen -= task->foreseen[i].cell.outcome != OUTCOME_NONE;
    g_clear_pointer(&task->foreseen, g_free);
    for (guint i = 0; i < job_cell_count(task->job); i++) {
        Built *built = &task->job->built[i];
        gboolean asked = target_set_has(unit->targets, cell_target(&built->cell));
        if (outcome_is_failure(built->cell.outcome))
            built->cell.command = evidence_command(unit, built, engine->ignored);
        if (asked && !task->whole)
            engine->options.finished(unit, built, engine->options.data);
        else if (asked && !task->whole->delivered)
            foresee(engine, task->whole, i / task->job->unit->targets->len, built);
        if (built->binary && !engine->options.binaries)
            files_remove(built->binary);
    }
    task->delivered = TRUE;
    g_clear_pointer(&task->job, job_free);
    for (GSList *follower = task->followers; follower; follower = follower->next)
        g_queue_push_head(&engine->waiting, follower->data);
}

static void describe(const Job *job, Cell *cell)
{
    cell->cub_version = job->inputs->cub_version;
    cell->thrust_version = job->inputs->thrust_version;
    cell->cub_path = job->inputs->cub_path;
    cell->not_cached = job->context->cache ? job->inputs->not_cached : NULL;
    cell->diagnostic = cell->diagnostic ? evidence_diagnostic(job, cell->diagnostic) : NULL;
}

static void conclude(Job *job, gboolean binaries)
{
    for (guint i = 0; i < job_cell_count(job); i++) {
        Cell *cell = &job->built[i].cell;
        if (cell->outcome == OUTCOME_BUILT && !job->built[i].binary)
            cell->reason = text_intern(job->unit->kind == UNIT_SOURCES ? "the source has no main"
                                                                       : "a project's entries are never run");
        g_autofree char *mismatch =
            job->mismatch ? text_without_home(job->mismatch + strlen(OTHER_TOOLKIT_OPENING)) : NULL;
        cell_warn(cell, mismatch ? g_strchomp(mismatch) : NULL);
        for (TextList omen = cell->build.omens; omen && *omen; omen++)
            cell_warn(cell, evidence_diagnostic(job, *omen));
        describe(job, cell);
    }
    if (job->context->cache)
        manifest_store(job);
    const char *own = job_path(job, job->folder, PTX_STORE),
               *store = job_path(job, job->context->folder, PTX_STORE);
    g_autoptr(GPtrArray) names = files_list(own);
    for (guint i = 0; binaries && i < names->len; i++)
        (void)rename(job_path(job, own, names->pdata[i]), job_path(job, store, names->pdata[i]));
}

static void compile_source(Job *job, guint index)
{
    const TargetSet *targets = job->unit->targets;
    const Source *source = job->unit->sources->pdata[index];
    if (source->problem) {
        inputs_doubt(job->inputs, "its command cannot be rebuilt");
        for (guint i = 0; i < targets->len; i++)
            job_fail(job, index, target_set_at(targets, i), OUTCOME_BUILD_FAILED, STAGE_PLAN,
                     source->problem);
        return;
    }
    g_autoptr(TargetSet) others = source->written ? target_set_subtract(targets, job->asked->targets)
                                                  : g_array_copy((TargetSet *)targets);
    if (source->written)
        plain_compile_written(job, index, job->asked->targets);
    compilation_dispatch(job, index, others);
}

/* Gives the task a job, unless its manifest answers it. */
static gboolean answer_from_cache(Engine *engine, Task *task)
{
    g_autofree char *folder = g_strdup_printf("%s/unit-%u", engine->options.folder, engine->folders++);
    task->job = job_new(&engine->context, task->turn.unit, folder);
    if (!engine->context.cache || task->job->inputs->not_cached ||
        !manifest_restore(task->job, engine->options.binaries))
        return FALSE;
    deliver(engine, task);
    return TRUE;
}

static void start(Engine *engine, Task *task)
{
    task->started = TRUE;
    if (answer_from_cache(engine, task)) {
        engine->cost_total -= task->whole ? 0 : task->turn.cost.seconds;
        return;
    }
    if (task->turn.first)
        target_set_add_all(task->job->first, task->turn.first);
    g_ptr_array_add(engine->active, task);
    for (guint i = 0; i < task->turn.unit->sources->len; i++)
        compile_source(task->job, i);
}

static TargetSet *taken_of(Task *task)
{
    task->taken = task->taken ?: target_set_new();
    return task->taken;
}

/* It takes `targets`. */
static void start_probe(Engine *engine, Task *whole, TargetSet *targets, gboolean first)
{
    target_set_add_all(taken_of(whole), targets);
    Task *task = g_new(Task, 1);
    *task = (Task){.turn = {.unit = probe_new(whole->turn.unit, targets), .first = first ? targets : NULL},
                   .whole = whole};
    task->turn.cost = costs_of(engine->costs, task->turn.unit);
    g_ptr_array_add(engine->probes, task);
    start(engine, task);
}

/* A product fails only once the failure is confirmed, and then its cell fails, whatever the rest of the job
 * does. ptxas names no line of source, which only the end of a job finds; for that, a probe is quicker. */
static void foresee_failure(Engine *engine, Task *task, guint source, Target target)
{
    const Unit *unit = task->turn.unit;
    const Product *product = job_product(task->job, source, target);
    guint row = unit_rows(unit) > 1 ? source : 0;
    if ((product->outcome != OUTCOME_BUILD_FAILED && product->outcome != OUTCOME_UNSUPPORTED) ||
        foreseen_at(task, row, target)->cell.outcome)
        return;
    Built built = {.cell = unit_cell(unit, row, target), .source = source};
    built.cell.outcome = product->outcome;
    built.cell.stage = product->stage;
    built.cell.diagnostic = product->diagnostic;
    describe(task->job, &built.cell);
    built.cell.command = evidence_command(unit, &built, engine->ignored);
    if (product->stage != STAGE_ASSEMBLE || unit->sources->len > 1 || !engine->options.decides ||
        !engine->options.decides(&built.cell, engine->options.data)) {
        foresee(engine, task, row, &built);
    } else if (!target_set_has(taken_of(task), target)) {
        TargetSet *one = target_set_new();
        target_set_add(one, target);
        start_probe(engine, task, one, TRUE);
    }
}

static void collect(Engine *engine)
{
    for (guint i = engine->active->len; i-- > 0;) {
        Task *task = engine->active->pdata[i];
        const Unit *unit = task->turn.unit;
        while (!task->job->pending && task->job->state != JOB_DONE)
            link_advance(task->job);
        gboolean watched = task->job->pending && !task->whole && engine->options.foreseen;
        for (guint j = 0; watched && j < unit->sources->len * unit->targets->len; j++)
            foresee_failure(engine, task, j / unit->targets->len,
                            target_set_at(unit->targets, j % unit->targets->len));
        if (task->job->pending)
            continue;
        conclude(task->job, engine->options.binaries);
        costs_learn(engine->costs, task->job);
        deliver(engine, task);
        *(task->whole ? &engine->cost_probed : &engine->cost_done) += task->turn.cost.seconds;
        g_ptr_array_remove_index(engine->active, i);
    }
}

/* A unit that seems to need no CUB follows the same unit under another CUB, whose manifest should answer it.
 * `leaders` maps a family to its first Task. */
static gboolean follow(GHashTable *leaders, Task *task)
{
    Digest family = manifest_family(task->turn.unit);
    Task *leader = g_hash_table_lookup(leaders, family.hex);
    if (leader)
        leader->followers = g_slist_prepend(leader->followers, task);
    else
        g_hash_table_insert(leaders, g_strdup(family.hex), task);
    return leader != NULL;
}

/* Notes the targets that an earlier sitting has. TRUE if that is all of them. */
static gboolean note_earlier(const Engine *engine, Task *task)
{
    const Unit *unit = task->turn.unit;
    for (guint i = 0; engine->options.has && i < unit->targets->len; i++) {
        gboolean has = TRUE;
        for (guint row = 0; has && row < unit_rows(unit); row++) {
            Cell cell = unit_cell(unit, row, target_set_at(unit->targets, i));
            has = engine->options.has(&cell, engine->options.data);
        }
        if (has)
            target_set_add(taken_of(task), target_set_at(unit->targets, i));
    }
    return task->taken && task->taken->len == unit->targets->len;
}

/* What the cache answers costs nothing, so it all comes before any build. */
static void plan(Engine *engine)
{
    g_autoptr(GHashTable) leaders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    engine->order = g_ptr_array_new();
    for (guint i = 0; i < engine->count && !pool_is_stopped(engine->context.pool); i++) {
        Task *task = &engine->tasks[i];
        if (answer_from_cache(engine, task))
            continue;
        gboolean cacheable = engine->context.cache && !task->job->inputs->not_cached;
        g_clear_pointer(&task->job, job_free);
        if (cacheable && !task->turn.unit->uses_cccl && follow(leaders, task))
            continue;
        task->turn.cost = costs_of(engine->costs, task->turn.unit);
        engine->cost_total += task->turn.cost.seconds;
        g_ptr_array_add(note_earlier(engine, task) ? earlier : engine->order, task);
    }
    order_turns(engine->order, engine->options.jobs);
    g_ptr_array_extend(engine->order, earlier, NULL, NULL);
    for (guint i = 0; i < engine->order->len; i++)
        g_queue_push_tail(&engine->waiting, engine->order->pdata[i]);
    engine->began = g_get_monotonic_time();
}

static gboolean fits_in_time(const Engine *engine)
{
    gint64 now = g_get_monotonic_time();
    double spent = (double)(now - engine->began) / G_USEC_PER_SEC,
           done = engine->cost_done + engine->cost_probed;
    double pace = done > 0 ? CAUTION * spent / done : (double)FIRST_CAUTION / engine->options.jobs;
    return !engine->options.deadline || (engine->cost_total - engine->cost_done) * pace <
                                            (double)(engine->options.deadline - now) / G_USEC_PER_SEC;
}

/* First each unit is tried for one arch, and then for its lowest and highest. A command as written stands or
 * falls as a whole, and a unit of one or two archs is as cheap as its probes. */
static void probe_next(Engine *engine)
{
    gboolean again = engine->probed >= engine->order->len;
    Task *task = engine->order->pdata[engine->probed++ % engine->order->len];
    const Unit *unit = task->turn.unit;
    if (task->started || taken_of(task)->len == unit->targets->len)
        return;
    if (task->turn.cost.archs <= 2 || ((const Source *)unit->sources->pdata[0])->written) {
        start(engine, task);
        return;
    }
    g_autoptr(TargetSet) targets =
        again ? probe_ends(unit, task->taken)
              : probe_rare_arch(unit, task->taken, engine->arch_probes, engine->options.gpu_arch);
    if (task->turn.first && !again) {
        g_autoptr(TargetSet) scouted = target_set_subtract(task->turn.first, task->taken);
        target_set_add_all(targets, scouted);
    }
    if (targets->len)
        start_probe(engine, task, g_steal_pointer(&targets), FALSE);
}

/* Scouts are all under way together, each starting as soon as those before it leave a core to lesser work.
 * Other units in flight are bounded, since each holds megabytes of intermediate files. */
static gboolean start_next(Engine *engine)
{
    const Pool *pool = engine->context.pool;
    Task *next = g_queue_peek_head(&engine->waiting);
    gboolean follower = next && !next->turn.cost.reach;
    gboolean probing = !follower && engine->probed < 2 * engine->order->len && !fits_in_time(engine);
    if (!next || (next->turn.first && !probing ? !pool_has_room_at(pool, PRIORITY_OPEN_FIRST)
                                               : pool_waiting(pool) >= engine->options.jobs ||
                                                     engine->active->len > 2 * engine->options.jobs))
        return FALSE;
    if (probing)
        probe_next(engine);
    else if (g_queue_pop_head(&engine->waiting) && !next->started)
        start(engine, next);
    return TRUE;
}

void engine_feed(Engine *engine)
{
    if (!engine->order)
        plan(engine);
    do
        collect(engine);
    while (!pool_is_stopped(engine->context.pool) && start_next(engine));
}

void engine_flush(Engine *engine, void (*left)(const Cell *cell, gpointer data))
{
    for (Task *task = engine->tasks; task < engine->tasks + engine->count; task++) {
        const Unit *unit = task->turn.unit;
        for (guint i = 0; !task->delivered && i < cell_count(unit); i++) {
            Cell cell =
                unit_cell(unit, i / unit->targets->len, target_set_at(unit->targets, i % unit->targets->len));
            if (task->foreseen && task->foreseen[i].cell.outcome)
                engine->options.finished(unit, &task->foreseen[i], engine->options.data);
            else
                left(&cell, engine->options.data);
        }
    }
    engine->foreseen = 0;
}

guint engine_foreseen(const Engine *engine)
{
    return engine->foreseen;
}

double engine_progress(const Engine *engine)
{
    double done = engine->cost_done;
    for (guint i = 0; i < engine->active->len; i++) {
        const Task *task = engine->active->pdata[i];
        double products = (double)task->turn.unit->sources->len * task->turn.unit->targets->len;
        done += task->whole ? 0 : 0.9 * task->turn.cost.seconds * MIN(task->job->progress / products, 1);
    }
    return engine->cost_total > 0 ? done / engine->cost_total : 1;
}
