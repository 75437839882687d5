#include "run/bench_cells.h"

#include <inttypes.h>
#include <math.h>

#include "base/files.h"
#include "inspect/kernel_name.h"
#include "run/stopping.h"

/* A shape in one run. */
typedef struct {
    double launches, all_launches; /* without and with the warm-up */
    double total_ms, medians_ms;   /* each process's mean and median, times its launches */
} ShapeInRun;

/* A shape over all runs. */
typedef struct {
    Shape shape;
    double first, last; /* in the last run that has it */
    guint placed;       /* that run, from 1 */
    ShapeInRun tallies[];
} Track;

typedef struct {
    const char *name;
    GPtrArray *tracks;
    GHashTable *mangled; /* its names, as a set */
    double warm_up, tuning;
} TimedKernel;

typedef struct {
    TimedRun *const *runs;
    guint count;
    GHashTable *names;   /* a mangled name to the one that is shown */
    GHashTable *kernels; /* that to its TimedKernel */
    GPtrArray *tracks;
} TimedRuns;

static char *key_of(const char *name, const char *grid, const char *block)
{
    return g_strdup_printf("%p %p %p", name, grid, block);
}

/* The keys of a run's shapes, as a set. `names` may be NULL. */
static GHashTable *shapes_of(const TimedRun *run, GHashTable *names)
{
    GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < run->series->len; i++) {
        const Series *series = &g_array_index(run->series, Series, i);
        const char *name = names ? g_hash_table_lookup(names, series->name) : series->name;
        if (series->launches > 0)
            g_hash_table_add(keys, key_of(name, series->grid, series->block));
    }
    return keys;
}

static gboolean is_absent(gpointer key, gpointer value G_GNUC_UNUSED, gpointer others)
{
    return !g_hash_table_contains(others, key);
}

gboolean timed_runs_agree(const TimedRun *a, const TimedRun *b)
{
    g_autoptr(GHashTable) left = shapes_of(a, NULL), right = shapes_of(b, NULL);
    return g_hash_table_size(left) == g_hash_table_size(right) && !g_hash_table_find(left, is_absent, right);
}

GHashTable *bench_read_cubins(const char *folder, int arch)
{
    GHashTable *all = kernel_table_new();
    g_autoptr(GPtrArray) names = files_list(folder);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
        g_autoptr(KernelTable) table = kernel_table_new();
        if (file)
            kernel_table_read_cubin(table, span_of_file(file), arch);
        GHashTableIter kernels;
        gpointer name, value;
        for (g_hash_table_iter_init(&kernels, table); g_hash_table_iter_next(&kernels, &name, &value);) {
            const KernelFigures *own = value;
            KernelFigures *kernel = g_hash_table_lookup(all, name);
            if (!kernel) {
                g_hash_table_insert(all, g_strdup(name), g_memdup2(own, sizeof *own));
                continue;
            }
            /* Run-time compilers give every variant one name. */
            kernel->code += own->code;
            kernel->spill_bytes = MAX(kernel->spill_bytes, own->spill_bytes);
        }
    }
    return all;
}

/* From the briefest to the fullest. */
enum { NAMINGS = 3 };

/* Each run of a command asks again, and demangling is slow. */
static const char *const *namings_of(const char *mangled)
{
    static GHashTable *known;
    known = known ?: g_hash_table_new(NULL, NULL);
    const char **names = g_hash_table_lookup(known, mangled);
    if (!names) {
        names = g_new(const char *, NAMINGS);
        for (int i = 0; i < NAMINGS; i++) {
            g_autofree char *name =
                i < NAMINGS - 1 ? kernel_name_brief(mangled, i) : kernel_name(mangled, FALSE);
            names[i] = text_intern(name);
        }
        g_hash_table_insert(known, (gpointer)mangled, names);
    }
    return names;
}

