/* In a worker: other processes that compute on its GPU, as NVML sees them. */
#pragma once

#include <glib.h>

/* FALSE without NVML. */
gboolean neighbours_present(void);
