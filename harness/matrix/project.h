/* A project's own build: database entries as subjects. */
#pragma once

#include "matrix/subject.h"

/* Adds a subject for each entry that touches CUDA, and counts the others in the selection. */
gboolean project_add_subjects(GPtrArray *subjects, const Matrix *matrix, Host *host, const char *root,
                              Selection *selection, GError **error);

/* Makes the entries among the units ready to build: points their flags at each unit's toolkit, tells
 * entries for one file apart, and joins those that are device-linked together. */
void project_finish_units(GPtrArray *units, const char *root);
