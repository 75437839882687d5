/* Runs a command under the driver shim, which records its launches and can present the GPU as another.
 *
 *   watch_new, then watch_prepare and pool_run; start the command with watch_environment; once it has ended,
 *   watch_read, then watch_judge. */
#pragma once

#include "base/pool.h"
#include "pretend/judge.h"

/* Strings are copied. */
typedef struct {
    Platform platform;
    const char *folder;    /* made now and removed by `watch_free`; not inside `code` */
    const char *code;      /* the program, or the built tree; NULL for whatever is installed */
    const char *ptx_store; /* of the build that made `code`, or NULL */
    const char *nvcc;      /* whose ptxas assembles that PTX; NULL leaves it to the driver */
    const char *cache;     /* `host_cache_folder` */
    guint64 cache_limit;
} WatchSpec;

typedef struct Watch Watch;

Watch *watch_new(const WatchSpec *spec, GError **error);
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

/* For the next command, or the next kernel of a worker. The arguments are as in WatchSpec. */
gboolean watch_set_code(Watch *watch, const char *code, const char *ptx_store, const char *nvcc,
                        GError **error);

/* Queues the assembling of `code` for the real GPU, so that the command need not wait for it. */
void watch_prepare(Watch *watch, Pool *pool);
gboolean watch_is_prepared(const Watch *watch);

/* Takes an environment, and returns it with the platform's GPU and driver, and the shim before them. */
GStrv watch_environment(const Watch *watch, GStrv env);

/* Reads what the shim has recorded since the last call. */
void watch_read(Watch *watch);

const Trace *watch_trace(const Watch *watch);

/* With all of those records. It lasts until the next `watch_read`. */
Judged watch_judged(const Watch *watch, JudgedKind kind);

/* Adds to a judged cell what its verdict does not cover: native code, and the kernels that were not launched.
 */
void watch_describe(const Watch *watch, const Judged *judged, Cell *cell);

/* `judge_cell`, then `watch_describe`. */
void watch_judge(const Watch *watch, const Judged *judged, Cell *cell);
