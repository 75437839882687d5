#include "database/entries.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "cuda/flags.h"
#include "database/rewrite.h"
#include "database/toolkit_paths.h"
#include "matrix/includes.h"
#include "matrix/resolver.h"
#include "matrix/safety.h"
#include "matrix/subject.h"

typedef struct {
    GPtrArray *subjects;
    const Matrix *matrix;
    const char *root;
    Selection *selection;
    Rewriter rewriter;
    Includes *includes;
    GHashTable *arch_problems; /* arch flags, as interned text, to why they cannot be read, or to NULL */
    const char *nvcc_place, *cxx_place; /* of the database at hand, for messages */
} Importer;

/* CMake puts a target's objects under NAME.dir, and Meson under NAME.p. */
static const char *build_target_of(const DatabaseEntry *entry)
{
    const char *output = entry->output ? entry->output : "", *cmake = g_strrstr(output, "/CMakeFiles/");
    const char *end = cmake ? strstr(cmake, ".dir/") : g_strrstr(output, ".p/");
    if (!end)
        return NULL;
    const char *configuration = "";
    for (TextList word = entry->argv; *word; word++)
        if (g_str_has_prefix(*word, "-DCMAKE_INTDIR="))
            configuration = *word;
    g_autofree char *target = g_strdup_printf("%.*s %s", (int)(end - output), output, configuration);
    return text_intern(target);
}

static const char *arch_problem(Importer *importer, const char *archs)
{
    gpointer problem = NULL;
    if (!*archs || g_hash_table_lookup_extended(importer->arch_problems, archs, NULL, &problem))
        return problem;
    g_autoptr(GError) failure = NULL;
    g_autoptr(ArchList) list = arch_list_parse(archs, "nvcc", &failure);
    problem = list ? NULL : (char *)text_intern(failure->message);
    g_hash_table_insert(importer->arch_problems, (char *)archs, problem);
    return problem;
}

static const char *file_problem(const DatabaseEntry *entry)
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
static gboolean touches_cuda(Importer *importer, const DatabaseEntry *entry, const Source *source)
{
    if (entry->kind == ENTRY_CUDA || entry->problem)
        return TRUE;
    return (source->problem && toolkit_paths_are_among(source->flags)) ||
           includes_have(importer->includes, source, NULL, HEADER_TOOLKIT);
}

/* Whether the user has asked for nothing that would change such an entry's command. */
static gboolean asks_as_written(const Matrix *matrix, gboolean host)
{
    gboolean changed = matrix->drop_flags->len || matrix->includes->len;
    FOR_EACH_AXIS (axis, AXES_TOOLCHAIN | (host ? 0 : AXES(AXIS_TARGET)))
        changed |= matrix->base->axes[axis] != NULL;
    for (guint i = 0; i < matrix->excludes->len; i++)
        changed |= !host && ((const Clause *)matrix->excludes->pdata[i])->axes[AXIS_TARGET];
    return !changed;
}

static TextList own_flags(const Importer *importer, const DatabaseEntry *entry)
{
    Rewriter rewriter = importer->rewriter;
    rewriter.keep_paths = TRUE;
    g_auto(Rewrite) rewrite = rewrite_entry(&rewriter, entry);
    return text_list_of(words_strv(rewrite.flags));
}

