#include "inspect/elf.h"

#include <gelf.h>
#include <string.h>

#include "base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

static gboolean fits(guint64 offset, guint64 length, gsize size)
{
    return offset <= size && length <= size - offset;
}

/* Cubins give shared and global memory types of their own, which take no room in the file. */
static gboolean has_content(const GElf_Shdr *header)
{
    return header->sh_type != SHT_NOBITS && header->sh_type < SHT_LOPROC;
}

static gboolean sections_fit(Elf *elf, gsize size)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return FALSE;
        if (has_content(&header) && !fits(header.sh_offset, header.sh_size, size))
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

Span elf_appended(Span file)
{
    g_autoptr(Elf) elf = open_whole(file);
    GElf_Ehdr header;
    size_t sections = 0;
    if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &sections) != 0)
        return (Span){NULL, 0};
    guint64 end = MAX(header.e_shoff + sections * header.e_shentsize,
                      header.e_phoff + (guint64)header.e_phnum * header.e_phentsize);
    GElf_Phdr segment;
    for (int i = 0; i < header.e_phnum && gelf_getphdr(elf, i, &segment); i++)
        end = MAX(end, segment.p_offset + segment.p_filesz);
    GElf_Shdr section;
    for (size_t i = 1; i < sections && gelf_getshdr(elf_getscn(elf, i), &section); i++)
        end = section.sh_type == SHT_NOBITS ? end : MAX(end, section.sh_offset + section.sh_size);
    end = MIN(end, file.size);
    return (Span){file.data + end, file.size - end};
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

gboolean elf_imports(Span file, const char *prefix)
{
    g_autoptr(Elf) elf = open_whole(file);
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *table = next_table(elf, &section, SHT_DYNSYM, &header);
    for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
        const char *name =
            symbol.st_shndx == SHN_UNDEF ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
        if (name && g_str_has_prefix(name, prefix))
            return TRUE;
    }
    return FALSE;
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

/* NULL if the section has no name that can be read. */
static const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names = 0;
    return elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(section, header)
               ? elf_strptr(elf, names, header->sh_name)
               : NULL;
}

static Span content_of(Span file, const GElf_Shdr *header)
{
    return (Span){file.data + header->sh_offset, header->sh_size};
}

GArray *elf_sections(Span file, const char *name)
{
    g_autoptr(Elf) elf = open_whole(file);
    g_autoptr(GArray) spans = elf ? g_array_new(FALSE, FALSE, sizeof(Span)) : NULL;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *found = section_name(elf, section, &header);
        if (!found)
            return NULL;
        if (has_content(&header) && strcmp(found, name) == 0)
            g_array_append_vals(spans, (Span[]){content_of(file, &header)}, 1);
    }
    return g_steal_pointer(&spans);
}

gboolean elf_facts(Span file, ElfFacts *facts)
{
    g_autoptr(Elf) elf = open_whole(file);
    GElf_Ehdr header;
    GElf_Phdr segment;
    if (!elf || !gelf_getehdr(elf, &header))
        return FALSE;
    *facts = (ElfFacts){
        .machine = header.e_machine,
        .type = header.e_type,
        .has_sections = elf_nextscn(elf, NULL) != NULL,
        .abi_version = header.e_ident[EI_ABIVERSION],
        .version = header.e_version,
        .flags = header.e_flags,
    };
    for (int i = 0; i < header.e_phnum && gelf_getphdr(elf, i, &segment); i++)
        facts->has_interpreter |= segment.p_type == PT_INTERP;
    return TRUE;
}

static gboolean is_stored_in_cubin(GElf_Word type)
{
    enum { ATTRIBUTES = SHT_LOPROC, FIRST_VALUES = SHT_LOPROC + 8, BANK_0 = SHT_LOPROC + 100, BANKS = 18 };
    return type == ATTRIBUTES || type == FIRST_VALUES || type - BANK_0 < BANKS;
}

static GArray *list_sections(Span file, gboolean data_only)
{
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(ElfSection));
    g_autoptr(Elf) elf = open_whole(file);
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = section_name(elf, section, &header);
        if (name && (!data_only || (header.sh_type == SHT_PROGBITS &&
                                    (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC))) {
            /* A cubin's attributes are in a section of a type of its own, as are a relocatable one's data. */
            gboolean stored = has_content(&header) || (is_stored_in_cubin(header.sh_type) &&
                                                       fits(header.sh_offset, header.sh_size, file.size));
            ElfSection found = {name, stored ? content_of(file, &header) : (Span){NULL, header.sh_size},
                                (guint)elf_ndxscn(section)};
            g_array_append_val(sections, found);
        }
    }
    return sections;
}

