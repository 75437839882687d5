#include "matrix/project.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "matrix/flags.h"
#include "matrix/includes.h"
#include "matrix/input.h"
#include "matrix/resolver.h"
#include "matrix/rewrite.h"
#include "matrix/safety.h"

typedef struct {
    GPtrArray *subjects;
    const Matrix *matrix;
    const char *root;
    Selection *selection;
    Rewriter rewriter;
    Includes *includes;
    GHashTable *arch_problems; /* arch flags, as interned text, to why they cannot be read, or to NULL */
    const char *nvcc_place, *cxx_place; /* of the database at hand, for messages */
} Project;

/* CMake puts a target's objects under NAME.dir, and Meson under NAME.p. */
static const char *build_target_of(const Entry *entry)
{
    const char *output = entry->output ? entry->output : "", *cmake = g_strrstr(output, "/CMakeFiles/");
    const char *end = cmake ? strstr(cmake, ".dir/") : g_strrstr(output, ".p/");
    if (!end)
        return NULL;
    const char *configuration = "";
    for (char **word = entry->argv; *word; word++)
        if (g_str_has_prefix(*word, "-DCMAKE_INTDIR="))
            configuration = *word;
    g_autofree char *target = g_strdup_printf("%.*s %s", (int)(end - output), output, configuration);
    return text_intern(target);
}

static const char *arch_problem(Project *project, const char *archs)
{
    gpointer problem = NULL;
    if (!*archs || g_hash_table_lookup_extended(project->arch_problems, archs, NULL, &problem))
        return problem;
    g_autoptr(GError) failure = NULL;
    g_autoptr(ArchList) list = arch_list_parse(archs, "nvcc", &failure);
    problem = list ? NULL : (char *)text_intern(failure->message);
    g_hash_table_insert(project->arch_problems, (char *)archs, problem);
    return problem;
}

static const char *file_problem(const Entry *entry)
{
    g_autoptr(GError) failure = NULL;
    if (!g_file_test(entry->folder, G_FILE_TEST_IS_DIR))
        error_set(&failure, STATUS_INPUT, "its folder %s does not exist; configure the project here",
                  entry->folder);
    else if (!g_file_test(entry->file, G_FILE_TEST_IS_REGULAR))
        error_set(&failure, STATUS_INPUT, "%s does not exist; if the build generates it, build first",
                  entry->file);
    else if (entry->kind == ENTRY_CUDA)
        safety_check_path(entry->file, PATH_SOURCE, &failure);
    return failure ? text_intern(failure->message) : NULL;
}

/* Of a host entry that cannot be read in full, only its flags can tell. */
static gboolean touches_cuda(Project *project, const Entry *entry, const Source *source)
{
    if (entry->kind == ENTRY_CUDA || entry->problem)
        return TRUE;
    return (source->problem && toolkit_paths_are_among(source->flags)) ||
           includes_reach_toolkit(project->includes, source);
}

static void add_entry(Project *project, const Entry *entry)
{
    g_auto(Rewrite) rewrite = rewrite_entry(&project->rewriter, entry);
    g_autofree char *name = input_name(entry->file, project->root);
    Source source = {.name = text_intern(name),
                     .path = text_intern(entry->file),
                     .folder = text_intern(entry->folder),
                     .flags = words_strv(rewrite.flags),
                     .problem = file_problem(entry),
                     .gnu = rewrite.gnu};
    if (!touches_cuda(project, entry, &source)) {
        project->selection->entries_left_out++;
        return;
    }
    gboolean host = entry->kind == ENTRY_HOST;
    const char *unreadable = host ? NULL : arch_problem(project, rewrite.archs);
    if (!source.problem)
        source.problem = rewrite.problem;
    if (!source.problem && !project->matrix->base->axes[AXIS_TARGET])
        source.problem = unreadable;

    Subject *subject = subjects_add(project->subjects, host ? UNIT_HOST_ENTRY : UNIT_ENTRIES, name);
    sources_add(subject->sources, &source, source.flags);
    subject->own[AXIS_TOOLKIT] =
        (Value){rewrite.nvcc ? rewrite.nvcc : project->rewriter.nvcc, project->nvcc_place};
    subject->own[AXIS_HOST_CXX] = (Value){rewrite.host_cxx, project->cxx_place};
    subject->own[AXIS_STD].text = rewrite.std;
    subject->own[AXIS_TARGET].text = text_intern(host         ? TARGETS_HOST
                                                 : unreadable ? TARGETS_OF_NVCC
                                                              : rewrite.archs);
    subject->own[AXIS_TARGET].where = source.name;

    if (flags_are_relocatable(source.flags)) {
        subject->build_target = build_target_of(entry);
        words_add(project->selection->relocatable_files, source.path, NULL);
    }
}

