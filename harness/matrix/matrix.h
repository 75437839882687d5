/* What was asked for, from a matrix file and the command line, before anything is looked up.
 * Strings are interned. */
#pragma once

#include "matrix/selection.h"

typedef struct {
    const char *text;  /* NULL is the axis's default */
    const char *where; /* "ci.yaml:7:12" or "--arch" */
} Value;

typedef GArray Values;
#define values_at(values, i) (&g_array_index(values, Value, i))

/* Values for some axes: the matrix's own, or one item of `include`, `exclude` or `expect`. */
typedef struct {
    Values *axes[AXIS_COUNT]; /* NULL where it names none */
    const char *where;
    Outcome outcome;
    const char *why;
} Clause;

/* One configuration of a project, or what all have in common. */
typedef struct {
    Value name, preset, cmake, build, test, bench;
    TextList env; /* NAME=VALUE */
    TextList ships;
} Config;

#define PROJECT_FILE "archproof.yaml"

/* The path of a folder's own matrix file, interned, or NULL. */
const char *matrix_find_project_file(const char *folder);

typedef struct {
    const char *found;  /* the project's file, if it was read without being named */
    const char *named;  /* the absolute path of one that was named */
    const char *folder; /* where relative paths start from; those of toolchain parts are already absolute */
    const char *flags_folder;
    Clause *base;                    /* its kernels are corpus names */
    gboolean overridden[AXIS_COUNT]; /* by the command line */
    gboolean files_overridden;
    Values *selected;  /* --kernel, or NULL */
    Values *sources;   /* paths or globs, a unit for each file */
    GPtrArray *linked; /* Values: paths or globs that make one unit */
    Values *databases, *drop_flags;
    Value project;
    Config common;
    GPtrArray *configs; /* Config */
    Values *presets;    /* each makes a configuration */
    Value defines;      /* those of -D, as shell text */
    Value force_arch;   /* it has no text unless it is on */
    Values *copies;
    TextList skip_statuses;
    GPtrArray *includes, *excludes, *expects; /* Clause */
} Matrix;

/* The matrix file that is named, or the project's own, or the quick matrix if there is no input; with the
 * options laid over it. */
Matrix *matrix_new(const SelectionOptions *wanted, GError **error);
void matrix_free(Matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matrix, matrix_free)

/* Whether it has a project's folder, or commands for what is installed. */
gboolean matrix_has_project(const Matrix *matrix);
/* Whether it names sources, databases or corpus kernels. */
gboolean matrix_has_sources(const Matrix *matrix);

/* Adds a file's content to an empty matrix. */
gboolean matrix_read_file(Matrix *matrix, const char *path, GError **error);

Values *values_new(void);
void values_add(Values *values, const char *text, const char *where);

/* Adds a value as a user typed it, in its plain form. */
gboolean clause_add(Clause *clause, Axis axis, Value typed, const char *folder, GError **error);

/* Puts the value's place before the error's message, and returns FALSE. */
gboolean value_blame(const Value *value, GError **error);
