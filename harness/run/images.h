/* In a worker: a binary's device images for one target. Each function that returns FALSE has ended the
 * attempt. */
#pragma once

#include "run/context.h"

/* Writes the request's slice, if it wants one, having seen that the binary holds the target. */
gboolean images_slice(const Request *request, Attempt *attempt);

/* Asks the driver to load each of them. A program cannot be relied on to notice a refusal. */
gboolean images_load(Context *context, const Request *request, Attempt *attempt);
