/* From what the user asked for to the units of a run. */

#include <string.h>

#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "database/entries.h"
#include "matrix/expansion.h"
#include "matrix/filter.h"
#include "matrix/includes.h"
#include "matrix/library_path.h"
#include "matrix/shard.h"
#include "pipeline/pipeline.h"

/* Writes `all` out as versions. It stays if there is no toolkit. */
static void spell_out_toolkits(Clause *clause, Host *host)
{
    Values *values = clause->axes[AXIS_TOOLKIT];
    for (guint i = 0; values && i < values->len; i++) {
        Value all = *values_at(values, i);
        if (g_strcmp0(all.text, "all") != 0)
            continue;
        const GPtrArray *toolkits = host_toolkits(host);

        for (guint j = 0; j < toolkits->len; j++) {
            all.text = text_intern(((const Toolkit *)toolkits->pdata[j])->version);
            if (j == 0)
                *values_at(values, i) = all;
            else
                g_array_insert_val(values, i + j, all);
        }
    }
}

static gboolean names_a_subject(const char *glob, const GPtrArray *subjects, gboolean corpus_only)
{
    for (guint i = 0; i < subjects->len; i++) {
        const Subject *subject = subjects->pdata[i];
        if ((!corpus_only || subject->kind == UNIT_CORPUS) &&
            axis_value_matches(AXIS_KERNEL, subject->name, glob))
            return TRUE;
    }
    return FALSE;
}

static gboolean refuse_glob(const Value *glob, const GPtrArray *subjects, GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < subjects->len; i++) {
        const char *name = ((const Subject *)subjects->pdata[i])->name, *slash = strrchr(name, '/');
        words_add(names, name, NULL);
        if (slash && strchr(glob->text, '*'))
            words_printf(names, "%.*s/*", (int)(slash - name), name);
    }
    /* A bare name is held against bare names. */
    g_autoptr(GPtrArray) compared = g_ptr_array_new();
    for (char **name = words_strv(names); *name; name++) {
        char *slash = strpbrk(glob->text, "/*") ? NULL : strrchr(*name, '/');
        g_ptr_array_add(compared, slash ? slash + 1 : *name);
    }
    g_ptr_array_add(compared, NULL);
    guint index = 0;
    g_ptr_array_find(compared, text_nearest(glob->text, (const char *const *)compared->pdata), &index);
    const char *nearest = words_strv(names)[index];
    error_set(error, STATUS_INPUT, "no kernel or source matches `%s`; the nearest is `%s`", glob->text,
              nearest);
    return value_blame(glob, error);
}

/* Cells name a source from the root, but a user may well name it from `folder`. */
static void rebase_globs(Values *globs, const GPtrArray *subjects, const char *folder, const char *root)
{
    for (guint i = 0; globs && i < globs->len; i++) {
        Value *glob = values_at(globs, i);
        if (names_a_subject(glob->text, subjects, FALSE))
            continue;
        g_autofree char *path = input_path(glob->text, folder), *name = input_name(path, root);
        if (names_a_subject(name, subjects, FALSE))
            glob->text = text_intern(name);
    }
}

/* Lets a bare file name stand for the files that have it. Where those are several, a note says so. */
static void widen_globs(Values *globs, const GPtrArray *subjects, GPtrArray *notes)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; globs && i < subjects->len; i++)
        g_ptr_array_add(names, (char *)((const Subject *)subjects->pdata[i])->name);
    g_ptr_array_add(names, NULL);
    for (guint i = globs ? globs->len : 0; i-- > 0;) {
        Value typed = *values_at(globs, i);
        g_autoptr(GPtrArray) wider = subject_globs(typed.text, (char **)names->pdata), meant = words_new();
        g_array_remove_index(globs, i);
        for (guint j = 0; j < wider->len; j++) {
            g_array_insert_val(globs, i, ((Value){text_intern(wider->pdata[j]), typed.where}));
            for (char **name = (char **)names->pdata; *name && !strpbrk(typed.text, "*?["); name++)
                if (axis_value_matches(AXIS_KERNEL, *name, wider->pdata[j]))
                    words_printf_once(meant, "%s", *name);
        }
        if (meant->len > 1)
            words_printf_once(notes, "`%s` selects %u files, %s%s and %s; add a folder to select one",
                              typed.text, meant->len, meant->len > 2 ? "among them " : "",
                              (char *)meant->pdata[0], (char *)meant->pdata[1]);
    }
}

