#include "matrix/subject.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "matrix/config.h"
#include "matrix/resolver.h"
#include "matrix/safety.h"

#define SOURCE_LIMIT (256 << 20)

static void subject_free(gpointer data)
{
    Subject *subject = data;
    g_ptr_array_unref(subject->sources);
    g_clear_pointer(&subject->needs, needs_free);
    g_clear_pointer(&subject->projects, g_hash_table_unref);
    g_free(subject);
}

GPtrArray *subjects_new(void)
{
    return g_ptr_array_new_with_free_func(subject_free);
}

Subject *subjects_add(GPtrArray *subjects, UnitKind kind, const char *name)
{
    Subject *subject = g_new(Subject, 1);
    *subject = (Subject){.kind = kind, .name = text_intern(name), .sources = sources_new()};
    g_ptr_array_add(subjects, subject);
    return subject;
}

static gboolean matches_a_name(const char *glob, char *const *names)
{
    while (*names && !axis_value_matches(AXIS_KERNEL, *names, glob))
        names++;
    return *names != NULL;
}

GPtrArray *subject_globs(const char *typed, char *const *names)
{
    GPtrArray *globs = words_new();
    g_autofree char *other = g_str_has_suffix(typed, ".cu") ? g_strndup(typed, strlen(typed) - strlen(".cu"))
                                                            : g_strconcat(typed, ".cu", NULL);
    g_autofree char *nested = g_strconcat("*/", typed, NULL), *other_nested = g_strconcat("*/", other, NULL);
    if (!matches_a_name(typed, names))
        for (char **glob = (char *[]){other, nested, other_nested, NULL}; *glob; glob++)
            words_add(globs, matches_a_name(*glob, names) ? *glob : NULL, NULL);
    if (!globs->len)
        words_add(globs, typed, NULL);
    return globs;
}

static void source_free(gpointer data)
{
    Source *source = data;
    g_free(source->flags);
    g_free(source);
}

GPtrArray *sources_new(void)
{
    return g_ptr_array_new_with_free_func(source_free);
}

Source *sources_add(GPtrArray *sources, const Source *model, char *const *flags)
{
    Source *source = g_memdup2(model, sizeof *model);
    source->flags = g_new0(char *, g_strv_length((char **)flags) + 1);
    for (guint i = 0; flags[i]; i++)
        source->flags[i] = (char *)text_intern(flags[i]);
    g_ptr_array_add(sources, source);
    return source;
}

static gboolean add_source(Subject *subject, const char *path, const char *name, const char *folder,
                           GError **error)
{
    if (!safety_check_path(path, PATH_SOURCE, error))
        return FALSE;
    g_autoptr(GString) text = input_read(path, "source", SOURCE_LIMIT, error);
    if (!text)
        return FALSE;
    /* In any other file, such a comment was not written for archproof. */
    gboolean declares = subject->kind == UNIT_CORPUS || strstr(text->str, "archproof.cuh");
    g_autoptr(Needs) needs = needs_parse(declares ? text->str : "", name, folder, error);
    if (!needs)
        return FALSE;
    Source source = {.name = text_intern(name), .path = text_intern(path), .folder = folder};
    sources_add(subject->sources, &source, words_strv(needs->flags));
    if (subject->needs)
        words_add_all(subject->needs->libraries, words_strv(needs->libraries));
    else
        subject->needs = g_steal_pointer(&needs);
    return TRUE;
}

static gboolean add_corpus(GPtrArray *subjects, const char *folder, GError **error)
{
    g_autofree char *corpus = files_resource("kernels");
    g_autoptr(GPtrArray) paths = input_glob("*/*.cu", corpus);
    if (!paths->len)
        return error_set(error, STATUS_ENVIRONMENT, "the corpus is missing from %s; install archproof again",
                         corpus);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *file = input_name(paths->pdata[i], corpus);
        g_autofree char *name = g_strndup(file, strlen(file) - strlen(".cu"));
        if (!add_source(subjects_add(subjects, UNIT_CORPUS, name), paths->pdata[i], file, folder, error))
            return FALSE;
    }
    return TRUE;
}

typedef struct {
    GPtrArray *subjects;
    const Matrix *matrix;
    const char *root;
    GHashTable *taken; /* the names of sources that are in a unit: to the Subject, if they come first in it */
} Gathering;

