#include "project/sources.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "project/guard.h"
#include "project/own_commands.h"
#include "reuse/other_toolkit.h"
#include "wrapper/call_unit.h"

/* A build may answer a failed call with another, so one counts only after so many microseconds. */
enum { RETRY_TIME = G_USEC_PER_SEC / 2 };

static OtherToolkit translate_other(const BuildTree *tree, OtherToolkit other)
{
    other.found = build_tree_translate(tree, NULL, other.found);
    other.flag = build_tree_translate(tree, NULL, other.flag);
    return other;
}

static Cell cell_of(const BuildTree *tree, const Toolchain *toolchain, const LoggedCall *call, guint index)
{
    Cell cell = g_array_index(call->cells, Cell, index);
    toolchain_key(toolchain, &cell);
    cell.key[AXIS_KERNEL] = build_tree_name(tree, call->source);
    cell_set_reason(&cell, cell.outcome == OUTCOME_BUILT ? REASON_PROJECT_CODE : REASON_OTHER, NULL);
    cell.diagnostic = build_tree_translate(tree, call->folder, cell.diagnostic);
    cell.other_toolkit = translate_other(tree, cell.other_toolkit);
    cell.source_line.file = build_tree_translate(tree, NULL, cell.source_line.file);
    cell.cub_path = build_tree_translate(tree, NULL, cell.cub_path);
    cell.not_cached = build_tree_translate(tree, NULL, cell.not_cached);
    for (TextList warning = g_steal_pointer(&cell.warnings); warning && *warning; warning++)
        cell_warn(&cell, build_tree_translate(tree, call->folder, *warning));
    return cell;
}

/* Where the project compiles a file for one target in several ways, the output tells the cells apart. */
static void name_variants(ProjectSources *sources, const BuildTree *tree)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(cell_key_hash, cell_key_equal),
                          repeated = g_hash_table_new(NULL, NULL);
    Cell *first = (Cell *)sources->cells->data, *cell = first;
    for (guint i = 0; i < sources->cells->len; i++)
        if (!g_hash_table_add(seen, &first[i]))
            g_hash_table_add(repeated, (char *)first[i].key[AXIS_KERNEL]);
    for (guint i = 0; i < sources->calls->len; i++) {
        const LoggedCall *call = &g_array_index(sources->calls, LoggedCall, i);
        for (guint j = 0; j < call->cells->len; j++, cell++) {
            if (!g_hash_table_contains(repeated, cell->key[AXIS_KERNEL]))
                continue;
            g_autofree char *flags =
                g_strdup_printf("-o %s %s", build_tree_name(tree, call->output), cell->key[AXIS_FLAGS]);
            cell->key[AXIS_FLAGS] = text_intern(g_strchomp(flags));
        }
    }
}

/* It takes the calls, and keeps those that pass the test. */
static ProjectSources *sources_of(const BuildTree *tree, const Toolchain *toolchain, GArray *calls,
                                  gboolean (*counts)(const BuildTree *tree, const LoggedCall *call))
{
    ProjectSources *sources = g_new(ProjectSources, 1);
    *sources = (ProjectSources){.calls = calls, .cells = g_array_new(FALSE, FALSE, sizeof(Cell))};
    for (guint i = calls->len; counts && i-- > 0;)
        if (!counts(tree, &g_array_index(calls, LoggedCall, i)))
            g_array_remove_index(calls, i);
    for (guint i = 0; i < calls->len; i++) {
        const LoggedCall *call = &g_array_index(calls, LoggedCall, i);
        sources->other_cxx = sources->other_cxx ?: call->other_cxx;
        for (guint j = 0; j < call->cells->len; j++) {
            Cell cell = cell_of(tree, toolchain, call, j);
            g_array_append_val(sources->cells, cell);
            if (!sources->other_toolkit.found)
                sources->other_toolkit = cell.other_toolkit;
        }
    }
    name_variants(sources, tree);
    return sources;
}

static gboolean keeps_output(const LoggedCall *call)
{
    return strcmp(call->output, CALLS_NO_OUTPUT) != 0 &&
           !(call->failed && strcmp(call->output, CALLS_PRINTED) == 0);
}

/* A Makefile may try the compiler on a source that it then removes, or keep no output. But make itself
 * removes what its rules generated on the way, and a script may tidy up after a compile whose output stays.
 */
static gboolean is_work(const BuildTree *tree, const LoggedCall *call)
{
    if (!keeps_output(call) || g_file_test(call->source, G_FILE_TEST_EXISTS))
        return keeps_output(call);
    g_autoptr(GPtrArray) removed = guard_notes(tree, NOTE_INTERMEDIATE);
    g_autofree char *folder = g_path_get_dirname(call->source), *real = files_resolve(folder),
                    *source = g_build_filename(real, strrchr(call->source, '/'), NULL);
    return words_have(removed, source) ||
           (!call->failed && (g_file_test(call->made ?: "", G_FILE_TEST_IS_REGULAR) ||
                              g_file_test(call->output, G_FILE_TEST_IS_REGULAR)));
}

