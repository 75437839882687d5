/* The runtime calls that the kernel header makes, on the host's memory, so that testing it needs no GPU. */
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, OUT_OF_MEMORY = 2, LARGEST_ALLOCATION = 1 << 20 };

int pending_error, allocations;

int cudaMalloc(void **memory, size_t bytes)
{
    if (bytes > LARGEST_ALLOCATION)
        return OUT_OF_MEMORY;
    *memory = calloc(bytes, 1);
    allocations++;
    return SUCCESS;
}

int cudaFree(void *memory)
{
    allocations -= memory != NULL;
    free(memory);
    return SUCCESS;
}

int cudaMemcpy(void *to, const void *from, size_t bytes, int kind)
{
    (void)kind;
    memcpy(to, from, bytes);
    return SUCCESS;
}

int cudaMemcpyAsync(void *to, const void *from, size_t bytes, int kind, void *stream)
{
    (void)stream;
    return cudaMemcpy(to, from, bytes, kind);
}

int cudaMemsetAsync(void *memory, int byte, size_t bytes, void *stream)
{
    (void)stream;
    memset(memory, byte, bytes);
    return SUCCESS;
}

int cudaDeviceSynchronize(void)
{
    return SUCCESS;
}

int cudaGetLastError(void)
{
    const int error = pending_error;
    pending_error = SUCCESS;
    return error;
}
