/* A cell: one unit for one target and, once run, one GPU model and driver, natively or as another GPU. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "cuda/target.h"
#include "inspect/kernels.h"
#include "results/axis.h"
#include "results/reason.h"
#include "results/script.h"
#include "results/workload.h"

typedef enum {
    KIND_SOURCE,       /* a corpus kernel, a user's files, or one source of a project or a database */
    KIND_BUILD,        /* a project's build command */
    KIND_TEST_COMMAND, /* a project's test command, as a whole */
    KIND_TEST,         /* one test of that command */
    KIND_BENCH,        /* the GPU time of a timed command, as a whole */
    KIND_BENCH_KERNEL, /* one kernel of that command */
} CellKind;

/* What is known of code on a GPU, from the weakest to the strongest. No level ever stands for a higher one.
 */
typedef enum {
    EVIDENCE_NOT_TRIED,
    EVIDENCE_UNSUPPORTED, /* the toolkit refuses the target */
    EVIDENCE_NO_LOAD,     /* this and the next are of a project's files, and no cell has them */
    EVIDENCE_LOADS_IN_PART,
    EVIDENCE_FAILS,
    EVIDENCE_COMPILES,
    EVIDENCE_RAN_AS,
    EVIDENCE_RAN,
    EVIDENCE_COUNT
} Evidence;

typedef enum {
    OUTCOME_NONE,
    OUTCOME_UNSUPPORTED,
    OUTCOME_BUILD_FAILED,
    OUTCOME_BAD_PTX,
    OUTCOME_BUILT,
    OUTCOME_NO_LOAD,
    OUTCOME_WRONG,
    OUTCOME_CRASHED,
    OUTCOME_TIMEOUT,
    OUTCOME_PASSED,
    OUTCOME_COUNT
} Outcome;

typedef enum {
    CAUSE_NONE,
    CAUSE_ARCH_DROPPED,
    CAUSE_ARCH_TOO_NEW,
    CAUSE_ARCH_RENAMED,
    CAUSE_ARCH_LIST,
    CAUSE_ARCH_DEFAULT,
    CAUSE_NEEDS_ARCH,
    CAUSE_RESOURCE_LIMIT,
    CAUSE_HOST_COMPILER,
    CAUSE_CUB_MISMATCH,
    CAUSE_TOOLKIT_MISMATCH,
    CAUSE_CXX_STANDARD,
    CAUSE_UNKNOWN_FLAG,
    CAUSE_NEEDS_FLAG,
    CAUSE_REDEFINITION,
    CAUSE_API_REMOVED,
    CAUSE_API_TOO_NEW,
    CAUSE_API_MISSING,
    CAUSE_LIBRARY_MISSING,
    CAUSE_DRIVER_STUB,
    CAUSE_CONFIGURE,
    CAUSE_LINK,
    CAUSE_COMPILER_CRASH,
    CAUSE_COMPILER_VERSION,
    CAUSE_NO_IMAGE,
    CAUSE_PTX_TOO_NEW,
    CAUSE_DRIVER_TOO_OLD,
    CAUSE_OTHER,
    CAUSE_COUNT
} Cause;

typedef enum {
    VERDICT_OK,
    VERDICT_EXPECTED_FAILURE,
    VERDICT_UNEXPECTED_FAILURE,
    VERDICT_UNEXPECTED_PASS,
    VERDICT_FLAKY,
    VERDICT_COUNT
} Verdict;

/* Where a cell failed. */
typedef enum {
    STAGE_NONE,
    STAGE_CONFIGURE,
    STAGE_PLAN,
    STAGE_COMPILE,
    STAGE_ASSEMBLE,
    STAGE_LINK,
    STAGE_LOAD,
    STAGE_RUN
} Stage;

typedef enum {
    EXPECTED_BY_DEFAULT,
    EXPECTED_BY_RULE,
    EXPECTED_BY_BASELINE,
    EXPECTED_BY_NEEDS,
    EXPECTED_BY_LOAD_RULES
} ExpectedBy;

/* What the compiler reports. All 0 if the cell did not build. */
typedef struct {
    double compile_seconds; /* CPU time of the steps that this target needs, cached or not */
    gint64 image_bytes;
    gint64 registers;    /* the most that any kernel uses */
    gint64 spill_bytes;  /* stores and loads, over all functions */
    gint64 shared_bytes; /* the most static shared memory that any kernel uses */
    gint64 warnings;
    TextList serious_warnings; /* those that foretell a failure, until they join the cell's own warnings */
    const KernelFigures *kernels;
} BuildFigures;

