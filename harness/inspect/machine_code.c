#include "inspect/machine_code.h"

#include <elf.h>

#include "base/hash.h"
#include "inspect/elf.h"
#include "inspect/kernel_name.h"

/* The constant banks that a whole cubin shares: its __constant__ variables, and addresses. */
enum { BANK_VARIABLES = 3, BANK_ADDRESSES = 4 };

typedef struct {
    ElfSection elf;
    GPtrArray *symbols, *relocations; /* those that lie in it */
    gboolean is_hashed;
    Digest own;         /* without what it calls */
    GPtrArray *reaches; /* CubinSection: the code that it names */
} CubinSection;

struct MachineCode {
    int arch;
    gboolean is_relocatable; /* so relocations name its constants, and instructions have no offsets yet */
    GArray *symbols, *relocations;
    GHashTable *sections, *by_name; /* an index, or a name, to its CubinSection */
    GHashTable *symbol_at;          /* an index to its ElfSymbol */
    GHashTable *identities;         /* an ElfSymbol to its Digest */
};

static void section_free(gpointer data)
{
    CubinSection *section = data;
    g_ptr_array_unref(section->symbols);
    g_ptr_array_unref(section->relocations);
    g_ptr_array_unref(section->reaches);
    g_free(section);
}

static CubinSection *section_at(const MachineCode *code, guint index)
{
    return g_hash_table_lookup(code->sections, GUINT_TO_POINTER(index));
}

