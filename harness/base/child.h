/* A child process in a process group of its own, which dies with archproof. */
#pragma once

#include <glib.h>

#define CHILD_OUTPUT_LIMIT (1 << 20) /* bytes kept; the text says so when more came */
#define CHILD_CHANNEL_FD 3

typedef struct {
    char *const *argv;       /* argv[0] is looked up on PATH */
    char *const *env;        /* NULL inherits */
    const char *folder;      /* NULL inherits */
    const char *stdout_path; /* NULL captures standard output along with standard error */
    double timeout;          /* seconds; 0 is none */
    double priority;         /* of those waiting in a pool, the highest starts first */
} ChildSpec;

typedef enum {
    CHILD_EXITED,      /* `code` is its exit status */
    CHILD_SIGNALLED,   /* `code` is the signal */
    CHILD_TIMED_OUT,   /* killed, or given up on if it would not die */
    CHILD_NOT_STARTED, /* `output` says why */
} ChildEnd;

typedef struct {
    ChildEnd end;
    int code;
    gboolean abandoned; /* it would not die, and may still be running */
    char *output;       /* never NULL */
    double wall_seconds;
    double cpu_seconds;
} ChildResult;

/* Microseconds, for deadlines. It stands still while archproof does, as after Ctrl-Z or `scontrol suspend`.
 */
gint64 child_clock(void);

gboolean child_succeeded(const ChildResult *result);
void child_result_free(ChildResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChildResult, child_result_free)
