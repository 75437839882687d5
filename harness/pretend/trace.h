/* Reads the trace that the shim writes. */
#pragma once

#include "base/text.h"
#include "pretend/trace_format.h"

typedef struct {
    int id;
    GStrv ctest; /* by TraceCtestWord; NULL unless CTest started it or an ancestor */
} TraceProcess;

/* The members are those of TraceHeader and TraceString. Strings are interned, and never NULL. */
typedef struct {
    TraceType type;
    const TraceProcess *process;
    TestRunner runner;
    const char *test, *kernel, *file, *text;
    Origin origin;
    int result, threads;
    gboolean from_runtime, lasting;
} TraceRecord;

typedef struct {
    GPtrArray *records;               /* TraceRecord, in the order of their writing */
    GPtrArray *processes;             /* TraceProcess */
    GHashTable *by_id;                /* the last of them with each id */
    gsize read;                       /* bytes of the file */
    gboolean lost;                    /* a process could not write a record */
    gboolean denied, saw_free_memory; /* these two types are of no test, and are not among the records */
} Trace;

Trace *trace_new(void);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* Replaces the records with those that the file has gained since the last call. */
void trace_read(Trace *trace, const char *path);

/* Whether it tells of a fault that its own test caused. */
gboolean trace_is_fault(const TraceRecord *record);

/* The first of that type among `records`, which may be NULL; or NULL. */
const TraceRecord *trace_find(const GPtrArray *records, TraceType type);
