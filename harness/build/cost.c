#include "build/cost.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "cuda/dialect.h"

/* Of one arch's compile of a library's headers, the part that each further arch repeats. */
#define DEVICE_SHARE 0.4
/* What a project's own code adds to each arch. These only have to tell cheap files from dear ones. */
#define SECONDS_A_BYTE 1e-6
#define SECONDS_A_MULTIPLIER 0.01
#define HOST_ENTRY_SECONDS 0.3
/* A file that has grown or shrunk by more than this has outlived its history. */
#define SIZE_DRIFT 0.25

struct Costs {
    Cache *cache;
    gboolean isolate;
    Reaches *reaches;
    GHashTable *latest; /* a Reach to its last record under any toolchain, or to NULL */
};

/* CPU seconds. */
typedef struct {
    double host, arch;
    gboolean alone; /* each arch needs a host pass of its own */
} Rate;

Costs *costs_new(Cache *cache, Headers *headers, gboolean isolate)
{
    Costs costs = {cache, isolate, reaches_new(headers),
                   g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref)};
    return g_memdup2(&costs, sizeof costs);
}

void costs_free(Costs *costs)
{
    g_hash_table_unref(costs->latest);
    reaches_free(costs->reaches);
    g_free(costs);
}

static const Source *first_source(const Unit *unit)
{
    return unit->sources->pdata[0];
}

/* A cubin and its PTX share a device pass, and a target that the toolkit refuses has none. */
static guint count_archs(const Unit *unit, const TargetSet *targets)
{
    guint count = 0;
    Target last = TARGET_HOST;
    for (guint i = 0; i < targets->len; i++) {
        Target arch = target_as_cubin(target_set_at(targets, i));
        count += target_compare(arch, last) != 0 && target_set_has(unit->toolchain->toolkit->targets, arch);
        last = arch;
    }
    return count;
}

static double seconds_at(const Costs *costs, Rate rate, const Unit *unit)
{
    guint archs = MAX(count_archs(unit, unit->targets), 1);
    if (costs->isolate && !first_source(unit)->written)
        return (rate.host + rate.arch) * unit->targets->len;
    return rate.host * (rate.alone && !first_source(unit)->written ? archs : 1) + rate.arch * archs;
}

static Rate guess_rate(const Reach *reach, const Unit *unit)
{
    double own = unit->kind == UNIT_CORPUS
                     ? 0
                     : (double)reach->bytes * SECONDS_A_BYTE + reach->multipliers * SECONDS_A_MULTIPLIER;
    if (unit->kind == UNIT_HOST_ENTRY)
        return (Rate){HOST_ENTRY_SECONDS + own, 0, FALSE};
    double library = reach->library_seconds * unit->sources->len;
    return (Rate){library * (1 - DEVICE_SHARE), library * DEVICE_SHARE + own, FALSE};
}

/* By name rather than path, so that a history moves with a checkout. `toolchain` may be NULL. */
static Digest history_key(const Unit *unit, const Toolchain *toolchain)
{
    g_autoptr(Hash) hash = hash_new();
    Cell cell = {0};
    if (toolchain)
        toolchain_key(toolchain, &cell);
    FOR_EACH_AXIS (axis, AXES_TOOLCHAIN)
        hash_text(hash, "cost 1", cell.key[axis]);
    if (unit->project) {
        hash_text(hash, "project", strrchr(unit->project->folder, '/'));
        hash_text(hash, "build", unit->project->build);
    }
    for (guint i = 0; i < unit->sources->len; i++)
        hash_text(hash, "source", ((const Source *)unit->sources->pdata[i])->name);
    return hash_digest(hash);
}

static gboolean has_text(const json_t *record, const char *name, const char *text)
{
    return g_strcmp0(json_get_text(record, name), text) == 0;
}

static double number_of(const json_t *record, const char *name)
{
    return json_number_value(json_object_get(record, name));
}

/* Another project may have files of the same names. */
static json_t *recall(const Costs *costs, const Reach *reach, const Unit *unit, const Toolchain *toolchain)
{
    Digest key = history_key(unit, toolchain);
    g_autoptr(json_t) record = costs->cache ? cache_fetch(costs->cache, &key, NULL) : NULL;
    gboolean edited =
        has_text(record, "path", first_source(unit)->path) &&
        fabs(number_of(record, "bytes") - (double)reach->bytes) <= SIZE_DRIFT * (double)reach->bytes;
    return edited || has_text(record, "content", reach->content.hex) ? g_steal_pointer(&record) : NULL;
}

