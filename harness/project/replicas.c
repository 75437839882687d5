#include "project/replicas.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/tripwire.h"
#include "project/guard.h"

#define HIDDEN_ENDING ".hidden"

/* The parts that tests may change, and those that only say where the tree is. */
static const char *const own_parts[] = {BUILD_TREE_COPY, BUILD_TREE_OUTSIDE};
static const char *const setting_parts[] = {BUILD_TREE_TOOLKIT, BUILD_TREE_SETTINGS, BUILD_TREE_SCRATCH};

struct Replicas {
    const BuildTree *first;
    guint count;
    BuildTree *trees[REPLICAS_LIMIT];
    char *temporary[REPLICAS_LIMIT];
    gboolean hidden[G_N_ELEMENTS(own_parts)];
    Tripwire *wires[G_N_ELEMENTS(own_parts)];
    const char *fault; /* interned: why they cannot be made */
};

static void copied(const ChildResult *result, gpointer data)
{
    Replicas *replicas = data;
    g_autofree char *line = g_strndup(result->output, strcspn(result->output, "\n"));
    if (!child_succeeded(result))
        replicas->fault = text_intern(*line ? line : "cp failed");
}

static void add_parts(GPtrArray *names, const BuildTree *tree, const char *const *parts, gsize count)
{
    for (gsize i = 0; i < count; i++)
        words_add(names, files_exist_in(tree->folder->path, parts[i]) ? parts[i] : NULL, NULL);
}

/* All share the store of PTX, whose files are named by their content. */
static gboolean add_replica(Replicas *replicas, GPtrArray *parts, Pool *pool, GError **error)
{
    const BuildTree *first = replicas->first;
    guint index = replicas->count;
    g_autofree char *path = relocation_place(first->folder->path, index);
    LockedFolder *folder = locked_folder_take(path, LOCK_WAIT, TRUE, error);
    BuildTree *tree = folder ? build_tree_new(folder, first->original, first->project, error) : NULL;
    if (!tree)
        return FALSE;
    tree->mirror = first->mirror;
    tree->own_paths = first->own_paths;
    tree->results = first->results;
    tree->from_bundle = first->from_bundle;
    tree->temporary = TRUE;
    replicas->trees[replicas->count++] = tree;
    g_autofree char *store = build_tree_part(first, BUILD_TREE_PTX),
                    *link = build_tree_part(tree, BUILD_TREE_PTX);
    if (!files_link(link, store, error))
        return FALSE;
    replicas->temporary[index] = g_dir_make_tmp("archproof-XXXXXX", error);
    if (!replicas->temporary[index] || !build_tree_add_preload(tree, error))
        return FALSE;
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, "cp", "-a", "--reflink=auto", "-t", path, NULL);
    words_add_all(argv, words_strv(parts));
    pool_start(pool, &(ChildSpec){.argv = words_strv(argv), .folder = first->folder->path}, NULL, copied,
               replicas);
    return TRUE;
}

static void hide_first(Replicas *replicas)
{
    for (gsize i = 0; !replicas->fault && i < G_N_ELEMENTS(own_parts); i++) {
        g_autofree char *path = build_tree_part(replicas->first, own_parts[i]),
                        *hidden = g_strconcat(path, HIDDEN_ENDING, NULL);
        replicas->hidden[i] = rename(path, hidden) == 0;
        if (!replicas->hidden[i] && errno != ENOENT)
            replicas->fault = g_strerror(errno);
        else if (!(replicas->wires[i] = tripwire_new(path)))
            replicas->fault = "neither the cache's disk nor /dev/shm records when a link is followed";
    }
}

Replicas *replicas_new(const BuildTree *tree, guint count, Pool *pool, GError **error)
{
    g_autoptr(Replicas) replicas = g_new0(Replicas, 1);
    replicas->first = tree;
    g_autoptr(GPtrArray) parts = words_new();
    add_parts(parts, tree, own_parts, G_N_ELEMENTS(own_parts));
    add_parts(parts, tree, setting_parts, G_N_ELEMENTS(setting_parts));
    g_autoptr(GError) failure = NULL;
    while (replicas->count < count && add_replica(replicas, parts, pool, &failure))
        ;
    replicas->fault = failure ? text_intern(failure->message) : NULL;
    g_autoptr(Relocation) relocation = relocation_new(tree->folder->path, words_strv(parts));
    if (!pool_run(pool, error))
        return NULL;
    for (guint i = 0; !replicas->fault && i < count; i++)
        relocation_apply(relocation, i);
    hide_first(replicas);
    if (!replicas->fault)
        return g_steal_pointer(&replicas);
    if (replicas_uncover(replicas, error))
        g_set_error(error, REPLICAS_UNFIT, 0, "they cannot each have a copy: %s", replicas->fault);
    return NULL;
}

gboolean replicas_uncover(Replicas *replicas, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(own_parts); i++) {
        g_autofree char *path = build_tree_part(replicas->first, own_parts[i]),
                        *hidden = g_strconcat(path, HIDDEN_ENDING, NULL);
        g_clear_pointer(&replicas->wires[i], tripwire_free);
        if (!replicas->hidden[i])
            continue;
        /* A command may have put something in the link's place. */
        files_remove(path);
        if (rename(hidden, path) != 0)
            return error_set(error, STATUS_ENVIRONMENT, "cannot bring %s back: %s", path, g_strerror(errno));
        replicas->hidden[i] = FALSE;
    }
    return TRUE;
}

void replicas_free(Replicas *replicas)
{
    replicas_uncover(replicas, NULL);
    for (guint i = 0; i < replicas->count; i++) {
        build_tree_free(replicas->trees[i]);
        if (replicas->temporary[i])
            files_remove(replicas->temporary[i]);
        g_free(replicas->temporary[i]);
    }
    g_free(replicas);
}

const BuildTree *replicas_tree(const Replicas *replicas, guint index)
{
    return replicas->trees[index];
}

GStrv replicas_environment(const Replicas *replicas, guint index, const char *cache, GStrv env)
{
    const char *folder = replicas->trees[index]->folder->path;
    for (char **variable = env; *variable; variable++) {
        GString *text = g_string_new(*variable);
        g_string_replace(text, replicas->first->folder->path, folder, 0);
        g_free(*variable);
        *variable = g_string_free(text, FALSE);
    }
    g_autofree char *shared = files_resolve(cache), *temporary = files_resolve(replicas->temporary[index]);
    g_autofree char *places = g_strjoin("\n", folder, temporary, shared, "/proc", "/sys", "", NULL);
    return g_environ_setenv(g_environ_setenv(env, PRELOAD_OWN_PLACES, places, TRUE), "TMPDIR", temporary,
                            TRUE);
}

const char *replicas_breach(const Replicas *replicas)
{
    for (gsize i = 0; i < G_N_ELEMENTS(own_parts); i++)
        if (tripwire_is_tripped(replicas->wires[i]))
            return "the tests go to the folder where the project was built, by a path that a copy cannot "
                   "change";
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < replicas->count; i++) {
        g_autoptr(GPtrArray) paths = guard_notes(replicas->trees[i], NOTE_ELSEWHERE);
        for (char **path = words_strv(paths); *path; path++) {
            if (g_hash_table_add(seen, g_strdup(*path)))
                continue;
            g_autofree char *text =
                g_strdup_printf("more than one writes to %s, which is outside their copies", *path);
            return text_intern(text);
        }
    }
    return NULL;
}
