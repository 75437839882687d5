/* What a run tells the user before its report: notices, progress, and each new kind of failure. It all goes
 * through the callbacks of PipelineOptions. */
#pragma once

#include "results/cell.h"
#include "session/options.h"

typedef struct Console Console;

/* The options must outlive it. `deadline` is as in Progress. */
Console *console_new(const PipelineOptions *options, gint64 deadline);
void console_free(Console *console);

void console_say(const Console *console, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Unless it has said the same. */
void console_say_once(Console *console, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each phase keeps its own Progress. This fills in `unexpected` and `deadline`. */
void console_show_progress(const Console *console, Progress progress);

void console_count_unexpected(Console *console);
/* Tells of an unexpected cell, unless one like it has been told. */
void console_tell_failure(Console *console, const Cell *cell);
