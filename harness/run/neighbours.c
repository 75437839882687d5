#include "run/neighbours.h"

#include <dlfcn.h>

enum { NVML_INSUFFICIENT_SIZE = 7, ROOM = 16 };

typedef struct {
    unsigned id;
    guint64 memory;
    unsigned gpu_instance, compute_instance;
} NvmlProcess;

typedef int (*ListProcesses)(void *device, unsigned *count, NvmlProcess *processes);

/* The runner chose the worker's GPU by its UUID. */
static ListProcesses start_nvml(void **device)
{
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!nvml)
        return NULL;
    int (*start)(void) = (int (*)(void))dlsym(nvml, "nvmlInit_v2");
    int (*find)(const char *, void **) =
        (int (*)(const char *, void **))dlsym(nvml, "nvmlDeviceGetHandleByUUID");
    if (!start || !find || start() || find(g_getenv("CUDA_VISIBLE_DEVICES"), device))
        return NULL;
    return (ListProcesses)dlsym(nvml, "nvmlDeviceGetComputeRunningProcesses_v2");
}

/* In a container NVML gives the host's process ids, so the worker can only count itself out. */
gboolean neighbours_present(void)
{
    static gboolean started;
    static void *device;
    static ListProcesses list;
    if (!started)
        list = start_nvml(&device);
    started = TRUE;
    NvmlProcess processes[ROOM];
    unsigned count = ROOM;
    int status = list ? list(device, &count, processes) : -1;
    return status == NVML_INSUFFICIENT_SIZE || (status == 0 && count > 1);
}
