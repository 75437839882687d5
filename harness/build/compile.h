/* Chooses how each source of a unit is compiled. */
#pragma once

#include "build/job.h"

/* Starts the steps that fill in every product. */
void compile_start(Job *job);