/* The share of the unit's archs whose steps the cache should hold, after the build that the record is of. */
static double share_built(const json_t *record, const Cost *cost, const Unit *unit, gboolean alone)
{
    if (!has_text(record, "content", cost->reach->content.hex))
        return 0;
    g_auto(GStrv) names = g_strsplit(json_get_text(record, "targets") ?: "", " ", -1);
    g_autoptr(TargetSet) both = target_set_new();
    Target target;
    for (char **name = names; *name; name++)
        if (target_parse(*name, &target) && target_set_has(unit->targets, target))
            target_set_add(both, target);
    if (both->len == unit->targets->len && both->len == g_strv_length(names))
        return 1;
    /* CUB's and Thrust's names hold the arch list, so their steps are of no use with another. */
    return unit->uses_cccl && !alone ? 0 : (double)count_archs(unit, both) / cost->archs;
}

Cost costs_of(Costs *costs, const Unit *unit)
{
    Cost cost = {.reach = reaches_get(costs->reaches, unit),
                 .archs = MAX(count_archs(unit, unit->targets), 1)};
    cost.seconds = cost.cold = cost.guess = seconds_at(costs, guess_rate(cost.reach, unit), unit);
    if (!g_hash_table_contains(costs->latest, cost.reach))
        g_hash_table_insert(costs->latest, (gpointer)cost.reach, recall(costs, cost.reach, unit, NULL));
    const json_t *latest = g_hash_table_lookup(costs->latest, cost.reach);
    if (!latest)
        return cost;
    g_autoptr(json_t) own = recall(costs, cost.reach, unit, unit->toolchain);
    const json_t *record = own ?: latest;
    Rate rate = {number_of(record, "host"), number_of(record, "arch"),
                 json_is_true(json_object_get(record, "alone"))};
    cost.measured = TRUE;
    cost.cold = seconds_at(costs, rate, unit);
    if (costs->isolate)
        g_clear_pointer(&own, json_decref);
    cost.seconds =
        cost.cold * (1 - share_built(own, &cost, unit, rate.alone) * (1 - number_of(own, "uncached")));
    return cost;
}

static void remember(Cache *cache, const Unit *unit, const json_t *record)
{
    const Digest keys[] = {history_key(unit, NULL), history_key(unit, unit->toolchain)};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        cache_store(cache, &keys[i], record, NULL, NULL);
}

void costs_learn(Costs *costs, const Job *job)
{
    const Unit *unit = job->asked;
    /* A fault cuts a build short, so it says little of the next. */
    guint sound = 0;
    for (guint i = 0; i < job_cell_count(job); i++) {
        const Cell *cell = &job->built[i].cell;
        sound += cell->outcome != OUTCOME_BUILD_FAILED || cell->unmet_need;
    }
    guint archs = count_archs(unit, unit->targets);
    if (!costs->cache || 2 * sound <= job_cell_count(job) || job->seconds.all <= 0 ||
        (!archs && unit->kind != UNIT_HOST_ENTRY))
        return;
    archs = MAX(archs, 1);
    double device = job->seconds.device > 0 ? job->seconds.device : job->seconds.all;
    gboolean alone = job->inputs->reads_arch_list;
    double host = (job->seconds.all - device) / (alone && !first_source(unit)->written ? archs : 1);
    const Reach *reach = reaches_get(costs->reaches, unit);
    g_autofree char *targets = arch_list_names(unit->targets);
    g_autoptr(json_t) record =
        json_pack("{sfsfsbsfsssssosI}", "host", host, "arch", device / archs, "alone", alone, "uncached",
                  job->seconds.uncached / job->seconds.all, "targets", targets, "content", reach->content.hex,
                  "path", json_text(first_source(unit)->path), "bytes", (json_int_t)reach->bytes);
    remember(costs->cache, unit, record);
    g_hash_table_remove(costs->latest, reach);
}

void costs_learn_project(Cache *cache, const Unit *unit, double seconds, guint archs, const char *tree)
{
    g_autofree char *targets = arch_list_names(unit->targets);
    g_autoptr(json_t) record = json_pack("{sfsissso}", "seconds", seconds, "archs", (int)archs, "targets",
                                         targets, "tree", json_text(tree));
    remember(cache, unit, record);
}

double costs_of_project(Cache *cache, const Unit *unit, gboolean *kept)
{
    Digest own_key = history_key(unit, unit->toolchain), any_key = history_key(unit, NULL);
    g_autoptr(json_t) own = cache_fetch(cache, &own_key, NULL), latest = cache_fetch(cache, &any_key, NULL);
    g_autofree char *targets = arch_list_names(unit->targets);
    *kept = has_text(own, "targets", targets) &&
            g_file_test(json_get_text(own, "tree") ?: "", G_FILE_TEST_EXISTS);
    const json_t *record = own ?: latest;
    /* A file's host pass costs about as much as an arch. Without --arch, the project chooses as it did. */
    guint archs = count_archs(unit, unit->targets);
    return number_of(record, "seconds") * (archs ? (archs + 1) / (number_of(record, "archs") + 1) : 1);
}
