/* Failures in plain words, with what to do about them. */
#pragma once

#include <stdio.h>

#include "results/results.h"

/* `pattern` may be NULL. One that matches no cell is STATUS_INPUT. */
gboolean explain_write(const Results *results, const char *pattern, gboolean colour, FILE *out,
                       GError **error);
