#include "causes/neighbours.h"

#include <string.h>

#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/flags.h"
#include "results/groups.h"

#define DEFAULT_STANDARD 17
#define FREE(axis) AXES(AXIS_##axis)

static const struct {
    Axis along;
    Axes free; /* the other axes that may differ */
} looks[LOOK_COUNT] = {
    [LOOK_TARGET] = {AXIS_TARGET, AXES_RUN},
    [LOOK_STD] = {AXIS_STD, AXES_RUN},
    [LOOK_HOST_CXX] = {AXIS_HOST_CXX, AXES_RUN},
    [LOOK_CUB] = {AXIS_CUB, AXES_RUN},
    [LOOK_TOOLKIT_ALONE] = {AXIS_TOOLKIT, AXES_RUN},
    [LOOK_TOOLKIT] = {AXIS_TOOLKIT, AXES_RUN | FREE(HOST_CXX) | FREE(STD)},
    [LOOK_TOOLKIT_WIDELY] = {AXIS_TOOLKIT, AXES_RUN | FREE(HOST_CXX) | FREE(STD) | FREE(TARGET)},
    [LOOK_TARGET_PASSING] = {AXIS_TARGET, 0},
};

/* The working cells that agree on a key, whose free axes are NULL. */
typedef struct {
    const char *key[AXIS_COUNT];
    const Cell *oldest, *newest;
} Working;

struct Neighbours {
    Cell *const *cells;
    guint count;
    GHashTable *lines[LOOK_COUNT]; /* sets of Working, made on first use */
};

const char *cell_cub_version(const Cell *cell)
{
    if (cell->cub_version)
        return cell->cub_version;
    if (g_ascii_isdigit(*cell->key[AXIS_CUB]))
        return cell->key[AXIS_CUB];
    const ToolkitFacts *toolkit = facts_toolkit(cell_cuda(cell));
    return toolkit && strcmp(cell->key[AXIS_CUB], "bundled") == 0 ? toolkit->cub : NULL;
}

int cell_standard(const Cell *cell)
{
    g_auto(GStrv) flags = flags_parse(cell->key[AXIS_FLAGS], NULL);
    const char *number = flag_standard(flags_last(flags, FLAG_STD) ?: cell->key[AXIS_STD]);
    return number ? (int)g_ascii_strtoull(number, NULL, 10) : DEFAULT_STANDARD;
}

static int compare_age(Axis axis, const Cell *a, const Cell *b)
{
    if (axis == AXIS_TARGET)
        return cell_target(a).arch - cell_target(b).arch;
    if (axis != AXIS_CUB)
        return axis_value_compare(axis, a->key[axis], b->key[axis]);
    const char *left = cell_cub_version(a), *right = cell_cub_version(b);
    return left && right ? version_compare(left, right) : 0;
}

static Working line_of(const Cell *cell, Look look)
{
    Working line = {.oldest = cell, .newest = cell};
    FOR_EACH_AXIS (axis, ~(AXES(looks[look].along) | looks[look].free))
        line.key[axis] = cell->key[axis];
    /* A cubin and its PTX come from the same source text. */
    if (line.key[AXIS_TARGET])
        line.key[AXIS_TARGET] = target_name(target_as_cubin(cell_target(cell)));
    return line;
}

static GHashTable *find_lines(const Neighbours *neighbours, Look look)
{
    GHashTable *lines = keys_new(NULL);
    for (guint i = 0; i < neighbours->count; i++) {
        const Cell *cell = neighbours->cells[i];
        if (look == LOOK_TARGET_PASSING ? cell->outcome != OUTCOME_PASSED : outcome_is_unbuilt(cell->outcome))
            continue;
        Working probe = line_of(cell, look), *line = g_hash_table_lookup(lines, &probe);
        if (!line)
            g_hash_table_add(lines, g_memdup2(&probe, sizeof probe));
        else if (compare_age(looks[look].along, cell, line->oldest) < 0)
            line->oldest = cell;
        else if (compare_age(looks[look].along, cell, line->newest) > 0)
            line->newest = cell;
    }
    return lines;
}

static void add_trials(WorksWith *works, const Trial *trials, const Cell *cell, Look look)
{
    FOR_EACH_TRIAL (trial, look == LOOK_TARGET_PASSING ? NULL : trials) {
        if (!trial_builds(trial) || trial_axis(trial) != looks[look].along)
            continue;
        Cell changed = trial_as_cell(trial, cell);
        if (look == LOOK_TOOLKIT_ALONE && changed.key[AXIS_HOST_CXX] != cell->key[AXIS_HOST_CXX])
            continue;
        int age = compare_age(looks[look].along, &changed, cell);
        *works = (WorksWith){works->older || age < 0, works->newer || age > 0, TRUE};
    }
}

WorksWith neighbours_look(Neighbours *neighbours, const Cell *cell, const Trial *trials, Look look)
{
    if (!neighbours->lines[look])
        neighbours->lines[look] = find_lines(neighbours, look);
    Working probe = line_of(cell, look);
    const Working *line = g_hash_table_lookup(neighbours->lines[look], &probe);
    WorksWith works = {
        .older = line && compare_age(looks[look].along, line->oldest, cell) < 0,
        .newer = line && compare_age(looks[look].along, line->newest, cell) > 0,
        .any = line != NULL,
    };
    add_trials(&works, trials, cell, look);
    return works;
}

Neighbours *neighbours_new(Cell *const *cells, guint count)
{
    return g_memdup2(&(Neighbours){.cells = cells, .count = count}, sizeof(Neighbours));
}

void neighbours_free(Neighbours *neighbours)
{
    for (Look look = 0; look < LOOK_COUNT; look++)
        g_clear_pointer(&neighbours->lines[look], g_hash_table_unref);
    g_free(neighbours);
}