/* A kernel gets the briefest name that tells it from the others. */
static GHashTable *name_kernels(TimedRun *const *runs, guint count)
{
    GHashTable *names = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++)
        for (guint j = 0; j < runs[i]->series->len; j++)
            g_hash_table_add(names, (gpointer)g_array_index(runs[i]->series, Series, j).name);
    g_autoptr(GList) all = g_hash_table_get_keys(names);
    for (int naming = NAMINGS - 1; naming >= 0; naming--) {
        g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL); /* a name to its one full name, or NULL */
        for (const GList *at = all; at; at = at->next) {
            const char *name = namings_of(at->data)[naming], *full = namings_of(at->data)[NAMINGS - 1];
            gboolean alone = !g_hash_table_contains(users, name) || g_hash_table_lookup(users, name) == full;
            g_hash_table_insert(users, (gpointer)name, alone ? (gpointer)full : NULL);
        }
        for (const GList *at = all; at; at = at->next)
            if (g_hash_table_lookup(users, namings_of(at->data)[naming]))
                g_hash_table_insert(names, at->data, (gpointer)namings_of(at->data)[naming]);
    }
    return names;
}

static void kernel_free(gpointer data)
{
    TimedKernel *kernel = data;
    g_ptr_array_unref(kernel->tracks);
    g_hash_table_unref(kernel->mangled);
    g_free(kernel);
}

static TimedKernel *kernel_of(const TimedRuns *gathering, const Series *series)
{
    const char *name = g_hash_table_lookup(gathering->names, series->name);
    TimedKernel *kernel = g_hash_table_lookup(gathering->kernels, name);
    if (!kernel) {
        kernel = g_new(TimedKernel, 1);
        *kernel = (TimedKernel){name, g_ptr_array_new(), g_hash_table_new(NULL, NULL), 0, 0};
        g_hash_table_insert(gathering->kernels, (gpointer)name, kernel);
    }
    return kernel;
}

static void tally(Track *track, guint run, const Series *series)
{
    ShapeInRun *own = &track->tallies[run];
    own->launches += series->launches;
    own->all_launches += series->launches + series->warm_up;
    own->total_ms += series->launches * series->mean_ms;
    own->medians_ms += series->launches * series->median_ms;
    track->shape.registers = MAX(track->shape.registers, series->registers);
    track->shape.shared_bytes = MAX(track->shape.shared_bytes, series->shared_bytes);
    track->first = track->placed > run ? MIN(track->first, series->first) : series->first;
    track->last = track->placed > run ? MAX(track->last, series->last) : series->last;
    track->placed = run + 1;
}

static void gather(const TimedRuns *gathering)
{
    g_autoptr(GHashTable) steady = shapes_of(gathering->runs[0], gathering->names);
    for (guint i = 1; i < gathering->count; i++) {
        g_autoptr(GHashTable) own = shapes_of(gathering->runs[i], gathering->names);
        g_hash_table_foreach_remove(steady, is_absent, own);
    }
    g_autoptr(GHashTable) tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < gathering->count; i++) {
        for (guint j = 0; j < gathering->runs[i]->series->len; j++) {
            const Series *series = &g_array_index(gathering->runs[i]->series, Series, j);
            TimedKernel *kernel = kernel_of(gathering, series);
            kernel->warm_up += series->warm_up / gathering->count;
            kernel->tuning += series->tuning / gathering->count;
            if (series->launches <= 0)
                continue;
            g_autofree char *own = key_of(kernel->name, series->grid, series->block);
            Shape shape = {.grid = series->grid, .block = series->block};
            if (!g_hash_table_contains(steady, own))
                shape.grid = shape.block = text_intern(SHAPE_OTHER);
            g_autofree char *key = key_of(kernel->name, shape.grid, shape.block);
            Track *track = g_hash_table_lookup(tracks, key);
            if (!track) {
                track = g_malloc0(sizeof *track + gathering->count * sizeof(ShapeInRun));
                track->shape = shape;
                g_hash_table_insert(tracks, g_steal_pointer(&key), track);
                g_ptr_array_add(gathering->tracks, track);
                g_ptr_array_add(kernel->tracks, track);
            }
            g_hash_table_add(kernel->mangled, (gpointer)series->name);
            tally(track, i, series);
        }
    }
}