static gboolean check_globs(const Values *globs, const GPtrArray *subjects, gboolean corpus_only,
                            GError **error)
{
    for (guint i = 0; globs && i < globs->len; i++)
        if (!names_a_subject(values_at(globs, i)->text, subjects, corpus_only))
            return refuse_glob(values_at(globs, i), subjects, error);
    return TRUE;
}

/* Settles the values that depend on what there is: `all`, and the names of kernels. */
static gboolean settle_matrix(Matrix *matrix, const GPtrArray *subjects, Host *host, const char *root,
                              GPtrArray *notes, GError **error)
{
    g_autofree char *here = files_resolve(".");
    rebase_globs(matrix->selected, subjects, here, root);
    widen_globs(matrix->selected, subjects, notes);
    spell_out_toolkits(matrix->base, host);
    const GPtrArray *lists[] = {matrix->includes, matrix->excludes, matrix->expects};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint j = 0; j < lists[i]->len; j++) {
            Clause *clause = lists[i]->pdata[j];
            spell_out_toolkits(clause, host);
            rebase_globs(clause->axes[AXIS_KERNEL], subjects, matrix->folder, root);
            if (lists[i] == matrix->includes && !matrix->files_overridden &&
                !check_globs(clause->axes[AXIS_KERNEL], subjects, FALSE, error))
                return FALSE;
        }
    }
    return check_globs(matrix->base->axes[AXIS_KERNEL], subjects, TRUE, error) &&
           check_globs(matrix->selected, subjects, FALSE, error);
}

/* A user's file may also name libraries of the system's, which the linker finds or fails to. */
static gboolean comes_with_toolkits(const char *library)
{
    static const char *const starts[] = {"cublas", "cufft", "curand", "cusolver", "cusparse",
                                         "npp",    "nvrtc", "nvjpeg", "nvJitLink"};
    for (guint i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(library, starts[i]))
            return TRUE;
    return FALSE;
}

static gboolean check_libraries(const GPtrArray *units, GError **error)
{
    for (guint i = 0; i < units->len; i++) {
        const Unit *unit = units->pdata[i];
        const Toolkit *toolkit = unit->toolchain->toolkit;
        for (char **name = unit->libraries; name && *name; name++) {
            if (!comes_with_toolkits(*name) || toolkit_has_library(toolkit, *name) ||
                (unit->needs && needs_miss_library(unit->needs, toolkit)))
                continue;
            const char *line = toolkit_add_line(toolkit, (char *[]){*name, NULL});
            return error_set(error, STATUS_ENVIRONMENT, "%s needs the library %s, which CUDA %s lacks%s%s",
                             unit->name, *name, toolkit->version, line ? "; run: " : "", line ?: "");
        }
    }
    return TRUE;
}

static void note_library_path(Selection *selection)
{
    const char *folders = g_getenv("LIBRARY_PATH");
    g_autofree char *file = folders ? library_path_find(folders, selection->units) : NULL;
    g_autofree char *shown = file ? text_without_home(file) : NULL;
    if (shown)
        words_printf(selection->notes,
                     "LIBRARY_PATH is ignored, since it would change builds unseen; to link %s, add its "
                     "folder with -L",
                     shown);
}

static TextList typed_values(const Values *values)
{
    TextList texts = NULL;
    for (guint i = 0; values && i < values->len; i++)
        text_list_add(&texts, values_at(values, i)->text);
    return texts;
}

