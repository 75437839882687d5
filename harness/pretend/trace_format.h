/* The trace: what the shim saw, as records that every process of a command appends to one file. A process
 * writes a fact once for each test, so the size does not depend on how often a kernel is launched. */
#pragma once

#include <stdint.h>

#define TRACE_MAGIC 0x7F435254U
#define PYTEST_VARIABLE "PYTEST_CURRENT_TEST"

typedef enum {
    TRACE_PROCESS, /* comes before the process's other records; its words are TraceCtestWord */

    TRACE_LAUNCH,  /* of other people's code, its text may be the offset of the kernel's fatbin in the file */
    TRACE_REFUSED, /* a launch */
    TRACE_OVER_LIMIT,   /* a call asks for more than the GPU has */
    TRACE_NO_IMAGE,     /* a call needs code that the GPU cannot load */
    TRACE_UNUSED_IMAGE, /* the runtime brings such code, which the test may never use */

    TRACE_FAULT,         /* on the GPU, and the test has asked and been told */
    TRACE_MET_FAULT,     /* a call that did not ask has met it, and the test may yet ask */
    TRACE_UNREAD_FAULT,  /* the test, or the context, ended without asking */
    TRACE_EARLIER_FAULT, /* a call fails for the fault of an earlier test */
    TRACE_UNFINISHED,    /* the test left work on the GPU */

    TRACE_GPU_LACKS,  /* no verdict: the code needs an instruction that the real GPU lacks */
    TRACE_INCOMPLETE, /* no verdict: something did not run as the other GPU would run it */
    TRACE_DOUBT,      /* a pass stands, but a failure may be the pretence's doing */
    TRACE_CAVEAT,     /* the verdict stands, and does not cover this */

    TRACE_SWAP_STARTED, /* a process that is killed before the next has only been waiting */
    TRACE_SWAP_ENDED,

    TRACE_DENIED,          /* the real GPU had no room for it, perhaps because of other processes */
    TRACE_SAW_FREE_MEMORY, /* of the real GPU */
    TRACE_TYPE_COUNT
} TraceType;

/* Whose code it is. */
typedef enum { ORIGIN_OWN, ORIGIN_LIBRARY, ORIGIN_THIRD_PARTY } Origin;

/* What runs many tests in the process. */
typedef enum { RUNNER_NONE, RUNNER_PYTEST, RUNNER_GOOGLETEST } TestRunner;

/* The strings that follow a record, each with its NUL. Any may be empty. */
typedef enum {
    TRACE_TEST,   /* as its runner names it; empty between tests */
    TRACE_KERNEL, /* mangled */
    TRACE_FILE,   /* that the code came from */
    TRACE_TEXT,   /* for the reader; after the kernel's name, if it starts with a space or a comma */
    TRACE_STRINGS
} TraceString;

/* More strings, for a process under CTest. They describe the ancestor that CTest started. */
typedef enum {
    CTEST_PROGRAM,
    CTEST_BUILD_FOLDER,
    CTEST_CONFIGURATION,
    CTEST_WORKING_FOLDER,
    CTEST_SETTINGS, /* the NAME=VALUE that it has and CTest has not, each after a newline */
    CTEST_COMMAND,  /* its first word, and then the others */
} TraceCtestWord;

typedef struct {
    uint32_t magic;
    uint32_t check; /* XXH32 of all that follows, since a kill can cut a write short */
    uint32_t size;  /* with the strings */
    int32_t process;
    int32_t result; /* the driver's, or the other GPU's */
    uint8_t type, origin, runner;
    uint8_t from_runtime; /* NVIDIA's runtime loaded the code, and not the program itself */
    uint8_t lasting;      /* later tests of the process may meet its effect, and leave no record */
    uint8_t unused;
    uint16_t threads; /* of a launch: the most in a block that the process has given its kernel so far */
} TraceHeader;
