/* What a run with --against changes: its comparison with the base that its results hold. */
#pragma once

#include "compare/compare.h"
#include "report/report.h"

/* With NULL options, the threshold is the run's own. */
Comparison *compare_against(const Results *results, const CompareOptions *options, GError **error);

/* Writes a run's report, and returns its status. If it has a base, the comparison comes first and decides the
 * status, and a failure that the base has too is marked as expected in `results`. `headline` may be NULL; it
 * gets the comparison's verdict, or NULL. */
Status against_report(const Results *results, const ReportOptions *options, FILE *out, char **headline,
                      GError **error);
