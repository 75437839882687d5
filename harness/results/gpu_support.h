/* What results show for each GPU under each version of CUDA. */
#pragma once

#include "results/results.h"

typedef struct {
    guint counts[EVIDENCE_COUNT]; /* of kernels or shipped files, each at its toolchains' lowest level */
    guint no_verdict;             /* a project's tests that ran on or as the GPU, and showed nothing of it */
    gboolean jit;                 /* some of those that work reach the GPU only as PTX */
    int driver;                   /* the oldest branch that all of those need; 0 if that is not known */
    GPtrArray *failures;          /* a Cell for each kernel that fails */
    TextList not_loading;         /* the shipped files that do not load, or only in part */
} GpuSupport;

/* `cells` are those of one major.minor of CUDA, and may be untried ones. `gpu` is an arch, or
 * FACTS_FUTURE_ARCH. */
GpuSupport gpu_support_judge(const GPtrArray *cells, int gpu);
void gpu_support_clear(GpuSupport *support);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuSupport, gpu_support_clear)

/* The GPUs that the results say something of, as cubin targets. */
TargetSet *gpu_support_gpus(const GPtrArray *cells);

/* The arch of the GPU that a cell ran on or as; 0 if it did not run. */
int cell_gpu_arch(const Cell *cell);
