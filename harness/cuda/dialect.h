/* Arch lists, read from and written in every dialect. */
#pragma once

#include "cuda/target.h"

/* Words whose meaning depends on a toolkit or on the GPUs at hand. */
typedef enum {
    ARCH_ALL = 1 << 0,
    ARCH_ALL_MAJOR = 1 << 1,
    ARCH_EVERY = 1 << 2,
    ARCH_NATIVE = 1 << 3,
} ArchKeyword;

/* How an nvcc flag asks for a target. */
typedef struct {
    Target target;    /* TARGET_HOST for a keyword */
    Target from;      /* the PTX that it is compiled from, which sets __CUDA_ARCH__ */
    const char *flag; /* interned, with its value */
} ArchOrigin;

typedef struct {
    TargetSet *targets; /* those that were named */
    guint keywords;     /* ArchKeyword bits */
    GPtrArray *notes;   /* strings to tell the reader, such as a meaning that targets cannot keep */
    GArray *origins;    /* ArchOrigin; empty unless it was read from nvcc flags */
    const char *text;   /* interned, if `arch_list_parse` read it */
} ArchList;

ArchList *arch_list_new(void);
void arch_list_free(ArchList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchList, arch_list_free)

/* A NULL `dialect` tells it from the text. An empty or unreadable list is STATUS_INPUT, and so is a target
 * that no toolkit can have; one that a future toolkit may have gets a note. */
ArchList *arch_list_parse(const char *text, const char *dialect, GError **error);

/* For an option that has no toolkit or GPU to ask, so that `all`, `native` and the like are STATUS_INPUT. */
TargetSet *arch_list_parse_fixed(const char *option, const char *text, GError **error);

/* The arch flags among an nvcc command's words; the list is empty if there are none. */
ArchList *arch_list_from_nvcc(char *const *argv, GError **error);

/* How many words the nvcc arch flag at `argv[0]` takes: 0 if it is none, else 1 or 2. */
int arch_flag_length(char *const *argv);

/* The list's targets with `all`, `all-major` and `every` resolved for a toolkit that accepts `accepted`,
 * which may be NULL if the list has none of them. `native` is left to the caller. */
TargetSet *arch_list_resolve(const ArchList *list, const TargetSet *accepted);

typedef enum { PTX_HIGHEST, PTX_EACH, PTX_NONE } PtxRule;

/* Rewrites the PTX part. At the highest arch, the plain form is preferred, since it serves later GPUs. */
void arch_list_set_ptx(TargetSet *targets, PtxRule rule);

/* The GPUs that a list names, each as its plain cubin. */
TargetSet *arch_list_gpus(const TargetSet *targets);

/* Why one nvcc call cannot build all of these, or NULL. The caller frees it. */
char *arch_list_clash(const TargetSet *targets);

/* One line. A dialect that cannot keep the meaning is STATUS_UNEXPECTED. The caller frees it. */
char *arch_list_format(const TargetSet *targets, const char *dialect, GError **error);

/* The same for targets that came from `list`, which may say that a cubin is compiled from lower PTX. */
char *arch_list_translate(const ArchList *list, const TargetSet *targets, const char *dialect,
                          GError **error);

/* "sm_80 sm_90 compute_90"; "" for an empty set. The caller frees it. */
char *arch_list_names(const TargetSet *targets);
