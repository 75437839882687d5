/* The log of a project's nvcc calls: a file for each source that a call compiles. A later call for the same
 * source and output replaces one that failed, as when a build tries again with other flags. One that
 * succeeded stays, since its code may have gone into a library. */
#pragma once

#include "results/cell.h"

/* A call with this output is replaced only by one for the same targets. */
#define CALLS_NO_OUTPUT "/dev/null"
/* That of a call that prints its PTX. One that fails is taken for a tryout. */
#define CALLS_PRINTED "/dev/stdout"

/* Strings are interned, and paths absolute. */
typedef struct {
    const char *source, *folder;
    const char *output; /* of the whole call; its folder if it names none */
    const char *made;   /* what this source was to become, or NULL */
    TextList words;     /* nvcc and its flags, spelled out */
    gboolean failed;    /* or has not ended */
    gboolean from_cache;
    const char *said;      /* all that it printed; NULL until it has ended */
    const char *fault;     /* of the machine, which stopped it; or NULL */
    const char *other_cxx; /* a host compiler that it named in place of the toolchain's, or NULL */
    gboolean blamed;       /* each target was then built alone */
    TextList cuda_files;   /* the .cu files that it read */
    TextList fatbins;      /* those in what it made; see fatbin_marks.h */
    gint64 stored;         /* set by `calls_load` */
    GArray *cells;         /* Cell: one for each target */
} LoggedCall;

/* `log` is a folder. */
gboolean calls_store(const char *log, const LoggedCall *call, GError **error);

/* An array of LoggedCall, ordered by output and source. Of the calls that share both, only one has a cell for
 * a target: one that failed, or else the last. */
GArray *calls_load(const char *log);

/* The same for the calls that failed at least `age` microseconds ago and have not been made again. Each is
 * given only once. */
GArray *calls_take_failures(const char *log, gint64 age);

/* Adds the name of each call that has ended to a set that owns them. Those that it has are not read again. */
void calls_note_ended(const char *log, GHashTable *names);
