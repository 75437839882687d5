/* A project's own build: database entries as subjects. */
#pragma once

#include "matrix/subject.h"

/* Adds a subject for each entry that touches CUDA, and counts the others in the selection. */
gboolean project_add_subjects(GPtrArray *subjects, const Matrix *matrix, const char *root,
                              Selection *selection, GError **error);
