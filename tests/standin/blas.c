/* A toolkit's library, built once for each VERSION. */
#ifndef VERSION
#define VERSION "0"
#endif

const char *blas_version(void)
{
    return "blas " VERSION;
}
