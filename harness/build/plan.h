/* nvcc's own recipe for a compile, read from `nvcc --dryrun --keep`. */
#pragma once

#include "cuda/target.h"

/* Intermediate files lose the source's name and the arch, so that equal work has an equal command. */
#define PLAN_HOST_TEXT "unit.cpp4.ii"
#define PLAN_MODULE_ID "unit.module_id"
#define PLAN_HOST_CODE "unit.cudafe1.cpp"
#define PLAN_DEVICE_TEXT "unit.cpp1.ii"
#define PLAN_STUB "unit.cudafe1.stub.c"
#define PLAN_PTX "unit.ptx"
#define PLAN_CUBIN "unit.cubin"
#define PLAN_FATBIN "unit.fatbin.c"
#define PLAN_OBJECT "unit.o"

/* The one step that nvcc takes itself: it writes the file of -MD. */
#define PLAN_DEPENDENCIES "-- Filter Dependencies --"

/* The steps as nvcc lists them, for any call. */
typedef struct {
    GStrv env;
    GPtrArray *commands; /* GStrv */
    GString *said;       /* nvcc's own warnings */
} DryRun;

/* NULL if a step needs a shell. `env` is what nvcc itself ran in. */
DryRun *dry_run_parse(const char *text, char *const *env);
void dry_run_free(DryRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DryRun, dry_run_free)

typedef struct {
    Target target;    /* the PTX form */
    GStrv preprocess; /* writes to standard output */
    GStrv cicc;
    GStrv ptxas; /* makes the cubin; NULL if the plan has none for this arch */
    GStrv check; /* the partial check that newer toolkits give PTX without a cubin, or NULL */
} PlanArch;

typedef struct {
    GStrv env;
    GStrv preprocess; /* writes to standard output */
    GStrv cudafe;
    GPtrArray *archs; /* PlanArch */
    GStrv fatbinary;  /* without its images */
    GStrv compile;    /* without its input and output */
} Plan;

/* Those steps by their parts in making an object. NULL if one has no part that is known here. */
Plan *plan_parse(const char *text, char *const *env);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* The steps for a target's arch, or NULL. */
const PlanArch *plan_find(const Plan *plan, Target target);
