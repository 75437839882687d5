#include "report/report.h"

#include <errno.h>

#include "base/text.h"
#include "report/overview.h"
#include "report/pages.h"

typedef void (*ReportWriter)(const Report *report);

static void table_write(const Report *report)
{
    g_autoptr(Block) page = report->by_gpu ? page_by_gpu(report) : page_of_run(report);
    if (report->lead) {
        document_write_text(report->lead->page, report->out, report->colour, 0);
        fputc('\n', report->out);
    }
    document_write_text(page, report->out, report->colour, report->width);
}

static void markdown_write(const Report *report)
{
    g_autoptr(Block) page = report->by_gpu ? page_by_gpu(report) : page_of_support(report);
    if (report->lead) {
        document_write_markdown(report->lead->page, report->out);
        fputc('\n', report->out);
    }
    document_write_markdown(page, report->out);
}

static const struct {
    const char *name;
    ReportWriter write;
} formats[] =
    {
        {"table", table_write}, {"tap", tap_write}, {"junit", junit_write}, {"markdown", markdown_write},
        {"html", html_write},   {"csv", csv_write}, {"json", json_write},   {"github", github_write},
},
  by_gpu_formats[] = {{"table", table_write}, {"markdown", markdown_write}, {"json", by_gpu_write_json}};

static ReportWriter find_writer(const ReportOptions *options, GError **error)
{
    static const char *const subjects[] = {"gpu"};
    if (!options->by) {
        int index = TEXT_CHOOSE("format", options->format, formats, error);
        return index < 0 ? NULL : formats[index].write;
    }
    if (options->rows || options->cols) {
        error_set(error, STATUS_INPUT, "--by gpu has its own rows and columns; leave out --rows and --cols");
        return NULL;
    }
    int index = TEXT_CHOOSE("--by word", options->by, subjects, error) < 0
                    ? -1
                    : TEXT_CHOOSE("format for --by gpu", options->format, by_gpu_formats, error);
    return index < 0 ? NULL : by_gpu_formats[index].write;
}

static gboolean find_shape(const ReportOptions *options, Report *report, GError **error)
{
    report->rows = AXIS_KERNEL;
    report->cols = AXIS_TARGET;
    report->shaped = options->rows || options->cols;
    if ((options->rows && !axis_parse(options->rows, &report->rows, error)) ||
        (options->cols && !axis_parse(options->cols, &report->cols, error)))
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
    return find_writer(options, error) && find_shape(options, &report, error);
}

gboolean report_write(const Results *results, const ReportOptions *options, FILE *out, GError **error)
{
    Report report = {.results = results,
                     .by_gpu = options->by != NULL,
                     .colour = options->colour,
                     .verbose = options->verbose,
                     .width = options->width,
                     .out = out,
                     .lead = options->lead};
    ReportWriter write = find_writer(options, error);
    if (!write || !find_shape(options, &report, error))
        return FALSE;
    /* Notes are often about the machine, and would make a README's table stale on the next one. */
    gboolean notes = write != markdown_write && !(write == table_write && options->notes_said);
    report.for_terminal = write == table_write;
    gboolean for_people = write == table_write || write == markdown_write || write == html_write;
    g_autoptr(Summary) summary =
        summary_new(results, notes, for_people && !report.verbose && overview_has_project(results));
    report.summary = summary;
    g_autoptr(GPtrArray) timed = g_ptr_array_new(), others = g_ptr_array_new();
    for (guint i = 0; i < results->cells->len; i++) {
        Cell *cell = results->cells->pdata[i];
        if (!cell_is_bench(cell) || outcome_is_failure(cell->outcome))
            g_ptr_array_add(others, cell);
        else if (cell->timing.median_ms > 0)
            g_ptr_array_add(timed, cell);
    }
    Results untimed = *results;
    untimed.cells = others;
    if (for_people || report.by_gpu)
        report.results = &untimed;
    report.timed = timed;
    report.varying = axes_varying(report.results->cells);
    write(&report);
    return (fflush(out) == 0 && !ferror(out)) ||
           error_set(error, STATUS_ENVIRONMENT, "cannot write the report: %s", g_strerror(errno));
}
