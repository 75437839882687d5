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

typedef struct {
    TargetSet *targets; /* those that were named */
    guint keywords;     /* ArchKeyword bits */
    GPtrArray
        *notes; /* strings: what the reader should be told, such as a meaning that targets cannot keep */
} ArchList;

/* A NULL `dialect` tells it from the text. An empty or unreadable list is STATUS_INPUT. */
ArchList *arch_list_parse(const char *text, const char *dialect, GError **error);

/* The arch flags among an nvcc command's words; the list is empty if there are none. */
ArchList *arch_list_from_nvcc(char *const *argv, GError **error);

/* How many words the nvcc arch flag at `argv[0]` takes: 0 if it is none, else 1 or 2. */
int arch_flag_length(char *const *argv);

void arch_list_free(ArchList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchList, arch_list_free)

/* One line. A dialect that cannot keep the meaning is STATUS_UNEXPECTED. The caller frees it. */
char *arch_list_format(const TargetSet *targets, const char *dialect, GError **error);

/* The list's targets with `all`, `all-major` and `every` resolved for a toolkit that accepts `accepted`,
 * which may be NULL if the list has none of them. `native` is left to the caller. */
TargetSet *arch_list_resolve(const ArchList *list, const TargetSet *accepted);

/* "sm_80 sm_90 compute_90"; "" for an empty set. The caller frees it. */
char *arch_list_names(const TargetSet *targets);
