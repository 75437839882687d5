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

/* NULL if the text is anything but the steps known here. `env` is what nvcc itself ran in. */
Plan *plan_parse(const char *text, char *const *env);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* The steps for a target's arch, or NULL. */
const PlanArch *plan_find(const Plan *plan, Target target);
