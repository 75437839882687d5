#include "build/order.h"

#include <math.h>

#include "base/text.h"
#include "cuda/load.h"
#include "matrix/needs.h"

/* All scouts are under way together, and each holds its intermediate files. */
#define SCOUT_LIMIT 24
/* A header is shared if one file in this many reaches it. */
#define SHARED_BY 4
/* Another file is preferred as a scout while it costs less than this many times as much. */
#define FILE_REUSE_PENALTY 1.5

/* A set of the kinds of code that a file has: these, and then a bit for each shared header. */
typedef guint64 Code;
enum { CODE_DEVICE, CODE_HOST, CODE_CCCL, CODE_HEADERS, CODE_BITS = 64 };

typedef enum {
    TRAIT_TOOLKIT,
    TRAIT_CXX,
    TRAIT_STD,
    TRAIT_FLAGS,
    TRAIT_CUB,
    TRAIT_LOW,
    TRAIT_HIGH,
    TRAITS
} Trait;

typedef struct {
    Code headers;
    guint index, units, dealt, scouts;
    double cost; /* of its cheapest unit */
} File;

typedef struct {
    Turn *turn;
    File *file;
    Target low, high;
    Code code;
    Code *tried[TRAITS]; /* for each trait that it has, the code that scouts have taken through that value */
    guint round;         /* 0 for a scout */
    guint place;         /* within the round, where costs are equal */
} Candidate;

static gboolean is_viable(const Unit *unit, Target target)
{
    return target_set_has(unit->toolchain->toolkit->targets, target) &&
           !(unit->needs && needs_unmet(unit->needs, unit->toolchain, target));
}

TargetSet *order_viable_targets(const Unit *unit)
{
    TargetSet *viable = target_set_new();
    for (guint i = 0; i < unit->targets->len; i++)
        if (is_viable(unit, target_set_at(unit->targets, i)))
            g_array_append_val(viable, target_set_at(unit->targets, i));
    return viable;
}

void order_add_arch(TargetSet *targets, const Unit *unit, Target target)
{
    const Target forms[] = {target_as_cubin(target), target_as_ptx(target)};
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++)
        if (target_set_has(unit->targets, forms[i]))
            target_set_add(targets, forms[i]);
}

static guint count_at(GHashTable *counts, gconstpointer key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
}

/* `files` maps each Reach to its File, and `reaches` lists them. */
static void find_shared_headers(GHashTable *files, const GPtrArray *reaches)
{
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL), bits = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < reaches->len; i++) {
        const GPtrArray *headers = ((const Reach *)reaches->pdata[i])->headers;
        for (guint j = 0; j < headers->len; j++)
            g_hash_table_insert(users, headers->pdata[j],
                                GUINT_TO_POINTER(count_at(users, headers->pdata[j]) + 1));
    }
    for (guint i = 0; i < reaches->len; i++) {
        const GPtrArray *headers = ((const Reach *)reaches->pdata[i])->headers;
        File *file = g_hash_table_lookup(files, reaches->pdata[i]);
        for (guint j = 0; j < headers->len; j++) {
            guint count = count_at(users, headers->pdata[j]);
            if (count < 2 || count * SHARED_BY < reaches->len)
                continue;
            guint bit = count_at(bits, headers->pdata[j])
                            ?: CODE_HEADERS + g_hash_table_size(bits) % (CODE_BITS - CODE_HEADERS);
            g_hash_table_insert(bits, headers->pdata[j], GUINT_TO_POINTER(bit));
            file->headers |= (Code)1 << bit;
        }
    }
}

static void find_files(GArray *candidates, GHashTable *files)
{
    g_autoptr(GPtrArray) reaches = g_ptr_array_new();
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        const Cost *cost = &candidate->turn->cost;
        candidate->file = g_hash_table_lookup(files, cost->reach);
        if (!candidate->file) {
            candidate->file = g_memdup2(&(File){.index = reaches->len, .cost = cost->seconds}, sizeof(File));
            g_hash_table_insert(files, (gpointer)cost->reach, candidate->file);
            g_ptr_array_add(reaches, (gpointer)cost->reach);
        }
        candidate->file->cost = MIN(candidate->file->cost, cost->seconds);
    }
    find_shared_headers(files, reaches);
}