MachineCode *machine_code_new(Span cubin, int arch)
{
    MachineCode *code = g_new(MachineCode, 1);
    ElfFacts facts;
    *code = (MachineCode){arch,
                          elf_facts(cubin, &facts) && facts.type == ET_REL,
                          elf_symbols(cubin),
                          elf_relocations(cubin),
                          g_hash_table_new_full(NULL, NULL, NULL, section_free),
                          g_hash_table_new(g_str_hash, g_str_equal),
                          g_hash_table_new(NULL, NULL),
                          g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_autoptr(GArray) sections = elf_all_sections(cubin);
    for (guint i = 0; i < sections->len; i++) {
        CubinSection *section = g_new(CubinSection, 1);
        *section = (CubinSection){g_array_index(sections, ElfSection, i), g_ptr_array_new(),
                                  g_ptr_array_new(), .reaches = g_ptr_array_new()};
        g_hash_table_insert(code->sections, GUINT_TO_POINTER(section->elf.index), section);
        g_hash_table_insert(code->by_name, (char *)section->elf.name, section);
    }
    for (guint i = 0; i < code->symbols->len; i++) {
        ElfSymbol *symbol = &g_array_index(code->symbols, ElfSymbol, i);
        g_hash_table_insert(code->symbol_at, GUINT_TO_POINTER(symbol->index), symbol);
        if (symbol->defined && section_at(code, symbol->section))
            g_ptr_array_add(section_at(code, symbol->section)->symbols, symbol);
    }
    for (guint i = 0; i < code->relocations->len; i++) {
        ElfRelocation *relocation = &g_array_index(code->relocations, ElfRelocation, i);
        if (section_at(code, relocation->section))
            g_ptr_array_add(section_at(code, relocation->section)->relocations, relocation);
    }
    return code;
}

void machine_code_free(MachineCode *code)
{
    g_hash_table_unref(code->identities);
    g_hash_table_unref(code->symbol_at);
    g_hash_table_unref(code->by_name);
    g_hash_table_unref(code->sections);
    g_array_unref(code->relocations);
    g_array_unref(code->symbols);
    g_free(code);
}

static gboolean is_code(const CubinSection *section)
{
    return section && g_str_has_prefix(section->elf.name, ".text.");
}

/* The compiler numbers what has no name, such as strings, which may hold the source's path. Code goes by its
 * content alone. */
static Digest identify(const ElfSymbol *symbol, const CubinSection *home)
{
    g_autoptr(Hash) hash = hash_new();
    if (is_code(home) || strstr(symbol->name, "$str") || strstr(symbol->name, "__unnamed_"))
        return hash_digest(hash);
    g_autofree char *name = kernel_name(symbol->name, TRUE);
    hash_text(hash, "name", name);
    Span all = home ? home->elf.content : (Span){0};
    if (all.data && symbol->value <= all.size && symbol->size <= all.size - symbol->value)
        hash_bytes(hash, "value", all.data + symbol->value, symbol->size);
    return hash_digest(hash);
}

static void hash_symbol(MachineCode *code, const ElfSymbol *symbol, Hash *hash, CubinSection *user)
{
    if (!symbol)
        return;
    CubinSection *home = section_at(code, symbol->section);
    if (!g_hash_table_contains(code->identities, symbol))
        g_hash_table_insert(code->identities, (gpointer)symbol,
                            g_memdup2((Digest[]){identify(symbol, home)}, sizeof(Digest)));
    hash_text(hash, "symbol", ((const Digest *)g_hash_table_lookup(code->identities, symbol))->hex);
    if (is_code(home))
        g_ptr_array_add(user->reaches, home);
    /* A table of functions, as for virtual calls. */
    for (guint i = 0; home && !is_code(home) && i < home->relocations->len; i++) {
        const ElfRelocation *entry = home->relocations->pdata[i];
        const ElfSymbol *named = g_hash_table_lookup(code->symbol_at, GUINT_TO_POINTER(entry->symbol));
        if (named && entry->offset - symbol->value < symbol->size &&
            is_code(section_at(code, named->section)))
            g_ptr_array_add(user->reaches, section_at(code, named->section));
    }
}

/* Hashes what lies at an offset in a shared bank, in place of the offset. FALSE if nothing is known there. */
static gboolean hash_constant(MachineCode *code, guint bank, guint64 offset, Hash *hash, CubinSection *user)
{
    const CubinSection *section =
        g_hash_table_lookup(code->by_name, bank == BANK_VARIABLES ? ".nv.constant3" : ".nv.constant4");
    for (guint i = 0; section && bank == BANK_VARIABLES && i < section->symbols->len; i++) {
        const ElfSymbol *symbol = section->symbols->pdata[i];
        if (offset - symbol->value < symbol->size) {
            hash_symbol(code, symbol, hash, user);
            hash_bytes(hash, "within", (guint64[]){offset - symbol->value}, sizeof offset);
            return TRUE;
        }
    }
    for (guint i = 0; section && bank == BANK_ADDRESSES && i < section->relocations->len; i++) {
        const ElfRelocation *slot = section->relocations->pdata[i];
        if (offset - slot->offset < sizeof(guint64)) {
            hash_symbol(code, g_hash_table_lookup(code->symbol_at, GUINT_TO_POINTER(slot->symbol)), hash,
                        user);
            hash_bytes(hash, "within", (guint64[]){offset - slot->offset, slot->addend}, 2 * sizeof offset);
            return TRUE;
        }
    }
    return FALSE;
}

enum { NO_REGISTER = 255 };

/* Where an instruction's first 64 bits have a constant operand: its bank, and its offset in bytes. */
typedef struct {
    guint bank_bit, offset_bit;
    guint64 offset_mask; /* 0 if it has none */
    guint index;         /* the register that is added to the offset */
} Operand;

/* NVIDIA documents none of this. An encoding that is missed here only makes a moved constant count as a
 * change. */
static Operand find_operand(guint64 word, int arch)
{
    if (arch < 70) {
        guint opcode = (guint)(word >> 52);
        if (opcode == 0xef9) /* LDC */
            return (Operand){36, 20, 0xffff, word >> 8 & 0xff};
        return opcode >= 0x400 && opcode < 0x540 && opcode >> 4 != 0x50
                   ? (Operand){34, 18, 0xfffc, NO_REGISTER}
                   : (Operand){0};
    }
    guint opcode = word & 0x1ff, form = word >> 9 & 7;
    if (form != 3 && form != 5)
        return (Operand){0};
    if (opcode == 0x182 || opcode == 0x1ac) /* LDC, LDCU */
        return (Operand){54, opcode == 0x182 ? 38 : 37, 0xffff, word >> 24 & 0xff};
    return opcode < 0x118 ? (Operand){54, 38, 0xffff, NO_REGISTER} : (Operand){0};
}

/* From Volta on, these put their bits from 32 on into the register in their bits from 16 on. */
static gboolean sets_register(guint64 word)
{
    guint opcode = word & 0xfff;
    return opcode == 0x802 || opcode == 0x424 || opcode == 0x431 || opcode == 0x435; /* MOV, IMAD, HFMA2 */
}

/* `setter` is the instruction that last set its index register to a number, or NULL. A call of printf or of
 * another function by address has the offset there. */
static void hash_operand(MachineCode *code, CubinSection *user, guint64 *word, Operand operand,
                         guint64 *setter, Hash *hash)
{
    guint bank = *word >> operand.bank_bit & 0x1f;
    guint64 offset = *word >> operand.offset_bit & operand.offset_mask;
    const CubinSection *variables = g_hash_table_lookup(code->by_name, ".nv.constant3");
    if (bank != BANK_VARIABLES && bank != BANK_ADDRESSES)
        return;
    if (operand.index == NO_REGISTER) {
        if (hash_constant(code, bank, offset, hash, user))
            *word &= ~(operand.offset_mask << operand.offset_bit);
    } else if (bank == BANK_ADDRESSES) {
        if (setter && hash_constant(code, bank, offset + (*setter >> 32), hash, user))
            *setter &= G_MAXUINT32;
    } else if (variables && variables->elf.content.data) {
        hash_bytes(hash, "any variable", variables->elf.content.data, variables->elf.content.size);
    }
}

static void hash_instructions(MachineCode *code, CubinSection *section, Hash *hash)
{
    gsize size = section->elf.content.data ? section->elf.content.size : 0;
    g_autofree guint64 *words = g_memdup2(section->elf.content.data, size);
    guint64 *setters[NO_REGISTER + 1] = {0};
    for (gsize i = 0; !code->is_relocatable && i < size / sizeof *words; i += code->arch >= 70 ? 2 : 1) {
        guint64 *word = &words[i];
        *word = GUINT64_FROM_LE(*word);
        /* Before Volta, every fourth word schedules the next three. */
        Operand operand = code->arch >= 70 || i % 4 ? find_operand(*word, code->arch) : (Operand){0};
        if (operand.offset_mask)
            hash_operand(code, section, word, operand, g_steal_pointer(&setters[operand.index]), hash);
        else if (code->arch >= 70 && sets_register(*word))
            setters[*word >> 16 & 0xff] = word;
    }
    hash_bytes(hash, "instructions", words, size);
}

static void hash_section(MachineCode *code, CubinSection *section)
{
    g_autoptr(Hash) hash = hash_new();
    hash_instructions(code, section, hash);
    for (guint i = 0; i < section->relocations->len; i++) {
        const ElfRelocation *entry = section->relocations->pdata[i];
        hash_bytes(hash, "relocation", (guint64[]){entry->offset, entry->addend}, 2 * sizeof(guint64));
        hash_symbol(code, g_hash_table_lookup(code->symbol_at, GUINT_TO_POINTER(entry->symbol)), hash,
                    section);
    }
    g_autofree char *name = g_strconcat(".nv.constant2.", section->elf.name + strlen(".text."), NULL);
    const CubinSection *literals = g_hash_table_lookup(code->by_name, name);
    if (literals && literals->elf.content.data)
        hash_bytes(hash, "literals", literals->elf.content.data, literals->elf.content.size);
    section->own = hash_digest(hash);
    section->is_hashed = TRUE;
}

guint64 machine_code_hash(MachineCode *code, guint section)
{
    if (!is_code(section_at(code, section)))
        return 0;
    g_autoptr(Hash) hash = hash_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    g_ptr_array_add(reached, section_at(code, section));
    for (guint i = 0; i < reached->len; i++) {
        CubinSection *next = reached->pdata[i];
        if (!next->is_hashed)
            hash_section(code, next);
        hash_text(hash, "code", next->own.hex);
        if (g_hash_table_add(seen, next))
            g_ptr_array_extend(reached, next->reaches, NULL, NULL);
    }
    return g_ascii_strtoull(hash_digest(hash).hex + 16, NULL, 16);
}
