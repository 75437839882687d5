#include "build/order.h"

#include <math.h>

#include "base/text.h"
#include "matrix/needs.h"

/* The units that lead are all under way together, and each holds its intermediate files. */
#define LEADER_LIMIT 24

typedef struct {
    guint index, units, dealt;
} FileShare;

typedef struct {
    OrderedUnit *unit;
    guint round; /* 0 if it leads */
} Dealt;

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

static int compare_cheapest_first(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    double left = (*(OrderedUnit *const *)a)->cost.seconds, right = (*(OrderedUnit *const *)b)->cost.seconds;
    return (left > right) - (left < right);
}

static int compare_dearest_first(gconstpointer a, gconstpointer b, gpointer unused)
{
    return -compare_cheapest_first(a, b, unused);
}

/* Whether the unit has a value on some axis that `seen` lacked. Host code and device code count apart, and a
 * CUB only for code that uses it. */
static gboolean is_unlike(GHashTable *seen, const Unit *unit)
{
    gboolean host = unit->kind == UNIT_HOST_ENTRY, unlike = FALSE;
    g_autoptr(TargetSet) viable = order_viable_targets(unit);
    if (!host && !viable->len)
        return FALSE;
    Cell cell = {0};
    toolchain_key(unit->toolchain, &cell);
    if (!unit->toolchain->cub)
        cell.key[AXIS_CUB] = unit->toolchain->toolkit->root;
    FOR_EACH_AXIS (axis, AXES_TOOLCHAIN)
        if (axis != AXIS_CUB || unit->uses_cccl)
            unlike |= g_hash_table_add(seen, g_strdup_printf("%d %d %s", host, axis, cell.key[axis]));
    return unlike;
}

static int compare_rounds(gconstpointer a, gconstpointer b)
{
    guint left = ((const Dealt *)a)->round, right = ((const Dealt *)b)->round;
    return (left > right) - (left < right);
}

/* A round has one unit of each file, and each file starts at another of its toolchains. */
static void deal_rounds(GPtrArray *units)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < units->len; i++) {
        const OrderedUnit *unit = units->pdata[i];
        FileShare *file = g_hash_table_lookup(files, unit->cost.files);
        if (!file) {
            file = g_memdup2(&(FileShare){.index = g_hash_table_size(files)}, sizeof *file);
            g_hash_table_insert(files, (gpointer)unit->cost.files, file);
        }
        file->units += !unit->leads;
    }
    g_autoptr(GArray) dealt = g_array_sized_new(FALSE, FALSE, sizeof(Dealt), units->len);
    for (guint i = 0; i < units->len; i++) {
        OrderedUnit *unit = units->pdata[i];
        FileShare *file = g_hash_table_lookup(files, unit->cost.files);
        g_array_append_val(
            dealt, ((Dealt){unit, unit->leads ? 0 : 1 + (file->dealt++ + file->index) % file->units}));
    }
    g_array_sort(dealt, compare_rounds);
    for (guint i = 0; i < units->len; i++)
        units->pdata[i] = g_array_index(dealt, Dealt, i).unit;
}

/* One arch's steps run in a row, so a dear unit that came last would leave the other cores idle. The end of
 * the order, as much as fills them meanwhile, goes dearest first. */
static void even_out_end(GPtrArray *units, guint jobs)
{
    double dearest = 0, longest = 0, total = 0;
    guint start = units->len;
    while (start > 0 && total <= dearest + longest * (jobs - 1) &&
           !((OrderedUnit *)units->pdata[start - 1])->leads) {
        const Cost *cost = &((OrderedUnit *)units->pdata[--start])->cost;
        dearest = MAX(dearest, cost->seconds);
        longest = MAX(longest, 2 * cost->seconds / (cost->archs + 1));
        total += cost->seconds;
    }
    if (jobs > 1 && start < units->len)
        g_qsort_with_data(units->pdata + start, (int)(units->len - start), sizeof(gpointer),
                          compare_dearest_first, NULL);
}

/* GLib's sorts are stable, so each keeps the order of the one before among equals. */
void order_units(GPtrArray *units, guint jobs)
{
    g_ptr_array_sort_with_data(units, compare_cheapest_first, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0, leaders = 0; i < units->len && leaders < LEADER_LIMIT; i++) {
        OrderedUnit *unit = units->pdata[i];
        unit->leads = is_unlike(seen, unit->unit);
        leaders += unit->leads != FALSE;
    }
    deal_rounds(units);
    even_out_end(units, jobs);
}

/* Each axis that differs counts 1, and a toolkit more, by how far apart the two are. */
static double distance(const Unit *a, const Unit *b)
{
    Cell left = {0}, right = {0};
    toolchain_key(a->toolchain, &left);
    toolchain_key(b->toolchain, &right);
    double sum = fabs((double)cell_cuda(&left) - cell_cuda(&right)) / 1000;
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
    for (guint place = 1; place < MIN(units->len, LEADER_LIMIT); place++) {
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