static gboolean select_units(Selection *selection, const SelectionOptions *wanted, Host *host,
                             const char *root, GError **error)
{
    g_autoptr(Matrix) matrix = matrix_new(wanted, error);
    GPtrArray *subjects = subjects_new();
    g_ptr_array_add(selection->owned, subjects);
    if (!matrix || !subjects_add_files(subjects, matrix, root, error) ||
        (matrix->databases->len && !entries_add_subjects(subjects, matrix, root, selection, error)) ||
        !settle_matrix(matrix, subjects, host, root, selection->notes, error))
        return FALSE;
    selection->as = typed_values(matrix->base->axes[AXIS_AS]);
    selection->skip_statuses = matrix->skip_statuses;
    selection->drivers = typed_values(matrix->base->axes[AXIS_DRIVER]);
    g_autoptr(Resolver) resolver = resolver_new(wanted, matrix, host, selection, error);
    if (!resolver || !expansion_run(matrix, subjects, resolver, selection, error))
        return FALSE;
    if (!selection->units->len)
        return error_set(error, STATUS_INPUT, "no cell is selected: `exclude` removes them all");
    g_autoptr(Includes) includes = includes_new(selection->headers);
    for (guint i = 0; i < selection->units->len; i++) {
        Unit *unit = selection->units->pdata[i];
        for (guint j = 0; j < unit->sources->len; j++) {
            const Source *source = unit->sources->pdata[j];
            unit->uses_cccl |= includes_have(includes, source, unit->toolchain->flag_words, HEADER_CCCL);
            unit->is_kernel |= unit->kind == UNIT_SOURCES &&
                               includes_have(includes, source, unit->toolchain->flag_words, HEADER_KERNEL);
        }
    }
    selection->digest = shard_digest(selection, includes, root);
    if (matrix->databases->len)
        entry_units_finish(selection->units, matrix, root);
    return TRUE;
}

Selection *selection_new(const SelectionOptions *wanted, Host *host, GError **error)
{
    g_autoptr(Selection) selection = g_new(Selection, 1);
    *selection = (Selection){
        .units = g_ptr_array_new_with_free_func(unit_free),
        .other_shards = g_ptr_array_new_with_free_func(unit_free),
        .rules = g_array_new(FALSE, FALSE, sizeof(ExpectRule)),
        .headers = headers_new(),
        .dropped_flags = words_new(),
        .relocatable_files = words_new(),
        .notes = words_new(),
        .owned = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
    };
    g_autofree char *root = files_resolve(wanted->root ? wanted->root : ".");
    if (!g_file_test(root, G_FILE_TEST_IS_DIR)) {
        error_set(error, STATUS_INPUT, "--root: %s is no folder", root);
        return NULL;
    }
    if (!select_units(selection, wanted, host, root, error) || !check_libraries(selection->units, error))
        return NULL;
    note_library_path(selection);
    if (wanted->shard_count)
        shard_keep(selection, wanted->shard, wanted->shard_count);
    for (guint i = 0; i < selection->units->len; i++) {
        const Unit *unit = selection->units->pdata[i];
        selection->cells += unit_cell_count(unit);
    }
    return g_steal_pointer(&selection);
}

static const Unit *find_users_unit(const Selection *selection, gboolean project_only)
{
    const GPtrArray *lists[] = {selection->units, selection->other_shards};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint j = 0; j < lists[i]->len; j++) {
            const Unit *unit = lists[i]->pdata[j];
            if (unit->project || (!project_only && unit->kind != UNIT_CORPUS))
                return unit;
        }
    return NULL;
}

const Project *selection_project(const Selection *selection)
{
    const Unit *unit = find_users_unit(selection, TRUE);
    return unit ? unit->project : NULL;
}

char *selection_folder(const Selection *selection)
{
    const Unit *unit = find_users_unit(selection, TRUE) ?: find_users_unit(selection, FALSE);
    if (!unit || unit->project)
        return unit ? g_strdup(unit->project->folder) : NULL;
    g_autofree char *folder = g_path_get_dirname(((const Source *)unit->sources->pdata[0])->path);
    return files_resolve(folder);
}

void selection_free(Selection *selection)
{
    g_ptr_array_unref(selection->units);
    g_ptr_array_unref(selection->other_shards);
    g_array_unref(selection->rules);
    g_ptr_array_unref(selection->dropped_flags);
    g_ptr_array_unref(selection->notes);
    g_ptr_array_unref(selection->relocatable_files);
    g_ptr_array_unref(selection->owned);
    headers_free(selection->headers);
    g_free(selection);
}