/* `tried` has a table for each trait, from its values to their Code. */
static void find_traits(GArray *candidates, GHashTable *const *tried)
{
    guint16 lowest = G_MAXUINT16, highest = 0;
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        g_autoptr(TargetSet) viable = order_viable_targets(candidate->turn->unit);
        if (!viable->len)
            continue;
        candidate->low = target_set_at(viable, 0);
        candidate->high = target_set_at(viable, viable->len - 1);
        lowest = MIN(lowest, candidate->low.arch);
        highest = MAX(highest, candidate->high.arch);
    }
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        const Unit *unit = candidate->turn->unit;
        const Toolchain *toolchain = unit->toolchain;
        gboolean host = unit->kind == UNIT_HOST_ENTRY;
        if (!host && !candidate->low.arch)
            continue;
        candidate->code = candidate->file->headers | 1U << (host ? CODE_HOST : CODE_DEVICE) |
                          (unit->uses_cccl ? 1U << CODE_CCCL : 0);
        gconstpointer cub = toolchain->cub ? (gconstpointer)toolchain->cub : toolchain->toolkit;
        const gconstpointer values[TRAITS] = {
            [TRAIT_TOOLKIT] = toolchain->toolkit,
            [TRAIT_CXX] = toolchain->host_cxx,
            [TRAIT_STD] = text_intern(toolchain->std ?: "default"),
            [TRAIT_FLAGS] = text_intern(toolchain->flags),
            [TRAIT_CUB] = unit->uses_cccl ? cub : NULL,
            [TRAIT_LOW] = candidate->low.arch == lowest ? tried : NULL,
            [TRAIT_HIGH] = candidate->high.arch == highest && !host ? tried : NULL,
        };
        for (Trait trait = 0; trait < TRAITS; trait++) {
            if (values[trait] && !g_hash_table_contains(tried[trait], values[trait]))
                g_hash_table_insert(tried[trait], (gpointer)values[trait], g_new0(Code, 1));
            candidate->tried[trait] = g_hash_table_lookup(tried[trait], values[trait]);
        }
    }
}

static int novelty(const Candidate *candidate, Trait trait)
{
    return candidate->tried[trait] ? __builtin_popcountll(candidate->code & ~*candidate->tried[trait]) : 0;
}

/* The one that tries the most that is new for each second of one arch, or NULL. */
static Candidate *best_scout(GArray *candidates)
{
    Candidate *best = NULL;
    double best_worth = 0;
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        const Cost *cost = &candidate->turn->cost;
        double worth = 0;
        for (Trait trait = 0; trait < TRAITS; trait++)
            worth += novelty(candidate, trait);
        worth *= (cost->archs + 1) / cost->cold / (candidate->file->scouts ? FILE_REUSE_PENALTY : 1);
        if (worth > best_worth) {
            best = candidate;
            best_worth = worth;
        }
    }
    return best;
}

static void choose_scouts(GArray *candidates)
{
    Candidate *scout;
    for (guint place = 0; place < SCOUT_LIMIT && (scout = best_scout(candidates)); place++) {
        Turn *turn = scout->turn;
        turn->first = target_set_new();
        if (novelty(scout, TRAIT_LOW))
            order_add_arch(turn->first, turn->unit, scout->low);
        if (novelty(scout, TRAIT_HIGH))
            order_add_arch(turn->first, turn->unit, scout->high);
        if (!turn->first->len)
            order_add_arch(turn->first, turn->unit, place % 2 ? scout->high : scout->low);
        for (Trait trait = 0; trait < TRAITS; trait++)
            if (scout->tried[trait])
                *scout->tried[trait] |= scout->code;
        scout->place = place;
        scout->file->scouts++;
    }
}

