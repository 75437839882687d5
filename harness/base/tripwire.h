/* A name that leads nowhere, and shows whether any process has tried to follow it. It is a link, whose time
 * of access the kernel sets, so it needs no privilege and no program gets past it. */
#pragma once

#include <glib.h>

typedef struct Tripwire Tripwire;

/* Nothing may be at `path`. NULL if the file systems here keep no such times. */
Tripwire *tripwire_new(const char *path);
/* Removes the link. */
void tripwire_free(Tripwire *wire);

gboolean tripwire_is_tripped(const Tripwire *wire);