static void add_entry(Importer *importer, const DatabaseEntry *entry)
{
    g_auto(Rewrite) rewrite = rewrite_entry(&importer->rewriter, entry);
    g_autofree char *name = input_name(entry->file, importer->root);
    Source source = {.name = text_intern(name),
                     .path = text_intern(entry->file),
                     .folder = text_intern(entry->folder),
                     .flags = words_strv(rewrite.flags),
                     .problem = file_problem(entry),
                     .gnu = rewrite.gnu};
    if (!touches_cuda(importer, entry, &source)) {
        importer->selection->entries_left_out++;
        return;
    }
    gboolean host = entry->kind == ENTRY_HOST;
    const char *unreadable = host ? NULL : arch_problem(importer, rewrite.archs);
    if (!source.problem)
        source.problem = rewrite.problem;
    if (!source.problem && !importer->matrix->base->axes[AXIS_TARGET])
        source.problem = unreadable;

    source.own_flags = toolkit_paths_are_among(source.flags) ? own_flags(importer, entry) : NULL;
    source.own_paths = !entry_uses_nvcc(entry);
    source.written =
        !source.problem && asks_as_written(importer->matrix, host) ? rewrite_written(entry) : NULL;
    /* nvcc takes the first gcc on PATH, whether or not it accepts it. */
    if (source.written && !rewrite.host_cxx)
        rewrite.host_cxx = text_intern("g++");
    Subject *subject = subjects_add(importer->subjects, host ? UNIT_HOST_ENTRY : UNIT_ENTRIES, name);
    sources_add(subject->sources, &source, source.flags);
    subject->own[AXIS_TOOLKIT] =
        (Value){rewrite.nvcc ? rewrite.nvcc : importer->rewriter.nvcc, importer->nvcc_place};
    subject->own[AXIS_HOST_CXX] = (Value){rewrite.host_cxx, importer->cxx_place};
    subject->own[AXIS_STD].text = rewrite.std;
    subject->own[AXIS_TARGET].text = text_intern(host         ? TARGETS_HOST
                                                 : unreadable ? TARGETS_OF_NVCC
                                                              : rewrite.archs);
    subject->own[AXIS_TARGET].where = source.name;

    if (flags_are_relocatable(source.flags)) {
        subject->build_target = build_target_of(entry);
        words_add(importer->selection->relocatable_files, source.path, NULL);
    }
}

static const char *place_of(const char *database, const char *part, const char *option)
{
    g_autofree char *place = g_strdup_printf("the %s of %s (%s replaces it)", part, database, option);
    return text_intern(place);
}

