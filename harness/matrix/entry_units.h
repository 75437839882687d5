/* The last step for a database's entries, once each has its toolchains and targets. */
#pragma once

#include <glib.h>

/* Points the entries' flags at each unit's toolkit, tells entries for one file apart, and joins those that
 * are device-linked together. Other units stay as they are. */
void entry_units_finish(GPtrArray *units, const char *root);
