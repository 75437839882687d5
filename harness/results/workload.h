/* What a timed command launched: the member `bench` of its cells, and all its kernels together. */
#pragma once

#include "base/json.h"

#define SHAPE_OTHER "other" /* the grid and block of all shapes that are too many, or differ in each run */

/* The launches of one kernel in one shape. Counts are for one run of the command. */
typedef struct {
    const char *kernel, *code; /* its cell's; only a Workload sets these */
    const char *grid, *block;  /* interned: "64x2x1" */
    int shared_bytes;          /* static and dynamic */
    int registers;
    int occupancy; /* the percentage of a multiprocessor's threads that its blocks can fill; 0 if unknown */
    double launches;
    double median_ms, mean_ms; /* of a launch */
    int loop; /* shared by shapes that are launched in step; 0 for those launched once or twice */
    gboolean count_varies; /* between runs, as in a loop that runs for a fixed time */
} Shape;

/* The shapes of all kernels of one `(bench)`. */
typedef struct {
    const char *tests; /* as in Bench */
    guint count;
    Shape shapes[];
} Workload;

typedef struct {
    double launches;
    double share;           /* of the whole's time, from 0 to 1 */
    double warm_up, tuning; /* launches that are left out */
    const char *code;       /* a digest of its machine code, or NULL */
    int stack_bytes;        /* its frame, which has the spills */
    const char *tests;   /* of the whole: a digest of the names of the tests or programs that ran, or NULL */
    const Shape *shapes; /* ends with a NULL grid; NULL for the whole */
    const Workload *workload; /* not recorded: see `workloads_link` */
} Bench;

/* The product of a grid or a block; 0 for SHAPE_OTHER. */
double shape_size(const char *dimensions);

/* Takes an array of Shape. The list lasts as long as the process. */
const Shape *shapes_keep(GArray *shapes);

void bench_record_write(json_t *record, const Bench *bench);
gboolean bench_record_read(const json_t *record, Bench *bench, GError **error);

/* Gives each `(bench)` among these cells, and each of its kernels, their workload. That lasts as long as the
 * process. */
void workloads_link(const GPtrArray *cells);
