/* A project at a glance: pages.h has the part that shows it. */
#pragma once

#include "report/format.h"

gboolean overview_has_project(const Results *results);

/* The cells that it does not speak for, as where other results were merged in. */
GPtrArray *overview_other_cells(const Report *report);

/* The cells to show in a support table. Single tests, and then all, are left out if they are too many. */
GPtrArray *overview_table_cells(const Report *report);

GPtrArray *overview_logs(const Report *report);
