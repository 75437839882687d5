/* A unit: one kernel or user source under one toolchain. The selection owns all of it. */
#pragma once

#include "host/host.h"
#include "results/cell.h"

typedef struct {
    const Toolkit *toolkit;
    const HostCxx *host_cxx;
    gboolean cxx_was_chosen; /* the user named it, be it the default one */
    const Cub *cub;          /* NULL for the bundled one */
    const char *std;         /* "17"; NULL for nvcc's own */
    const char *flags;       /* as the cell's key shows them */
    GStrv flag_words;
    gboolean all_cuda;  /* they had `-x cu` */
    const char *config; /* the name of a project's configuration, or NULL */
    const char *id;     /* interned; shared by toolchains whose cells have the same key */
} Toolchain;

/* An nvcc call that a project's build is making now. It is an entry as written that also leaves its files
 * where the build expects them. Paths are absolute. */
typedef struct {
    char *const *argv, *const *env;    /* as the build gave them */
    char *const *words;                /* its flags, with response files and nvcc's variables spelled out */
    TextList variables;                /* NAME=VALUE, for those that change a build unseen */
    const char *output;                /* NULL if it is not known */
    const char *dependencies, *target; /* the file of -MD and its rule's target, or NULL */
    gboolean temporary_output, temporary_folder; /* their names differ in each run, and decide nothing */
    gboolean keeps_own;                          /* it says itself where nvcc's intermediate files go */
    gboolean blames;                             /* if it fails, each target is to be built alone */
    guint threads;                               /* how many steps it may run at once; 0 if only nvcc knows */
    const char *not_cached;                      /* why it must not be, or NULL */

    /* The engine fills in the rest. */
    gboolean succeeded, from_cache;
    int status;                 /* nvcc's */
    const char *said;           /* all that it printed */
    OtherToolkit other_toolkit; /* whose file it read */
    TextList cuda_files;        /* the .cu files that it read */
} LiveCall;

typedef struct {
    const char *name;   /* relative to the root */
    const char *path;   /* absolute */
    const char *folder; /* where it compiles, which relative paths in all flags start from */
    GStrv
        flags; /* its own, before the toolchain's; none for arch, -ccbin, -std, -x, output or dependencies */
    const char *problem; /* why a database entry cannot be rebuilt, or NULL */
    const char *variant; /* tells entries for one file apart, in the cells' `flags`; or NULL */
    gboolean gnu;        /* a host entry whose own standard is gnu++N rather than c++N */
    TextList written;    /* an entry's own command without its outputs, if it is to be judged just so */
    LiveCall *live;      /* what runs in its place, or NULL */
    TextList own_flags;  /* while selecting: `flags` with the toolkit's paths as the entry has them, if they
                            differ */
    gboolean own_paths;  /* the cell's toolkit is the entry's own, so nothing is added to its include path */
} Source;

typedef enum {
    UNIT_CORPUS,     /* a corpus kernel */
    UNIT_SOURCES,    /* a user's files: linked and run if they define `main` or the kernel entry point */
    UNIT_ENTRIES,    /* CUDA entries of a database: never run, cells for each source, device-linked if
                        relocatable */
    UNIT_HOST_ENTRY, /* a C or C++ entry, for target `host`; `flags` are the host compiler's */
    UNIT_PROJECT, /* a project's own build and tests; its one target is `host` unless archs were asked for */
} UnitKind;

/* A project in one configuration. Each is NULL where the user gave none. */
typedef struct {
    const char *folder; /* absolute, with links resolved */
    const char *build, *test, *bench;
    TextList copies;     /* globs for files to copy though git ignores them */
    const char *preset;  /* a configure preset of CMake's */
    const char *cmake;   /* shell text: more arguments for the default CMake build's first step */
    TextList ships;      /* globs for the files that it ships, among those that it builds */
    TextList env;        /* NAME=VALUE, for all its commands */
    gboolean force_arch; /* each nvcc call builds the unit's targets in place of its own */
} Project;

typedef struct Needs Needs;
typedef struct Subject Subject;

typedef struct {
    UnitKind kind;
    const char *name;   /* the cells' `kernel`, except for UNIT_ENTRIES */
    GPtrArray *sources; /* Source */
    const Toolchain *toolchain;
    TargetSet *targets;
    GStrv libraries;        /* names for -l that the source declares; may be NULL */
    const Needs *needs;     /* NULL if it declares none */
    gboolean not_linked;    /* relocatable entries whose build target is unknown or only partly selected */
    const Project *project; /* NULL except for UNIT_PROJECT */
    gboolean is_kernel;     /* it includes the kernel header, and so is built for a shared object */
    gboolean linked;        /* the user has said that its files make one program */
    gboolean uses_cccl;     /* its includes seem to reach CUB or Thrust */
    const Subject *subject; /* for selecting alone */
} Unit;

/* How many cells the unit has for each target: one for each source of UNIT_ENTRIES, else 1. */
guint unit_rows(const Unit *unit);

/* A guess at its compile time, where 1 is a light kernel for one target. */
gint64 unit_cost(const Unit *unit);
/* A cell with only its key, without a GPU, and `unmet_need` set. */
Cell unit_cell(const Unit *unit, guint row, Target target);

/* The same for all its cells in turn, row by row. */
guint unit_cell_count(const Unit *unit);
Cell unit_cell_at(const Unit *unit, guint index);

/* The part of the key that a toolchain decides. */
void toolchain_key(const Toolchain *toolchain, Cell *cell);

void unit_free(gpointer data);
