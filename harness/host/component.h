/* The parts of a toolkit that are packaged apart from its compiler, and the files that each supplies. */
#pragma once

#include <glib.h>

/* conda-forge's first toolkit, and the first whose nvcc NVIDIA ships as a wheel. */
#define CONDA_FIRST_CUDA "12"
#define WHEELS_FIRST_CUDA "13"

typedef enum {
    COMPONENT_ON_REQUEST,
    COMPONENT_USUAL,      /* every toolkit gets it, if its source has it */
    COMPONENT_WHEEL_ONLY, /* conda-forge compiles it, for a newer libstdc++ than most hosts have */
} ComponentRule;

typedef struct {
    const char *name;     /* as `add` takes it; also its extra in the wheel cuda-toolkit */
    const char *aliases;  /* a pattern of its other names, or NULL */
    const char *package;  /* of conda-forge */
    const char *archives; /* the package of its static libraries, or NULL */
    const char *wheel;    /* or NULL. One that is released apart from CUDA ends in _cu, before the major. */
    const char *needs;    /* other components, separated by spaces */
    const char *first;    /* the first toolkit that has it */
    ComponentRule rule;
} Component;

/* It ends with a row that has no name. */
extern const Component components[];

const Component *component_named(const char *name);
const Component *component_of_package(const char *package);

/* The component that gives this version of CUDA a header, named as it is included, or a library, named as
 * libcublas.so or libcublas_static.a. NULL if none does, or none from that source. */
const Component *component_of_file(const char *file, const char *version, gboolean from_wheels);
