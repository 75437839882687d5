/* Questions about a project's files, for choosing its defaults. A pattern is a multi-line regular expression.
 */
#pragma once

#include "checkout/snapshot.h"

/* FALSE for a file that cannot be read. */
gboolean survey_file_says(const char *folder, const char *name, const char *pattern);

/* Options of the folder's CMakeLists.txt that are off by default and may bring CUDA in, as "-DUSE_CUDA=ON".
 * NULL if there is none. The caller frees it. */
char *survey_cuda_options(const char *folder);

/* Whether the copy has a file below `folder` whose last name fits the extended glob, and whose text fits the
 * pattern, unless that is NULL. */
gboolean survey_finds(const Snapshot *snapshot, const char *folder, const char *glob, const char *pattern);
