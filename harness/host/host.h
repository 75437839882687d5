/* What this machine has: toolkits, host compilers, CUB versions and GPUs, found on first use.
 * The host owns everything that it returns, and returns one object for one thing. */
#pragma once

#include "base/hash.h"
#include "cuda/dialect.h"
#include "host/driver.h"

typedef struct {
    char *version;      /* "12.9.86" */
    char *nvcc;         /* absolute */
    char *root;         /* links resolved; /usr for a distribution's package, so not all under it is CUDA's */
    GStrv include_dirs; /* that nvcc adds, links resolved */
    GStrv library_dirs; /* where its libraries are, links resolved, without the stubs */
    char *cub_version;  /* the bundled one, or NULL */
    int newest_gcc;     /* the highest major version that it accepts; 0 if it states none */
    int newest_clang;   /* likewise */
    TargetSet *targets; /* every cubin and PTX target that it accepts */
    Digest identity;    /* changes when nvcc, its profile or any of its tools does */
} Toolkit;

typedef struct {
    char *name;         /* "gcc-12.2.0" or "clang-14.0.6" */
    char *path;         /* absolute, for -ccbin */
    GStrv include_dirs; /* its own search path, absent folders included */
    Digest identity;    /* changes when the driver, the compiler proper or the assembler does */
} HostCxx;

typedef struct {
    char *version;        /* "2.8.5" */
    char *thrust_version; /* NULL for a lone CUB */
    GStrv include_dirs;   /* for -I; a CCCL checkout has three */
} Cub;

typedef struct Host Host;

/* Answers from tools are kept under `cache_folder`, so that asking again starts none. NULL is the default
 * folder. */
Host *host_new(const char *cache_folder);
void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)

const char *host_cache_folder(const Host *host);

/* The environment for compilers: the C locale, and none of the variables that change a build unseen. */
char *const *host_build_environment(Host *host);
/* The names of those that were set, for a notice. */
char *const *host_ignored_variables(Host *host);

/* All that were found, oldest first, one for each version. */
const GPtrArray *host_toolkits(Host *host);
const GPtrArray *host_cxxs(Host *host);
const GPtrArray *host_cubs(Host *host);

/* Strings: why tools that those lists came across were left out of them. */
const GPtrArray *host_faults(const Host *host);

/* `spec` is a version or a prefix; NULL is the default. An absent one is STATUS_ENVIRONMENT, with the remedy.
 */
const Toolkit *host_toolkit(Host *host, const char *spec, GError **error);
/* `spec` is a name or a path; NULL is the default for this toolkit. */
const HostCxx *host_cxx(Host *host, const char *spec, const Toolkit *toolkit, GError **error);
/* `spec` is a version or an include folder. */
const Cub *host_cub(Host *host, const char *spec, GError **error);
const Driver *host_driver(Host *host, GError **error);

/* With no GPU, puts `fallback`, if there is one, in the place of the list's `native`, and notes that. */
gboolean host_fall_back(Host *host, ArchList *list, const ArchList *fallback, GPtrArray *notes,
                        GError **error);
/* The list's targets with its keywords resolved. `toolkit` may be NULL if the list needs none. */
TargetSet *host_resolve_archs(Host *host, const ArchList *list, const Toolkit *toolkit, GError **error);

/* Whether `-l<name>` finds the toolkit's own library, such as "cublas" or "cufft_static". */
gboolean toolkit_has_library(const Toolkit *toolkit, const char *name);

/* The `archproof add` command that supplies those of these that the toolkit lacks, interned; NULL if it
 * would supply none. A name is a header as it is included, or a library as -l takes it. */
const char *toolkit_add_line(const Toolkit *toolkit, char *const *names);
/* The same for the files that a compiler, a linker or a build system says are missing. */
const char *toolkit_add_line_for(const Toolkit *toolkit, const char *diagnostic);

/* Whether the compiler is within the limits that the toolkit states. */
gboolean toolkit_accepts_cxx(const Toolkit *toolkit, const HostCxx *cxx);

/* The version that a cub/version.cuh or thrust/version.h states, as "2.8.5", or NULL. The caller frees it. */
char *cub_read_version(const char *header);
