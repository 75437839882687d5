/* ELF files of any machine, host or device. They are only read, never loaded.
 * Spans and names that are not in a list of words point into the file. */
#pragma once

#include "cuda/fatbin.h"

/* Whether an object or shared file defines this global symbol. FALSE if it cannot be read. */
gboolean elf_defines(const char *path, const char *symbol);

/* Whether a linked file leaves a symbol that starts so for the loader to find. */
gboolean elf_imports(Span file, const char *prefix);

/* Whether this is ELF with all its tables and sections: ptxas can exit 0 with a cut cubin. */
gboolean elf_is_whole(const void *data, gsize size);

/* What follows all the tables, segments and sections. Empty if it is not whole ELF. */
Span elf_appended(Span file);

/* The DT_NEEDED names, as a `words_new` list; empty if there are none or it is not whole ELF. */
GPtrArray *elf_needed(const void *data, gsize size);

/* The content of every section with this name, as an array of Span. NULL if it is not whole ELF. */
GArray *elf_sections(Span file, const char *name);

typedef struct {
    int machine; /* EM_X86_64 */
    int type;    /* ET_DYN */
    gboolean has_interpreter;
    gboolean has_sections;
    int abi_version;
    guint32 version, flags;
} ElfFacts;

/* FALSE if it is not whole ELF. */
gboolean elf_facts(Span file, ElfFacts *facts);

typedef struct {
    const char *name;
    Span content; /* with no data if the section takes no room in the file */
    guint index;
} ElfSection;

/* Every section, as an array of ElfSection. */
GArray *elf_all_sections(Span file);

/* The sections of data that a program has in memory, as an array of ElfSection. */
GArray *elf_data_sections(Span file);

typedef struct {
    const char *name;
    gboolean defined;
    gboolean kernel; /* in a cubin */
    guint index, section;
    guint64 value, size;
} ElfSymbol;

/* The functions and variables in the symbol table, as an array of ElfSymbol. */
GArray *elf_symbols(Span file);

typedef struct {
    guint section, symbol; /* the indexes of the section that it changes, and of its symbol */
    guint64 offset, addend;
} ElfRelocation;

/* An array of ElfRelocation. */
GArray *elf_relocations(Span file);

/* Where the fatbins that a device link made start, as pointers into the file. */
GPtrArray *elf_linked_fatbins(Span file);
