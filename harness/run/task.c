#include "run/task.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "results/expect.h"

char *task_file(const Task *task, const char *work_folder)
{
    if (task->job.whole)
        return g_canonicalize_filename(task->job.binary, NULL);
    g_autofree char *path = g_strdup_printf("%s/slice-%u", work_folder, task->number);
    return g_canonicalize_filename(path, NULL);
}

void task_tidy(const Task *task, const char *work_folder)
{
    g_autofree char *file = task_file(task, work_folder);
    if (!task->job.whole)
        files_remove(file);
}

gboolean task_settle(Task *task, const Attempt *attempt)
{
    if (attempt->disturbed && !task->excused) {
        task->excused = TRUE;
        return FALSE;
    }
    Cell *cell = &task->job.cell;
    cell->outcome = attempt->outcome;
    cell->first_outcome = OUTCOME_NONE;
    cell->reason = cell->outcome == OUTCOME_BUILT ? text_intern(attempt->message) : NULL;
    /* A repeat that passes keeps what the first try's failure said. */
    if (outcome_is_failure(cell->outcome)) {
        cell->stage = text_intern(attempt->stage == STAGE_RUN ? "run" : "load");
        cell->diagnostic = text_intern(attempt->message);
        cell->cuda_error = attempt->cuda_error;
    }
    if (!task->first_outcome && verdict_is_unexpected(cell_verdict(cell))) {
        task->first_outcome = cell->outcome;
        return FALSE;
    }
    if (task->first_outcome != cell->outcome)
        cell->first_outcome = task->first_outcome;
    return TRUE;
}

void task_warn(Task *task, const char *warning)
{
    const char *earlier = task->job.cell.warning;
    if (!*warning || (earlier && strstr(earlier, warning)))
        return;
    g_autofree char *lines = earlier ? g_strjoin("\n", earlier, warning, NULL) : g_strdup(warning);
    task->job.cell.warning = text_intern(lines);
}
