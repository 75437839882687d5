/* Takes a kernel's shared object through the steps of a check, with no harness around it, so that it can run
 * under compute-sanitizer. Exits 0 if it passes, fails with each output spoiled, and passes again. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "archproof_abi.h"

enum { MOST_OUTPUTS = 4, EXIT_SKIPPED = 77 };

/* Declared here so that linting needs no toolkit. */
int cudaStreamCreate(void **stream);
const char *cudaGetErrorString(int error);

static ArchproofEntry entry;
static struct ArchproofCall call = {.size = sizeof call};

static void take(enum ArchproofStep step, enum ArchproofStatus wanted)
{
    const int status = entry(step, &call);
    if (status == (int)wanted)
        return;
    printf("step %d gave status %d, not %d: %s\n", step, status, wanted, call.message);
    exit(status == ARCHPROOF_SKIPPED ? EXIT_SKIPPED : EXIT_FAILURE);
}

static void pass(void)
{
    take(ARCHPROOF_RESET, ARCHPROOF_OK);
    take(ARCHPROOF_LAUNCH, ARCHPROOF_OK);
    take(ARCHPROOF_CHECK, ARCHPROOF_OK);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s KERNEL.so\n", argv[0]);
        return 2;
    }
    void *kernel = dlopen(argv[1], RTLD_NOW);
    entry = kernel ? (ArchproofEntry)dlsym(kernel, ARCHPROOF_ENTRY) : NULL;
    if (!entry) {
        puts(dlerror());
        return EXIT_FAILURE;
    }
    const int error = cudaStreamCreate(&call.stream);
    if (error) {
        puts(cudaGetErrorString(error));
        return EXIT_FAILURE;
    }

    take(ARCHPROOF_PROBE, ARCHPROOF_OK);
    take(ARCHPROOF_SET_UP, ARCHPROOF_OK);
    take(ARCHPROOF_RESET, ARCHPROOF_OK);
    take(ARCHPROOF_CHECK, ARCHPROOF_WRONG); /* nothing has been launched */
    pass();
    for (int output = 0; output < MOST_OUTPUTS; output++) {
        take(ARCHPROOF_SPOIL, ARCHPROOF_OK);
        take(ARCHPROOF_CHECK, ARCHPROOF_WRONG);
    }
    pass();
    take(ARCHPROOF_FINISH, ARCHPROOF_OK);
    return EXIT_SUCCESS;
}
