/* JUnit XML: a test case for each cell. Only a cell that ran and passed is a plain pass. */
#include "document/escape.h"
#include "report/format.h"
#include "report/wording.h"

static void write_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    escape_write(out, ESCAPE_XML, value);
    fputc('"', out);
}

/* Jenkins splits a class name at each dot, and GitLab drops cases whose names repeat. */
static void open_case(FILE *out, const char *class_name, const char *name)
{
    g_autofree char *undotted = g_strdelimit(g_strdup(class_name), ".", '_');
    fputs("    <testcase", out);
    write_attribute(out, "classname", undotted);
    write_attribute(out, "name", name);
}

static void write_failure(FILE *out, const Cell *cell, const char *message)
{
    fputs("      <failure", out);
    write_attribute(out, "type", cell->cause ? cause_name(cell->cause) : verdict_name(cell->verdict));
    write_attribute(out, "message", message);
    fputc('>', out);
    /* GitLab shows the text and not the message. */
    escape_write(out, ESCAPE_XML_LINES, message);
    const char *parts[] = {cell->diagnostic, cell->command};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        fputs(parts[i] ? "\n" : "", out);
        escape_write(out, ESCAPE_XML_LINES, parts[i]);
    }
    fputs("</failure>\n", out);
}

static void write_cell(FILE *out, const Cell *cell)
{
    g_autofree char *name = wording_name(cell), *outcome = wording_outcome(cell);
    open_case(out, cell->key[AXIS_KERNEL], name);
    fputs(">\n", out);
    if (verdict_is_unexpected(cell->verdict)) {
        write_failure(out, cell, outcome);
    } else if (cell->outcome != OUTCOME_PASSED) {
        fputs("      <skipped", out);
        write_attribute(out, "message", outcome);
        fputs("/>\n", out);
    } else if (cell->key[AXIS_AS]) {
        fputs("      <system-out>", out);
        escape_write(out, ESCAPE_XML, outcome);
        fputs("</system-out>\n", out);
    }
    g_autofree char *warnings = text_list_join("\n", cell->warnings);
    if (warnings) {
        fputs("      <system-err>", out);
        escape_write(out, ESCAPE_XML_LINES, warnings);
        fputs("</system-err>\n", out);
    }
    fputs("    </testcase>\n", out);
}

static void write_untried(FILE *out, const Cell *cell)
{
    g_autofree char *name = wording_name(cell), *why = g_strconcat("not tried: ", cell->reason, NULL);
    open_case(out, cell->key[AXIS_KERNEL], name);
    fputs(">\n      <skipped", out);
    write_attribute(out, "message", why);
    fputs("/>\n    </testcase>\n", out);
}

static void write_problem(FILE *out, const char *problem)
{
    open_case(out, "archproof", problem);
    fputs(">\n      <error", out);
    write_attribute(out, "message", problem);
    fputs("/>\n    </testcase>\n", out);
}

static void write_lead(FILE *out, const ReportLead *lead)
{
    const char *element = lead->status == STATUS_OK           ? "system-out"
                          : lead->status == STATUS_UNEXPECTED ? "failure"
                                                              : "error";
    g_autofree char *lines = words_join("\n", lead->lines),
                    *text = g_strjoin("\n", lead->headline, lines, NULL);
    open_case(out, "archproof", "no regression");
    fprintf(out, ">\n      <%s", element);
    if (lead->status != STATUS_OK)
        write_attribute(out, "message", lead->headline);
    fputc('>', out);
    escape_write(out, ESCAPE_XML_LINES, text);
    fprintf(out, "</%s>\n    </testcase>\n", element);
}

void junit_write(const Report *report)
{
    FILE *out = report->out;
    const Summary *summary = report->summary;
    const GPtrArray *cells = report->results->cells, *untried = report->results->untried;
    const ReportLead *lead = report->lead;
    g_autofree char *counts =
        g_strdup_printf("name=\"archproof\" tests=\"%u\" failures=\"%u\" errors=\"%u\"",
                        cells->len + untried->len + summary->problems->len + !!lead,
                        summary->unexpected + (lead && lead->status == STATUS_UNEXPECTED),
                        summary->problems->len + (lead && lead->status > STATUS_UNEXPECTED));
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n", counts);
    fprintf(out, "  <testsuite %s skipped=\"%u\">\n", counts,
            summary->built + summary->for_other_gpus + summary->expected + untried->len);
    if (lead)
        write_lead(out, lead);
    for (guint i = 0; i < cells->len; i++)
        write_cell(out, cells->pdata[i]);
    for (guint i = 0; i < untried->len; i++)
        write_untried(out, untried->pdata[i]);
    for (guint i = 0; i < summary->problems->len; i++)
        write_problem(out, summary->problems->pdata[i]);
    fprintf(out, "    <system-out>%s\n", summary->counts);
    for (guint i = 0; i < summary->facts->len; i++) {
        escape_write(out, ESCAPE_XML, summary->facts->pdata[i]);
        fputc('\n', out);
    }
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
}
