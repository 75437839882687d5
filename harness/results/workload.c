#include "results/workload.h"

#include "results/groups.h"
#include "results/record.h"

#define SHAPE(member, kind) NULL, #member, offsetof(Shape, member), FIELD_##kind, FALSE, NULL
static const Field shape_fields[] = {
    {SHAPE(grid, TEXT)},
    {SHAPE(block, TEXT)},
    {SHAPE(shared_bytes, INT)},
    {SHAPE(registers, INT)},
    {SHAPE(occupancy, INT)},
    {SHAPE(launches, REAL)},
    {SHAPE(median_ms, REAL)},
    {SHAPE(mean_ms, REAL)},
    {SHAPE(loop, INT)},
    {SHAPE(count_varies, BOOL)},
    {0},
};

#define BENCH(member, kind) "bench", #member, offsetof(Bench, member), FIELD_##kind, FALSE, NULL
static const Field bench_fields[] = {
    {BENCH(launches, REAL)}, {BENCH(share, REAL)},      {BENCH(warm_up, REAL)}, {BENCH(tuning, REAL)},
    {BENCH(code, TEXT)},     {BENCH(stack_bytes, INT)}, {BENCH(tests, TEXT)},   {0},
};

double shape_size(const char *dimensions)
{
    double size = 1;
    for (char *end; *dimensions && size > 0; dimensions = end + (*end != 0))
        size *= (double)g_ascii_strtoull(dimensions, &end, 10);
    return size;
}

const Shape *shapes_keep(GArray *shapes)
{
    g_array_append_vals(shapes, &(Shape){0}, 1);
    return record_keep(g_array_free(shapes, FALSE));
}

void bench_record_write(json_t *record, const Bench *bench)
{
    if (bench->launches <= 0)
        return;
    record_write(record, bench_fields, bench);
    json_t *list = bench->shapes ? json_array() : NULL;
    for (const Shape *shape = bench->shapes; shape && shape->grid; shape++) {
        json_t *member = json_object();
        record_write(member, shape_fields, shape);
        json_array_append_new(list, member);
    }
    if (list)
        json_object_set_new_nocheck(json_object_get(record, "bench"), "shapes", list);
}

gboolean bench_record_read(const json_t *record, Bench *bench, GError **error)
{
    if (!json_object_get(record, "bench"))
        return TRUE;
    const json_t *list = json_object_get(json_object_get(record, "bench"), "shapes");
    if (!record_read(record, bench_fields, bench, "cell", error))
        return FALSE;
    if (!json_is_array(list))
        return !list || json_is_null(list) || record_refuse("cell", "shapes", list, error);
    g_autoptr(GArray) shapes = g_array_new(FALSE, FALSE, sizeof(Shape));
    for (size_t i = 0; i < json_array_size(list); i++) {
        Shape shape = {0};
        if (!record_read(json_array_get(list, i), shape_fields, &shape, "shape", error))
            return FALSE;
        if (!shape.grid || !shape.block || shape.launches <= 0)
            return record_refuse("shape",
                                 !shape.grid   ? "grid"
                                 : shape.block ? "launches"
                                               : "block",
                                 NULL, error);
        shape.grid = text_intern(shape.grid);
        shape.block = text_intern(shape.block);
        g_array_append_val(shapes, shape);
    }
    bench->shapes = shapes_keep(g_steal_pointer(&shapes));
    return TRUE;
}

static void link_one(const GPtrArray *cells)
{
    g_autoptr(GArray) shapes = g_array_new(FALSE, FALSE, sizeof(Shape));
    const char *tests = NULL;
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        tests = tests ?: text_intern(cell->bench.tests);
        for (const Shape *shape = cell->bench.shapes; shape && shape->grid; shape++) {
            Shape named = *shape;
            named.kernel = cell->key[AXIS_KERNEL];
            named.code = text_intern(cell->bench.code);
            g_array_append_val(shapes, named);
        }
    }
    Workload *workload = record_keep(g_malloc(sizeof *workload + shapes->len * sizeof(Shape)));
    workload->tests = tests;
    for (workload->count = 0; workload->count < shapes->len; workload->count++)
        workload->shapes[workload->count] = g_array_index(shapes, Shape, workload->count);
    for (guint i = 0; i < cells->len; i++)
        ((Cell *)cells->pdata[i])->bench.workload = workload;
}

void workloads_link(const GPtrArray *cells)
{
    g_autoptr(GPtrArray) timed = cells_where(cells, cell_is_bench);
    g_autoptr(Groups) groups = groups_by_axes(timed, AXES_ALL & ~AXES(AXIS_KERNEL));
    for (guint i = 0; i < groups->len; i++)
        link_one(groups->pdata[i]);
}
