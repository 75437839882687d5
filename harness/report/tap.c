/* TAP: a test for each cell. Only a cell that ran and passed is a plain `ok`. */
#include "document/tap_writer.h"
#include "report/format.h"
#include "report/wording.h"

static void write_cell(TapWriter *tap, const Cell *cell)
{
    g_autofree char *name = wording_name(cell), *outcome = wording_outcome(cell);
    if (verdict_is_unexpected(cell->verdict)) {
        g_autofree char *evidence = wording_evidence(cell);
        tap_test(tap, FALSE, name);
        tap_details(tap, "message", outcome, "outcome", outcome_name(cell->outcome), "cause",
                    cause_name(cell->cause), "verdict", verdict_name(cell->verdict), "diagnostic", evidence,
                    "command", cell->command, NULL);
    } else if (cell->outcome == OUTCOME_PASSED) {
        tap_test(tap, TRUE, name);
        if (cell->key[AXIS_AS])
            tap_details(tap, "evidence", "ran as", "message", outcome, NULL);
    } else {
        tap_skip(tap, name, outcome);
    }
    for (TextList warning = cell->warnings; warning && *warning; warning++)
        tap_comment(tap, *warning);
}

void tap_write(const Report *report)
{
    const Summary *summary = report->summary;
    TapWriter tap = tap_begin(report->out);
    if (report->lead)
        tap_test(&tap, report->lead->status == STATUS_OK, report->lead->headline);
    for (guint i = 0; report->lead && i < report->lead->lines->len; i++)
        tap_comment(&tap, report->lead->lines->pdata[i]);
    for (guint i = 0; i < report->results->cells->len; i++)
        write_cell(&tap, report->results->cells->pdata[i]);
    for (guint i = 0; i < report->results->untried->len; i++) {
        const Cell *cell = report->results->untried->pdata[i];
        g_autofree char *name = wording_name(cell), *why = g_strconcat("not tried: ", cell->reason, NULL);
        tap_skip(&tap, name, why);
    }
    for (guint i = 0; i < summary->problems->len; i++)
        tap_test(&tap, FALSE, summary->problems->pdata[i]);
    tap_comment(&tap, summary->counts);
    for (guint i = 0; i < summary->facts->len; i++)
        tap_comment(&tap, summary->facts->pdata[i]);
    tap_end(&tap);
}
