/* The HTML report: the files of page/, with the summary and the cells filled in. */
#include <string.h>

#include "base/carry.h"
#include "causes/cause.h"
#include "cuda/facts.h"
#include "document/escape.h"
#include "inspect/kernel_name.h"
#include "report/format.h"
#include "report/mark.h"
#include "report/pages.h"
#include "report/wording.h"

CARRY(page_html, "harness/report/page/page.html");
CARRY(page_css, "harness/report/page/page.css");
CARRY(model_js, "harness/report/page/model.js");
CARRY(grid_js, "harness/report/page/grid.js");
CARRY(details_js, "harness/report/page/details.js");
CARRY(charts_js, "harness/report/page/charts.js");
CARRY(page_js, "harness/report/page/page.js");

/* Gives each distinct value a place in a JSON array, so that cells can share it. */
typedef struct {
    json_t *values;
    GHashTable *places; /* string to its place, from 1 */
} Shared;

static json_t *readable(const char *text)
{
    g_autofree char *escaped = escape_text(ESCAPE_TERMINAL_LINES, text);
    return json_string(escaped);
}

static int share_text(Shared *texts, const char *text)
{
    text = text ? text : "";
    int place = GPOINTER_TO_INT(g_hash_table_lookup(texts->places, text));
    if (!place) {
        json_array_append_new(texts->values, readable(text));
        place = (int)json_array_size(texts->values);
        g_hash_table_insert(texts->places, g_strdup(text), GINT_TO_POINTER(place));
    }
    return place - 1;
}

/* Inside a script element, "<" could start "</script>" or "<!--". */
static int write_json_piece(const char *piece, size_t size, void *out)
{
    for (const char *at = piece; at < piece + size; at++) {
        if (*at == '<')
            fputs("\\u003c", out);
        else
            fputc(*at, out);
    }
    return 0;
}

static void write_json(FILE *out, const json_t *value)
{
    json_dump_callback(value, write_json_piece, out, JSON_COMPACT);
}

static json_t *describe_value(const Cell *cell, Axis axis)
{
    g_autofree char *label = wording_axes(cell, AXES(axis));
    json_t *value = json_pack("{s:o, s:b}", "label", readable(label), "none", !cell->key[axis]);
    Target target;
    if (axis != AXIS_TARGET || !target_parse(cell->key[axis], &target))
        return value;
    const ArchFacts *facts = facts_arch(target.arch);
    json_object_set_new(value, "ptx", json_boolean(target.ptx));
    json_object_set_new(value, "generation", json_text(facts ? facts->generation : NULL));
    json_object_set_new(value, "products", json_text(facts ? facts->products : NULL));
    return value;
}

/* Also notes in `places` where each value, which is interned, stands on its axis. */
static json_t *describe_axis(const GPtrArray *cells, Axis axis, GHashTable *places)
{
    g_autoptr(Groups) groups = groups_by_axes(cells, AXES(axis));
    json_t *values = json_array();
    for (guint i = 0; i < groups->len; i++) {
        json_array_append_new(values, describe_value(groups_first(groups, i), axis));
        g_hash_table_insert(places, (gpointer)groups_first(groups, i)->key[axis], GUINT_TO_POINTER(i));
    }
    return json_pack("{s:s, s:o}", "name", axis_name(axis), "values", values);
}

static void add_mark(json_t *marks, const Cell *cell, const char *symbol)
{
    static const char *const styles[] = {[STYLE_PLAIN] = "plain",
                                         [STYLE_DIM] = "dim",
                                         [STYLE_GOOD] = "good",
                                         [STYLE_WARN] = "warn",
                                         [STYLE_BAD] = "bad"};
    Mark mark = mark_of(cell);
    json_object_set_new(marks, symbol,
                        json_pack("{s:s, s:s, s:i, s:b}", "meaning", mark.meaning, "style",
                                  cell_evidence(cell) == EVIDENCE_RAN_AS && mark.style == STYLE_GOOD
                                      ? "pretended"
                                      : styles[mark.style],
                                  "evidence", cell_evidence(cell), "givesWay", mark_gives_way(cell)));
}

static char *kernel_list(TextList mangled)
{
    g_autoptr(GPtrArray) names = words_new();
    for (; mangled && *mangled; mangled++)
        g_ptr_array_add(names, kernel_name(*mangled, FALSE));
    words_sort(names);
    return words_join("\n", names);
}

/* The command that shows a project's failure in the user's own checkout: nvcc's where there is one, and else
 * archproof's. NULL if the results have neither. */
static char *own_command(const GPtrArray *builds, const Cell *cell)
{
    const Cell *build = NULL;
    for (guint i = 0; i < builds->len && outcome_is_failure(cell->outcome); i++)
        build = cell_shares_build(cell, builds->pdata[i]) ? builds->pdata[i] : build;
    if (cell->own_command || !build)
        return g_strdup(cell->own_command);
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "archproof", outcome_is_unbuilt(cell->outcome) ? "build" : "run", ".", NULL);
    words_add(words, cell->key[AXIS_AS] ? "--as" : NULL, cell_as_name(cell), NULL);
    TextList options = build->own_options;
    gboolean names_bench = g_strcmp0(options[0], "--bench") == 0 && options[1];
    words_add(words, cell_is_bench(cell) && !names_bench ? "--time" : NULL, NULL);
    words_add_all(words, options + (names_bench && !cell_is_bench(cell) ? 2 : 0));
    return text_command_without_home(words_strv(words));
}

