#include "build/engine.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "build/compile.h"
#include "build/evidence.h"
#include "build/link.h"
#include "build/manifest.h"

typedef struct {
    const Unit *unit;
    double weight;
    gboolean uses_cub;
    Digest family;
    Job *job;
    GSList *kin; /* Entries of the same family, which this one's manifest may answer */
} Entry;

struct Engine {
    Shop shop;
    EngineOptions options;
    Entry *entries;
    guint count;
    GQueue waiting;    /* Entry, the longest first */
    GPtrArray *active; /* Entry */
    double weight_done, weight_total;
};

/* cicc takes most of the time, and takes about eight times as long over CUB or Thrust as over a plain kernel.
 */
static Entry weigh(Headers *headers, const Unit *unit)
{
    Entry entry = {.unit = unit};
    for (guint i = 0; i < unit->sources->len; i++) {
        const GPtrArray *includes = headers_get(headers, ((Source *)unit->sources->pdata[i])->path)->includes;
        gboolean heavy = FALSE;
        for (guint j = 0; j < includes->len; j++) {
            const char *name = (char *)includes->pdata[j] + 1;
            heavy |= g_str_has_prefix(name, "cub/") || g_str_has_prefix(name, "thrust/");
        }
        entry.uses_cub |= heavy;
        entry.weight += (heavy ? 8 : 1) * unit->targets->len;
    }
    return entry;
}

static int compare_weights(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    double left = ((const Entry *)a)->weight, right = ((const Entry *)b)->weight;
    return (left < right) - (left > right);
}

Engine *engine_new(Pool *pool, Host *host, const GPtrArray *units, const EngineOptions *options,
                   GError **error)
{
    g_autofree char *binaries = g_build_filename(options->folder, "binaries", NULL);
    if (!files_make_folder(binaries, error))
        return NULL;
    Engine *engine = g_new0(Engine, 1);
    Cache *cache = options->isolate ? NULL : cache_new(host_cache_folder(host), options->cache_limit);
    engine->options = *options;
    engine->shop = (Shop){
        .pool = pool,
        .steps = steps_new(pool, cache),
        .cache = cache,
        .headers = headers_new(),
        .env = g_environ_setenv(g_strdupv((char **)host_build_environment(host)), "TMPDIR", options->folder,
                                TRUE),
        .folder = options->folder,
        .binaries = g_steal_pointer(&binaries),
        .timeout = options->timeout,
        .relocatable_files = options->relocatable_files,
    };
    engine->active = g_ptr_array_new();
    engine->count = units->len;
    engine->entries = g_new(Entry, units->len);
    for (guint i = 0; i < units->len; i++) {
        engine->entries[i] = weigh(engine->shop.headers, units->pdata[i]);
        engine->weight_total += engine->entries[i].weight;
        g_queue_push_tail(&engine->waiting, &engine->entries[i]);
    }
    g_queue_sort(&engine->waiting, compare_weights, NULL);
    return engine;
}

void engine_free(Engine *engine)
{
    for (guint i = 0; i < engine->count; i++) {
        g_clear_pointer(&engine->entries[i].job, job_free);
        g_slist_free(engine->entries[i].kin);
    }
    g_free(engine->entries);
    g_queue_clear(&engine->waiting);
    g_ptr_array_unref(engine->active);
    steps_free(engine->shop.steps);
    g_clear_pointer(&engine->shop.cache, cache_free);
    headers_free(engine->shop.headers);
    g_strfreev(engine->shop.env);
    g_free(engine->shop.binaries);
    g_free(engine);
}

static void deliver(Engine *engine, Entry *entry)
{
    for (guint i = 0; i < job_cell_count(entry->job); i++) {
        Built *built = &entry->job->built[i];
        if (outcome_is_failure(built->cell.outcome))
            built->cell.command = evidence_command(entry->unit, built);
        engine->options.finished(entry->unit, built, engine->options.data);
        if (built->binary && !engine->options.binaries)
            files_remove(built->binary);
    }
    g_clear_pointer(&entry->job, job_free);
}

static void conclude(Job *job)
{
    for (guint i = 0; i < job_cell_count(job); i++) {
        Cell *cell = &job->built[i].cell;
        if (cell->outcome == OUTCOME_BUILT && !job->built[i].binary)
            cell->reason = text_intern(job->unit->kind == UNIT_SOURCES ? "the source has no main"
                                                                       : "a project's entries are never run");
        cell->cub_version = job->inputs->cub_version;
        cell->thrust_version = job->inputs->thrust_version;
        cell->cub_path = job->inputs->cub_path;
        cell->diagnostic = cell->diagnostic ? evidence_diagnostic(job, cell->diagnostic) : NULL;
    }
    if (job->shop->cache)
        manifest_store(job);
}

static void collect(Engine *engine)
{
    for (guint i = engine->active->len; i-- > 0;) {
        Entry *entry = engine->active->pdata[i];
        if (entry->job->pending)
            continue;
        if (!entry->job->linking) {
            entry->job->linking = TRUE;
            link_start(entry->job);
        }
        if (entry->job->pending)
            continue;
        conclude(entry->job);
        deliver(engine, entry);
        engine->weight_done += entry->weight;
        for (GSList *kin = entry->kin; kin; kin = kin->next)
            g_queue_push_head(&engine->waiting, kin->data);
        g_ptr_array_remove_index(engine->active, i);
    }
}

/* A unit that seems to need no CUB waits for the same unit under another CUB, whose manifest should answer
 * it. */
static gboolean wait_for_kin(Engine *engine, Entry *entry)
{
    entry->family = manifest_family(entry->unit);
    for (guint i = 0; i < engine->active->len && !entry->uses_cub; i++) {
        Entry *other = engine->active->pdata[i];
        if (strcmp(other->family.hex, entry->family.hex) == 0) {
            other->kin = g_slist_prepend(other->kin, entry);
            return TRUE;
        }
    }
    return FALSE;
}

static void start(Engine *engine, Entry *entry)
{
    if (engine->shop.cache && wait_for_kin(engine, entry))
        return;
    g_autofree char *folder =
        g_strdup_printf("%s/unit-%u", engine->options.folder, (guint)(entry - engine->entries));
    entry->job = job_new(&engine->shop, entry->unit, folder);
    if (engine->shop.cache && manifest_restore(entry->job, engine->options.binaries)) {
        engine->weight_total -= entry->weight;
        deliver(engine, entry);
        return;
    }
    g_ptr_array_add(engine->active, entry);
    compile_start(entry->job);
}

/* Units in flight are bounded, since each holds megabytes of intermediate files. */
void engine_feed(Engine *engine)
{
    guint jobs = engine->options.jobs;
    collect(engine);
    while (engine->waiting.length && pool_waiting(engine->shop.pool) < jobs &&
           engine->active->len <= 2 * jobs && !pool_is_stopped(engine->shop.pool)) {
        start(engine, g_queue_pop_head(&engine->waiting));
        collect(engine);
    }
}

double engine_progress(const Engine *engine)
{
    double done = engine->weight_done;
    for (guint i = 0; i < engine->active->len; i++) {
        const Entry *entry = engine->active->pdata[i];
        double products = (double)entry->unit->sources->len * entry->unit->targets->len;
        done += 0.9 * entry->weight * MIN(entry->job->progress / products, 1);
    }
    return engine->weight_total > 0 ? done / engine->weight_total : 1;
}
