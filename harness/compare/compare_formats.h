/* A comparison to formats. */
#pragma once

#include <stdio.h>

#include "compare/compare.h"
#include "document/document.h"

typedef void (*CompareWriter)(const Comparison *comparison, gboolean colour, FILE *out);

/* NULL is "table". An unknown format is STATUS_INPUT. */
CompareWriter compare_writer(const char *format, GError **error);

/* The verdict goes where the eye lands: last on a terminal, and first in a comment. The caller frees it. */
Block *compare_page(const Comparison *comparison, gboolean is_comment);
void compare_write_table(const Comparison *comparison, gboolean colour, FILE *out);
void compare_write_markdown(const Comparison *comparison, gboolean colour, FILE *out);
