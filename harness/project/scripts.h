/* A project's build scripts, to be searched for the line behind a fault. */
#pragma once

#include "project/build_verdict.h"

typedef struct {
    const char *name;    /* from the project's folder, or absolute for a dependency's; interned */
    char *text;          /* with its comments blanked out */
    gboolean dependency; /* the build fetched or found it */
} ScriptFile;

typedef struct {
    gboolean cmake, find_cuda; /* as in Script */
    char *cache;               /* the text of CMake's cache, or NULL */
    GArray *files; /* ScriptFile: the project's own from the top down, and then its dependencies' */
} Scripts;

typedef struct {
    const ScriptFile *file; /* NULL if nothing matched */
    int offset;
} ScriptHit;

Scripts *scripts_read(const FinishedBuild *build);
void scripts_free(Scripts *scripts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scripts, scripts_free)

/* The first match of a multi-line pattern in the project's own scripts, or else in its dependencies'. */
ScriptHit scripts_find(const Scripts *scripts, const char *pattern);
/* Whether the pattern matches the text of the hit's file before it. */
gboolean scripts_precedes(ScriptHit hit, const char *pattern);
/* The innermost conditional of Make's around the hit, if there is one. */
ScriptHit scripts_condition(ScriptHit hit);

/* The hit's file, line and text, if there is one. */
Script scripts_place(const Scripts *scripts, ScriptHit hit, ArchSource archs);
