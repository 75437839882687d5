/* A worker: the child that holds a GPU's context and runs cells in it. */
#pragma once

#include "run/attempt.h"

#define WORKER_COMMAND "__worker"

/* The line that lets a worker make its context. */
#define WORKER_GO ""

/* Starts the driver and reports ATTEMPT_STARTING. Loads the library that each line before WORKER_GO names,
 * then makes its context and reports ATTEMPT_READY. From then on it answers requests, until its channel
 * closes. */
gboolean worker_serve(GError **error);
