/* What `archproof add` installs. A part is one prefix: a toolkit with libraries, a CCCL, a CUB, a GCC or a
 * driver. A prefix is never changed: to gain a library, it is made again. */
#pragma once

#include "host/host.h"
#include "host/store.h"

typedef struct {
    const char *name;    /* "cuda" */
    const char *package; /* the conda package that carries its version */
    const char *others;  /* the packages that it needs besides, separated by spaces */
    guint numbers;       /* how many numbers of the version name its folder, at least */
    const char *option;  /* that selects it, up to its version */
} PartKind;

extern const PartKind *const toolkit_kind;

typedef struct {
    const PartKind *kind;
    char *version;        /* as asked for; NULL is the newest */
    GPtrArray *libraries; /* conda packages */

    /* Set by `part_plan`. */
    char *prefix;
    gboolean from_wheels;
    GPtrArray *specs;  /* for micromamba or pip; empty if the prefix has it all already */
    GPtrArray *lacked; /* conda packages of the usual components, which it could not get */
    guint64 size;      /* bytes of its packages, packed; 0 for wheels, whose sizes pip does not tell */
    guint64 download;  /* bytes of those that micromamba's cache lacks */
} Part;

/* Reads words such as cuda=12.4, cublas and gcc=14 into a list of Part. A library goes to the toolkit that
 * it names (cublas=12.4), else to each one in `words`, else to the release of the default toolkit. */
GPtrArray *parts_parse(Host *host, char *const *words, GError **error);

/* Asks an installer only if something is missing: micromamba, then pip for a toolkit that it cannot get. */
gboolean part_plan(Part *part, const StoreLock *store, GError **error);
gboolean part_install(const Part *part, const StoreLock *store, GError **error);

/* The names of the usual components that an installed toolkit lacks, or NULL. The caller frees it. */
char *part_lacks(const Part *part);

/* The version in its folder's name. */
const char *part_folder_version(const Part *part);
