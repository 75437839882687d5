#include "report/explain.h"

#include <string.h>

#include "advice/explain_advice.h"
#include "base/text.h"
#include "causes/failures.h"
#include "document/document.h"
#include "report/wording.h"
#include "results/expect.h"
#include "results/key_wording.h"
#include "results/untried.h"

#define EXCERPT_LINES 8
#define EXCERPT_WIDTH 400

static gboolean is_selected(const Cell *cell, const char *pattern)
{
    if (!pattern || strstr(cell->key[AXIS_KERNEL], pattern) ||
        g_strcmp0(cause_name(cell->cause), pattern) == 0 ||
        g_strcmp0(outcome_name(cell->outcome), pattern) == 0)
        return TRUE;
    FOR_EACH_AXIS (axis, AXES_ALL)
        if (axis_value_matches(axis, cell->key[axis], pattern))
            return TRUE;
    return FALSE;
}

static void add_new_errors(GPtrArray *lines, const Failure *failure)
{
    words_add_all(lines, cell_new_errors(failure->shown));
}

static void add_cause(GPtrArray *lines, const Failure *failure)
{
    explain_cause(lines, failure);
    words_add_all(lines, failure->shown->cause ? failure->shown->warnings : NULL);
}

static void add_excerpt(GPtrArray *lines, const Failure *failure)
{
    const Cell *cell = failure->cell;
    if (!cell->diagnostic)
        return;
    g_auto(FirstError) first_error = diagnostic_first_error(cell->diagnostic);
    g_autofree char *rest = g_strstrip(g_strdup(cell->diagnostic + first_error.start));
    g_auto(GStrv) excerpt = g_strsplit(rest, "\n", EXCERPT_LINES + 1);
    for (guint i = 0; excerpt[i]; i++)
        if (i == EXCERPT_LINES)
            words_add(lines, "(more in the results file)", NULL);
        else if (*g_strchomp(excerpt[i]))
            words_printf(lines, "%.*s%s", EXCERPT_WIDTH, excerpt[i],
                         strlen(excerpt[i]) > EXCERPT_WIDTH ? " ..." : "");
}

static void add_command(GPtrArray *lines, const Failure *failure)
{
    words_add(lines, failure->shown->command, NULL);
}

static void add_log(GPtrArray *lines, const Failure *failure)
{
    words_add(lines, failure->shown->log, NULL);
}

static Block *add_heading(Block *page, const GPtrArray *cells, const Cell *cell)
{
    g_autoptr(Groups) kernels = groups_by_axes(cells, AXES(AXIS_KERNEL));
    gboolean of_project = groups_first(kernels, 0)->kind != KIND_SOURCE;
    g_autofree char *subject = kernels->len > 1 && !of_project ? wording_count(kernels->len, "kernel")
                                                               : wording_scope(cells, AXES(AXIS_KERNEL));
    g_autofree char *outcome = wording_outcome(cell);
    Block *section = block_section(page, verdict_is_unexpected(cell->verdict) ? STYLE_BAD : STYLE_BOLD,
                                   "%s: %s", subject, outcome);

    g_autofree char *where = wording_cells(cells, axes_varying(cells) | wording_stated_axes(cell));
    block_term(section, STYLE_PLAIN, "Where", where);
    g_autofree char *example = cells->len > 1 ? wording_name(cell) : NULL;
    if (example)
        block_term(section, STYLE_PLAIN, "Shown for", example);
    return section;
}

static void add_entry(Block *page, const GPtrArray *cells, const Adviser *adviser)
{
    static const struct {
        const char *label;
        void (*add)(GPtrArray *lines, const Failure *failure);
    } parts[] = {
        {"New", add_new_errors},  {"Cause", add_cause},       {"Diagnostic", add_excerpt},
        {"Fix", explain_fix},     {"Tried", explain_tried},   {"Nearest", explain_nearest},
        {"Guard", explain_guard}, {"Reproduce", add_command}, {"Log", add_log},
    };
    g_autoptr(Failure) failure = adviser_study(adviser, cells);
    Block *section = add_heading(page, cells, failure->shown);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autoptr(GPtrArray) lines = words_new();
        parts[i].add(lines, failure);
        g_autofree char *text = words_join("\n", lines);
        if (*text)
            block_term(section, STYLE_PLAIN, parts[i].label, text);
    }
}

static void add_entries(Block *page, const GPtrArray *cells, const Adviser *adviser, const char *noun)
{
    g_autoptr(Groups) entries = groups_by_key(cells, failure_advice_key);
    if (entries->len == 0)
        return;
    g_autofree char *count = wording_count(cells->len, noun);
    g_autofree char *kinds = wording_count(entries->len, "kind");
    block_paragraph(page, STYLE_PLAIN, "%s, of %s:", count, kinds);
    for (guint i = 0; i < entries->len; i++)
        add_entry(page, entries->pdata[i], adviser);
}

gboolean explain_write(const Results *results, const char *pattern, gboolean colour, FILE *out,
                       GError **error)
{
    g_autoptr(GPtrArray) unexpected = g_ptr_array_new();
    g_autoptr(GPtrArray) expected = g_ptr_array_new();
    guint selected = 0;
    for (guint i = 0; i < results->cells->len; i++) {
        Cell *cell = results->cells->pdata[i];
        if (!is_selected(cell, pattern))
            continue;
        selected++;
        if (cell->verdict != VERDICT_OK)
            g_ptr_array_add(verdict_is_unexpected(cell->verdict) ? unexpected : expected, cell);
    }
    gboolean named = selected > 0;
    for (guint i = 0; pattern && !named && i < results->untried->len; i++)
        named = is_selected(results->untried->pdata[i], pattern);
    if (pattern && !named)
        return error_set(
            error, STATUS_INPUT,
            "`%s` matches no cell; give part of a kernel's name, a glob, a target, a version, an "
            "outcome or a cause",
            pattern);

    g_autoptr(Block) page = document_new();
    g_autoptr(Adviser) adviser = adviser_new(results);
    add_entries(page, unexpected, adviser, "unexpected outcome");
    add_entries(page, expected, adviser, "expected failure");
    if (unexpected->len + expected->len == 0) {
        g_autofree char *count = wording_count(selected, "cell");
        block_paragraph(page, STYLE_PLAIN, "Nothing failed in %s.", count);
    }
    g_autofree char *untried = untried_describe(results->untried);
    if (untried)
        block_paragraph(page, STYLE_WARN, "PARTIAL RUN: %s. Causes and fixes rest on the cells that were.",
                        untried);
    document_write_text(page, out, colour, 0);
    return TRUE;
}
