/* What each kernel of one target uses, and whether it does anything. */
#pragma once

#include "cuda/ptx.h"
#include "cuda/span.h"

/* PTX has a name and a body, and 0 for the rest. */
typedef struct {
    const char *name; /* interned, from `kernel_name` */
    PtxBody body;
    int registers;
    int shared_bytes; /* static */
    int spill_bytes;  /* stores and loads. A cubin alone does not tell, and gives the size of its stack frame
                       */
    int launch_bound; /* the most threads in a block that it declares, or 0 */
    guint64 code;     /* see machine_code.h; 0 if it is not known */
} KernelFigures;

/* Lists are in order of name, end with a NULL name, and last as long as the process. Equal lists are one
 * pointer, and NULL stands for kernels that are not known. This takes an array of KernelFigures, in which
 * those of one name merge to the worst. */
const KernelFigures *kernels_intern(GArray *figures);
const KernelFigures *kernels_merge(const KernelFigures *a, const KernelFigures *b);

/* From the files of a compilation, and what `ptxas -v` printed. For a PTX target, `cubin` is NULL and the
 * rest is unused. NULL if there is no PTX. */
const KernelFigures *kernels_read(const char *ptx, const char *cubin, int arch, const char *ptxas_verbose);

/* Gathers a list. Each reader adds kernels, and overwrites the figures that it knows of. */
typedef GHashTable KernelTable;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelTable, g_hash_table_unref)
KernelTable *kernel_table_new(void);
void kernel_table_read_cubin(KernelTable *table, Span cubin, int arch);
void kernel_table_read_ptx(KernelTable *table, Span ptx);
/* Appends its kernels to an array for `kernels_intern`. */
void kernel_table_append(KernelTable *table, GArray *figures);

/* The most threads in a block that this many registers each allow. */
int kernel_block_for_registers(int registers, int arch);
/* The same within the kernel's own bound; 0 for PTX. */
int kernel_largest_block(const KernelFigures *kernel, int arch);

/* The number before `label` in a line of ptxas's, as in "Used 24 registers"; 0 if the line has none. */
int ptxas_number_before(const char *line, const char *label);
/* Whether the text names a kernel that the kernel header brings, which is not what is being measured. */
gboolean kernel_is_scaffolding(const char *text);