static gboolean has_source(const Subject *subject, const char *name)
{
    for (guint i = 0; i < subject->sources->len; i++)
        if (((const Source *)subject->sources->pdata[i])->name == name)
            return TRUE;
    return FALSE;
}

/* Adds a file to `*subject`, which it starts if that is NULL. */
static gboolean gather_file(Gathering *gathering, const char *path, Subject **subject, gboolean linked,
                            GError **error)
{
    g_autofree char *relative = input_name(path, gathering->root);
    const char *name = text_intern(relative);
    if (!input_is_cuda(name) && !(linked && input_is_host_source(name)))
        return error_set(error, STATUS_INPUT, "%s is no .cu file; other sources are built through -p", name);
    if (linked ? *subject && has_source(*subject, name) : g_hash_table_contains(gathering->taken, name))
        return TRUE;
    if (!*subject) {
        if (g_hash_table_lookup(gathering->taken, name))
            return error_set(error, STATUS_INPUT,
                             "a unit is named after its first file, and %s is first in two; reorder one list",
                             name);
        *subject = subjects_add(gathering->subjects, UNIT_SOURCES, name);
        (*subject)->linked = linked;
        g_hash_table_insert(gathering->taken, (char *)name, *subject);
    } else if (!g_hash_table_contains(gathering->taken, name)) {
        g_hash_table_insert(gathering->taken, (char *)name, NULL);
    }
    return add_source(*subject, path, name, gathering->matrix->flags_folder, error);
}

static gboolean gather(Gathering *gathering, const Values *patterns, gboolean linked, GError **error)
{
    Subject *subject = NULL;
    for (guint i = 0; i < patterns->len; i++) {
        const Value *pattern = values_at(patterns, i);
        g_autoptr(GPtrArray) paths = input_glob(pattern->text, gathering->matrix->folder);
        if (!paths->len) {
            error_set(error, STATUS_INPUT, "no file matches `%s` in %s", pattern->text,
                      gathering->matrix->folder);
            return value_blame(pattern, error);
        }
        for (guint j = 0; j < paths->len; j++) {
            subject = linked ? subject : NULL;
            if (!gather_file(gathering, paths->pdata[j], &subject, linked, error))
                return value_blame(pattern, error);
        }
    }
    return TRUE;
}

static gboolean add_project(GPtrArray *subjects, const Matrix *matrix, GError **error)
{
    g_autofree char *typed = input_path(matrix->project.text ?: ".", matrix->folder),
                    *path = files_resolve(typed);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        error_set(error, STATUS_INPUT, "the project %s is no folder", path);
        return value_blame(&matrix->project, error);
    }
    Subject *subject = subjects_add(subjects, UNIT_PROJECT, "(build)");
    Source source = {.name = subject->name, .path = text_intern(path), .folder = text_intern(path)};
    sources_add(subject->sources, &source, (char *[]){NULL});
    Project model = {.folder = matrix->project.text ? source.folder : NULL};
    for (guint i = 0; i < matrix->copies->len; i++)
        text_list_add(&model.copies, values_at(matrix->copies, i)->text);
    subject->projects = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const Values *names = matrix->base->axes[AXIS_CONFIG];
    for (guint i = 0; i < (names ? names->len : 1); i++) {
        const char *name = names ? values_at(names, i)->text : NULL;
        Project *project = g_memdup2(&model, sizeof model);
        g_hash_table_insert(subject->projects, (char *)name, project);
        if (!config_apply(matrix, config_find(matrix, name), project, error))
            return FALSE;
    }
    subject->own[AXIS_TARGET].text = text_intern(TARGETS_HOST);
    return TRUE;
}

gboolean subjects_add_files(GPtrArray *subjects, const Matrix *matrix, const char *root, GError **error)
{
    if (matrix->base->axes[AXIS_KERNEL] && !add_corpus(subjects, matrix->flags_folder, error))
        return FALSE;
    if (matrix_has_project(matrix) && !add_project(subjects, matrix, error))
        return FALSE;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    Gathering gathering = {subjects, matrix, root, taken};
    /* These come first, so that a file in a linked unit is not also built alone. */
    for (guint i = 0; i < matrix->linked->len; i++)
        if (!gather(&gathering, matrix->linked->pdata[i], TRUE, error))
            return FALSE;
    return gather(&gathering, matrix->sources, FALSE, error);
}
