#include "report/summary.h"

#include "base/text.h"
#include "report/mark.h"
#include "report/wording.h"

static guint *counter_of(Summary *summary, const Cell *cell)
{
    if (verdict_is_unexpected(cell->verdict))
        return &summary->unexpected;
    if (cell->verdict == VERDICT_EXPECTED_FAILURE)
        return mark_is_foreign(cell) ? &summary->foreign : &summary->expected;
    return cell->outcome == OUTCOME_PASSED ? &summary->passed : &summary->built;
}

static char *word_counts(const Summary *summary, guint total)
{
    const struct {
        guint count;
        const char *words;
    } kinds[] = {
        {summary->passed, "ran and passed"},
        {summary->built, "compiled only"},
        {summary->foreign, "compiled for other GPUs or drivers"},
        {summary->expected, "failed as expected"},
    };
    g_autofree char *cells = wording_count(total, "cell");
    GString *text = g_string_new(cells);
    g_string_append(text, ": ");
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].count)
            g_string_append_printf(text, "%u %s, ", kinds[i].count, kinds[i].words);
    g_string_append_printf(text, "%u unexpected.", summary->unexpected);
    return g_string_free(text, FALSE);
}

static gboolean has_run(const Cell *cell)
{
    return cell->outcome == OUTCOME_PASSED || cell->outcome == OUTCOME_WRONG ||
           cell->outcome == OUTCOME_CRASHED || cell->outcome == OUTCOME_TIMEOUT;
}

static void add_gpus(GPtrArray *facts, const json_t *run)
{
    const char *release = json_get_text(json_object_get(run, "driver"), "release");
    const json_t *gpus = json_object_get(run, "gpus");
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const char *name = json_get_text(json_array_get(gpus, i), "name");
        words_printf_once(facts, "GPU: %s, driver %s.", name ? name : "unknown",
                          release ? release : "unknown");
    }
}

static gboolean any_run_could_use_gpu(const Results *results)
{
    for (guint i = 0; i < results->runs->len; i++)
        if (!json_get_text(results->runs->pdata[i], "not_run"))
            return TRUE;
    return FALSE;
}

static void add_what_did_not_run(GPtrArray *facts, const Results *results)
{
    g_autoptr(GPtrArray) reasons = words_new();
    gboolean ran = FALSE, tried = FALSE;
    for (guint i = 0; i < results->cells->len; i++) {
        const Cell *cell = results->cells->pdata[i];
        ran |= has_run(cell);
        tried |= cell->key[AXIS_GPU] != NULL;
        if (cell->outcome == OUTCOME_BUILT)
            words_add_once(reasons, cell->reason);
    }
    /* Where no run had a GPU, that is the whole reason, and the cells' own would only cloud it. */
    if (!ran && !any_run_could_use_gpu(results))
        g_ptr_array_set_size(reasons, 0);
    for (guint i = 0; !ran && reasons->len == 0 && i < results->runs->len; i++)
        words_add(reasons, json_get_text(results->runs->pdata[i], "not_run"), NULL);
    if (!ran && reasons->len == 0)
        words_add(reasons, tried ? "no cell loaded" : "no cell was ready to run", NULL);
    g_autofree char *why = words_join("; ", reasons);
    if (*why)
        words_printf(facts, "%s: %s.", ran ? "Some cells did not run" : "Nothing ran on a GPU", why);
}

static void add_what_was_left_out(GPtrArray *facts, const json_t *run)
{
    json_int_t entries = json_integer_value(json_object_get(run, "entries_left_out"));
    if (entries)
        words_printf_once(facts, "Entries of the compile database left out: %lld.", entries);
    g_autoptr(GPtrArray) dropped = json_get_words(run, "dropped_flags");
    g_autofree char *flags = words_join(" ", dropped);
    if (*flags)
        words_printf_once(facts, "Flags dropped: %s", flags);
}

static void add_notes(GPtrArray *list, const json_t *run)
{
    g_autoptr(GPtrArray) notes = json_get_words(run, "notes");
    for (guint i = 0; i < notes->len; i++)
        words_printf_once(list, "Note: %s", (char *)notes->pdata[i]);
}

Summary *summary_new(const Results *results, gboolean notes)
{
    Summary *summary = g_new0(Summary, 1);
    summary->problems = words_new();
    summary->facts = words_new();
    for (guint i = 0; i < results->cells->len; i++)
        (*counter_of(summary, results->cells->pdata[i]))++;
    summary->counts = word_counts(summary, results->cells->len);

    for (guint i = 0; i < results->missing->len; i++)
        words_printf(summary->problems, "INCOMPLETE: %s is missing", (char *)results->missing->pdata[i]);
    gboolean unmet = summary->passed == 0 && results_status(results) != STATUS_OK;
    /* Each shard repeats what is true of the whole run, so sentences are added once. */
    for (guint i = 0; i < results->runs->len; i++) {
        const json_t *run = results->runs->pdata[i];
        if (unmet && json_is_true(json_object_get(run, "require_gpu")))
            words_add_once(summary->problems, "FAILED: --require-gpu was given, and no cell passed");
        add_gpus(summary->facts, run);
        add_what_was_left_out(summary->facts, run);
        if (notes)
            add_notes(summary->facts, run);
    }
    add_what_did_not_run(summary->facts, results);
    return summary;
}

void summary_free(Summary *summary)
{
    g_free(summary->counts);
    g_ptr_array_unref(summary->problems);
    g_ptr_array_unref(summary->facts);
    g_free(summary);
}
