/* Everything outside the toolchain's tools that a unit's build depended on. */
#pragma once

#include "base/json.h"
#include "matrix/headers.h"
#include "matrix/unit.h"
#include "reuse/roots.h"

/* Of the files that the linker opened, outside the toolkit. */
typedef struct {
    Digest content;
    gboolean hold_relocatable; /* device code, which nvlink takes up */
    gboolean hold_archs;       /* as `inputs_names_hold_archs` says */
} Libraries;

typedef struct {
    Headers *headers;
    const Unit *unit;
    const char *work_folder;  /* what lies in it is no input; may be NULL */
    GHashTable *read;         /* Header to its diagnostic as another toolkit's file, or NULL */
    GHashTable *linked;       /* every path that the linker tried, found or not, as it spelled it */
    gboolean reads_arch_list; /* the user's code depends on which other targets are built with it */
    gboolean links_own;       /* flags give the linker more than the libraries of the toolkit and of C */
    gboolean host_lto;        /* objects are not machine code until they are linked */
    gboolean device_lto;
    Libraries libraries;    /* see `inputs_libraries` */
    gboolean hidden;        /* flags make compilers read files that they do not report, such as plugins */
    const char *not_cached; /* interned: why the same files may give another result, or NULL */
    const char *cub_version, *thrust_version, *cub_path; /* interned */
    Roots roots;
    /* Its result answers for no other folder: its code can see a root, or it read a file that lies in none.
     */
    gboolean stays;
} Inputs;

Inputs *inputs_new(Headers *headers, const Unit *unit);
void inputs_free(Inputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, inputs_free)

/* Keeps the unit's result out of the cache. The first reason is the one that its cells show. */
void inputs_doubt(Inputs *inputs, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each notes the files that a tool's output names, and returns a diagnostic if one is another toolkit's, else
 * NULL. The inputs own it. The preprocessor ran in `folder`. `digest`, which may be NULL, is of its text,
 * without the roots unless its code can see one. */
const char *inputs_add_preprocessed(Inputs *inputs, const char *path, const char *folder, Digest *digest);
const char *inputs_add_linker_log(Inputs *inputs, const char *path);

/* Hashes a preprocessed text without its line numbers. FALSE if its code can see them. */
gboolean inputs_hash_code(Inputs *inputs, Hash *hash, const char *path);

/* Each notes whether a program could see a root in this output. */
void inputs_add_ptx(Inputs *inputs, const char *path);
void inputs_add_binary(Inputs *inputs, const char *path);

/* A name in `linked`, from the first source's folder, where links run. The caller frees it. */
char *inputs_linked_path(const Inputs *inputs, const char *name);
/* Only once a link has ended. */
const Libraries *inputs_libraries(Inputs *inputs);
gboolean inputs_file_holds(const char *path, const char *text);
/* Whether an object or library has names with an arch list in them, as Thrust's and CUB's are. */
gboolean inputs_names_hold_archs(const char *path);

/* The lists of files; NULL if the result must not be kept. */
json_t *inputs_to_json(const Inputs *inputs);
/* `earlier` are the roots that the lists were made under. */
void inputs_add_json(Inputs *inputs, const json_t *lists, TextList earlier);

/* Changes when a file does, and when any name that they include would now be found elsewhere. With `careful`,
 * it is FALSE if a file has changed since the run began. `cub` stands in for the toolchain's, and may be
 * NULL. */
gboolean inputs_digest(const Inputs *inputs, const Cub *cub, gboolean careful, Digest *digest);
