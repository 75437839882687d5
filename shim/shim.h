/* The driver shim: a libcuda.so.1 that stands before the real one, records what a process launches, and can
 * present its GPU as another. It lives in other people's processes, so it needs only the C library. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "driver.h"
#include "pretend/shim_protocol.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
/* In a hook: an address in the code that called it. */
#define CALLER __builtin_return_address(0)

#define DEVICES_LIMIT 32
#define CLUSTER_ARCH 90

/* settings.c */

extern ShimSettings settings;
extern char shim_folder[];
#define PRETENDING (settings.as.arch != 0)
#define AS_OTHER_GPU (PRETENDING && settings.as.arch != settings.real_arch)

/* Sets those, and returns the real library that `link` names in the folder. */
void *settings_load(const char *link);

/* shim.c: start-up and memory. */

const char *shim_error_name(CuResult result);

/* Zeroed memory that is never freed, so that readers need no lock, and no leak checker blames the program. */
void *shim_keep(size_t size);
const char *shim_keep_text(const char *text);
/* With zeros after it; NULL if it cannot be read. The caller frees it. */
void *shim_read_file(const char *path, size_t *size);
/* Of threads that race, only the first copies. Whoever then sees `done` may read the copy. */
void shim_copy_once(atomic_bool *done, void *to, const void *from, size_t size);

/* What the shim knows of each of the driver's handles. Finding takes no lock, and gives NULL if unknown. */
typedef struct {
    struct Slots *_Atomic slots;
} Table;
void table_set(Table *table, const void *handle, void *value);
void *table_find(Table *table, const void *handle);

/* tests.c */

/* A stage of a test, or the time between tests. It is never freed. */
typedef struct {
    TestRunner runner;
    const char *name; /* "" between tests, and without a runner */
    bool setting_up;
    const char *label; /* by these the runner tells of it */
    const void *info;
} Test;

/* Never NULL. */
const Test *test_now(void);

/* ctest.c */

/* Writes the strings of TraceCtestWord, if the process is a part of a test of CTest's. */
void ctest_describe(FILE *stream);
/* A file in /proc, with a NUL after it; empty if it cannot be read. The caller frees it. */
char *process_read(pid_t process, const char *name, size_t *size);

/* origin.c */

/* "" for memory that is in no file. */
const char *file_at(const void *address);
/* Where in that file it is. */
size_t file_place(const void *address);
Origin origin_of(const char *file);

/* Whether the code at this address is told of the other GPU. NVIDIA's libraries hold runtimes of their own,
 * and get true answers. */
bool caller_is_deceived(const void *caller);

/* modules.c: loads, and the kernels in them. */

/* An answer of the helper's, mapped for as long as the driver reads its image. */
typedef struct {
    ShimSwap *swap; /* NULL for none */
    size_t size;
} SwapLoan;

typedef struct {
    Origin origin;
    const char *file;
    bool from_runtime;    /* a program that loads code itself also sees and answers for a refusal */
    const ShimSwap *swap; /* NULL unless it is the program's own code, run as another GPU */
    const char *doubt; /* why a failure after a launch of its kernels may not be the other GPU's, or NULL */
    SwapLoan loan;     /* during its load */
    size_t place;      /* of its fatbin in `file`, if the runtime loaded it as another GPU */
} Module;

typedef struct {
    const char *name;
    const Module *module;
    const void *_Atomic in_library; /* its handle there, if it came from a library */
    ShimKernel figures;
    atomic_bool measured;
    atomic_bool wide_in_graph;          /* as `residency_is_at_stake` says */
    const void *_Atomic resident_in;    /* a digest of the last test and shape whose residency was checked */
    atomic_uint own_cluster;            /* the blocks that its code asks for; 0 until that is known */
    const Test *_Atomic launched_in;    /* the last that has its launch in the trace */
    atomic_uint threads, noted_threads; /* its largest block so far, and the largest in the trace */
} Kernel;

/* Never NULL. */
Kernel *kernel_find(void *function, const void *caller);

/* Whether the other GPU's limits hold for it. If so its figures are complete. Using a kernel that could not
 * be swapped ends the pretence, which this notes. */
bool kernel_is_pretended(Kernel *kernel, void *function);

/* An attribute of the code that really runs, for a function of one context or a kernel of a library. */
int kernel_real_figure(void *function, int attribute);

/* A graph knows a library's kernel by its function in the current context, which nobody has asked for. */
void kernel_joins_graph(Kernel *kernel, void *handle);

/* Whether it is the other GPU's code. If it should be and is not, this notes that: as the end of the pretence
 * where `kernel` is being used, and with NULL as a doubt. */
