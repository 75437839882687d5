/* How much of the machine this process may use. */
#pragma once

#include <glib.h>

/* As many compilers as the usable cores and memory have room for, within a container's limits. At least 1. */
guint machine_jobs(void);
