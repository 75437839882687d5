/* From a unit's products to its cells, linking where there is something to link. */
#pragma once

#include "build/job.h"

/* Starts the steps that fill in `job->built`. */
void link_start(Job *job);
