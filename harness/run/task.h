/* A job on its way through the runner, and the rule for when its outcome is final. */
#pragma once

#include "run/attempt.h"
#include "run/runner.h"

typedef struct {
    RunJob job;
    guint number; /* unique in the run */
    gboolean started;
    gboolean crowded;      /* others held nearly all of the GPU's memory when its images were loaded */
    gboolean excused;      /* one try has been set aside as disturbed */
    Outcome first_outcome; /* of a try that was unexpected, or OUTCOME_NONE */
} Task;

/* The file that runs: the job's binary or its slice, which no other task shares. The caller frees it. */
char *task_file(const Task *task, const char *work_folder);

/* Removes the slice. */
void task_tidy(const Task *task, const char *work_folder);

/* Gives the cell an attempt's outcome. FALSE if it must be tried again in a fresh process. */
gboolean task_settle(Task *task, const Attempt *attempt);

/* Adds a line to the cell's warnings, unless it is empty or there already. */
void task_warn(Task *task, const char *warning);
