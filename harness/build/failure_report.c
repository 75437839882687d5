#include "build/failure_report.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "reuse/other_toolkit.h"

enum { DIAGNOSTIC_LIMIT = 16 << 10, CONTEXT_BEFORE_ERROR = 2 << 10 };

static void drop_job_folders(GString *text, const char *folder)
{
    for (const char *found; (found = strstr(text->str, folder));) {
        const char *end = found + strlen(folder);
        end += *end == '/' ? 1 + strspn(end + 1, G_CSET_DIGITS) : 0;
        g_string_erase(text, found - text->str, end - found + (*end == '/'));
    }
}

const char *failure_report_diagnostic(const Job *job, const char *output)
{
    const char *error = strstr(output, "error"), *start = output;
    if (strlen(output) > DIAGNOSTIC_LIMIT && error && error - output > CONTEXT_BEFORE_ERROR)
        for (start = error - CONTEXT_BEFORE_ERROR; start > output && start[-1] != '\n';)
            start--;
    g_autoptr(GString) text = g_string_new(start == output ? "" : "[earlier output left out]\n");
    g_auto(GStrv) lines = g_strsplit(start, "\n", -1);
    char **line = lines;
    for (; *line && text->len < DIAGNOSTIC_LIMIT; line++)
        if (!g_str_has_prefix(*line, "ptxas info") && !strstr(*line, " bytes stack frame, "))
            g_string_append_printf(text, "%.*s\n", DIAGNOSTIC_LIMIT, *line);
    if (*line)
        g_string_append(text, "[output cut; the cell's command shows the rest]");
    drop_job_folders(text, job->folder);
    g_autofree char *shown = text_without_home(g_strchomp(text->str));
    return text_intern(shown);
}

OtherToolkit failure_report_other_toolkit(const Inputs *inputs, const char *failure)
{
    GHashTable *const tables[] = {inputs->read, inputs->linked};
    for (gsize i = 0; failure && i < G_N_ELEMENTS(tables); i++) {
        GHashTableIter each;
        gpointer file, line;
        for (g_hash_table_iter_init(&each, tables[i]); g_hash_table_iter_next(&each, &file, &line);) {
            if (!line || !strstr(failure, line))
                continue;
            g_autofree char *linked = tables[i] == inputs->linked ? inputs_linked_path(inputs, file) : NULL;
            g_autofree char *real = files_resolve(linked ?: header_real_path(file));
            return other_toolkit_find(inputs->unit->toolchain, inputs->unit->sources, real);
        }
    }
    return (OtherToolkit){0};
}

static void add_call(GString *line, GPtrArray *argv, char *const *ignored, gboolean links)
{
    g_autoptr(GString) unset = g_string_new(NULL);
    for (; ignored && *ignored; ignored++)
        if (links || strcmp(*ignored, "LIBRARY_PATH") != 0)
            g_string_append_printf(unset, "%s-u %s ", unset->len ? "" : "env ", *ignored);
    g_autofree char *call = text_command_without_home(words_strv(argv));
    g_string_append_printf(line, "%s%s%s", line->len ? " && " : "", unset->str, call);
}

/* The failures that the tools themselves need not repeat. */
static const char *caveat(const Cell *cell)
{
    const char *diagnostic = cell->diagnostic ?: "";
    if (cell->other_toolkit.found && !strchr(diagnostic, '\n'))
        return " # passes here, but only by reading another toolkit's file";
    if (strstr(diagnostic, STEP_SAYS_TIMED_OUT))
        return " # may pass, given more time";
    return strstr(diagnostic, STEP_SAYS_DIED) ? " # a crash may not repeat" : "";
}

/* Only relative paths in flags make the folder matter. */
static void add_folder(GString *line, const Unit *unit, const Source *source)
{
    if (!source->written && (!source->flags || !*source->flags || unit->kind == UNIT_CORPUS) &&
        !*unit->toolchain->flags)
        return;
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, "cd", source->folder, NULL);
    add_call(line, argv, NULL, FALSE);
}

const char *failure_report_command(const Unit *unit, const Built *built, char *const *ignored)
{
    Target target;
    target_parse(built->cell.key[AXIS_TARGET], &target);
    /* nvcc accepts bad PTX, so it is the cubin's build that shows the fault. */
    target = built->cell.outcome == OUTCOME_BAD_PTX ? target_as_cubin(target) : target;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GPtrArray) objects = words_new();
    for (guint i = 0; i < unit->sources->len; i++) {
        const Source *source = unit->sources->pdata[i];
        if (built->link == LINK_NONE && i != built->source)
            continue;
        if (source->problem)
            return NULL;
        words_printf(objects, "/tmp/archproof-%u.o", objects->len + 1);
        const char *object = objects->pdata[objects->len - 1];
        /* Unless one target is to blame, which that command might never reach. */
        gboolean written = source->written && (built->as_written || built->link != LINK_NONE || !target.arch);
        g_autoptr(GPtrArray) argv = written && target_set_has(unit->targets, target)
                                        ? command_written(unit, source, object)
                                        : command_compile_one(unit, source, target, object);
        add_folder(line, unit, source);
        add_call(line, argv, ignored, FALSE);
    }
    if (built->link != LINK_NONE) {
        g_autoptr(TargetSet) one = target_set_new();
        target_set_add(one, target);
        g_autoptr(GPtrArray) argv =
            command_link(unit, built->link, words_strv(objects),
                         built->whole || unit->kind != UNIT_CORPUS ? one : NULL, "/tmp/archproof.out");
        add_call(line, argv, ignored, TRUE);
    }
    return text_intern(g_string_append(line, caveat(&built->cell))->str);
}
