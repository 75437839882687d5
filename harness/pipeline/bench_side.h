/* A command that is to be timed. Its built tree waits in the workspace, and is put back at its path for each
 * run, since two commits are built at the same one. */
#pragma once

#include "pipeline/logs.h"
#include "project/build_tree.h"
#include "run/timer.h"

typedef struct {
    Cell cell;         /* with its toolchain and `program` */
    const char *bench; /* either may be NULL; the test command is timed only with --time */
    const char *test;
    char *const *env;
    const GArray *rules;
    gboolean is_public; /* its code, and so its log */
    gboolean unbuilt;   /* its build failed */
} BenchSpec;

typedef struct {
    const Session *session;
    Cell cell;           /* `(bench)`, before it has a platform; that of programs has one */
    const char *command; /* interned; NULL if there is none */
    gboolean is_own;     /* it is only there to be timed, so no other cell tells of its failure */
    gboolean is_public, unbuilt;
    double timeout;
    GStrv env;
    GArray *rules;   /* may be NULL */
    char *scratch;   /* a folder of its own */
    BuildTree *tree; /* may be NULL. It has no folder while it waits. */
    char *path;      /* of that folder */
    gboolean in_place;
} BenchSide;

/* Of a set of words, which it sorts. Interned. */
const char *bench_digest(GPtrArray *words);

/* Whether the session times anything of a project with this `bench` command, which may be NULL. */
gboolean bench_is_wanted(const Session *session, const char *bench);

/* Queues a side in the session, if one is wanted. It then takes `*tree`, and lets go of its folder. `tree`
 * may be NULL. */
gboolean bench_side_add(const Session *session, const BenchSpec *spec, BuildTree **tree, GError **error);
/* With --time, queues the user's programs that have passed: a side for each toolchain, target and platform.
 */
gboolean bench_side_add_programs(const Session *session, GError **error);

/* Locks the folders of a list of sides. */
gboolean bench_sides_hold(const GPtrArray *sides, GError **error);
/* Puts its tree in place as it was built, and any other of `sides` out of the way. */
gboolean bench_side_enter(BenchSide *side, const GPtrArray *sides, GError **error);
/* Leaves the last tree of each folder there. */
void bench_sides_leave(const GPtrArray *sides);
