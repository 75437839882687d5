/* What the files of this folder share. */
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
/* What `-arch=all` or `-arch=all-major` builds. */
gboolean toolkit_expand(Host *host, const Toolkit *toolkit, const char *word, TargetSet *into,
                        GError **error);

/* The version by which `archproof add` knows it: "12.9", unless it was added by a longer one. */
char *toolkit_release(const Toolkit *toolkit);

void toolkit_free(gpointer data);
void cxx_free(gpointer data);
void cub_free(gpointer data);