/* As the toolkit's cuda_occupancy.h counts it, with all shared memory available. */
static int occupancy(const Shape *shape, int arch)
{
    static const struct {
        int arch, threads, blocks, shared;
    } gpus[] = {
#define GPU(arch, threads, blocks, sm_shared, ...) {arch, threads, blocks, (sm_shared) << 10},
#include "matrix/gpus.def"
    };
    int warps = (int)ceil(MIN(shape_size(shape->block), 1024) / 32);
    for (gsize i = 0; warps && i < G_N_ELEMENTS(gpus); i++) {
        if (gpus[i].arch != arch)
            continue;
        int by_registers = 65536 / ((MAX(shape->registers, 1) + 7) / 8 * 256) / 4 * 4 / warps;
        int shared = (shape->shared_bytes + (arch >= 80 ? 1024 : 0) + 127) / 128 * 128;
        int blocks = MIN(MIN(gpus[i].blocks, gpus[i].threads / 32 / warps), by_registers);
        return MIN(blocks, gpus[i].shared / MAX(shared, 1)) * warps * 3200 / gpus[i].threads;
    }
    return 0;
}

static void sum_up(Track *track, guint count, int arch)
{
    Samples means = {0}, medians = {0};
    for (const ShapeInRun *own = track->tallies; own < track->tallies + count; own++) {
        track->shape.launches += own->launches / count;
        track->shape.count_varies |= own->all_launches != track->tallies[0].all_launches;
        if (own->launches > 0) {
            samples_add(&means, own->total_ms / own->launches);
            samples_add(&medians, own->medians_ms / own->launches);
        }
    }
    track->shape.mean_ms = samples_summarise(&means).median_ms;
    track->shape.median_ms = samples_summarise(&medians).median_ms;
    track->shape.occupancy = occupancy(&track->shape, arch);
}

/* Their launches span much the same part of the run, and their counts rise and fall together. */
static gboolean are_in_step(const Track *a, const Track *b, guint count)
{
    if (2 * (MIN(a->last, b->last) - MAX(a->first, b->first)) <
        MAX(a->last, b->last) - MIN(a->first, b->first))
        return FALSE;
    double ratio = a->tallies[count - 1].all_launches / MAX(b->tallies[count - 1].all_launches, 1);
    for (guint i = 0; i < count; i++)
        if (fabs(a->tallies[i].all_launches - ratio * b->tallies[i].all_launches) >
            MAX(ratio, 1) + 0.02 * a->tallies[i].all_launches)
            return FALSE;
    return TRUE;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    double left = (*(Track *const *)a)->first, right = (*(Track *const *)b)->first;
    return (left > right) - (left < right);
}

static void find_loops(GPtrArray *tracks, guint count)
{
    g_ptr_array_sort(tracks, compare_starts);
    g_autoptr(GPtrArray) founders = g_ptr_array_new();
    for (guint i = 0; i < tracks->len; i++) {
        Track *track = tracks->pdata[i];
        if (track->shape.launches < 2.5)
            continue;
        for (guint j = founders->len; j > 0 && !track->shape.loop; j--)
            track->shape.loop = are_in_step(track, founders->pdata[j - 1], count) ? (int)j : 0;
        if (!track->shape.loop) {
            g_ptr_array_add(founders, track);
            track->shape.loop = (int)founders->len;
        }
    }
}

/* Each shape weighs the same in every run, so that a count which varies is no noise. The whole's figure is
 * its total time, and a kernel's its median launch. The noise is that of the total. */
