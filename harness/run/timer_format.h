/* What archproof and the library in shim/timer/ say to each other. Each process that launches a kernel writes
 * one file of lines, with tabs between their fields. */
#pragma once

#define TIMER_FOLDER "ARCHPROOF_TIMER_FOLDER" /* where the files go */
#define TIMER_CUPTI "ARCHPROOF_TIMER_CUPTI"   /* libraries to try in turn, with ':' between */
#define TIMER_CUBINS "ARCHPROOF_TIMER_CUBINS" /* if set, a folder that gets each cubin that is loaded */

/* The first field. A file that starts with TIMER_BEGUN and lacks TIMER_DONE is of a process that died. */
#define TIMER_BEGUN "begun"
#define TIMER_DONE "done"             /* when its first kernel started, in ns; launches that never ended */
#define TIMER_NO_CUPTI "no-cupti"     /* why the first library did not start */
#define TIMER_OTHER_CLIENT "profiled" /* the program uses CUPTI itself */
#define TIMER_DROPPED "dropped"       /* a count of records */
/* The launches of one kernel in one shape. TimerField names what follows. */
#define TIMER_SERIES "series"

typedef enum {
    TIMER_GRID = 1, /* "64x2x1", or "0x0x0" for all past TIMER_SHAPES */
    TIMER_BLOCK,
    TIMER_SHARED,
    TIMER_REGISTERS,
    TIMER_COUNT,
    TIMER_TOTAL,         /* ns */
    TIMER_FIRST,         /* the place of its first launch among all of the process's */
    TIMER_LAST,          /* and of its last */
    TIMER_BURSTS,        /* stretches of its launches with no other's between them */
    TIMER_OPENING_COUNT, /* of the first of those */
    TIMER_OPENING_TOTAL,
    TIMER_DURATIONS, /* ns, with spaces between: the first TIMER_LEADING, then a fair sample of the rest */
    TIMER_NAME,      /* mangled */
    TIMER_FIELDS
} TimerField;

enum { TIMER_LEADING = 32, TIMER_SAMPLED = 127, TIMER_SHAPES = 128 };