/* Why a timed command was not run again. */
typedef enum {
    ENDED_UNTOLD,
    ENDED_CLEAR, /* more runs would not change the answer */
    ENDED_LIMIT, /* of runs or of time */
} Ended;

/* One launch, in milliseconds. All 0 if the cell was not timed. */
typedef struct {
    double median_ms;
    double low_ms, high_ms; /* the median's 95% interval within a process */
    double noise; /* the spread of medians between processes, as a standard deviation over the median */
    gint64 samples;
    gint64 processes;
    double clock_mhz;
    double gb_per_s, copy_share, gflop_per_s, items_per_s;
    double wall_ms;         /* what the measurement cost */
    gboolean gpu_busy;      /* other work was seen on the GPU */
    gboolean includes_host; /* the work waits for the device, so the time includes the host's share */
    Ended ended;
} Timing;

/* That a build reached a toolkit other than its cell's. All NULL if it did not. */
typedef struct {
    const char *found; /* a clause: "FILE belongs to another toolkit (CUDA 13.0) than ..." */
    const char *cuda;  /* that toolkit's version, or NULL */
    const char *flag;  /* that led there, or NULL */
    const char *lacks; /* the name that the cell's toolkit lacks, and the compiler found elsewhere; or NULL */
} OtherToolkit;

/* Where the first error comes from, if ptxas gave it, which knows only the PTX. Otherwise `file` is NULL. */
typedef struct {
    const char *file;
    int line;
    const char *within; /* "kernel app::step" */
} SourceLine;

/* Every string lasts as long as the process, or is NULL, so a cell is copied by assignment and freed with
 * g_free. Keys are interned (text_intern). */
typedef struct {
    const char *key[AXIS_COUNT];
    CellKind kind;
    Outcome outcome;
    Cause cause;
    Verdict verdict;

    Outcome expected; /* OUTCOME_NONE expects success */
    ExpectedBy expected_by;
    Cause expected_cause;     /* the refusal that the load rules foresee */
    const char *why;          /* the expectation's reason */
    TextList expected_errors; /* the known errors of the baseline's cell */
    Reason expected_reason;   /* REASON_FAILED_IN_DOUBT if that cell had it */
    const char *unmet_need;   /* a need that a corpus kernel declares and this cell does not meet */
    Outcome first_outcome;    /* set if a repeat in a fresh process gave `outcome` instead */

    Reason reason_code; /* why a `built` cell has no verdict, or why one with no outcome was not tried */
    const char *reason; /* the same for the reader; `cell_set_reason` sets both */
    TextList errors;    /* see `cell_add_error` */
    int exit_status;    /* of a test command */
    gboolean tests_not_reached; /* a project has tests, and this build left none to run */
    gboolean forced_arch;       /* built with --force-arch, so it is not what the project ships */
    gboolean over_limit;        /* it failed after asking for more than the GPU in its key has */
    Stage stage;
    const char *diagnostic; /* what the failing tool, driver or check said */
    const char *add_line;   /* the `archproof add` command that supplies what it says is missing */
    OtherToolkit other_toolkit;
    SourceLine source_line;
    Script script;
    const char *command;      /* for a failed build, a shell line of plain nvcc that shows the failure */
    const char *own_command;  /* the same for the project's folder in any checkout */
    TextList own_options;     /* of `(build)`: those with which archproof selects it there */
    const char *log;          /* the file with all that a project's command printed */
    const char *program;      /* a digest of what runs, for a user's code */
    TextList warnings;        /* for the reader: empty kernels, "not linked" */
    TextList kernel_warnings; /* those of them that follow from `build.kernels`, which reports weigh */
    const char *not_cached;   /* why an unchanged rerun would have to build it again */
    const char *cub_version, *thrust_version; /* as the compiler saw them; NULL if it read neither */
    const char *cub_path; /* the include folder that CUB came from, if not the toolkit's */
    BuildFigures build;
    const GPtrArray *shipped;   /* of `(build)`, if its files were inspected: Binary; see shipped.h */
    const struct Trial *trials; /* see trials.h; NULL unless --diagnose tried changes on this cell */

    int gpu_arch;                    /* 90 for 9.0 */
    int ran_arch;                    /* the __CUDA_ARCH__ that ran, or 0 */
    int cuda_error;                  /* of a failed load or run, or 0 */
    const char *libraries;           /* those really loaded: "cublas 13.1.0, cufft 12.0.0" */
    double load_ms;                  /* load and first launch with the driver's cache off, JIT included */
    gboolean check_can_fail;         /* the check was seen to fail on spoiled output */
    TextList launched, not_launched; /* kernels, by their mangled names */
    TextList largest_blocks;         /* the most threads in a block of each that was launched, in decimal */
    Timing timing;
    Bench bench;

    gboolean among_drivers; /* its results have one GPU model on several drivers, so the driver tells cells
                               apart */
} Cell;

