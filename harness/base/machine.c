#include "base/machine.h"

#include <sched.h>
#include <string.h>

/* cicc over CUB or Thrust takes most of this. */
#define BYTES_FOR_A_JOB ((double)(1 << 30))

/* The number after `label` in a file; infinite if there is none, as where a limit reads "max". */
static double read_number(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *start = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    double number = start ? g_ascii_strtod(start + strlen(label), NULL) : 0;
    return number > 0 ? number : G_MAXDOUBLE;
}

guint machine_jobs(void)
{
    cpu_set_t allowed;
    double jobs =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : g_get_num_processors();
    double quota = read_number("/sys/fs/cgroup/cpu.max", "");
    if (quota < G_MAXDOUBLE)
        jobs = MIN(jobs, quota / read_number("/sys/fs/cgroup/cpu.max", " ") + 0.5);
    jobs = MIN(jobs, read_number("/proc/meminfo", "MemAvailable:") / (BYTES_FOR_A_JOB / 1024));
    jobs = MIN(jobs, read_number("/sys/fs/cgroup/memory.max", "") / BYTES_FOR_A_JOB);
    return (guint)MAX(jobs, 1);
}