bool module_is_swapped(const Module *module, const Kernel *kernel, bool lasting);

/* The other GPU's refusal, if it has no image of this code. Each use of the code asks. */
CuResult module_refusal(const Module *module);

/* Passes on the driver's answer about a module's code, noting a failure that the other GPU may not share. */
CuResult module_answer(const Module *module, CuResult result);

/* trace.c */

typedef struct {
    TraceType type;
    const Kernel *kernel; /* these two may be NULL */
    const Module *module;
    CuResult result;
    const Test *test; /* NULL for the present one */
    bool lasting;
    unsigned threads;
} Note;

/* Adds a record with this text, which may be NULL, unless the test has one that differs in its text alone. */
void trace_note(Note note, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define NOTE(kind, ...) ((Note){.type = (kind), __VA_ARGS__})

/* For a Table. `seed` is another digest, or any pointer. */
const void *shim_digest(const void *seed, const void *data, size_t size);

/* swap.c */

bool image_is_from_runtime(const void *image);
size_t image_size(const void *image);
/* Without the wrapper that the runtime puts around it. */
const void *image_fatbin(const void *image);
/* What the other GPU makes of an image. Never NULL. `size` is 0 unless the image is a file's content.
 * With a `loan`, it may set that; then only the loan has the image, and the result has the rest. */
const ShimSwap *swap_find(const void *image, size_t size, const char *file, SwapLoan *loan);
void swap_return(SwapLoan *loan);
/* The same for an input of the driver's linker. Each of its images is a cubin or PTX. */
const ShimSwap *swap_find_input(const void *data, size_t size);
/* Makes a swap with no kernels and no images the answer for this content, in every process. */
void swap_remember(const ShimSwap *swap, const void *image, size_t size);
const void *swap_part(const ShimSwap *swap, uint32_t index);
/* What to load in its place. */
const void *swap_image(const ShimSwap *swap, const void *image);
ShimKernel swap_kernel(const ShimSwap *swap, const char *name);

/* launches.c */

typedef struct Detour Detour;

typedef struct {
    void *function;
    CuShape shape;
    bool cooperative;
    unsigned cluster; /* blocks; 0 for none */
    Kernel *kernel;   /* this and the next are set by `launch_check` */
    bool refused_there;
    const Test *test; /* of a launch on a stream */
    Detour *detour;
    bool share_is_larger;
    const char *unconfined; /* why it ran on more multiprocessors than the other GPU has, or NULL */
} Launch;

/* The other GPU's refusal, or success. */
CuResult launch_check(Launch *launch, const void *caller);
/* Passes on the answer to a launch, or to its place in a graph, noting a refusal. */
CuResult launch_answer(const Launch *launch, CuResult result);
void launch_note(Kernel *kernel, const Test *test);

/* device.c */

ShimAnswer device_answer(int attribute);
int device_real_attribute(int attribute);

/* features.c */

/* The other GPU's refusal of a call about clusters, or success. */
CuResult features_check_clusters(const char *function, const void *caller);

/* memory.c */

void memory_end_context(const void *context);
/* In bytes, on the current device. It is exported for the shim of NVML. */
__attribute__((visibility("default"))) uint64_t archproof_memory_used(void);

/* residency.c */

/* These come after a primary context is retained and before it ends, one at a time. */
void residency_start(void *primary, int device);
void residency_end(void *primary);
/* Whether it could spread over more multiprocessors than the other GPU has. */
bool residency_is_at_stake(const Launch *launch);
void residency_note(const Test *test, const char *why);

/* A stream to launch on in the place of this one, or NULL. The result then goes to `detour_end`, and if that
 * returns FALSE, the launch is still to be made. */
void *detour_begin(Launch *launch, void *stream);
bool detour_end(Launch *launch, void *stream, CuResult result);

/* limits.c */

/* Notes the kernel, the amount and the limit, and returns `result`. */
CuResult over_limit(Kernel *kernel, CuResult result, uint64_t amount, const char *unit, uint64_t limit);
CuResult limits_check(const Launch *launch);

/* faults.c */

/* Comes before a test queues work. It waits for an earlier test's kernels, whose faults are that test's. */
void faults_settle(const Test *test);
/* Comes after a launch. The current context is then looked at for a fault before it ends. */
void faults_watch_context(const Test *test);
/* Waits for the kernels of every context, unless that would spoil a capture. FALSE, without waiting again,
 * once a kernel has outlasted a wait. */
bool faults_look(void);
/* The same for one that is about to end, or NULL, whatever it is capturing. */
void faults_end_context(const void *context);
/* Notes the result if it is a fault on the GPU, and says whether it is. */
bool faults_note(CuResult result);
