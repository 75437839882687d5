#include "matrix/entry_units.h"

#include <string.h>

#include "base/text.h"
#include "matrix/flags.h"
#include "matrix/subject.h"
#include "matrix/toolkit_paths.h"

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

static void bind_to_toolkit(Unit *unit, ToolkitPaths *paths)
{
    g_autoptr(GPtrArray) flags = toolkit_paths_fill(paths, model_of(unit), unit->toolchain->toolkit);
    g_ptr_array_unref(unit->sources);
    unit->sources = sources_new();
    sources_add(unit->sources, model_of(unit), words_strv(flags));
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
    g_autofree char *flags = text_command(source->flags);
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
        g_autofree char *words = text_command((char *[]){flags[0], flag.length == 2 ? flags[1] : NULL, NULL});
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

/* A variant is known by the flags that not all of them have, and by a number if those do not tell. */
static void name_variants(GPtrArray *set, const char *root)
{
    if (set->len > 1)
        merge_repeats(set);
    if (set->len == 1)
        return;
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL), labels = g_hash_table_new(NULL, NULL);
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
        guint number = count_up(labels, text_intern(label->str));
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

void entry_units_finish(GPtrArray *units, const char *root)
{
    g_autoptr(ToolkitPaths) paths = toolkit_paths_new();
    for (guint i = 0; i < units->len; i++)
        if (is_entry(units->pdata[i]))
            bind_to_toolkit(units->pdata[i], paths);
    settle_sets(units, row_id, name_variants, root);
    settle_sets(units, link_id, join_if_whole, root);
}
