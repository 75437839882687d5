#include "report/summary.h"

#include "base/text.h"
#include "report/kernel_coverage.h"
#include "report/mark.h"
#include "report/wording.h"
#include "results/shipped.h"
#include "results/status.h"
#include "results/untried.h"

enum { LISTED_REASONS = 10, LISTED_BRIEFLY = 4 };

static guint *counter_of(Summary *summary, const Cell *cell)
{
    if (verdict_is_unexpected(cell->verdict))
        return &summary->unexpected;
    if (cell->verdict == VERDICT_EXPECTED_FAILURE)
        return mark_is_for_other_gpu(cell) ? &summary->for_other_gpus : &summary->expected;
    if (cell_is_bench(cell))
        return cell->outcome == OUTCOME_PASSED ? &summary->timed : &summary->not_timed;
    Evidence evidence = cell_evidence(cell);
    return evidence == EVIDENCE_RAN      ? &summary->passed
           : evidence == EVIDENCE_RAN_AS ? &summary->passed_as
                                         : &summary->built;
}

static char *word_counts(const Summary *summary, guint total, guint untried)
{
    const struct {
        guint count;
        const char *words;
    } kinds[] = {
        {summary->passed, "ran and passed"},
        {summary->passed_as, "ran as another GPU and passed"},
        {summary->timed, "timed"},
        {summary->not_timed, "not timed"},
        {summary->built, "compiled only"},
        {summary->for_other_gpus, "compiled for other GPUs or drivers"},
        {summary->expected, "failed as expected"},
    };
    g_autofree char *cells = wording_count(total, "cell");
    GString *text = g_string_new(cells);
    g_string_append(text, ": ");
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].count)
            g_string_append_printf(text, "%u %s, ", kinds[i].count, kinds[i].words);
    g_string_append_printf(text, "%u unexpected", summary->unexpected);
    if (untried)
        g_string_append_printf(text, "; %u not tried", untried);
    g_string_append_c(text, '.');
    return g_string_free(text, FALSE);
}

static gboolean has_run(const Cell *cell)
{
    return cell->outcome == OUTCOME_PASSED || cell->outcome == OUTCOME_WRONG ||
           cell->outcome == OUTCOME_CRASHED || cell->outcome == OUTCOME_TIMEOUT;
}

static gboolean any_run_could_use_gpu(const Results *results)
{
    for (guint i = 0; i < results->runs->len; i++)
        if (!((const Run *)results->runs->pdata[i])->not_run)
            return TRUE;
    return FALSE;
}

static void add_what_did_not_run(GPtrArray *facts, const Results *results)
{
    g_autoptr(GPtrArray) reasons = words_new();
    gboolean ran = FALSE, tried = FALSE, unbuilt = FALSE;
    for (guint i = 0; i < results->cells->len; i++) {
        const Cell *cell = results->cells->pdata[i];
        /* A command that was not timed may have run, and has its own line. */
        ran |= has_run(cell) || (cell_is_bench(cell) && cell->key[AXIS_GPU]);
        tried |= cell->key[AXIS_GPU] != NULL;
        unbuilt |= cell->kind == KIND_BUILD && outcome_is_failure(cell->outcome);
    }
    for (guint i = 0; i < results->cells->len; i++) {
        const Cell *cell = results->cells->pdata[i];
        /* A project's sources never run by themselves, which is no news once its tests have. */
        if (cell->outcome == OUTCOME_BUILT && !cell->key[AXIS_AS] && !cell_is_bench(cell) &&
            !(ran && cell->reason_code == REASON_PROJECT_CODE))
            words_add_once(reasons,
                           unbuilt && cell->kind == KIND_SOURCE && cell->reason_code == REASON_PROJECT_CODE
                               ? "the build failed"
                               : cell->reason);
    }
    /* Where no run had a GPU, that is the whole reason, and the cells' own would only cloud it. */
    if (!ran && !any_run_could_use_gpu(results))
        g_ptr_array_set_size(reasons, 0);
    for (guint i = 0; !ran && reasons->len == 0 && i < results->runs->len; i++)
        words_add(reasons, ((const Run *)results->runs->pdata[i])->not_run, NULL);
    if (!ran && reasons->len == 0)
        words_add(reasons, tried ? "no cell loaded" : "no cell was ready to run", NULL);
    g_autofree char *why = words_join("; ", reasons);
    if (*why)
        words_printf(facts, "%s: %s.", ran ? "Some cells did not run" : "Nothing ran on a GPU", why);
}

static char *no_verdict_reason(const Cell *cell)
{
    return cell->key[AXIS_AS] && cell->outcome == OUTCOME_BUILT ? g_strdup(cell->reason) : NULL;
}

/* Briefly, tests are counted once they are more than two. */
static char *name_cells(const GPtrArray *cells, gboolean brief)
{
    g_autoptr(Groups) names = groups_by_axes(cells, AXES(AXIS_KERNEL));
    guint tests = 0;
    for (guint i = 0; i < names->len; i++)
        tests += groups_first(names, i)->kind == KIND_TEST;
    return brief && tests > 2 ? wording_count(tests, "test") : wording_scope(cells, AXES(AXIS_KERNEL));
}

