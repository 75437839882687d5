/* A user's program, in a process and a working folder of its own. */
#pragma once

#include "run/task.h"

void program_start(Pool *pool, const Task *task, const RunnerOptions *options, ChildDone done, gpointer data);

/* Ends the attempt by how the program ended, and removes its folder. */
void program_judge(const Task *task, const RunnerOptions *options, const ChildResult *result,
                   Attempt *attempt);
