/* A toolkit's library, built once for each VERSION. */
#include <stdio.h>
#include <stdlib.h>

#ifndef VERSION
#define VERSION "0"
#endif

__attribute__((constructor)) static void log_load(void)
{
    FILE *log = getenv("STANDIN_LOG_BLAS") ? fopen(getenv("STANDIN_LOG_BLAS"), "a") : NULL;
    if (log) {
        fputs("blas\n", log);
        fclose(log);
    }
}

const char *blas_version(void)
{
    return "blas " VERSION;
}