static gboolean add_database(Importer *importer, const Value *database, GError **error)
{
    g_autofree char *path = input_path(database->text, importer->matrix->folder);
    g_autoptr(GPtrArray) entries = database_load(database->where ? path : database->text, error);
    if (!entries)
        return value_blame(database, error);
    importer->nvcc_place = place_of(database->text, "toolkit", "--toolkit");
    importer->cxx_place = place_of(database->text, "host compiler", "--host-cxx");
    importer->rewriter.nvcc = NULL;
    for (guint i = 0; i < entries->len && !importer->rewriter.nvcc; i++)
        importer->rewriter.nvcc = rewrite_nvcc(entries->pdata[i]);
    guint before = importer->subjects->len;
    for (guint i = 0; i < entries->len; i++) {
        const DatabaseEntry *entry = entries->pdata[i];
        if (entry->kind == ENTRY_OTHER)
            importer->selection->entries_left_out++;
        else
            add_entry(importer, entry);
    }
    return importer->subjects->len > before ||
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

gboolean entries_add_subjects(GPtrArray *subjects, const Matrix *matrix, const char *root,
                              Selection *selection, GError **error)
{
    const Values *drops = matrix->drop_flags;
    g_autofree gboolean *used = g_new0(gboolean, drops->len + 1);
    g_autoptr(ToolkitPaths) paths = toolkit_paths_new();
    g_autoptr(Includes) includes = includes_new(selection->headers);
    g_autoptr(GHashTable) arch_problems = g_hash_table_new(NULL, NULL);
    Importer importer = {subjects,
                         matrix,
                         root,
                         selection,
                         {paths, drops, used, NULL, FALSE},
                         includes,
                         .arch_problems = arch_problems};
    for (guint i = 0; i < matrix->databases->len; i++)
        if (!add_database(&importer, values_at(matrix->databases, i), error))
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

static gboolean is_entry(const Unit *unit)
{
    return unit->kind == UNIT_ENTRIES || unit->kind == UNIT_HOST_ENTRY;
}

static const Source *model_of(const Unit *unit)
{
    return unit->subject->sources->pdata[0];
}

static Source *source_of(const Unit *unit)
{
    return unit->sources->pdata[0];
}

static gboolean has_own_toolkit(const Unit *unit, const Matrix *matrix)
{
    const char *own = unit->subject->own[AXIS_TOOLKIT].text;
    g_autofree char *real = own ? files_resolve(own) : NULL;
    return real ? strcmp(real, unit->toolchain->toolkit->nvcc) == 0 ||
                      strcmp(own, unit->toolchain->toolkit->nvcc) == 0
                : !matrix->base->axes[AXIS_TOOLKIT] && !matrix->includes->len;
}

/* Under its own toolkit an entry's paths stay as they are, since mending them would hide a break. */
static void bind_to_toolkit(Unit *unit, const Matrix *matrix, ToolkitPaths *paths)
{
    const Source *model = model_of(unit);
    gboolean own = has_own_toolkit(unit, matrix);
    g_autoptr(GPtrArray) flags = own ? NULL : toolkit_paths_fill(paths, model, unit->toolchain->toolkit);
    g_ptr_array_unref(unit->sources);
    unit->sources = sources_new();
    sources_add(unit->sources, model, !own ? words_strv(flags) : model->own_flags ?: model->flags)->own_paths &= own;
    unit->not_linked = unit->kind == UNIT_ENTRIES && (flags_are_relocatable(model_of(unit)->flags) ||
                                                      flags_are_relocatable(unit->toolchain->flag_words));
}

/* Calls `settle` for each set of entries with the same id; NULL is in no set. A unit that it leaves without
 * targets has been merged into another, and goes. */
static void settle_sets(GPtrArray *units, char *(*id_of)(const Unit *),
                        void (*settle)(GPtrArray *, const char *), const char *root)
{
    g_autoptr(GHashTable) sets =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < units->len; i++) {
        g_autofree char *id = is_entry(units->pdata[i]) ? id_of(units->pdata[i]) : NULL;
        GPtrArray *set = id ? g_hash_table_lookup(sets, id) : NULL;
        if (id && !set)
            g_hash_table_insert(sets, g_steal_pointer(&id), set = g_ptr_array_new());
        if (set)
            g_ptr_array_add(set, units->pdata[i]);
    }
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, sets);
    for (gpointer set; g_hash_table_iter_next(&iter, NULL, &set);)
        settle(set, root);

    gsize count = 0;
    g_autofree Unit **all = (Unit **)g_ptr_array_steal(units, &count);
    for (gsize i = 0; i < count; i++) {
        if (all[i]->targets->len)
            g_ptr_array_add(units, all[i]);
        else
            unit_free(all[i]);
    }
}

static char *row_id(const Unit *unit)
{
    return g_strdup_printf("%d %s %s", unit->kind, unit->toolchain->id, unit->name);
}

static char *build_id(const Unit *unit)
{
    const Source *source = model_of(unit);
    g_autofree char *flags = text_command(source->written ?: source->flags);
    return g_strdup_printf("%p%p%p%p %d %s", (void *)unit->toolchain, (void *)unit->subject->build_target,
                           (void *)source->folder, (void *)source->problem, source->gnu, flags);
}

/* Entries that differ only in their output or targets are one build. */
static void merge_repeats(GPtrArray *set)
{
    g_autoptr(GHashTable) builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint kept = 0;
    for (guint i = 0; i < set->len; i++) {
        Unit *unit = set->pdata[i];
        g_autofree char *id = build_id(unit);
        Unit *first = g_hash_table_lookup(builds, id);
        if (first) {
            target_set_add_all(first->targets, unit->targets);
            g_array_set_size(unit->targets, 0);
        } else {
            g_hash_table_insert(builds, g_steal_pointer(&id), unit);
            set->pdata[kept++] = unit;
        }
    }
    g_ptr_array_set_size(set, (int)kept);
}

