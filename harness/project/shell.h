/* A project's build or test command. All that it prints goes to a log, which may be far too large to hold. */
#pragma once

#include "base/pool.h"

#define SHELL_LOG_LIMIT (256 << 20) /* bytes; a command that prints more is stopped */

typedef struct {
    const char *command, *folder, *log;
    char *const *env;
    double timeout;       /* seconds in all */
    double patience;      /* seconds in which neither the log nor `activity` changes; 0 is any */
    const char *activity; /* a path, or NULL */
} ShellSpec;

typedef struct {
    char *command, *folder, *log, *activity;
    GStrv env;
    double timeout, patience;
    Child *child;      /* NULL once it has ended */
    gint64 sign, seen; /* the last sign of life, and when it came */
    char *stopped;     /* why archproof stopped it, as "ran for more than 60 s"; or NULL */
    gboolean flooded;
    ChildResult result; /* `output` is only set if it did not start */
} Shell;

/* It has ended once the pool has run. The pool's tick must call `shell_tick`. */
Shell *shell_start(Pool *pool, const ShellSpec *spec);
void shell_tick(Shell *shell);
void shell_free(Shell *shell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shell, shell_free)

/* Whether its end says anything of the project. If not, that is STATUS_ENVIRONMENT. */
gboolean shell_check(const Shell *shell, GError **error);

/* Whether a signal ended it. A shell reports the signal that killed its last command as a
 * status above 128. */
gboolean shell_was_killed(const Shell *shell);
/* Whether archproof stopped it for the time that it took. */
gboolean shell_timed_out(const Shell *shell);

/* "exited with status 2", or why it was stopped. Callers free these. */
char *shell_ending(const Shell *shell);
/* The log from its first line that matches `pattern`, cut to a length to read; NULL if none does. */
char *shell_log_from(const Shell *shell, const char *pattern);
/* A list of its first lines that match. */
GPtrArray *shell_log_lines(const Shell *shell, const char *pattern);
char *shell_log_tail(const Shell *shell);
