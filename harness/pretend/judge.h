/* What its own records make of the outcome of a test, a program or a kernel. */
#pragma once

#include "pretend/platform.h"
#include "pretend/trace.h"
#include "results/cell.h"

typedef enum {
    JUDGED_KERNEL,         /* in a worker, which has checked its launches */
    JUDGED_LIBRARY_KERNEL, /* the same, whose work is a library's, be that linked statically */
    JUDGED_PROGRAM,        /* any refusal or fault fails it */
    JUDGED_TEST,           /* or a whole test command; it may provoke errors on purpose */
} JudgedKind;

typedef struct {
    JudgedKind kind;
    const Platform *platform;
    const GPtrArray *records;   /* TraceRecord: its own */
    const TraceRecord *legacy;  /* a doubt that came before it and may have outlasted its own test; or NULL */
    gboolean lost;              /* as in Trace */
    gboolean launches_natively; /* on the real GPU as itself, the test launched the project's kernels */
} Judged;

/* Amends a cell whose outcome is the word of the test or program itself. It may fail, or become `built` with
 * the reason. Refusals and faults join its diagnostic or its warnings. */
void judge_cell(const Judged *judged, Cell *cell);

/* Warns of the code that ran as it would on the real GPU. */
void judge_warn_of_native_code(const Judged *judged, Cell *cell);

/* Whether `judge_cell` took its verdict away because the pretence was not whole. */
gboolean judge_doubted(const Cell *cell);

/* Whether a judged cell failed in a way that another process may have caused, or may have left its work to
 * another run's server. archproof's own refusal, after which it launched nothing, is sure, as is a
 * compiler's. */
gboolean judge_is_unsure(const Judged *judged, const Cell *cell);

/* Takes a cell's outcome, and all that came with it, away. A NULL `sentence` is the reason's own. */
void judge_withdraw(Cell *cell, Reason reason, const char *sentence);

/* The project's own kernels among the launches, sorted. */
TextList judge_launched(const GPtrArray *records);
/* For `Cell.largest_blocks`, in the order of `launched`. */
TextList judge_largest_blocks(const GPtrArray *records, TextList launched);
