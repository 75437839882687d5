/* GitHub workflow commands, which put each finding on the source line that it comes from. */
#include <string.h>

#include "base/files.h"
#include "base/regex.h"
#include "causes/diagnostic.h"
#include "document/escape.h"
#include "report/findings.h"

/* GitHub shows this many of each level for a step, and drops the rest without a word. */
enum { ANNOTATION_LIMIT = 10 };
enum { LEAD_LINES = 20 };

/* The first line of the cell's own source that the diagnostic names, as in "scan.cu(12)", "scan.cu:12:" or
 * "at line 12 of scan.cu"; or 0. */
static int line_in_source(const Cell *cell)
{
    g_autofree char *base = g_path_get_basename(cell->key[AXIS_KERNEL]);
    g_autofree char *name = g_regex_escape_string(base, -1);
    g_autofree char *pattern =
        g_strdup_printf("(?|(?:^|[\\s/])%s[(:](\\d+)|at line (\\d+) of (?:\\S*/)?%s)", name, name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!regex || !cell->diagnostic || !g_regex_match(regex, cell->diagnostic, 0, &match))
        return 0;
    g_autofree char *digits = g_match_info_fetch(match, 1);
    return (int)g_ascii_strtoll(digits, NULL, 10);
}

static gboolean is_same_file(const char *named, const char *source)
{
    g_autofree char *named_tail = g_strconcat("/", named, NULL),
                    *source_tail = g_strconcat("/", source, NULL);
    return g_str_has_suffix(named_tail, source_tail) || g_str_has_suffix(source_tail, named_tail);
}

static void write_file(FILE *out, const char *file, int line)
{
    g_autofree char *current = files_resolve("."), *here = text_without_home(current);
    if (files_is_inside(file, here) && file[strlen(here)] == '/')
        file += strlen(here) + 1;
    fputs("file=", out);
    escape_write(out, ESCAPE_WORKFLOW_VALUE, file);
    if (line > 0)
        fprintf(out, ",line=%d", line);
    fputc(',', out);
}

/* A fault inside a toolkit's or the system's header is shown where the user's source reaches it. */
static void write_place(FILE *out, const Cell *cell, const char *warning)
{
    g_auto(FirstError) first_error = warning ? diagnostic_first_error(warning) : cell_first_error(cell);
    const char *file = cell->key[AXIS_KERNEL];
    int line = first_error.line;
    if (!first_error.file ||
        regex_matches(first_error.file, "^/usr/|/targets/[^/]+/include/|/include/(cccl|cub|thrust)/"))
        line = line_in_source(cell);
    else if (!is_same_file(first_error.file, file))
        file = first_error.file;
    /* A project's build and tests are no files, and GitHub wants a path from the top of the checkout. */
    if (file == cell->key[AXIS_KERNEL] && cell->kind != KIND_SOURCE)
        return;
    write_file(out, file, line);
}

static void write_command(FILE *out, const char *level, const Finding *finding, const char *title,
                          const char *text)
{
    fprintf(out, "::%s ", level);
    const Cell *cell = finding ? finding->cell : NULL;
    const Script *script = cell && cell->cause != CAUSE_NEEDS_ARCH ? finding->script : NULL;
    if (script && script->file && !script->in_dependency)
        write_file(out, script->file, script->line);
    else if (cell)
        write_place(out, cell, strcmp(level, "warning") == 0 ? text : NULL);
    fputs("title=", out);
    escape_write(out, ESCAPE_WORKFLOW_VALUE, title);
    fputs("::", out);
    escape_write(out, ESCAPE_WORKFLOW, text);
    fputc('\n', out);
}

static char *finding_text(const Finding *finding)
{
    g_autoptr(GPtrArray) lines = words_new();
    words_add(lines, finding->what, finding->where, finding->evidence, NULL);
    if (finding->cause)
        words_printf(lines, "Cause: %s", finding->cause);
    if (finding->fix)
        words_printf(lines, "Fix: %s", finding->fix);
    return words_join("\n", lines);
}

/* Writes as many as there is room for, and returns how many it left out. */
static guint write_findings(FILE *out, const char *level, const GArray *findings, guint room)
{
    guint left_out = 0;
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        if (i >= room) {
            left_out += finding->left_out ?: 1;
            continue;
        }
        g_autofree char *text = finding_text(finding);
        const char *cause = finding->cell ? cause_name(finding->cell->cause) : NULL;
        g_autofree char *title = g_strjoin(": ", "archproof", cause, NULL);
        write_command(out, level, finding, title, text);
    }
    return left_out;
}

static void append_left_out(GString *text, guint count, const char *level)
{
    if (count)
        g_string_append_printf(
            text, "\nNot annotated: %u more %s%s, since GitHub shows %d. The html and csv formats have them.",
            count, level, count == 1 ? "" : "s", ANNOTATION_LIMIT);
}

/* Returns the count of errors that it wrote. */
static guint write_lead(FILE *out, const ReportLead *lead)
{
    g_autofree char *lines = words_join_first("\n", lead->lines, LEAD_LINES),
                    *text = g_strjoin("\n", lead->headline, lines, NULL);
    write_command(out, lead->status == STATUS_OK ? "notice" : "error", NULL, "archproof", text);
    return lead->status != STATUS_OK;
}

void github_write(const Report *report)
{
    const Summary *summary = report->summary;
    guint room = ANNOTATION_LIMIT - (report->lead ? write_lead(report->out, report->lead) : 0);
    guint problems = MIN(summary->problems->len, room);
    for (guint i = 0; i < problems; i++)
        write_command(report->out, "error", NULL, "archproof", summary->problems->pdata[i]);
    g_autoptr(GArray) unexpected = findings_unexpected(report), warnings = findings_warnings(report);
    guint errors_left = write_findings(report->out, "error", unexpected, room - problems);
    guint warnings_left = write_findings(report->out, "warning", warnings, ANNOTATION_LIMIT);
    g_autoptr(GString) text = g_string_new(summary->counts);
    append_left_out(text, summary->problems->len - problems + errors_left, "error");
    append_left_out(text, warnings_left, "warning");
    for (guint i = 0; i < summary->facts->len; i++)
        g_string_append_printf(text, "\n%s", (char *)summary->facts->pdata[i]);
    write_command(report->out, "notice", NULL, "archproof", text->str);
}
