#include "inspect/elf.h"

#include <gelf.h>
#include <string.h>

#include "base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

static gboolean fits(guint64 offset, guint64 length, gsize size)
{
    return offset <= size && length <= size - offset;
}

static gboolean sections_fit(Elf *elf, gsize size)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return FALSE;
        /* Cubins give shared and global memory types of their own, which take no room in the file. */
        if (header.sh_type != SHT_NOBITS && header.sh_type < SHT_LOPROC &&
            !fits(header.sh_offset, header.sh_size, size))
            return FALSE;
    }
    return TRUE;
}

/* NULL unless it is whole. */
static Elf *open_whole(Span file)
{
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = file.size >= EI_NIDENT ? elf_memory((char *)file.data, file.size) : NULL;
    GElf_Ehdr header;
    size_t sections = 0;
    if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &sections) != 0)
        return NULL;
    /* libelf takes a section table that is cut off for an empty one. */
    if (header.e_shoff && (!sections || !fits(header.e_shoff, sections * header.e_shentsize, file.size)))
        return NULL;
    if (!fits(header.e_phoff, (guint64)header.e_phnum * header.e_phentsize, file.size))
        return NULL;
    return sections_fit(elf, file.size) ? g_steal_pointer(&elf) : NULL;
}

gboolean elf_is_whole(const void *data, gsize size)
{
    g_autoptr(Elf) elf = open_whole((Span){data, size});
    return elf != NULL;
}

/* Steps to the next section of a type, and gives its header and content. */
static Elf_Data *next_table(Elf *elf, Elf_Scn **section, GElf_Word type, GElf_Shdr *header)
{
    while (elf && (*section = elf_nextscn(elf, *section)))
        if (gelf_getshdr(*section, header) && header->sh_type == type)
            return elf_getdata(*section, NULL);
    return NULL;
}

static gboolean table_defines(Elf *elf, GElf_Word type, const char *name)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *table = next_table(elf, &section, type, &header);
    for (int i = 0; table && gelf_getsym(table, i, &symbol); i++)
        if (symbol.st_shndx != SHN_UNDEF && GELF_ST_BIND(symbol.st_info) != STB_LOCAL &&
            g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), name) == 0)
            return TRUE;
    return FALSE;
}

gboolean elf_defines(const char *path, const char *symbol)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
        return FALSE;
    g_autoptr(Elf) elf = open_whole(span_of_file(file));
    return table_defines(elf, SHT_DYNSYM, symbol) || table_defines(elf, SHT_SYMTAB, symbol);
}

GPtrArray *elf_needed(const void *data, gsize size)
{
    GPtrArray *names = words_new();
    g_autoptr(Elf) elf = open_whole((Span){data, size});
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    GElf_Dyn entry;
    Elf_Data *table = next_table(elf, &section, SHT_DYNAMIC, &header);
    for (int i = 0; table && gelf_getdyn(table, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == DT_NEEDED)
            words_add(names, elf_strptr(elf, header.sh_link, entry.d_un.d_val), NULL);
    return names;
}

GArray *elf_sections(Span file, const char *name)
{
    g_autoptr(Elf) elf = open_whole(file);
    size_t names = 0;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *found = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!found)
            return NULL;
        if (header.sh_type == SHT_PROGBITS && strcmp(found, name) == 0)
            g_array_append_val(spans, ((Span){file.data + header.sh_offset, header.sh_size}));
    }
    return g_steal_pointer(&spans);
}
