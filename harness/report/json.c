/* JSON: one object, written a cell to a line so that the whole is never held in memory. */
#include "report/format.h"
#include "results/status.h"
#include "results/untried.h"

static void write_records(FILE *out, const char *name, const GPtrArray *items, json_t *(*record)(gpointer))
{
    fprintf(out, ",\n\"%s\": [", name);
    for (guint i = 0; i < items->len; i++) {
        g_autoptr(json_t) value = record(items->pdata[i]);
        fputs(i ? ",\n" : "\n", out);
        json_dumpf(value, out, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    }
    fputs(items->len ? "\n]" : "]", out);
}

static json_t *text_record(gpointer text)
{
    return json_text(text);
}

static json_t *run_record(gpointer run)
{
    return run_to_json(run);
}

static json_t *cell_record(gpointer cell)
{
    return cell_to_json(cell);
}

static json_t *untried_record(gpointer cell)
{
    return untried_to_json(cell);
}

void json_write(const Report *report)
{
    const Results *results = report->results;
    fputs(report->lead ? "{\n\"comparison\": " : "{\n", report->out);
    if (report->lead) {
        report->lead->write_json(report->lead->data, report->out);
        fputc(',', report->out);
    }
    fprintf(report->out, "\"format\": %d,\n\"status\": %d,\n\"complete\": %s,\n\"not_tried\": %u",
            RESULTS_FORMAT, report->lead ? report->lead->status : results_status(results),
            results_are_whole(results) ? "true" : "false", results->untried->len);
    write_records(report->out, "missing", results->missing, text_record);
    write_records(report->out, "runs", results->runs, run_record);
    write_records(report->out, "cells", results->cells, cell_record);
    write_records(report->out, "untried", results->untried, untried_record);
    fputs("\n}\n", report->out);
}
