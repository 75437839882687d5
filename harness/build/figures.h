/* Reads what compilers print: their resource reports, their warnings and their refusals. */
#pragma once

#include "results/cell.h"

/* Adds a step's time and warnings, and what `ptxas -v` reported in it. */
void figures_add_step(BuildFigures *figures, const char *output, double cpu_seconds);

/* Adds one part of a build to the whole. */
void figures_add(BuildFigures *figures, const BuildFigures *part);

/* OUTCOME_UNSUPPORTED if nvcc refused the target itself, else OUTCOME_BUILD_FAILED. */
Outcome figures_failure(const char *output);

/* 0 if it is absent. */
gint64 figures_file_size(const char *path);
