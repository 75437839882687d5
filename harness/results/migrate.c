#include "results/migrate.h"

#include <string.h>

#include "base/regex.h"

/* These texts are what the old releases wrote, so they never follow a change of wording. */
static const struct {
    const char *glob;
    Reason reason;
} old_reasons[] = {
    {"the budget was spent", REASON_BUDGET},
    {"--fail-fast stopped the run", REASON_FAIL_FAST},
    {"only a build was asked for", REASON_BUILD_ONLY},
    {"no CUDA driver is installed*", REASON_NO_GPU},
    {"the source has no main", REASON_NO_MAIN},
    {"a project's entries are never run", REASON_DATABASE_ENTRY},
    {"a project's code runs only in its tests", REASON_PROJECT_CODE},
    {"this host lacks *", REASON_HOST_LACKS},
    {"*a test was skipped", REASON_SKIPPED},
    {"*every test was skipped", REASON_SKIPPED},
    {"*it launched no kernel", REASON_NO_LAUNCH},
    {"its work was all in*natively", REASON_NATIVE_CODE},
};

static CellKind kind_of_name(const char *name)
{
    return g_str_equal(name, "(build)")        ? KIND_BUILD
           : g_str_equal(name, "(test)")       ? KIND_TEST_COMMAND
           : g_str_has_prefix(name, "(test) ") ? KIND_TEST
                                               : KIND_SOURCE;
}

/* The pattern's first group where the text first matches it, or NULL. Interned. */
static const char *capture(const char *text, const char *pattern)
{
    g_autofree char *found = regex_capture(text, pattern);
    return text_intern(found);
}

/* The lines that archproof added to a tool's. */
static void recall_own_lines(Cell *cell)
{
    const char *found =
        capture(cell->diagnostic, "(?m)^archproof: (?:error: )?(.* belongs to another toolkit.*)");
    cell->other_toolkit = (OtherToolkit){found, capture(found, "another toolkit \\(CUDA ([.\\d]+)"),
                                         capture(found, "; it comes from the flag (.*)"),
                                         capture(found, ", which has no (\\S+)$")};
    const char *place =
        capture(cell->diagnostic, "(?m)^archproof: this comes from (.+:\\d{1,9}, in \\w+ .*)");
    if (place)
        cell->source_line = (SourceLine){capture(place, "^(.+):\\d+, in "),
                                         (int)g_ascii_strtoll(capture(place, ":(\\d+), in "), NULL, 10),
                                         capture(place, ":\\d+, in (.*)")};
}

/* An old cell has only its first failure, so a baseline of them vouches for no other. */
static void recall_error(Cell *cell)
{
    g_autofree char *line = g_strndup(cell->diagnostic, strcspn(cell->diagnostic, "\n"));
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:(\\d{1,9}) of \\d+ tests failed, and )?the test command exited with status (\\d{1,3})", line,
        G_REGEX_RAW, 0);
    if (cell->kind == KIND_TEST_COMMAND && g_strv_length(parts) > 2)
        cell_set_exit_status(cell, (int)g_ascii_strtoll(parts[2], NULL, 10),
                             (guint)g_ascii_strtoll(parts[1], NULL, 10));
    else if (cell->kind == KIND_BUILD || g_str_has_prefix(line, "the test command "))
        cell_add_error(cell, line);
}

void migrate_cell(const json_t *record, Cell *cell)
{
    if (json_object_get(record, "kind"))
        return;
    cell->kind = kind_of_name(cell->key[AXIS_KERNEL]);
    for (gsize i = 0; cell->reason && i < G_N_ELEMENTS(old_reasons); i++)
        if (g_pattern_match_simple(old_reasons[i].glob, cell->reason))
            cell->reason_code = old_reasons[i].reason;
    for (TextList warning = g_steal_pointer(&cell->warnings); warning && *warning; warning++) {
        if (g_str_equal(*warning, "the tests were never reached"))
            cell->tests_not_reached = TRUE;
        else
            cell_warn(cell, *warning);
        if (cell->build.kernels && g_pattern_match_simple("kernel * for this target, *", *warning))
            text_list_add(&cell->kernel_warnings, *warning);
    }
    if (cell->diagnostic && strstr(cell->diagnostic, "archproof: "))
        recall_own_lines(cell);
    cell->over_limit = cell->diagnostic && g_str_has_prefix(cell->diagnostic, "over the limit of ");
    /* A cell that its own baseline excused stays excused. */
    gboolean excused = cell->expected_by == EXPECTED_BY_BASELINE;
    if (cell->diagnostic && (cell->kind == KIND_BUILD || cell->kind == KIND_TEST_COMMAND) && !cell->errors)
        recall_error(cell);
    cell->expected_errors = excused ? cell->errors : NULL;
}

void migrate_cell_of_run(const json_t *record, const Run *run, Cell *cell)
{
    /* Format 1 names the driver once, for the whole run. */
    if (cell->key[AXIS_GPU] && !json_object_get(record, axis_name(AXIS_DRIVER)))
        cell->key[AXIS_DRIVER] = run->driver_release;
    if (!json_object_get(record, "kind") && !cell->reason_code && cell->reason &&
        cell->reason == run->not_run)
        cell->reason_code = REASON_NO_GPU;
}

Run *migrate_run(Run *run)
{
    for (TextList text = run->unchecked; !run->not_linked && text && *text; text++)
        if (g_str_has_prefix(*text, "Nothing from the compile database was host-linked"))
            run->not_linked = *text;
    return run;
}
