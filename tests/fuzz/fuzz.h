/* A fuzz target is one function, driven by libFuzzer or by driver/mutate.c. It aborts on a finding. */
#pragma once

#include <glib.h>

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);
