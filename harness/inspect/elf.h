/* ELF files of any machine, host or device. They are only read, never loaded. */
#pragma once

#include "cuda/fatbin.h"

/* Whether an object or shared file defines this global symbol. FALSE if it cannot be read. */
gboolean elf_defines(const char *path, const char *symbol);

/* Whether this is ELF with all its tables and sections: ptxas can exit 0 with a cut cubin. */
gboolean elf_is_whole(const void *data, gsize size);

/* The DT_NEEDED names, as a `words_new` list; empty if there are none or it is not whole ELF. */
GPtrArray *elf_needed(const void *data, gsize size);

/* The content of every section with this name, as an array of Span. NULL if it is not whole ELF. */
GArray *elf_sections(Span file, const char *name);
