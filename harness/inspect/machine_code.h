/* Hashes of the machine code in a cubin. A kernel's covers its instructions, its literals, the functions that
 * it calls, and the names and first values of the variables that it uses. It leaves out line info, strings,
 * the file's path, and the addresses that move when other kernels or variables come and go. */
#pragma once

#include "cuda/span.h"

typedef struct MachineCode MachineCode;

/* The cubin must outlive it. */
MachineCode *machine_code_new(Span cubin, int arch);
void machine_code_free(MachineCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MachineCode, machine_code_free)

/* `section` is the index of the kernel's code; 0 if there is no such section. */
guint64 machine_code_hash(MachineCode *code, guint section);