/* Each file starts at another of its toolchains. */
static void deal_rounds(GArray *candidates)
{
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        candidate->file->units += !candidate->turn->first;
    }
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        File *file = candidate->file;
        if (candidate->turn->first)
            continue;
        candidate->round = 1 + MIN(file->scouts, 1) + (file->dealt++ + file->index) % file->units;
        candidate->place = i;
    }
}

static int compare_numbers(double left, double right)
{
    return (left > right) - (left < right);
}

static int compare_candidates(gconstpointer a, gconstpointer b)
{
    const Candidate *left = a, *right = b;
    int order = compare_numbers(left->round, right->round);
    if (!order && left->round)
        order = compare_numbers(left->file->cost, right->file->cost);
    return order ?: compare_numbers(left->place, right->place);
}

static int compare_dearest_first(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return compare_numbers((*(Turn *const *)b)->cost.seconds, (*(Turn *const *)a)->cost.seconds);
}

/* One arch's steps run in a row, so a dear unit that came last would leave the other cores idle. The end of
 * the order, as much as fills them meanwhile, goes dearest first. */
static void even_out_end(GPtrArray *turns, guint jobs)
{
    double dearest = 0, longest = 0, total = 0;
    guint start = turns->len;
    while (start > 0 && total <= dearest + longest * (jobs - 1) &&
           !((Turn *)turns->pdata[start - 1])->first) {
        const Cost *cost = &((Turn *)turns->pdata[--start])->cost;
        dearest = MAX(dearest, cost->seconds);
        longest = MAX(longest, 2 * cost->seconds / (cost->archs + 1));
        total += cost->seconds;
    }
    if (jobs > 1 && start < turns->len)
        g_qsort_with_data(turns->pdata + start, (int)(turns->len - start), sizeof(gpointer),
                          compare_dearest_first, NULL);
}

void order_turns(GPtrArray *turns, guint jobs)
{
    g_autoptr(GArray) candidates = g_array_sized_new(FALSE, FALSE, sizeof(Candidate), turns->len);
    for (guint i = 0; i < turns->len; i++)
        g_array_append_val(candidates, ((Candidate){.turn = turns->pdata[i]}));
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) tried = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (Trait trait = 0; trait < TRAITS; trait++)
        g_ptr_array_add(tried, g_hash_table_new_full(NULL, NULL, NULL, g_free));
    find_files(candidates, files);
    find_traits(candidates, (GHashTable *const *)tried->pdata);
    choose_scouts(candidates);
    deal_rounds(candidates);
    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < turns->len; i++)
        turns->pdata[i] = g_array_index(candidates, Candidate, i).turn;
    even_out_end(turns, jobs);
}

/* Each axis that differs counts 1, and a toolkit more, by how far apart the two are. */
static double distance(const Unit *a, const Unit *b)
{
    Cell left = {0}, right = {0};
    toolchain_key(a->toolchain, &left);
    toolchain_key(b->toolchain, &right);
    double sum =
        fabs((double)load_cuda_number(left.key[AXIS_TOOLKIT]) - load_cuda_number(right.key[AXIS_TOOLKIT])) /
        1000;
    FOR_EACH_AXIS (axis, AXES_TOOLCHAIN)
        sum += left.key[axis] != right.key[axis];
    return sum;
}

static int compare_newest_first(gconstpointer a, gconstpointer b)
{
    return version_compare((*(Unit *const *)b)->toolchain->toolkit->version,
                           (*(Unit *const *)a)->toolchain->toolkit->version);
}

void order_toolchains(GPtrArray *units)
{
    g_ptr_array_sort(units, compare_newest_first);
    for (guint place = 1; place < MIN(units->len, SCOUT_LIMIT); place++) {
        guint best = place;
        double farthest = 0;
        for (guint i = place; i < units->len; i++) {
            double nearest = G_MAXDOUBLE;
            for (guint j = 0; j < place; j++)
                nearest = MIN(nearest, distance(units->pdata[i], units->pdata[j]));
            best = nearest > farthest ? i : best;
            farthest = MAX(farthest, nearest);
        }
        g_ptr_array_insert(units, (int)place, g_ptr_array_steal_index(units, best));
    }
}
