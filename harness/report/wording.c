#include "report/wording.h"

#include "base/regex.h"
#include "base/text.h"
#include "causes/diagnostic.h"
#include "report/mark.h"

char *wording_outcome(const Cell *cell)
{
    GString *text = g_string_new(mark_phrase(cell));
    if (cell->key[AXIS_AS] && !outcome_is_failure(cell->outcome))
        g_string_printf(text, cell->outcome == OUTCOME_PASSED ? "ran as %s and passed" : "no verdict as %s",
                        cell_as_name(cell));
    if (cell->verdict == VERDICT_FLAKY && cell->first_outcome)
        g_string_printf(text, "flaky: first %s, then %s in a fresh process",
                        outcome_name(cell->first_outcome), outcome_name(cell->outcome));
    else if (cell->verdict == VERDICT_FLAKY)
        g_string_prepend(text, "flaky: ");
    if (cell->cause)
        g_string_append_printf(text, " (%s)", cause_name(cell->cause));
    if (cell->outcome == OUTCOME_BUILT && cell->reason)
        g_string_append_printf(text, " (%s)", cell->reason);
    if (cell_new_errors(cell) && outcome_compared(cell->outcome) == outcome_compared(cell->expected))
        return g_string_free(g_string_append(text, ", in a way that the baseline does not"), FALSE);
    if (cell->verdict == VERDICT_EXPECTED_FAILURE)
        g_string_append(text, ", as expected");
    else if (cell->expected && cell->verdict != VERDICT_OK)
        g_string_append_printf(text, ", but %s was expected", outcome_name(cell->expected));
    if (cell->expected && cell->why && cell->verdict != VERDICT_OK)
        g_string_append_printf(text, ": %s", cell->why);
    return g_string_free(text, FALSE);
}

char *wording_evidence(const Cell *cell)
{
    if (cell_new_errors(cell))
        return text_list_join("; ", cell_new_errors(cell));
    g_auto(FirstError) first_error = cell_first_error(cell);
    /* GoogleTest gives the place a line of its own. */
    g_autofree char *assertion = regex_matches(first_error.text, "^\\S+:\\d+$")
                                     ? regex_capture(cell->diagnostic, "^\\s*\\S+:\\d+((?:\\n.*\\S.*){1,5})")
                                     : NULL;
    if (!assertion)
        return *first_error.text ? g_steal_pointer(&first_error.text) : NULL;
    g_autofree char *line = g_regex_replace_literal(regex_of("\\s+"), assertion, -1, 0, " ", 0, NULL),
                    *plain = diagnostic_plain(line);
    return g_strconcat(first_error.text, ":", plain, NULL);
}

double wording_rate(const Timing *timing, const char **unit)
{
    if (timing->gflop_per_s > 0) {
        *unit = "GFLOP/s";
        return timing->gflop_per_s;
    }
    *unit = timing->gb_per_s > 0 ? "GB/s" : "G items/s";
    return timing->gb_per_s > 0 ? timing->gb_per_s : timing->items_per_s / 1e9;
}

char *wording_size(guint64 bytes)
{
    return bytes < 999950 ? g_strdup_printf("%.1f kB", (double)bytes / 1e3)
                          : g_strdup_printf("%.1f MB", (double)bytes / 1e6);
}

char *wording_time(double ms)
{
    return g_strdup_printf("%.4g %s",
                           ms < 1      ? ms * 1000
                           : ms < 1000 ? ms
                                       : ms / 1000,
                           ms < 1      ? "µs"
                           : ms < 1000 ? "ms"
                                       : "s");
}

char *wording_share(double share)
{
    return g_strdup_printf("%.*f%%", share < 0.095, 100 * share);
}

char *wording_dimensions(const char *dimensions)
{
    char *text = g_strdup(dimensions);
    while (g_str_has_suffix(text, "x1"))
        text[strlen(text) - 2] = 0;
    return text;
}
