/* A toolkit's library, built once for each VERSION. */
const char *blas_version(void)
{
    return "blas " VERSION;
}
