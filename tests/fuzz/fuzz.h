/* A fuzz target is one function, driven by libFuzzer or by driver/mutate.c. It aborts on a finding. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);

/* A reader gives a result, or blames its input in words. */
static inline void fuzz_check_result(gconstpointer result, const GError *error)
{
    g_assert_true(!result != !error);
    if (error) {
        g_assert_cmpint(error_status(error), ==, STATUS_INPUT);
        g_assert_cmpstr(error->message, !=, "");
    }
}

/* The path of a file in memory that holds the input, until the next call. */
static inline char *fuzz_file(const guint8 *data, gsize size)
{
    static int fd;
    static char path[32];
    if (!fd) {
        fd = memfd_create("input", 0);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    g_assert_true(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
    return path;
}
