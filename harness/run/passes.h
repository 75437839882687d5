/* Times a batch of passed kernels. Noise inside one process understates noise between processes, so each
 * kernel is timed in several: the batch is gone through in passes, and a pass shares one fresh worker. */
#pragma once

#include "run/station.h"

typedef struct Passes Passes;

/* `finished` takes each task back when its cell is final. `idle` follows the last of a batch. */
Passes *passes_new(Station *station, void (*finished)(Task *task, gpointer data), void (*idle)(gpointer data),
                   gpointer data);
void passes_free(Passes *passes);

/* Library work is timed once for each version of the libraries, whatever the target and the batch. */
void passes_add(Passes *passes, Task *task, gboolean library_work);

/* FALSE if the batch needed no worker and is already done, in which case `idle` is not called. */
gboolean passes_run(Passes *passes);
