/* What a report is made from, and the formats for programs, each in a file of its own. pages.h has those for
 * people. */
#pragma once

#include <stdio.h>

#include "report/lead.h"
#include "report/summary.h"
#include "results/groups.h"

enum { REPORT_WIDTH = 100 }; /* the columns that a brief report keeps to, where no terminal says */

typedef struct {
    const Results *results;
    const GPtrArray *timed; /* the cells of timed commands, which `results` lacks in a format for people */
    const Summary *summary;
    Axes varying;
    Axis rows, cols;
    gboolean shaped; /* the user chose the rows or columns */
    gboolean by_gpu, colour, verbose, for_terminal;
    int width;
    FILE *out;
    const ReportLead *lead; /* may be NULL */
} Report;

void tap_write(const Report *report);
void junit_write(const Report *report);
void html_write(const Report *report);
void csv_write(const Report *report);
void json_write(const Report *report);
void github_write(const Report *report);
void by_gpu_write_json(const Report *report);
