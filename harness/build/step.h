/* Runs one tool of a build: from the cache if it can, and once however many ask for the same at a time. */
#pragma once

#include "base/pool.h"
#include "cache/cache.h"
#include "reuse/roots.h"

typedef struct {
    ChildSpec child;
    const Digest *key;          /* NULL is never cached */
    const char *home;           /* the folder of its outputs */
    const char *const *outputs; /* names in `home`, which must outlive the step; may be NULL */
    /* Those that the key leaves out, which must outlive the step; may be NULL. Its outputs are then text, and
     * get these roots for the ones that they were made under. */
    const Roots *roots;
    /* A second key, which leaves out the line numbers of the preprocessed `text`; may be NULL. It holds a
     * success for as long as no line moves in the files that the tool's messages name. */
    const Digest *lineless_key;
    const char *text; /* a path, which must outlive the step */
} Step;

enum { STEP_TIMED_OUT = -1 };
/* In the output of a tool that was stopped, and of one that died. nvcc says the latter of its own tools. */
#define STEP_SAYS_TIMED_OUT "; see --build-timeout"
#define STEP_SAYS_DIED "died due to signal"

typedef struct {
    gboolean ok;
    gboolean doubtful; /* a hang or a crash: another day it may not repeat, so it is not to be kept */
    const char *output;
    double cpu_seconds; /* of the run that made it */
    int status;         /* as a shell gives it, or STEP_TIMED_OUT */
} StepResult;

typedef void (*StepDone)(const StepResult *result, gpointer data);

typedef struct Steps Steps;

/* `cache` may be NULL. */
Steps *steps_new(Pool *pool, Cache *cache);
void steps_free(Steps *steps);

/* Copies the step. On a cache hit, `done` is called before this returns. A fault of the machine stops the
 * pool, and `done` is not called. */
void step_run(Steps *steps, const Step *step, StepDone done, gpointer data);

/* What the machine did to a tool that failed, or NULL if nothing points at the machine. Not to be freed. */
const char *fault_of_machine(const ChildResult *result);
/* Whether so little room is left that a tool's writes may have failed. */
gboolean fault_disk_is_full(const char *folder);
