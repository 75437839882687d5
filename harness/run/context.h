/* In a worker: the primary context of the one visible GPU, and what its errors mean for a cell. */
#pragma once

#include "host/driver_api.h"
#include "run/attempt.h"

typedef struct {
    int device;
    void *handle, *stream;
    CuPointer canary;
} Context;

/* Comes first. It makes no context, so it disturbs none, even on a GPU in exclusive mode. */
gboolean context_start_driver(GError **error);

gboolean context_open(Context *context, GError **error);

/* Whether the context still takes work and gives the right answer. */
gboolean context_is_sound(Context *context);

gboolean context_is_crowded(void);

/* Ends the attempt with the outcome that an error of the driver or the runtime stands for. Returns FALSE. */
gboolean context_fail(Context *context, Attempt *attempt, int cuda_error, const char *message);
