/* A project's configurations: which are selected, and what each comes to with the file's other keys and the
 * options. */
#pragma once

#include "matrix/matrix.h"

/* Adds an empty one. */
Config *config_add(Matrix *matrix, Value name);
/* NULL if there is none of that name, which is interned. */
Config *config_find(const Matrix *matrix, const char *name);

/* Lays the options over the file's keys. */
gboolean configs_override(Matrix *matrix, const SelectionOptions *wanted, GError **error);
/* The place of something that only a project's folder can use, or NULL. */
const char *configs_need_folder(const Matrix *matrix);
/* Turns each clause's globs into names. The matrix's own cells take all configurations, unless options
 * select. */
gboolean configs_select(Matrix *matrix, GError **error);

/* Fills in what a configuration decides of a project that has its folder. `config` may be NULL. */
gboolean config_apply(const Matrix *matrix, const Config *config, Project *project, GError **error);
