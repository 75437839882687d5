/* The device code of one file. */
#pragma once

#include "cuda/facts.h"
#include "cuda/fatbin.h"
#include "inspect/kernels.h"

/* Patterns for `accept` that are words, not globs. */
#define ACCEPT_SPECIFIC "arch-specific"
#define ACCEPT_UNKNOWN "unknown"
#define ACCEPT_UNOPENED "unopened"
#define ACCEPT_TAG "cuda-tag"

typedef struct {
    const char *name; /* interned: "sm_90", "compute_90" or "lto_90" */
    ImageKind kind;
    Target target;
    guint images, relocatable_images;
    guint64 bytes;                /* of both, as stored */
    const KernelFigures *kernels; /* with ScanOptions.kernels */
} ImageCount;

typedef enum {
    ROLE_PLAIN,
    ROLE_LINKED, /* a device link's cubins: where none suits, the driver links the inputs afresh */
    ROLE_INPUT,  /* relocatable code of a file that has such a link, loaded only through it */
} LinkRole;

/* Fatbins that load alike. Those that define nothing are in no group. */
typedef struct {
    TargetSet *targets;
    int isa;         /* of its newest PTX, or 0 */
    TargetSet *zstd; /* those that are packed with it: cuBLAS 12.9 packs only Blackwell's so */
    gboolean concat, has_lto;
    LinkRole role;
    gboolean accepted; /* the user lets it be missing on some GPUs */
    guint fatbins;
    guint64 bytes;

    gboolean hole;        /* it fails on a GPU where other code loads */
    guint sampled;        /* how many of its fatbins were unpacked for `kernels` and `specific` */
    GPtrArray *kernels;   /* plain names, each once */
    GPtrArray *members;   /* of an archive */
    const char *specific; /* the evidence that it is meant for its own archs alone, or NULL */
} FatbinGroup;

typedef struct {
    char *path;              /* "dist/x.whl!pkg/libx.so" for a member of a package */
    const char *kind;        /* "shared object" */
    const char *machine;     /* "x86-64" or "AArch64"; NULL for bare device code and other machines */
    int toolkit;             /* the newest CUDA that it shows signs of, as 12040, or 0 */
    GPtrArray *needs;        /* the CUDA libraries that it is linked to */
    GArray *counts;          /* ImageCount, in the order of targets */
    GPtrArray *groups;       /* FatbinGroup */
    TargetSet *link_targets; /* the cubins of its device links, even empty ones */
    gboolean never_linked;   /* the loader will miss the symbols that a device link would have made */
    char *unknown;           /* why some of its device code cannot be judged, or NULL */
} Binary;

/* Some CUDA that is newer than all in the facts. */
#define CUDA_PAST_TABLE (facts_newest_toolkit()->cuda + 1)

typedef struct {
    int driver; /* the newest CUDA that it knows, as 12040, or CUDA_PAST_TABLE; 0 is new enough for anything
                 */
    gboolean no_jit;
} Conditions;

/* What counts as a hole. They are found, and their kernels named, while the file is in memory. */
typedef struct {
    Conditions conditions;
    GStrv accept;     /* patterns for code that may be missing on some GPUs; may be NULL */
    gboolean kernels; /* also unpack every image, for each kernel's figures */
} ScanOptions;

Binary *binary_new(const char *path);
void binary_free(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

/* An empty group, which takes these sets. */
FatbinGroup *binary_add_group(Binary *binary, TargetSet *targets, TargetSet *zstd);

gboolean binary_has_code(const Binary *binary);
gboolean binary_may_have_code(const Binary *binary); /* it has, or some that cannot be judged */
gboolean binary_is_object(const Binary *binary);

/* How much of their paths all share, up to a slash or "!"; 0 for a single binary. */
gsize binaries_shared_length(const GPtrArray *binaries);

/* The targets that it offers a driver. The caller frees them. */
TargetSet *binary_targets(const Binary *binary);