static void time_cell(Cell *cell, const GPtrArray *tracks, guint count)
{
    g_autofree Timing *totals = g_new0(Timing, count);
    Samples figures = {0};
    for (guint i = 0; i < tracks->len; i++)
        cell->bench.launches += ((const Track *)tracks->pdata[i])->shape.launches;
    for (guint run = 0; run < count; run++) {
        double medians = 0;
        for (guint i = 0; i < tracks->len; i++) {
            const Track *track = tracks->pdata[i];
            const ShapeInRun *own = &track->tallies[run];
            double weight = own->launches > 0 ? track->shape.launches / own->launches : 0;
            totals[run].median_ms +=
                weight ? weight * own->total_ms : track->shape.launches * track->shape.mean_ms;
            totals[run].samples += (gint64)own->launches;
            medians += weight ? weight * own->medians_ms : track->shape.launches * track->shape.median_ms;
        }
        samples_add(&figures,
                    cell->kind == KIND_BENCH ? totals[run].median_ms : medians / cell->bench.launches);
    }
    Timing spread = timings_combine(totals, (int)count);
    cell->timing = samples_summarise(&figures);
    cell->timing.noise = spread.noise;
    cell->timing.samples = spread.samples;
    cell->timing.processes = count;
}

static double total_ms(const GPtrArray *tracks)
{
    double total = 0;
    for (guint i = 0; i < tracks->len; i++)
        total += ((const Track *)tracks->pdata[i])->shape.launches *
                 ((const Track *)tracks->pdata[i])->shape.mean_ms;
    return total;
}

static void describe_code(Bench *bench, const TimedKernel *kernel, GHashTable *code)
{
    guint64 sum = 0;
    g_autoptr(GList) names = g_hash_table_get_keys(kernel->mangled);
    for (const GList *name = names; name; name = name->next) {
        const KernelFigures *figures = code ? g_hash_table_lookup(code, name->data) : NULL;
        if (!figures || !figures->code)
            return;
        sum += figures->code;
        bench->stack_bytes = MAX(bench->stack_bytes, figures->spill_bytes);
    }
    g_autofree char *digest = g_strdup_printf("%016" PRIx64, sum);
    bench->code = text_intern(digest);
}

static Cell *kernel_cell(const Cell *whole, TimedKernel *kernel, guint count, GHashTable *code)
{
    Cell *cell = cell_copy(whole);
    cell_set_kind(cell, KIND_BENCH_KERNEL, kernel->name);
    cell->log = NULL;
    cell->warnings = NULL;
    g_ptr_array_sort(kernel->tracks, compare_starts);
    GArray *shapes = g_array_new(FALSE, FALSE, sizeof(Shape));
    for (guint i = 0; i < kernel->tracks->len; i++)
        g_array_append_val(shapes, ((const Track *)kernel->tracks->pdata[i])->shape);
    cell->bench =
        (Bench){.shapes = shapes_keep(shapes), .warm_up = kernel->warm_up, .tuning = kernel->tuning};
    describe_code(&cell->bench, kernel, code);
    time_cell(cell, kernel->tracks, count);
    return cell;
}

GPtrArray *bench_cells_new(const Cell *whole, TimedRun *const *runs, guint count, GHashTable *code)
{
    g_autoptr(GHashTable) names = name_kernels(runs, count),
                          kernels = g_hash_table_new_full(NULL, NULL, NULL, kernel_free);
    g_autoptr(GPtrArray) tracks = g_ptr_array_new_with_free_func(g_free);
    gather(&(TimedRuns){runs, count, names, kernels, tracks});
    for (guint i = 0; i < tracks->len; i++)
        sum_up(tracks->pdata[i], count, whole->gpu_arch);
    find_loops(tracks, count);

    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    Cell *all = cell_copy(whole);
    g_ptr_array_add(cells, all);
    all->bench = (Bench){.share = 1, .tests = whole->bench.tests};
    time_cell(all, tracks, count);
    double whole_ms = total_ms(tracks);
    g_autoptr(GList) list = g_hash_table_get_values(kernels);
    for (const GList *at = list; at; at = at->next) {
        TimedKernel *kernel = at->data;
        all->bench.warm_up += kernel->warm_up;
        all->bench.tuning += kernel->tuning;
        if (!kernel->tracks->len)
            continue;
        Cell *cell = kernel_cell(whole, kernel, count, code);
        cell->bench.share = whole_ms > 0 ? total_ms(kernel->tracks) / whole_ms : 0;
        g_ptr_array_add(cells, cell);
    }
    workloads_link(cells);
    return cells;
}
