/* Copies of a built tree, for tests that run side by side. Each is a tree of its own at another path.
 * Meanwhile the first tree's files are out of reach, so a run that still has their path is found out. */
#pragma once

#include "base/pool.h"
#include "project/build_tree.h"
#include "project/relocation.h"

#define REPLICAS_LIMIT RELOCATION_PLACES

/* The domain of an error that only says why there can be none. */
#define REPLICAS_UNFIT (g_quark_from_static_string("replicas-unfit"))

typedef struct Replicas Replicas;

/* Runs the pool. */
Replicas *replicas_new(const BuildTree *tree, guint count, Pool *pool, GError **error);
/* Removes them, and brings the first tree back. */
void replicas_free(Replicas *replicas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replicas, replicas_free)

const BuildTree *replicas_tree(const Replicas *replicas, guint index);
/* Takes an environment that was made for the first tree, and returns it for that copy, with a folder for
 * temporary files. `cache` holds what archproof's processes may share. */
GStrv replicas_environment(const Replicas *replicas, guint index, const char *cache, GStrv env);

/* How the commands have left their own copies, so that none of them can be believed; or NULL. Interned. */
const char *replicas_breach(const Replicas *replicas);

/* Once the commands have ended: brings the first tree back, and keeps the copies. */
gboolean replicas_uncover(Replicas *replicas, GError **error);
