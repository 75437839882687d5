/* What code does with the paths that __FILE__ and its like give it, and so what a move may change. */
#pragma once

#include "build/roots.h"

/* Each is worse than the last. */
typedef enum {
    ROOT_PASSED,    /* at most its address is passed on: a binary that depends on it has it in one piece */
    ROOT_IN_BINARY, /* the program differs with it, but not whether it builds */
    ROOT_DECIDES,   /* a compiler may act on its text or its length */
} RootUse;

typedef struct {
    const Roots *roots;
    gboolean lto; /* the optimiser sees into functions that this text only declares */
    gboolean (*is_toolchains)(const char *file, gpointer data);
    gpointer data;
} RootReader;

/* Raises `uses`, which has an item for each root, to what this preprocessed text does. */
void root_use_read(const RootReader *reader, Span text, RootUse *uses);