/* Each flag with its value, once, as interned text that holds nothing of where the project lies. */
static GPtrArray *flag_texts(const Unit *unit, const char *root)
{
    GPtrArray *texts = g_ptr_array_new();
    Flag flag;
    for (char **flags = model_of(unit)->flags; *flags; flags += flag.length) {
        flag = flag_read(flags);
        g_autofree char *words = text_command(FLAG_WORDS(flags, flag));
        g_autoptr(GString) text = g_string_new(words);
        if (strcmp(root, "/") != 0)
            g_string_replace(text, root, ".", 0);
        if (!g_ptr_array_find(texts, text_intern(text->str), NULL))
            g_ptr_array_add(texts, (char *)text_intern(text->str));
    }
    return texts;
}

static guint count_up(GHashTable *counts, const char *interned)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, interned)) + 1;
    g_hash_table_insert(counts, (char *)interned, GUINT_TO_POINTER(count));
    return count;
}

/* Commands as written that differ only in their targets stay apart, and need no number unless they share one.
 */
static gboolean could_collide(const Unit *a, const Unit *b)
{
    g_autoptr(TargetSet) rest = target_set_subtract(a->targets, b->targets);
    return !model_of(a)->written || rest->len < a->targets->len;
}

/* A variant is known by the flags that not all of them have, and by a number if those do not tell. */
static void name_variants(GPtrArray *set, const char *root)
{
    if (set->len > 1)
        merge_repeats(set);
    if (set->len == 1)
        return;
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    g_ptr_array_set_size(labels, (int)set->len);
    for (guint i = 0; i < set->len; i++) {
        g_autoptr(GPtrArray) texts = flag_texts(set->pdata[i], root);
        for (guint j = 0; j < texts->len; j++)
            count_up(holders, texts->pdata[j]);
    }
    for (guint i = 0; i < set->len; i++) {
        g_autoptr(GPtrArray) texts = flag_texts(set->pdata[i], root);
        g_autoptr(GString) label = g_string_new(NULL);
        for (guint j = 0; j < texts->len; j++)
            if (GPOINTER_TO_UINT(g_hash_table_lookup(holders, texts->pdata[j])) < set->len)
                g_string_append_printf(label, " %s", (const char *)texts->pdata[j]);
        guint number = 1;
        labels->pdata[i] = (char *)text_intern(label->str);
        for (guint j = 0; j < i; j++)
            number += labels->pdata[j] == labels->pdata[i] && could_collide(set->pdata[i], set->pdata[j]);
        if (number > 1)
            g_string_append_printf(label, " (%u)", number);
        source_of(set->pdata[i])->variant = text_intern(g_strchug(label->str));
    }
}

static char *link_id(const Unit *unit)
{
    const char *target = unit->subject->build_target;
    return target ? g_strdup_printf("%p%p", (void *)unit->toolchain, (void *)target) : NULL;
}

static gboolean same_targets(const TargetSet *a, const TargetSet *b)
{
    return a->len == b->len && memcmp(a->data, b->data, a->len * sizeof(Target)) == 0;
}

/* A link of some of the files would fail for want of the others. */
static void join_if_whole(GPtrArray *set, const char *root G_GNUC_UNUSED)
{
    Unit *first = set->pdata[0];
    if (set->len != first->subject->link_count)
        return;
    for (guint i = 0; i < set->len; i++) {
        const Unit *unit = set->pdata[i];
        if (source_of(unit)->problem || !same_targets(unit->targets, first->targets))
            return;
    }
    first->not_linked = FALSE;
    for (guint i = 1; i < set->len; i++) {
        Unit *unit = set->pdata[i];
        g_ptr_array_add(first->sources, g_ptr_array_steal_index(unit->sources, 0));
        g_array_set_size(unit->targets, 0);
    }
}

void entry_units_finish(GPtrArray *units, const Matrix *matrix, const char *root)
{
    g_autoptr(ToolkitPaths) paths = toolkit_paths_new();
    for (guint i = 0; i < units->len; i++)
        if (is_entry(units->pdata[i]))
            bind_to_toolkit(units->pdata[i], matrix, paths);
    settle_sets(units, row_id, name_variants, root);
    settle_sets(units, link_id, join_if_whole, root);
}
