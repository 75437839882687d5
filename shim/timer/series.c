#include "series.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "run/timer_format.h"

/* A series takes at most 1.4 KB. */
enum { BUCKETS = 4096, SERIES_LIMIT = 40000, KEPT = TIMER_LEADING + TIMER_SAMPLED };

typedef struct {
    int32_t grid[3], block[3], shared, registers;
} Launch;

typedef struct Series {
    struct Series *next;
    Launch launch;
    uint64_t count, total, first, last;
    uint64_t bursts, opening_count, opening_total;
    uint64_t durations[KEPT];
} Series;

typedef struct Kernel {
    struct Kernel *next;
    Series *series;
    int shapes;
    char name[];
} Kernel;

static Kernel *buckets[BUCKETS];
static uint64_t launches;
static int series_count;

/* By its text, since the name's address may be used again once a module is unloaded. */
static Kernel *kernel_named(const char *name)
{
    uint32_t hash = 0;
    size_t length = 0;
    for (; name[length]; length++)
        hash = hash * 31 + (unsigned char)name[length];
    Kernel **place = &buckets[hash % BUCKETS];
    while (*place && strcmp((*place)->name, name) != 0)
        place = &(*place)->next;
    if (!*place && series_count < SERIES_LIMIT && (*place = calloc(1, sizeof(Kernel) + length + 1)))
        memcpy((*place)->name, name, length + 1);
    return *place;
}

static Series **place_of(Kernel *kernel, const Launch *launch)
{
    Series **place = &kernel->series;
    while (*place && memcmp(&(*place)->launch, launch, sizeof *launch) != 0)
        place = &(*place)->next;
    return place;
}

static Series *series_of(Kernel *kernel, Launch launch)
{
    Series **place = place_of(kernel, &launch);
    if (!*place && kernel->shapes >= TIMER_SHAPES) {
        launch = (Launch){0};
        place = place_of(kernel, &launch);
    }
    if (!*place && series_count < SERIES_LIMIT && (*place = calloc(1, sizeof(Series)))) {
        (*place)->launch = launch;
        (*place)->first = launches;
        kernel->shapes++;
        series_count++;
    }
    return *place;
}

/* The program's own generator must not be disturbed. */
static uint64_t next_random(void)
{
    static uint64_t state = 88172645463325252U;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

bool series_add(const KernelRecord *record)
{
    Launch launch = {.shared = record->static_shared + record->dynamic_shared,
                     .registers = record->registers};
    memcpy(launch.grid, record->grid, sizeof launch.grid);
    memcpy(launch.block, record->block, sizeof launch.block);
    Kernel *kernel = kernel_named(record->name && *record->name ? record->name : "(unnamed)");
    Series *series = kernel ? series_of(kernel, launch) : NULL;
    if (!series)
        return false;
    uint64_t duration = record->end - record->start;
    uint64_t place = series->count < KEPT
                         ? series->count
                         : TIMER_LEADING + next_random() % (series->count - TIMER_LEADING + 1);
    if (place < KEPT)
        series->durations[place] = duration;
    series->bursts += !series->count || series->last + 1 != launches;
    series->count++;
    series->total += duration;
    if (series->bursts == 1) {
        series->opening_count = series->count;
        series->opening_total = series->total;
    }
    series->last = launches++;
    return true;
}

static void write_one(FILE *out, const Kernel *kernel, const Series *series)
{
    const Launch *launch = &series->launch;
    fprintf(out, TIMER_SERIES "\t%dx%dx%d\t%dx%dx%d\t%d\t%d\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64,
            launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0], launch->block[1],
            launch->block[2], launch->shared, launch->registers, series->count, series->total, series->first,
            series->last);
    fprintf(out, "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64, series->bursts, series->opening_count,
            series->opening_total);
    for (uint64_t i = 0; i < series->count && i < KEPT; i++)
        fprintf(out, "%c%" PRIu64, i ? ' ' : '\t', series->durations[i]);
    fprintf(out, "\t%.*s\n", (int)strcspn(kernel->name, "\n"), kernel->name);
}

void series_write(FILE *out)
{
    for (int i = 0; i < BUCKETS; i++)
        for (const Kernel *kernel = buckets[i]; kernel; kernel = kernel->next)
            for (const Series *series = kernel->series; series; series = series->next)
                write_one(out, kernel, series);
}