static const char *place_of(const char *database, const char *part, const char *option)
{
    g_autofree char *place = g_strdup_printf("the %s of %s (%s replaces it)", part, database, option);
    return text_intern(place);
}

static gboolean add_database(Project *project, const Value *database, GError **error)
{
    g_autofree char *path = input_path(database->text, project->matrix->folder);
    g_autoptr(GPtrArray) entries = database_load(database->where ? path : database->text, error);
    if (!entries)
        return value_blame(database, error);
    project->nvcc_place = place_of(database->text, "toolkit", "--toolkit");
    project->cxx_place = place_of(database->text, "host compiler", "--host-cxx");
    project->rewriter.nvcc = NULL;
    for (guint i = 0; i < entries->len && !project->rewriter.nvcc; i++)
        project->rewriter.nvcc = rewrite_nvcc(entries->pdata[i]);
    guint before = project->subjects->len;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (entry->kind == ENTRY_OTHER)
            project->selection->entries_left_out++;
        else
            add_entry(project, entry);
    }
    return project->subjects->len > before ||
           error_set(error, STATUS_INPUT,
                     "%s selects no cell: of its %u entries, none is CUDA or includes a toolkit's header; "
                     "configure the project with CUDA on",
                     database->text, entries->len);
}

/* Counts each build target's files, so that one that is only partly selected is known as such. */
static void count_links(const GPtrArray *subjects)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < subjects->len; i++) {
        const Subject *subject = subjects->pdata[i];
        if (!g_hash_table_contains(files, subject->build_target))
            g_hash_table_insert(files, (char *)subject->build_target, g_hash_table_new(NULL, NULL));
        g_hash_table_add(g_hash_table_lookup(files, subject->build_target), (char *)subject->name);
    }
    for (guint i = 0; i < subjects->len; i++) {
        Subject *subject = subjects->pdata[i];
        subject->link_count = g_hash_table_size(g_hash_table_lookup(files, subject->build_target));
    }
}

/* A database's order follows the build's timing, as Bear writes it, and shards must not. */
static int compare_subjects(gconstpointer a, gconstpointer b)
{
    const Subject *left = *(Subject *const *)a, *right = *(Subject *const *)b;
    int order = strcmp(left->name, right->name);
    char **ours = ((const Source *)left->sources->pdata[0])->flags,
         **theirs = ((const Source *)right->sources->pdata[0])->flags;
    while (order == 0 && (*ours || *theirs))
        order = g_strcmp0(*ours++, *theirs++);
    return order;
}

gboolean project_add_subjects(GPtrArray *subjects, const Matrix *matrix, const char *root,
                              Selection *selection, GError **error)
{
    const Values *drops = matrix->drop_flags;
    g_autofree gboolean *used = g_new0(gboolean, drops->len + 1);
    g_autoptr(ToolkitPaths) paths = toolkit_paths_new();
    g_autoptr(Includes) includes = includes_new(root);
    g_autoptr(GHashTable) arch_problems = g_hash_table_new(NULL, NULL);
    Project project = {subjects,
                       matrix,
                       root,
                       selection,
                       {paths, drops, used, NULL},
                       includes,
                       .arch_problems = arch_problems};
    for (guint i = 0; i < matrix->databases->len; i++)
        if (!add_database(&project, values_at(matrix->databases, i), error))
            return FALSE;
    g_ptr_array_sort(subjects, compare_subjects);
    count_links(subjects);
    for (guint i = 0; i < drops->len; i++) {
        words_add(selection->dropped_flags, values_at(drops, i)->text, NULL);
        if (!used[i])
            words_printf_once(selection->notes, "%s: `%s` matches no flag", values_at(drops, i)->where,
                              values_at(drops, i)->text);
    }
    return TRUE;
}
