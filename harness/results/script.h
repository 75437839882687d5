/* What a project's build scripts have to do with a failure. */
#pragma once

#include <glib.h>

/* How a target came to be built. advice/arch_source.c has the words for each. */
#define ARCH_SOURCES(ROW)                                                                                    \
    ROW(LISTED, "listed")                                                                                    \
    ROW(SETTING, "setting") /* a variable, or a word of the build command */                                 \
    ROW(ALL, "all")         /* from here on, the project did not name it */                                  \
    ROW(DETECTED, "detected")                                                                                \
    ROW(TORCH, "torch")                                                                                      \
    ROW(DEFAULT, "default")                                                                                  \
    ROW(NATIVE, "native")                                                                                    \
    ROW(SET_LATE, "set-late") /* from here on, the project asked for something else */                       \
    ROW(MASKED, "masked")                                                                                    \
    ROW(AFTER_TARGET, "after-target")                                                                        \
    ROW(FIND_CUDA, "find-cuda")                                                                              \
    ROW(UNREAD, "unread")                                                                                    \
    ROW(UNUSED, "unused")                                                                                    \
    ROW(CONDITIONAL, "conditional")                                                                          \
    ROW(BESIDE_FLAGS, "beside-flags")                                                                        \
    ROW(SHORTHAND, "shorthand")                                                                              \
    ROW(LOWER_PTX, "lower-ptx")

#define ARCH_SOURCE_ENUM(name, text) ARCHS_##name,
#define ARCH_SOURCE_NAME(name, text) text,
typedef enum { ARCHS_UNKNOWN, ARCH_SOURCES(ARCH_SOURCE_ENUM) ARCHS_COUNT } ArchSource;

typedef struct {
    ArchSource archs;
    const char *file; /* NULL if no line is known */
    int line;
    const char *text;       /* that line; or, with no file, the setting at fault; or NULL */
    gboolean in_dependency; /* the file is not the project's own */
    gboolean cmake;         /* the project is built with CMake */
    gboolean find_cuda;     /* and by FindCUDA's commands, which read none of CMake's own CUDA variables */
} Script;
