/* CSV: a row for each cell, the untried ones last. A figure that was not measured is empty, never 0. */
#include "document/escape.h"
#include "report/format.h"
#include "report/wording.h"

static const char heading[] = "outcome,cause,verdict,reason,diagnostic,warning,compile_seconds,image_bytes,"
                              "registers,spill_bytes,shared_bytes,load_ms,median_ms,low_ms,high_ms,noise,"
                              "gb_per_s,gflop_per_s,items_per_s,complete,as,driver,product,config\n";

/* Scripts count columns, so later axes go at the end. */
#define LEADING_AXES ((AXES_BUILD & ~AXES(AXIS_CONFIG)) | AXES(AXIS_GPU))

static void write_text(FILE *out, const char *text)
{
    escape_write(out, ESCAPE_CSV, text);
    fputc(',', out);
}

static void write_figure(FILE *out, double figure, gboolean measured)
{
    if (measured)
        fprintf(out, "%.9g", figure);
    fputc(',', out);
}

static void write_cell(FILE *out, const Cell *cell, const char *partial)
{
    g_autofree char *evidence = wording_evidence(cell), *warnings = text_list_join("\n", cell->warnings);
    const char *texts[] = {cell->outcome ? outcome_name(cell->outcome) : "not-tried",
                           cause_name(cell->cause),
                           cell->outcome ? verdict_name(cell->verdict) : NULL,
                           cell->outcome ? cell->reason : partial,
                           evidence,
                           warnings};
    FOR_EACH_AXIS (axis, LEADING_AXES)
        write_text(out, cell->key[axis]);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        write_text(out, texts[i]);

    const BuildFigures *build = &cell->build;
    write_figure(out, build->compile_seconds, build->compile_seconds > 0);
    write_figure(out, (double)build->image_bytes, build->image_bytes > 0);
    write_figure(out, (double)build->registers, build->registers > 0);
    write_figure(out, (double)build->spill_bytes, build->registers > 0);
    write_figure(out, (double)build->shared_bytes, build->registers > 0);
    const Timing *timing = &cell->timing;
    const double figures[] = {cell->load_ms, timing->median_ms, timing->low_ms,      timing->high_ms,
                              timing->noise, timing->gb_per_s,  timing->gflop_per_s, timing->items_per_s};
    for (gsize i = 0; i < G_N_ELEMENTS(figures); i++)
        write_figure(out, figures[i], figures[i] > 0);
}

/* Its verdict is under `outcome`, its headline under `reason` and its lines under `diagnostic`. */
static void write_lead(FILE *out, const ReportLead *lead)
{
    g_autofree char *lines = words_join("\n", lead->lines);
    const char *texts[] = {lead->status == STATUS_OK           ? "no-regression"
                           : lead->status == STATUS_UNEXPECTED ? "regression"
                                                               : "incomplete",
                           NULL, NULL, lead->headline, lines};
    FOR_EACH_AXIS (axis, LEADING_AXES)
        write_text(out, axis == AXIS_KERNEL ? "(against)" : NULL);
    gsize column = 0;
    for (const char *comma = heading; (comma = strchr(comma + 1, ',')); column++)
        write_text(out, column < G_N_ELEMENTS(texts) ? texts[column] : NULL);
    fputc('\n', out);
}

void csv_write(const Report *report)
{
    FOR_EACH_AXIS (axis, LEADING_AXES)
        write_text(report->out, axis_name(axis));
    fputs(heading, report->out);
    if (report->lead)
        write_lead(report->out, report->lead);
    const GPtrArray *cells = report->results->cells, *untried = report->results->untried;
    for (guint i = 0; i < cells->len + untried->len; i++) {
        const Cell *cell = i < cells->len ? cells->pdata[i] : untried->pdata[i - cells->len];
        write_cell(report->out, cell, report->summary->partial);
        write_text(report->out, results_are_whole(report->results) ? "true" : "false");
        write_text(report->out, cell->key[AXIS_AS]);
        write_text(report->out, cell->key[AXIS_DRIVER]);
        write_text(report->out, cell->key[AXIS_PRODUCT]);
        escape_write(report->out, ESCAPE_CSV, cell->key[AXIS_CONFIG]);
        fputc('\n', report->out);
    }
}
