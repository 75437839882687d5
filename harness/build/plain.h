/* Compiles with a call that stands or falls as a whole: a command as written, or one for a single target.
 * That is the reference for the fast path, and what it falls back to. */
#pragma once

#include "build/job.h"

/* Fills in the CompileResult. */
void plain_compile(Job *job, guint source, Target target);

/* Compiles a C or C++ file of a linked unit once for all these targets, unless its code depends on them. */
void plain_compile_host(Job *job, guint source, const TargetSet *targets);

/* Runs a database entry's own command, and fills in its CompileResults for these targets. If it fails, each
 * target is compiled by itself, to find those at fault. */
void plain_compile_written(Job *job, guint source, const TargetSet *targets);
