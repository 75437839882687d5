/* Follows #include lines without a compiler. Conditions are ignored, so it may see more than a compiler does;
 * it cannot see a header that a macro names. */
#pragma once

#include "matrix/unit.h"

typedef struct Includes Includes;

Includes *includes_new(const char *root);
void includes_free(Includes *includes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Includes, includes_free)

/* Whether the source includes a toolkit's header, itself or through others. */
gboolean includes_reach_toolkit(Includes *includes, const Source *source);

/* Hashes the source and the project's own headers that it reaches, unless an earlier call has. */
void includes_hash(Includes *includes, const Source *source, char *const *more_flags, Hash *hash);
