/* What archproof and its preloaded library share. */
#pragma once

/* Environment variables. */
#define PRELOAD_WRAPPER "ARCHPROOF_WRAPPER"  /* what an nvcc turns into; unset below the wrapper */
#define PRELOAD_NVCC "ARCHPROOF_CALLED_NVCC" /* tells it which nvcc that was */
#define PRELOAD_AT_HAND "ARCHPROOF_AT_HAND"  /* more archs for CMake to find on this host, as in "75;86;" */
#define PRELOAD_CCACHE "ARCHPROOF_CCACHE"    /* what a host compiler turns into; unset below that */
#define PRELOAD_CCACHE_FOLDER "ARCHPROOF_CCACHE_FOLDER" /* it holds ccache.conf too */
#define PRELOAD_UNDER_CCACHE "ARCHPROOF_UNDER_CCACHE"   /* set for what that starts */
#define PRELOAD_NOTES "ARCHPROOF_NOTES"                 /* the folder for notes */
#define PRELOAD_GUARDED "ARCHPROOF_GUARDED"             /* the user's own checkout */
#define PRELOAD_UNGUARDED "ARCHPROOF_UNGUARDED"         /* folders within it, each followed by a newline */
#define PRELOAD_OTHER_COMMIT "ARCHPROOF_OTHER_COMMIT"   /* set if the copy is not of that checkout's files */
#define PRELOAD_OWN_PLACES "ARCHPROOF_OWN_PLACES" /* likewise: where a run among others may write freely */

/* A note is a link to a file. Its name is one of these letters and a hash of the file's path, so that it is
 * made once however many processes try. */
typedef enum {
    NOTE_CUDA_FILE = 'c',    /* a compiler or linker read it */
    NOTE_WRITE = 'w',        /* it is in the checkout, and a change to it was refused */
    NOTE_LOAD = 'l',         /* it is in the checkout, and was read as code */
    NOTE_READ = 'r',         /* it is in the checkout, and another commit's command read it */
    NOTE_NAMED = 'n',        /* the checkout itself: a program was started in it, or was told of it */
    NOTE_INTERMEDIATE = 'i', /* make itself removed it */
    NOTE_ELSEWHERE = 'e',    /* it is in none of the run's own places, and was changed */
} NoteKind;
