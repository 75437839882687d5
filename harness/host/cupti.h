/* Finds CUPTI, NVIDIA's library for timing kernels. */
#pragma once

#include "host/host.h"

/* The paths of those that a driver for that CUDA (13000) may run, the likeliest first. They come from the
 * loader's path, the toolkits and the Python environment. */
GPtrArray *cupti_find(Host *host, int driver_cuda);
