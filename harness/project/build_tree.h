/* Where one toolchain builds a project: a folder in the cache that is emptied for each run, and then holds a
 * fresh copy and all that the run learns of it. */
#pragma once

#include "base/locked_folder.h"
#include "checkout/snapshot.h"
#include "matrix/unit.h"
#include "project/systems.h"
#include "wrapper/tree_parts.h"

typedef struct {
    LockedFolder *folder; /* NULL while it waits elsewhere to be timed */
    char *original, *top; /* the user's checkout, and its copy */
    char *project, *copy; /* the project's folder in each of those */
    char *toolkit;
    const char *mirror;   /* NULL, or where `original` is another commit: the folder that stands for `/` */
    TextList own_paths;   /* the cache and the logs, which may be in the checkout */
    const char *results;  /* likewise */
    gboolean from_bundle; /* it was built on another host, perhaps */
    gboolean temporary;   /* it goes when it is freed */
} BuildTree;

/* Names the tree. Compilers see its path, so it is the same in every run and for all checkouts of one name.
 */
Digest build_tree_key(const Toolchain *toolchain, const char *original);

/* Takes the folder, and empties it. `project` is `original` or lies in it. */
BuildTree *build_tree_new(LockedFolder *folder, const char *original, const char *project, GError **error);
void build_tree_free(BuildTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildTree, build_tree_free)

/* The path of a part. The caller frees it. */
char *build_tree_part(const BuildTree *tree, const char *name);

typedef struct {
    const Unit *unit;
    const Snapshot *snapshot;
    const Commands *commands;
    const TargetSet *widened; /* this and the rest are as in WrapperSettings */
    const char *cache;
    gboolean isolate;
} TreeFilling;

/* Copies the project, and lays out the toolchain. */
gboolean build_tree_fill(const BuildTree *tree, const TreeFilling *filling, GError **error);
/* A part of that: the library that its commands preload. */
gboolean build_tree_add_preload(const BuildTree *tree, GError **error);
/* For a tree from a bundle, which carries nothing from outside the project. */
gboolean build_tree_fetch_outside(const BuildTree *tree, guint64 limit, GError **error);

/* Whether the user's checkout is on this host, beside the tree. `tree` may be NULL. */
gboolean build_tree_has_checkout(const BuildTree *tree);
/* The checkout's path for one in the copy, or NULL if it is not in the copy; and back. The caller frees them.
 */
char *build_tree_to_checkout(const BuildTree *tree, const char *path);
char *build_tree_to_copy(const BuildTree *tree, const char *path);

/* A path as seen from the project's folder, if it is in the copy. Interned. */
const char *build_tree_name(const BuildTree *tree, const char *path);

/* A tool's output with the project's own paths, and `~` for the home folder. Relative ones start from
 * `folder`, unless that is NULL. `tree` and `text` may be NULL too. Interned. */
const char *build_tree_translate(const BuildTree *tree, const char *folder, const char *text);

/* A shell line that runs a command in the copy, under its toolchain. Interned. */
const char *build_tree_command(const BuildTree *tree, const char *command);
