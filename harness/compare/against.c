#include "compare/against.h"

#include "compare/compare_formats.h"
#include "compare/compare_wording.h"
#include "report/wording.h"
#include "results/status.h"

static const Run *first_run(const Results *results)
{
    return results->runs->pdata[0];
}

static const char *name_sides(const Results *results)
{
    const Run *own = first_run(results), *base = first_run(results->base);
    const char *ref = base->against ?: "the base", *commit = base->commit ?: "";
    g_autofree char *id =
        g_str_has_prefix(commit, ref) || !*commit ? g_strdup("") : g_strdup_printf(" (%.10s)", commit);
    g_autofree char *text = g_strdup_printf("%s%s%.10s%s, against %s%s.", own->project ?: "The working tree",
                                            own->commit ? " at " : "", own->commit ?: "",
                                            own->edited ? " with edits" : "", ref, id);
    return text_intern(text);
}

/* That the base was not checked either is no pass. */
static void note_unmet_gates(Comparison *comparison, const Results *results)
{
    g_autoptr(GPtrArray) gpus = results_gpus_without_verdict(results);
    g_autofree char *names = words_join(", ", gpus);
    guint notes = comparison->notes->len;
    if (gpus->len)
        words_printf(comparison->notes, "Nothing was checked as %s, which --as names.", names);
    if (results_lack_required_gpu(results))
        words_add(comparison->notes, "--require-gpu was given, and no cell passed.", NULL);
    if (!comparison->common)
        words_add(comparison->notes, "The two sides have no cell in common.", NULL);
    comparison->incomplete |= comparison->notes->len > notes && !comparison->failing;
}

Comparison *compare_against(const Results *results, const CompareOptions *options, GError **error)
{
    CompareOptions own =
        options ? *options : (CompareOptions){.threshold = first_run(results->base)->threshold};
    own.against = name_sides(results);
    Comparison *comparison = compare_runs(results->base, results, &own, error);
    if (comparison)
        note_unmet_gates(comparison, results);
    return comparison;
}

/* So that JUnit, TAP and annotations fail where the comparison does, and nowhere else. */
static void excuse_known(const Comparison *comparison, const Results *results)
{
    g_autoptr(GHashTable) worse = g_hash_table_new(NULL, NULL);
    g_autofree char *why =
        g_strdup_printf("it fails at %s too", first_run(results->base)->against ?: "the base");
    for (guint i = 0; i < comparison->pairs->len; i++)
        if (g_array_index(comparison->pairs, Pair, i).fails)
            g_hash_table_add(worse, (gpointer)g_array_index(comparison->pairs, Pair, i).after);
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        Cell *cell = pair->after && !g_hash_table_contains(worse, pair->after)
                         ? g_hash_table_lookup(results->by_key, pair->after)
                         : NULL;
        if (cell && cell->verdict == VERDICT_UNEXPECTED_PASS)
            cell->verdict = VERDICT_OK;
        if (!cell || cell->verdict != VERDICT_UNEXPECTED_FAILURE || !pair_fails_on_both(pair))
            continue;
        cell->verdict = VERDICT_EXPECTED_FAILURE;
        cell->expected = cell->outcome;
        cell->expected_by = EXPECTED_BY_BASELINE;
        cell->expected_errors = cell->errors;
        cell->why = text_intern(why);
    }
}

static void list_changes(GPtrArray *lines, const Comparison *comparison, gboolean failing)
{
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        g_autofree char *change = pair->fails == failing ? pair_describe(comparison, pair) : NULL;
        Cell subject = pair_subject(comparison, pair);
        g_autofree char *name = change && *change ? wording_name(&subject) : NULL;
        if (name)
            words_printf(lines, "%s%s: %s", failing ? "Regression: " : "", name, change);
    }
}

static void write_json(gconstpointer comparison, FILE *out)
{
    compare_writer("json", NULL)(comparison, FALSE, out);
}

Status against_report(const Results *results, const ReportOptions *options, FILE *out, char **headline,
                      GError **error)
{
    if (!results->base || options->by) {
        report_write(results, options, out, error);
        return results_status(results);
    }
    g_autoptr(Comparison) comparison = compare_against(results, NULL, error);
    if (!comparison)
        return STATUS_INPUT;
    g_autoptr(Block) page = compare_page(comparison, TRUE);
    g_autofree char *summary = comparison_summary(comparison);
    g_autoptr(GPtrArray) lines = words_new();
    words_add(lines, comparison->against, NULL);
    list_changes(lines, comparison, TRUE);
    words_add_all(lines, words_strv(comparison->notes));
    list_changes(lines, comparison, FALSE);
    ReportLead lead = {comparison_status(comparison), summary, lines, page, write_json, comparison};
    ReportOptions led = *options;
    led.lead = &lead;
    excuse_known(comparison, results);
    report_write(results, &led, out, error);
    if (headline)
        *headline = g_steal_pointer(&summary);
    return lead.status;
}
