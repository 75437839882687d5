/* A subject is what a unit builds, before it has a toolchain: a corpus kernel, a user's files or an entry. */
#pragma once

#include "matrix/matrix.h"
#include "matrix/needs.h"

struct Subject {
    UnitKind kind;
    const char *name;
    GPtrArray *sources; /* Source */
    Needs *needs;       /* never NULL, except for entries */

    gboolean linked;
    GHashTable *projects; /* of a project: each configuration's name, or NULL, to its Project */

    /* Only for entries and projects: */
    Value own[AXIS_COUNT];    /* the axes' defaults */
    const char *build_target; /* interned: what it is device-linked into, or NULL if unknown */
    guint link_count;         /* the entries of that build target */
};

/* Lists of subjects own them. */
GPtrArray *subjects_new(void);
Subject *subjects_add(GPtrArray *subjects, UnitKind kind, const char *name);

/* Adds the whole corpus if the matrix selects from it, and the matrix's own sources. */
gboolean subjects_add_files(GPtrArray *subjects, const Matrix *matrix, const char *root, GError **error);

/* The globs that a user's `typed` stands for, among these names of kernels and sources. That is itself,
 * unless it matches none: then it may leave out folders and `.cu`, or add `.cu` to a corpus name. */
GPtrArray *subject_globs(const char *typed, char *const *names);

/* Lists of sources own them. A source's strings are interned, its flags included. */
GPtrArray *sources_new(void);
Source *sources_add(GPtrArray *sources, const Source *model, char *const *flags);
