/* What matters in the output of a tool that failed. */
#pragma once

#include "results/cell.h"

typedef struct {
    char *text;    /* the whole line, trimmed; "" if there is no output */
    char *message; /* the line without its place */
    char *file;    /* as the tool names it; NULL if the line names no source file */
    int line;      /* 0 if there is no file */
    gsize start;   /* of its line in the diagnostic */
} FirstError;

/* The first error in `diagnostic`, or else its first line that is not blank. `diagnostic` may be NULL. */
FirstError diagnostic_first_error(const char *diagnostic);
/* The same for a cell's, where an error of ptxas's gets its place in the source. */
FirstError cell_first_error(const Cell *cell);
void first_error_clear(FirstError *first_error);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FirstError, first_error_clear)

/* Who wrote an error, told by the shape of its line. */
typedef enum {
    TOOL_NVCC = 1 << 0,      /* and fatbinary */
    TOOL_FRONT_END = 1 << 1, /* cudafe++ and cicc */
    TOOL_HOST = 1 << 2,      /* GCC or Clang */
    TOOL_PTXAS = 1 << 3,
    TOOL_LINKER = 1 << 4, /* nvlink or the host's */
    TOOL_HEADER = 1 << 5, /* the text of an #error or static_assert in a header of CUDA's or the compiler's */
    TOOL_AUTHOR = 1 << 6, /* such a text anywhere else, which may say anything */
    TOOL_UNKNOWN = 1 << 7, /* a line of no known shape, such as a crash leaves */
} Tool;
typedef guint Tools; /* a set of Tool */
#define COMPILERS (TOOL_FRONT_END | TOOL_HOST)

typedef struct {
    Tool tool;
    char *text; /* the message and, on further lines, the source excerpt and details under it */
} ToolError;

/* The first few errors, as an array of ToolError. Warnings and notes are left out. An author's text may hold
 * any lines, so it ends the list. */
GArray *diagnostic_errors(const char *diagnostic);

/* Its start, with no colours and with ASCII quotes. `diagnostic` may be NULL. The caller frees the result. */
char *diagnostic_plain(const char *diagnostic);

/* A message without what differs between cells with one fault: targets, paths and numbers. The caller frees
 * it. */
char *diagnostic_gist(const char *message);
