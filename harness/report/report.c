#include "report/report.h"

#include <errno.h>

#include "base/text.h"
#include "report/format.h"

typedef void (*Writer)(const Report *report);

static const struct {
    const char *name;
    Writer write;
} formats[] = {
    {"table", table_write}, {"tap", tap_write}, {"junit", junit_write}, {"markdown", markdown_write},
    {"html", html_write},   {"csv", csv_write}, {"json", json_write},   {"github", github_write},
};

static gboolean refuse(const char *what, const char *word, GPtrArray *choices, GError **error)
{
    g_autofree char *all = words_join(", ", choices);
    return error_set(error, STATUS_INPUT, "unknown %s `%s`; the nearest is `%s`, of %s", what, word,
                     text_nearest(word, (const char *const *)words_strv(choices)), all);
}

static Writer find_writer(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!name || g_ascii_strcasecmp(name, formats[i].name) == 0)
            return formats[i].write;
        words_add(names, formats[i].name, NULL);
    }
    refuse("format", name, names, error);
    return NULL;
}

static gboolean find_axis(const char *name, Axis *axis, GError **error)
{
    if (!name || axis_parse(name, axis))
        return TRUE;
    g_autoptr(GPtrArray) names = words_new();
    for (Axis each = 0; each < AXIS_COUNT; each++)
        words_add(names, axis_name(each), NULL);
    return refuse("axis", name, names, error);
}

static gboolean find_shape(const ReportOptions *options, Report *report, GError **error)
{
    report->rows = AXIS_KERNEL;
    report->cols = AXIS_TARGET;
    report->shaped = options->rows || options->cols;
    if (!find_axis(options->rows, &report->rows, error) || !find_axis(options->cols, &report->cols, error))
        return FALSE;
    if (report->rows != report->cols)
        return TRUE;
    if (!options->cols)
        report->cols = AXIS_KERNEL;
    else if (!options->rows)
        report->rows = AXIS_TARGET;
    else
        return error_set(error, STATUS_INPUT, "--rows and --cols are both `%s`; name two axes",
                         axis_name(report->rows));
    return TRUE;
}

gboolean report_check_options(const ReportOptions *options, GError **error)
{
    Report report;
    return find_writer(options->format, error) && find_shape(options, &report, error);
}

gboolean report_write(const Results *results, const ReportOptions *options, FILE *out, GError **error)
{
    Report report = {.results = results, .colour = options->colour, .width = options->width, .out = out};
    Writer write = find_writer(options->format, error);
    if (!write || !find_shape(options, &report, error))
        return FALSE;
    /* Notes are often about the machine, and would make a README's table stale on the next one. */
    gboolean notes = write != markdown_write && !(write == table_write && options->notes_said);
    g_autoptr(Summary) summary = summary_new(results, notes);
    report.summary = summary;
    report.varying = axes_varying(results->cells);
    write(&report);
    return (fflush(out) == 0 && !ferror(out)) ||
           error_set(error, STATUS_ENVIRONMENT, "cannot write the report: %s", g_strerror(errno));
}
