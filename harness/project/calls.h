/* The log of a project's nvcc calls: a file for each call that compiles CUDA. A later call for the same
 * sources and output replaces it, so that the log describes the whole tree after a build that compiled only
 * part. */
#pragma once

#include "base/json.h"

/* The first words of a failed link, by nvlink or the host's linker. */
#define LINK_FAILURE                                                                                         \
    "(?m)^ *nvlink (?:error|fatal)|: undefined reference to |: multiple definition of |"                     \
    "^ *\\S*\\bld(?:\\.\\w+)?: (?!warning|skipping|NOTE|.*: warning|.*in function)|: ld returned "           \
    "\\d|linker "                                                                                            \
    "command failed"

enum { CALL_UNFINISHED = -1 };

/* Lists are of the `words_new` kind, and paths are absolute. */
typedef struct {
    char *nvcc, *folder;
    char *output;       /* NULL if it names none */
    GPtrArray *words;   /* with response files and nvcc's variables spelled out */
    GPtrArray *sources; /* those with device code */
    gint64 started;     /* microseconds, by the wall clock */
    int status;
    char *diagnostic; /* its standard error, or NULL */
    double cpu_seconds;
    GPtrArray *reads; /* the CUDA files that its tools opened, and the project's that nvcc itself did */
    json_t *figures;  /* see images.h */
} NvccCall;

/* Takes a command apart. NULL if it compiles no CUDA, or is a build system's trial of the compiler. */
NvccCall *call_new(const char *nvcc, char *const *words, const char *folder);
void call_free(NvccCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NvccCall, call_free)

gboolean call_store(const NvccCall *call, const char *log, GError **error);
void call_forget(const NvccCall *call, const char *log);

/* A list of NvccCall, ordered by output. */
GPtrArray *calls_load(const char *log);

/* The paths that the preloaded library has linked to in a folder, sorted. */
GPtrArray *calls_list_reads(const char *folder);