/* In a build that makes nothing, the compiles were the point. A source that is absent from the start is a
 * fault. */
static gboolean is_check(const BuildTree *tree G_GNUC_UNUSED, const LoggedCall *call)
{
    return keeps_output(call) || g_file_test(call->source, G_FILE_TEST_EXISTS);
}

/* Until the build has ended, any file that the project does not have may be such a tryout. */
static gboolean is_final(const BuildTree *tree, const LoggedCall *call)
{
    g_autofree char *own = build_tree_to_checkout(tree, call->source);
    return call->said && !call->fault && keeps_output(call) && own && g_file_test(own, G_FILE_TEST_EXISTS);
}

/* A project may keep a toolkit's headers among its own. */
static OtherToolkit check_other_tools(const BuildTree *tree, const Toolchain *toolchain)
{
    g_autoptr(GPtrArray) paths = guard_notes(tree, NOTE_CUDA_FILE);
    OtherToolkit other = {0};
    for (char **path = words_strv(paths); *path && !other.found; path++)
        if (!files_is_inside(*path, tree->top))
            other = other_toolkit_find(toolchain, NULL, *path);
    return translate_other(tree, other);
}

ProjectSources *project_sources_new(const BuildTree *tree, const Toolchain *toolchain, GError **error)
{
    g_autofree char *log = build_tree_part(tree, BUILD_TREE_CALLS);
    g_autoptr(GArray) calls = calls_load(log);
    gboolean any_work = FALSE;
    for (guint i = 0; i < calls->len; i++) {
        const LoggedCall *call = &g_array_index(calls, LoggedCall, i);
        any_work = any_work || is_work(tree, call);
        if (call->fault) {
            error_set(error, STATUS_ENVIRONMENT, "%s: %s", build_tree_name(tree, call->source), call->fault);
            return NULL;
        }
    }
    ProjectSources *sources =
        sources_of(tree, toolchain, g_steal_pointer(&calls), any_work ? is_work : is_check);
    if (!sources->other_toolkit.found)
        sources->other_toolkit = check_other_tools(tree, toolchain);
    return sources;
}

ProjectSources *project_sources_so_far(const BuildTree *tree, const Toolchain *toolchain)
{
    g_autofree char *log = build_tree_part(tree, BUILD_TREE_CALLS);
    return sources_of(tree, toolchain, calls_load(log), is_final);
}

ProjectSources *project_sources_new_failures(const BuildTree *tree, const Toolchain *toolchain)
{
    g_autofree char *log = build_tree_part(tree, BUILD_TREE_CALLS);
    return sources_of(tree, toolchain, calls_take_failures(log, RETRY_TIME), is_final);
}

void project_sources_free(ProjectSources *sources)
{
    g_array_unref(sources->calls);
    g_array_unref(sources->cells);
    g_free(sources);
}

void project_sources_sum_up(const ProjectSources *sources, const BuildTree *tree, const char *log)
{
    FILE *file = sources->calls->len ? fopen(log, "ae") : NULL;
    if (!file)
        return;
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < sources->calls->len; i++) {
        const LoggedCall *call = &g_array_index(sources->calls, LoggedCall, i);
        words_add(names, call->from_cache ? NULL : build_tree_name(tree, call->source), NULL);
    }
    g_autofree char *list = words_join(" ", names);
    (void)fprintf(file, "archproof: the cache answered %u of %u compiles by nvcc%s%s\n",
                  sources->calls->len - names->len, sources->calls->len, names->len ? "; it lacked " : "",
                  list);
    (void)fclose(file);
}

void project_sources_add_commands(const ProjectSources *sources, const BuildTree *tree,
                                  const Toolchain *toolchain, Host *host)
{
    Cell *cell = (Cell *)sources->cells->data;
    for (guint i = 0; i < sources->calls->len; i++) {
        const LoggedCall *call = &g_array_index(sources->calls, LoggedCall, i);
        const char *command = call->failed ? own_commands_compile(tree, toolchain, host, call) : NULL;
        for (guint j = 0; j < call->cells->len; j++, cell++)
            cell->own_command = outcome_is_failure(cell->outcome) ? command : NULL;
    }
}

GPtrArray *project_sources_failed_units(const ProjectSources *sources, const BuildTree *tree,
                                        const Toolchain *toolchain, Host *host)
{
    GPtrArray *units = g_ptr_array_new_with_free_func((GDestroyNotify)call_unit_free);
    for (guint i = 0; i < sources->calls->len; i++) {
        const LoggedCall *logged = &g_array_index(sources->calls, LoggedCall, i);
        if (!logged->blamed)
            continue;
        CallUnit *call = call_unit_new(host, toolchain, logged->words, logged->folder, logged->source);
        call->unit.name = call->source.name = build_tree_name(tree, logged->source);
        g_ptr_array_add(units, call);
    }
    return units;
}
