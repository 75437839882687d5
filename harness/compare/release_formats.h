/* A comparison of two releases, in each format. */
#pragma once

#include "base/json.h"
#include "compare/releases.h"
#include "document/document.h"
#include "document/tap_writer.h"
#include "report/inspection.h"

/* With `verbose`, a page lists every kernel that changed. */
typedef void (*ReleasesWriter)(const ReleaseComparison *comparison, FILE *out, InspectionStyle style);

/* NULL is "table". An unknown format is STATUS_INPUT. */
ReleasesWriter releases_writer(const char *format, GError **error);

/* Parts of those formats. This one gives "GPUs lost: 7.5 (Turing)", or "" if nothing fails; the caller frees
 * it.
 */
char *release_describe_failures(const ReleaseComparison *comparison);
void release_add_gpu_changes(const ReleaseComparison *comparison, Block *page);
/* Each test's name starts with `lead`. */
void release_write_tap_changes(const ReleaseComparison *comparison, TapWriter *tap, const char *lead);
json_t *release_change_to_json(const ReleaseChange *change);