/* As records have them, for a Field. */
extern const char *const outcome_names[], *const cause_names[], *const verdict_names[],
                                                                    *const expected_by_names[];

const char *outcome_name(Outcome outcome);
const char *cause_name(Cause cause); /* NULL for CAUSE_NONE */
const char *verdict_name(Verdict verdict);
const char *expected_by_name(ExpectedBy source); /* NULL for the default */
/* A clause in plain words, with no full stop: "the toolkit no longer builds this target". */
const char *cause_summary(Cause cause);
const char *evidence_name(Evidence evidence);
gboolean outcome_parse(const char *name, Outcome *outcome);

gboolean outcome_is_failure(Outcome outcome);
/* Whether it is a failure before anything could run: unsupported, build-failed or bad-ptx. */
gboolean outcome_is_unbuilt(Outcome outcome);
/* The outcome as comparisons see it: bad-ptx is build-failed. */
Outcome outcome_compared(Outcome outcome);
/* Higher is worse, for folding several cells into one. */
int outcome_severity(Outcome outcome);
gboolean verdict_is_unexpected(Verdict verdict);

Cell *cell_copy(const Cell *cell);
/* The text is its diagnostic. */
void cell_fail(Cell *cell, Outcome outcome, Stage stage, const char *format, ...) G_GNUC_PRINTF(4, 5);
/* Adds a warning, unless it is empty or there already. */
void cell_warn(Cell *cell, const char *warning);
/* Sets the kind of a project's cell, and the `kernel` that shows it. `name` is that of a test or a timed
 * kernel. */
void cell_set_kind(Cell *cell, CellKind kind, const char *name);
/* Whether it is a project's test command, or one of its tests. */
gboolean cell_is_test(const Cell *cell);
/* Whether it is a timed command, or one of its kernels. */
gboolean cell_is_bench(const Cell *cell);
/* A NULL `sentence` is the reason's usual one. */
void cell_set_reason(Cell *cell, Reason reason, const char *sentence);
/* Notes a failure of a project's command that no other cell accounts for. The line is stored without what
 * changes while the fault stays: line numbers, offsets, and temporary files' names. */
void cell_add_error(Cell *cell, const char *line);
/* Any status of a test command but 0 is an error, unless it is the count of failed tests, as some runners'
 * is.
 */
void cell_set_exit_status(Cell *cell, int status, guint failed_tests);
/* The errors that are not new in a later run: its own, and its exit status. */
TextList cell_known_errors(const Cell *cell);
/* Those of its `errors` that are not `known`. */
TextList cell_errors_beyond(const Cell *cell, TextList known);
/* Those of its `errors` that a baseline's expected failure does not cover. */
TextList cell_new_errors(const Cell *cell);
/* From `outcome`, `first_outcome`, `expected` and the new errors. */
Verdict cell_verdict(const Cell *cell);
/* For the GPU in its key. One that a GPU refused only as being for another still compiles. */
Evidence cell_evidence(const Cell *cell);
/* TARGET_HOST if the name is no target's. */
Target cell_target(const Cell *cell);
/* Its toolkit's version, as `load_cuda_number` gives it. */
int cell_cuda(const Cell *cell);
/* Whether it was refused only because its image is for another GPU or a newer driver. */
gboolean cell_is_for_other_gpu(const Cell *cell);

/* Whether it is a run that says which kernels it launched. */
gboolean cell_is_traced(const Cell *cell);

/* For hash tables by key: of cells, or of anything else that starts with a key. */
guint cell_key_hash(gconstpointer cell);
gboolean cell_key_equal(gconstpointer a, gconstpointer b);
int cell_key_compare(const Cell *a, const Cell *b);
/* A cell with nothing but the key, on these axes alone. The kind goes with the kernel. */
Cell cell_key_on(const Cell *cell, Axes axes);
/* A cell with nothing but the kind and the key, as `axis_value_coarse` cuts it. */
Cell cell_coarse(const Cell *cell);
/* The product that it ran as, or else the capability, as in formats 1 and 2. NULL for a native cell. */
const char *cell_as_name(const Cell *cell);

json_t *cell_to_json(const Cell *cell);
gboolean cell_from_json(const json_t *record, Cell *cell, GError **error);
json_t *cell_key_to_json(const Cell *cell);
/* The record of a cell that was not tried: its key, kind and reason. */
json_t *untried_to_json(const Cell *cell);
gboolean untried_from_json(const json_t *record, Cell *cell, GError **error);
