/* In a worker: laps of the stopwatch, until they make a timing. */
#pragma once

#include "run/kernel.h"

/* Has the driver load its JIT compiler, once. The JIT cache must be off or empty. */
void measure_load_compiler(void);

/* Does now what the first timing would. It needs no context. */
void measure_start_nvml(void);

/* Sets the attempt's timing, from the kernel at its large size. FALSE ends the attempt. */
gboolean measure_kernel(Kernel *kernel);

/* Bytes read and written by a large copy on the device, in GB/s; 0 if there is no room for one. */
double measure_copy(Context *context);
