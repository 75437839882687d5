#include "compare/counterparts.h"

/* What is taken out of a file's path to make its key, from the strictest match on. */
#define VERSIONS "[0-9]+(\\.[0-9]+)+"
#define FOLDERS "^.*[/!]"
#define BUILD_TAGS "(?<=\\.so)\\.[0-9.]+$|\\.(cpython-|abi3)[^.]*|-[0-9a-f]{8}(?=\\.)"
static const char *const same_file[] = {"^$", VERSIONS, "^.*!", FOLDERS, (FOLDERS "|" BUILD_TAGS)};
#define SAME_LIBRARY FOLDERS "|" BUILD_TAGS "|[0-9]+"

typedef struct {
    const GPtrArray *all;
    GPtrArray *left; /* those with no match yet */
    gsize shared;
} ReleaseFiles;

static char *key_of(const ReleaseFiles *files, const Binary *binary, const GRegex *noise)
{
    g_autofree char *name = g_regex_replace_literal(noise, binary->path + files->shared, -1, 0, "", 0, NULL);
    return g_strconcat(name ? name : binary->path, " ", binary->machine, NULL);
}

static GPtrArray *only(gpointer binary)
{
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_add(list, binary);
    return list;
}

/* Takes the lists. */
static void add(GArray *found, FileMatch match, GPtrArray *before, GPtrArray *after)
{
    const Binary *named = (match == MATCH_DROPPED || !after->len ? before : after)->pdata[0];
    g_array_append_vals(found, &(Counterparts){match, before, after, named}, 1);
}

static void counterparts_clear(gpointer counterparts)
{
    g_ptr_array_unref(((Counterparts *)counterparts)->before);
    g_ptr_array_unref(((Counterparts *)counterparts)->after);
}

/* From a key to the list of files that have it. */
static GHashTable *index_files(const ReleaseFiles *files, const GPtrArray *binaries, const GRegex *noise,
                               gboolean with_code)
{
    GHashTable *index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < binaries->len; i++) {
        if (with_code && !binary_may_have_code(binaries->pdata[i]))
            continue;
        g_autofree char *key = key_of(files, binaries->pdata[i], noise);
        if (!g_hash_table_contains(index, key))
            g_hash_table_insert(index, g_strdup(key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(index, key), binaries->pdata[i]);
    }
    return index;
}

static void match_files(GArray *found, ReleaseFiles *old, ReleaseFiles *new, const char *pattern)
{
    g_autoptr(GRegex) noise = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) index = index_files(new, new->left, noise, FALSE);
    for (guint i = 0; i < old->left->len; i++) {
        g_autofree char *key = key_of(old, old->left->pdata[i], noise);
        GPtrArray *same = g_hash_table_lookup(index, key);
        if (!same || !same->len)
            continue;
        Binary *before = g_ptr_array_remove_index(old->left, i--), *after = g_ptr_array_remove_index(same, 0);
        g_ptr_array_remove(new->left, after);
        if (binary_may_have_code(before) || binary_may_have_code(after))
            add(found, MATCH_SAME, only(before), only(after));
    }
}

static void match_variants(GArray *found, FileMatch match, ReleaseFiles *files, const ReleaseFiles *others)
{
    g_autoptr(GRegex) noise = g_regex_new(SAME_LIBRARY, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) index = index_files(others, others->all, noise, TRUE);
    for (guint i = 0; i < files->left->len; i++) {
        Binary *binary = files->left->pdata[i];
        g_autofree char *key = key_of(files, binary, noise);
        GPtrArray *variants = g_hash_table_lookup(index, key);
        if (variants && binary_may_have_code(binary) && match == MATCH_DROPPED)
            add(found, match, only(binary), g_ptr_array_ref(variants));
        else if (variants && binary_may_have_code(binary))
            add(found, match, g_ptr_array_ref(variants), only(binary));
        if (variants || !binary_may_have_code(binary))
            g_ptr_array_remove_index(files->left, i--);
    }
}

static GPtrArray *copy_if(const GPtrArray *binaries, gboolean (*test)(const Binary *binary))
{
    GPtrArray *copy = g_ptr_array_new();
    for (guint i = 0; i < binaries->len; i++)
        if (!test || test(binaries->pdata[i]))
            g_ptr_array_add(copy, binaries->pdata[i]);
    return copy;
}

GArray *counterparts_find(const GPtrArray *before, const GPtrArray *after)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Counterparts));
    g_array_set_clear_func(found, counterparts_clear);
    g_autoptr(GPtrArray) old_left = copy_if(before, NULL), new_left = copy_if(after, NULL);
    ReleaseFiles old = {before, old_left, binaries_shared_length(before)},
                 new = {after, new_left, binaries_shared_length(after)};
    g_autoptr(GPtrArray) old_code = copy_if(before, binary_may_have_code),
                         new_code = copy_if(after, binary_may_have_code);
    if (old_code->len == 1 && new_code->len == 1) {
        add(found, MATCH_SAME, g_ptr_array_ref(old_code), g_ptr_array_ref(new_code));
        return found;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(same_file); i++)
        match_files(found, &old, &new, same_file[i]);
    match_variants(found, MATCH_DROPPED, &old, &new);
    match_variants(found, MATCH_VARIANT, &new, &old);
    if (old_left->len && new_left->len) {
        add(found, MATCH_SAME, g_ptr_array_ref(old_left), g_ptr_array_ref(new_left));
        return found;
    }
    for (guint i = 0; i < old_left->len; i++)
        add(found, MATCH_SAME, only(old_left->pdata[i]), g_ptr_array_new());
    for (guint i = 0; i < new_left->len; i++)
        add(found, MATCH_NEW_FILE, g_ptr_array_ref(old_code), only(new_left->pdata[i]));
    return found;
}
