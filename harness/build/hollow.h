/* Finds kernels that an `#if __CUDA_ARCH__` hollows out: they build and load, and do nothing or only trap. */
#pragma once

#include "build/job.h"

/* Notes what each kernel in a PTX file does. */
void hollow_note(Job *job, guint source, Target target, const char *ptx);

/* A warning a line for the kernels that do nothing for this target but work for another, or NULL. */
const char *hollow_warning(Job *job, guint source, Target target);
