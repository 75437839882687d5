/* What the files of this folder share. Callers free the strings. */
#pragma once

#include "host/host.h"

struct Host {
    char *cache_folder;
    GStrv environment;
    GPtrArray *ignored_variables;
    GPtrArray *faults;
    GPtrArray *known_toolkits, *known_cxxs, *known_cubs; /* own all that has been asked for */
    GHashTable *cxx_by_path;
    GPtrArray *toolkits, *cxxs, *cubs; /* the results of the searches; NULL before them */
    Driver *driver;
};

/* The toolkit of an nvcc, or of a wrapper around one. */
const Toolkit *toolkit_probe(Host *host, const char *nvcc, GError **error);

/* Adds the nvcc of each toolkit that pip put in a Python environment, or in a folder of packages. */
void wheels_find(GPtrArray *paths, const char *folder);
/* Wheels have libcublas.so.13 and no libcublas.so, which -lcublas needs. For such a toolkit, a folder in the
 * cache that has those names; else NULL. */
char *wheels_link_folder(Host *host, const char *root);

/* The version by which `archproof add` knows it: "12.9", unless it was added by a longer one. */
char *toolkit_release(const Toolkit *toolkit);

/* The path of `name` in the first of the folders that has it, or NULL. */
char *toolkit_find_file(char *const *folders, const char *name);

void toolkit_free(gpointer data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolkit, toolkit_free)

/* Runs a tool in the build environment. NULL if it does not exit by itself; else `*succeeded` tells how. */
char *tool_run(Host *host, char *const *argv, gboolean *succeeded, GError **error);

/* What was kept for this command and this state of the tool. An absent or damaged entry is NULL. */
char *tool_cache_get(Host *host, char *const *argv, Digest state);
void tool_cache_put(Host *host, char *const *argv, Digest state, const char *answer);

/* Recalls, or runs and keeps. A command that fails is an error. */
char *tool_run_cached(Host *host, char *const *argv, Digest state, GError **error);

/* Sets an error that quotes the last line of a tool's output. */
void tool_set_error(GError **error, const char *tool, const char *output);

/* Whether `tool` only stands in front of `real`, the program that answered, as a script or ccache does. */
gboolean tool_is_wrapper(const char *tool, const char *real);

/* Hashes the stamp of the file that `path` leads to. */
void tool_stamp(Hash *hash, const char *path);

/* The first program of this name in a list of folders like PATH, made absolute, or NULL. */
char *tool_find(const char *name, const char *folders);

/* Adds the programs that match a glob(3) pattern under `folder`, whose own name is taken literally. */
void tool_glob(GPtrArray *paths, const char *folder, const char *pattern);
