/* In a worker: a kernel's shared object, and the steps of run/abi.h. Each function that returns FALSE has
 * ended the attempt. */
#pragma once

#include "run/abi.h"
#include "run/context.h"

typedef struct {
    Context *context;
    Attempt *attempt;
    const char *path;
    void *object;
    ArchproofEntry entry;
    struct ArchproofCall call;
    gboolean set_up;
} Kernel;

/* Loads the object at `path`, and sees that the image which runs is the target's. */
gboolean kernel_open(Kernel *kernel, Target target);

gboolean kernel_step(Kernel *kernel, enum ArchproofStep step);

/* Runs it on small inputs, checks the answer, and sees whether that check can fail. */
gboolean kernel_check(Kernel *kernel);

/* The paths of NVIDIA's libraries that kernels have brought into this process, as many as fit. */
void kernel_list_libraries(char *lines, gsize room);

/* Follows `kernel_open`, even one that failed. Marks the attempt spent if the object leaves a trace. */
void kernel_close(Kernel *kernel);
