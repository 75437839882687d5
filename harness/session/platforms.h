/* The axes of running: each driver, each of its GPU models, and each GPU that those pretend to be. */
#pragma once

#include "pretend/platform.h"
#include "results/run.h"
#include "session/console.h"

typedef struct Platforms Platforms;

/* Checks what the run is to run as and, with `execute`, opens its drivers. It completes the record `run` with
 * what it finds. */
Platforms *platforms_open(Run *run, gboolean execute, const Console *console, GError **error);
void platforms_free(Platforms *platforms);

/* Whether there is a GPU to run on, and the command wants that. */
gboolean platforms_can_run(const Platforms *platforms);
/* Where there is none: gives a built cell the reason. */
void platforms_say_why_not(const Platforms *platforms, Cell *cell);

/* Whether the run pretends to be other GPUs. */
gboolean platforms_pretend(const Platforms *platforms);
guint platforms_driver_count(const Platforms *platforms);
/* The first driver's CUDA version, as 13000; 0 if nothing can run. */
int platforms_driver_cuda(const Platforms *platforms);

/* An array of Platform, the native ones first. `built` are the targets that `--as all` looks at, or NULL. */
GArray *platforms_list(const Platforms *platforms, const TargetSet *built);
GArray *platforms_list_native(const Platforms *platforms);