/* model.js names the fields. */
static void write_cell(FILE *out, const Cell *cell, const GPtrArray *builds, GHashTable *const *places,
                       Shared *texts, json_t *marks)
{
    const char symbol[] = {mark_of(cell).symbol, 0}, *unit;
    if (!json_object_get(marks, symbol))
        add_mark(marks, cell, symbol);
    fputs("[[", out);
    FOR_EACH_AXIS (axis, AXES_ALL)
        fprintf(out, "%s%u", axis ? "," : "",
                GPOINTER_TO_UINT(g_hash_table_lookup(places[axis], cell->key[axis])));
    fprintf(out, "],\"%s\",%d,%d", symbol, mark_rank(cell), mark_is_fault(cell));

    double rate = wording_rate(&cell->timing, &unit);
    g_autofree char *outcome = wording_outcome(cell), *warnings = text_list_join("\n", cell->warnings);
    g_autofree char *launched = kernel_list(cell->launched), *not_launched = kernel_list(cell->not_launched);
    g_autofree char *own = own_command(builds, cell);
    const char *words[] = {outcome,
                           cell->cause ? cause_summary(cell->cause) : NULL,
                           cell->diagnostic,
                           own ? NULL : cell->command,
                           warnings,
                           cell->libraries,
                           unit,
                           launched,
                           not_launched,
                           cell->log,
                           own};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        fprintf(out, ",%d", share_text(texts, words[i]));
    fprintf(out, ",%.5g,%.5g,%.4g,%d,%d,%.0f]", rate, cell->timing.median_ms, cell->load_ms,
            (int)cell->build.registers, (int)cell->build.spill_bytes, (double)cell->build.image_bytes);
}

static void write_data(const Report *report)
{
    const GPtrArray *cells = report->results->cells;
    g_autoptr(json_t) axes = json_array(), marks = json_object(), strings = json_array();
    g_autoptr(GHashTable) string_places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    FOR_EACH_AXIS (axis, AXES_ALL) {
        g_ptr_array_add(places, g_hash_table_new(NULL, NULL));
        json_array_append_new(axes, describe_axis(cells, axis, places->pdata[axis]));
    }
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++)
        if (((const Cell *)cells->pdata[i])->own_options)
            g_ptr_array_add(builds, cells->pdata[i]);
    Shared texts = {strings, string_places};
    fprintf(report->out, "{\"rows\":%d,\"cols\":%d,\"cells\":[", report->rows, report->cols);
    for (guint i = 0; i < cells->len; i++) {
        fputs(i ? ",\n" : "\n", report->out);
        write_cell(report->out, cells->pdata[i], builds, (GHashTable *const *)places->pdata, &texts, marks);
    }
    fputs("\n],\n\"axes\":", report->out);
    write_json(report->out, axes);
    fputs(",\n\"marks\":", report->out);
    write_json(report->out, marks);
    fputs(",\n\"texts\":", report->out);
    write_json(report->out, strings);
    fputc('}', report->out);
}

static void write_summary(const Report *report)
{
    g_autoptr(Block) header = page_of_html_header(report);
    if (report->lead)
        document_write_html(report->lead->page, report->out);
    document_write_html(header, report->out);
}

/* "ggml at 1fb9e2f, with edits" for each project and commit of the runs; empty if they name none. */
static char *name_projects(const Report *report)
{
    enum { COMMIT_DIGITS = 10 };
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < report->results->runs->len; i++) {
        const Run *run = report->results->runs->pdata[i];
        if (run->project)
            words_printf_once(names, "%s%s%.*s%s", run->project, run->commit ? " at " : "", COMMIT_DIGITS,
                              run->commit ?: "", run->edited ? ", with edits" : "");
    }
    return words_join("; ", names);
}

static void write_title(const Report *report)
{
    g_autofree char *name = name_projects(report);
    escape_write(report->out, ESCAPE_XML, name);
    fputs(*name ? ": archproof report" : "archproof report", report->out);
}

static void write_heading(const Report *report)
{
    g_autofree char *name = name_projects(report);
    escape_write(report->out, ESCAPE_XML, *name ? name : "archproof");
    fprintf(report->out, " <span>%swhat builds, runs and performs</span>", *name ? "archproof: " : "");
}

static void write_style(const Report *report)
{
    fputs(page_css, report->out);
}

static void write_script(const Report *report)
{
    fprintf(report->out, "%s\n%s\n%s\n%s\n%s", model_js, grid_js, details_js, charts_js, page_js);
}

void html_write(const Report *report)
{
    /* In the page's order. */
    static const struct {
        const char *slot;
        void (*fill)(const Report *report);
    } slots[] = {
        {"{{title}}", write_title},     {"{{style}}", write_style}, {"{{heading}}", write_heading},
        {"{{summary}}", write_summary}, {"{{data}}", write_data},   {"{{script}}", write_script},
    };
    const char *rest = page_html;
    for (gsize i = 0; i < G_N_ELEMENTS(slots); i++) {
        const char *slot = strstr(rest, slots[i].slot);
        fwrite(rest, 1, (size_t)(slot - rest), report->out);
        slots[i].fill(report);
        rest = slot + strlen(slots[i].slot);
    }
    fputs(rest, report->out);
}
