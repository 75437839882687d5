/* An inspection, in each format. */
#pragma once

#include <stdio.h>

#include "inspect/inspection.h"

typedef void (*InspectionWriter)(const Inspection *inspection, FILE *out, gboolean colour);

/* NULL is "table". An unknown format is STATUS_INPUT. */
InspectionWriter inspection_writer(const char *format, GError **error);

void inspection_write_table(const Inspection *inspection, FILE *out, gboolean colour);
void inspection_write_markdown(const Inspection *inspection, FILE *out, gboolean colour);

/* "libx.so: loads on 9.0". The caller frees it. */
char *inspection_check_title(const Check *check);
