/* Results to formats. A report is a pure function of its results and options. */
#pragma once

#include <stdio.h>

#include "report/lead.h"
#include "results/results.h"

typedef struct {
    const char *format;      /* NULL is "table" */
    const char *rows, *cols; /* axis names; NULL for kernels by targets */
    const char *by;          /* "gpu" for the users' table, or NULL */
    gboolean colour;
    gboolean verbose;       /* all that a project's report leaves out or cuts short */
    int width;              /* of the terminal, in columns; 0 is unlimited */
    gboolean notes_said;    /* the runs' notes are on standard error already, so a table leaves them out */
    const ReportLead *lead; /* may be NULL */
} ReportOptions;

/* An unknown format or axis is STATUS_INPUT. Commands ask before they start work. */
gboolean report_check_options(const ReportOptions *options, GError **error);

gboolean report_write(const Results *results, const ReportOptions *options, FILE *out, GError **error);