GArray *elf_all_sections(Span file)
{
    return list_sections(file, FALSE);
}

GArray *elf_data_sections(Span file)
{
    return list_sections(file, TRUE);
}

GArray *elf_symbols(Span file)
{
    enum { IS_KERNEL = 0x10 };
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(ElfSymbol));
    g_autoptr(Elf) elf = open_whole(file);
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *table = next_table(elf, &section, SHT_SYMTAB, &header);
    for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
        gboolean defined = symbol.st_shndx != SHN_UNDEF && symbol.st_size > 0;
        ElfSymbol found = {elf_strptr(elf, header.sh_link, symbol.st_name),
                           defined,
                           defined && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & IS_KERNEL,
                           (guint)i,
                           symbol.st_shndx,
                           symbol.st_value,
                           symbol.st_size};
        if (found.name)
            g_array_append_val(symbols, found);
    }
    return symbols;
}

GArray *elf_relocations(Span file)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(ElfRelocation));
    g_autoptr(Elf) elf = open_whole(file);
    GElf_Shdr header;
    GElf_Rel plain;
    GElf_Rela entry;
    Elf_Data *table;
    for (Elf_Scn *section = NULL; (table = next_table(elf, &section, SHT_REL, &header));)
        for (int i = 0; gelf_getrel(table, i, &plain); i++)
            g_array_append_val(
                all, ((ElfRelocation){header.sh_info, (guint)GELF_R_SYM(plain.r_info), plain.r_offset, 0}));
    for (Elf_Scn *section = NULL; (table = next_table(elf, &section, SHT_RELA, &header));)
        for (int i = 0; gelf_getrela(table, i, &entry); i++)
            g_array_append_val(all, ((ElfRelocation){header.sh_info, (guint)GELF_R_SYM(entry.r_info),
                                                     entry.r_offset, (guint64)entry.r_addend}));
    return all;
}

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = NULL;
    while (elf && (section = elf_nextscn(elf, section)))
        if (g_strcmp0(section_name(elf, section, header), name) == 0 && has_content(header))
            break;
    return section;
}

/* A pointer's value once relocated. In an object file, addresses count from the start of each section. */
static guint64 relocated(Elf *elf, Elf_Scn *holder, guint64 address, guint64 stored)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    GElf_Rela entry;
    for (Elf_Data *table; (table = next_table(elf, &section, SHT_RELA, &header));) {
        if (!(header.sh_flags & SHF_ALLOC) && header.sh_info != elf_ndxscn(holder))
            continue;
        for (int i = 0; gelf_getrela(table, i, &entry); i++) {
            if (entry.r_offset != address)
                continue;
            GElf_Sym symbol = {0};
            gelf_getsym(elf_getdata(elf_getscn(elf, header.sh_link), NULL), (int)GELF_R_SYM(entry.r_info),
                        &symbol);
            return symbol.st_value + (guint64)entry.r_addend;
        }
    }
    return stored;
}

GPtrArray *elf_linked_fatbins(Span file)
{
    /* What the runtime registers, as the toolkit's fatbinary_section.h declares it. */
    struct {
        guint32 magic, version;
        guint64 fatbin, inputs;
    } wrapper;
    enum { LINKED_VERSION = 2 };

    GPtrArray *starts = g_ptr_array_new();
    g_autoptr(Elf) elf = open_whole(file);
    GElf_Shdr wrappers = {0}, fatbins = {0};
    Elf_Scn *holder = find_section(elf, ".nvFatBinSegment", &wrappers);
    if (!holder || !find_section(elf, FATBIN_SECTION, &fatbins))
        return starts;
    for (gsize at = 0; fits(at, sizeof wrapper, wrappers.sh_size); at += sizeof wrapper) {
        memcpy(&wrapper, content_of(file, &wrappers).data + at, sizeof wrapper);
        if (GUINT32_FROM_LE(wrapper.version) != LINKED_VERSION)
            continue;
        guint64 place = wrappers.sh_addr + at + offsetof(typeof(wrapper), fatbin);
        guint64 offset = relocated(elf, holder, place, GUINT64_FROM_LE(wrapper.fatbin)) - fatbins.sh_addr;
        if (offset < fatbins.sh_size)
            g_ptr_array_add(starts, (gpointer)(content_of(file, &fatbins).data + offset));
    }
    return starts;
}
