/* A small process that kills every child's process group when archproof dies, however it dies.
 * PR_SET_PDEATHSIG would reach a compiler driver but not the cc1plus under it. */
#pragma once

#include <glib.h>

/* Starts it, unless it already runs. */
gboolean guardian_start(GError **error);

/* For a child between fork and exec: makes a process group of it, and has that watched. */
void guardian_enrol_self(void);

/* Stops watching a group. 0 is the last one enrolled, for a child whose exec failed. */
void guardian_release(GPid group);
