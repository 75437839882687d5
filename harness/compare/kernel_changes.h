/* What changed in each kernel between two builds. */
#pragma once

#include "inspect/kernels.h"

/* Ways of getting worse. The first always fails a comparison, and the others with --fail-on. */
typedef enum {
    WORSE_EMPTIED = 1 << 0, /* it had a body, and is now empty or only traps */
    WORSE_BLOCK = 1 << 1,   /* its largest block shrinks */
    WORSE_SPILLS = 1 << 2,  /* it starts to spill */
    WORSE_SIZE = 1 << 3,    /* of a whole image or file */
} Worse;

/* Adds the words of a --fail-on list to a set of Worse. */
gboolean worse_parse(const char *list, guint *worse, GError **error);

typedef struct {
    const KernelFigures *before, *after;
    int block_before, block_after; /* 0 unless both are cubins */
    guint worse;
    gboolean in_code; /* both hashes are known, and differ */
} KernelChange;

/* The kernels that both have and that differ, as an array of KernelChange. Either list may be NULL. */
GArray *kernel_changes(const KernelFigures *before, int arch_before, const KernelFigures *after,
                       int arch_after);

/* The same for one target, and with those that differ only in their machine code. */
GArray *kernel_changes_in_code(const KernelFigures *before, const KernelFigures *after, int arch);
/* Whether a list has a kernel of this one's name or machine code. */
gboolean kernels_have(const KernelFigures *list, const KernelFigures *kernel);

/* "registers 64 -> 72, largest block 1024 -> 896". With `in_code`, it also has the figures that stay.
 * `spills` is what to call those bytes. The caller frees it.
 */
char *kernel_change_describe(const KernelChange *change, const char *spills);
