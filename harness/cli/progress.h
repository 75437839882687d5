/* The progress line on standard error: live on a terminal, and a line now and then in a log. */
#pragma once

#include "pipeline/pipeline.h"

typedef struct {
    const char *phase;
    gint64 phase_started, shown; /* monotonic microseconds */
    gboolean on_screen;
} ProgressLine;

/* These two fit PipelineOptions; `data` is a ProgressLine. */
void progress_show(const Progress *progress, gpointer data);
void progress_notice(const char *text, gpointer data);

void progress_erase(ProgressLine *line);
