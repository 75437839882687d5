/* What archproof and its preloaded library share. */
#pragma once

/* Environment variables. */
#define PRELOAD_WRAPPER "ARCHPROOF_WRAPPER"  /* what an nvcc turns into; unset below the wrapper */
#define PRELOAD_NVCC "ARCHPROOF_CALLED_NVCC" /* tells it which nvcc that was */
#define PRELOAD_READS "ARCHPROOF_READS"      /* the folder for links and logs */
#define PRELOAD_COPY "ARCHPROOF_COPY"        /* the folder that holds the project's copy */

/* A compiler, assembler or linker logs what it opens, in a file named MICROSECONDS-PID.log after its start.
 * An entry is one of these letters, a text and a zero byte. */
#define PRELOAD_LOG_SUFFIX ".log"
enum {
    ENTRY_FOLDER = 'f',   /* where relative paths start; it comes first */
    ENTRY_ARGUMENT = 'a', /* of a compiler, other than its output */
    ENTRY_OUTPUT = 'o',
    ENTRY_READ = 'r',
    ENTRY_MISSED = 'm', /* the last part of a path that it looked for in vain */
};
