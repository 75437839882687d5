/* Follows device code from a compiler's output into the files that hold it. Linking, archiving, stripping and
 * copying all leave a fatbin's bytes alone. */
#pragma once

#include "base/text.h"

/* A digest of each fatbin in a binary, or else of all of it, as for a cubin or PTX. Empty for any other file,
 * and for NULL. */
TextList fatbin_marks(const char *path);
