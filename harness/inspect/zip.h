/* Wheels and other zip archives, a member at a time. A member is unpacked to a file, never to the heap. */
#pragma once

#include "cuda/span.h"

#define ZIP_MAGIC "PK\3\4"
#define ZIP_UNPACKED_LIMIT ((guint64)16 << 30)

typedef struct Zip Zip;

/* Adds the size of its members to `*unpacked`, and refuses a total past the limit before it unpacks any. */
Zip *zip_open(int fd, guint64 *unpacked, GError **error);
void zip_free(Zip *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Zip, zip_free)

/* Moves to the next member that is a plain file, and gives its name. FALSE at the end, or with `error` set.
 */
gboolean zip_next(Zip *zip, const char **name, GError **error);

/* Reads the member's first bytes, which last until `zip_next`. */
gboolean zip_peek(Zip *zip, Span *opening, GError **error);

/* After `zip_peek`: all of the member, checked, in a temporary file that has no name. -1 on error. */
int zip_unpack(Zip *zip, GError **error);
