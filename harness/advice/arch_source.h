/* What to say of where a project's target came from. The caller frees the results, which may be NULL. */
#pragma once

#include "results/cell.h"

/* A sentence on why the target was built. */
char *arch_source_why(const Script *script, Target target);
/* What to change so that it no longer is. `better` is a target that the code suits. */
char *arch_source_fix(const Script *script, Target target, Target better);
/* For a target that builds: a warning, if the project did not mean it. */
char *arch_source_warning(const Script *script, Target target);
/* Of two wordings of a fix for an arch list, the one that suits the project. `cmake` may be NULL. */
char *arch_source_in_dialect(const Script *script, const char *plain, const char *cmake);
