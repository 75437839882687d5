/* Makes a copy of a built tree work at another path. Builds write their folder into test lists, scripts,
 * links and programs. The other path differs in one digit of the folder's name, so no file changes its size,
 * and each mention leads whole to one folder or the other. */
#pragma once

#include <glib.h>

#define RELOCATION_PLACES 15 /* a digit has so many other values */

typedef struct Relocation Relocation;

/* The path of another place, from 0. `folder` is named by a digest. The caller frees it. */
char *relocation_place(const char *folder, guint place);

/* Finds the folder's name in those of its parts that are listed. */
Relocation *relocation_new(const char *folder, char *const *parts);
void relocation_free(Relocation *relocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relocation, relocation_free)

/* Changes the copies of those parts in that place, and keeps their dates. A mention that is compressed, or
 * that cannot be changed, still leads to the first folder. */
void relocation_apply(const Relocation *relocation, guint place);