static void add_pretending(GPtrArray *facts, const GPtrArray *cells, gboolean brief)
{
    g_autoptr(GPtrArray) ran = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++)
        if (((const Cell *)cells->pdata[i])->key[AXIS_AS] && has_run(cells->pdata[i]))
            g_ptr_array_add(ran, cells->pdata[i]);
    g_autofree char *gpus = ran->len ? wording_scope(ran, AXES_AS) : NULL;
    if (gpus && brief && strlen(gpus) > strlen("as RTX 4090"))
        words_add(facts,
                  "Ran as other GPUs: their code paths and limits, but not their machine code, scheduling or "
                  "speed.",
                  NULL);
    else if (gpus)
        words_printf(
            facts,
            "Ran %s: those GPUs' code paths and limits, but not their machine code, scheduling or speed.",
            gpus);
    g_autoptr(Groups) reasons = groups_by_key(cells, no_verdict_reason);
    guint limit = brief ? LISTED_BRIEFLY : LISTED_REASONS;
    for (guint i = 0; i < MIN(reasons->len, limit); i++) {
        g_autofree char *kernels = name_cells(reasons->pdata[i], brief);
        g_autofree char *as = wording_scope(reasons->pdata[i], AXES_AS);
        words_printf(facts, "No verdict for %s %s: %s.", kernels, as, groups_first(reasons, i)->reason);
    }
    if (reasons->len > limit)
        words_printf(facts, "No verdict for %u more reasons, which the html and csv formats show.",
                     reasons->len - limit);
}

/* A run's record names its first driver alone. */
static void add_drivers(GPtrArray *facts, const GPtrArray *cells)
{
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        if (cell->among_drivers && cell->key[AXIS_DRIVER])
            words_printf_once(facts, "GPU: %s, driver %s.", cell->key[AXIS_GPU], cell->key[AXIS_DRIVER]);
    }
}

static void add_run(GPtrArray *facts, const Run *run, gboolean notes)
{
    for (guint i = 0; i < run->gpus->len; i++)
        words_printf_once(facts, "GPU: %s, driver %s.", g_array_index(run->gpus, RunGpu, i).name,
                          run->driver_release ?: "unknown");
    if (!notes && run->matrix_file)
        words_printf_once(facts, "Read %s.", run->matrix_file);
    if (run->entries_left_out)
        words_printf_once(facts, "Entries of the compile database left out: %d.", run->entries_left_out);
    g_autofree char *flags = text_list_join(" ", run->dropped_flags);
    if (flags)
        words_printf_once(facts, "Flags dropped: %s", flags);
    for (TextList line = run->unchecked; line && *line; line++)
        words_add_once(facts, *line);
    for (TextList note = run->notes; notes && note && *note; note++)
        words_printf_once(facts, "Note: %s", *note);
}

static void add_shipping(GPtrArray *facts, const GPtrArray *cells)
{
    shipped_note_unknown(facts, cells, "the");
    if (shipped_any_forced(cells))
        words_add_once(facts, "Built with --force-arch, in place of the project's own arch list: this is "
                              "not what the project ships.");
}

/* What gives a status other than 0 with no unexpected cell to show for it. */
static void add_failed_gates(GPtrArray *problems, const Results *results)
{
    if (results_lack_required_gpu(results))
        words_add(problems, "FAILED: --require-gpu was given, and no cell passed", NULL);
    g_autoptr(GPtrArray) gpus = results_gpus_without_verdict(results);
    g_autofree char *names = words_join(", ", gpus),
                    *doubts = wording_count(results_count_doubts(results), "cell");
    if (gpus->len)
        words_printf(problems, "NO VERDICT: nothing was checked as %s, which --as names", names);
    if (results_count_doubts(results))
        words_printf(problems, "NO VERDICT: %s failed, and archproof cannot tell whether the failure is real",
                     doubts);
    for (guint i = 0; i < results->cells->len; i++)
        if (cell_lacks_timing(results->cells->pdata[i]))
            words_printf_once(problems, "NOT TIMED: %s", ((const Cell *)results->cells->pdata[i])->reason);
}

Summary *summary_new(const Results *results, gboolean notes, gboolean brief)
{
    Summary *summary = g_new0(Summary, 1);
    summary->brief = brief;
    summary->problems = words_new();
    summary->facts = words_new();
    for (guint i = 0; i < results->cells->len; i++)
        (*counter_of(summary, results->cells->pdata[i]))++;
    summary->counts = word_counts(summary, results->cells->len, results->untried->len);
    g_autofree char *untried = untried_describe(results->untried);
    summary->partial = untried ? g_strdup_printf("PARTIAL RUN: %s.", untried) : NULL;
    words_add(summary->facts, summary->partial, NULL);
    if (untried && !results->cells->len)
        words_add(summary->problems, "NO VERDICT: no cell was tried", NULL);

    for (guint i = 0; i < results->missing->len; i++)
        words_printf(summary->problems, "INCOMPLETE: %s is missing", (char *)results->missing->pdata[i]);
    add_failed_gates(summary->problems, results);
    add_shipping(summary->facts, results->cells);
    /* Each shard repeats what is true of the whole run, so sentences are added once. */
    for (guint i = 0; i < results->runs->len; i++)
        add_run(summary->facts, results->runs->pdata[i], notes);
    add_drivers(summary->facts, results->cells);
    add_pretending(summary->facts, results->cells, brief);
    add_what_did_not_run(summary->facts, results);
    kernel_coverage_describe(results->cells, summary->facts, brief);
    return summary;
}

void summary_free(Summary *summary)
{
    g_free(summary->counts);
    g_free(summary->partial);
    g_ptr_array_unref(summary->problems);
    g_ptr_array_unref(summary->facts);
    g_free(summary);
}
