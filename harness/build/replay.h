/* Makes an nvcc call as it is written by running the steps that nvcc lists for it, so that the cache answers
 * those whose input is as it was. What is not understood goes to the real nvcc. */
#pragma once

#include "build/job.h"

/* As `job_step`, for a call that has `--keep` and keeps its files in `home`. They end up there either way.
 * `name` tells it from other calls for the same source whose objects may meet in a link; it may be NULL. */
void replay_call(Job *job, Step call, const char *name, StepDone done, gpointer data);
