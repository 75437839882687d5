/* A worker: the child that holds a GPU's context and runs cells in it. */
#pragma once

#include "run/attempt.h"

#define WORKER_COMMAND "__worker"

/* Answers requests from its channel until that closes. */
gboolean worker_serve(GError **error);
