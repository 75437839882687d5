/* A bundle: what a GPU host with no compiler needs to run a build. It is a folder of
 *   bundle.json    its format, the build's run record, the expectations and any untried cells; written last
 *   cells.jsonl    each cell as the build left it, failures too, with the name of its binary
 *   binaries/      each unit once, for all its targets, named by its digest
 *   ptx/           the PTX behind their cubins (ptx_store.h)
 *   lib/TOOLKIT/   that toolkit's CUDA runtime
 *   trees/         a project's built tree for each toolchain, as a tar file named by its digest */
#pragma once

#include "build/built.h"
#include "results/run.h"

#define BUNDLE_FORMAT 3

/* A project's built tree, which goes with its `(test)` cell, or else with its `(bench)`. */
typedef struct {
    const char *path;     /* of the folder that it was built in, which its files name */
    const char *original; /* the checkout that it has a copy of */
    const char *project;  /* the project's folder, which is that or lies in it */
    const char *test;     /* NULL if it has none */
    TargetSet *targets;
    const char *archive; /* set by loading */
    TextList env;        /* as in Project */
    const char *bench;   /* may be NULL */
} BundledTree;

typedef struct BundleWriter BundleWriter;

/* A bundle may be replaced; any other folder with something in it may not. */
gboolean bundle_check_folder(const char *folder, GError **error);
/* One that another run is writing is STATUS_INPUT. */
BundleWriter *bundle_create(const char *folder, GError **error);
/* For the code of a project that not every user may read. */
gboolean bundle_make_private(BundleWriter *writer, GError **error);
gboolean bundle_add(BundleWriter *writer, const Toolkit *toolkit, const Built *built, GError **error);
/* `names` are the parts of its folder to carry. */
gboolean bundle_add_tree(BundleWriter *writer, const Toolkit *toolkit, const Cell *cell,
                         const BundledTree *tree, const char *const *names, GError **error);
/* `untried` is as in results/untried.h; its runs are no concern of a bundle's. */
gboolean bundle_finish(BundleWriter *writer, const Run *run, const GArray *rules, const GPtrArray *untried,
                       GError **error);
void bundle_writer_free(BundleWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BundleWriter, bundle_writer_free)

typedef struct {
    char *folder; /* absolute */
    Run *run;
    GArray *rules;     /* ExpectRule */
    GArray *built;     /* Built */
    GArray *untried;   /* Built, with only a cell as in results/untried.h */
    GHashTable *trees; /* Cell to BundledTree */
} Bundle;

/* Whether a path is meant as a bundle, whole or not. */
gboolean bundle_is_at(const char *path);

/* Checks every binary and tree against its digest. */
Bundle *bundle_load(const char *folder, GError **error);
void bundle_free(Bundle *bundle);

/* Fills the folder `tree->path`, which must be held and empty. */
gboolean bundle_unpack_tree(const BundledTree *tree, GError **error);
