#include "inspect/kernels.h"

#include "base/text.h"
#include "inspect/elf.h"
#include "inspect/kernel_name.h"
#include "inspect/machine_code.h"

static int compare_names(gconstpointer a, gconstpointer b)
{
    const KernelFigures *left = a, *right = b;
    return strcmp(left->name, right->name) ?: (left->code > right->code) - (left->code < right->code);
}

static void merge(KernelFigures *kernel, const KernelFigures *other)
{
    kernel->body = MIN(kernel->body, other->body);
    kernel->registers = MAX(kernel->registers, other->registers);
    kernel->shared_bytes = MAX(kernel->shared_bytes, other->shared_bytes);
    kernel->spill_bytes = MAX(kernel->spill_bytes, other->spill_bytes);
    kernel->launch_bound = MAX(kernel->launch_bound, other->launch_bound);
}

const KernelFigures *kernels_intern(GArray *figures)
{
    static GHashTable *lists;
    lists = lists ? lists : g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_array_sort(figures, compare_names);
    /* Field by field into zeros, since the padding is hashed too. */
    KernelFigures *list = g_new0(KernelFigures, figures->len + 1);
    guint count = 0;
    for (guint i = 0; i < figures->len; i++) {
        const KernelFigures *kernel = &g_array_index(figures, KernelFigures, i);
        if (count == 0 || list[count - 1].name != kernel->name) {
            list[count].name = kernel->name;
            list[count++].body = kernel->body;
        }
        merge(&list[count - 1], kernel);
        /* A change in any of several kernels of one name must show. */
        if (i == 0 || compare_names(kernel - 1, kernel) != 0)
            list[count - 1].code += kernel->code;
    }
    g_array_unref(figures);
    g_autoptr(GBytes) bytes = g_bytes_new_take(list, (count + 1) * sizeof *list);
    if (!g_hash_table_contains(lists, bytes))
        g_hash_table_add(lists, g_bytes_ref(bytes));
    return g_bytes_get_data(g_hash_table_lookup(lists, bytes), NULL);
}

const KernelFigures *kernels_merge(const KernelFigures *a, const KernelFigures *b)
{
    if (!a || !b)
        return a ? a : b;
    GArray *both = g_array_new(FALSE, FALSE, sizeof(KernelFigures));
    for (; a->name; a++)
        g_array_append_vals(both, a, 1);
    for (; b->name; b++)
        g_array_append_vals(both, b, 1);
    return kernels_intern(both);
}

KernelTable *kernel_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static KernelFigures *entry(KernelTable *table, const char *mangled)
{
    if (!g_hash_table_contains(table, mangled))
        g_hash_table_insert(table, g_strdup(mangled), g_new0(KernelFigures, 1));
    return g_hash_table_lookup(table, mangled);
}

/* Each target has the same kernels, and demangling costs more than reading them. */
static const char *short_name(const char *mangled)
{
    static GHashTable *names;
    names = names ? names : g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(names, mangled)) {
        g_autofree char *name = kernel_name(mangled, FALSE);
        g_hash_table_insert(names, g_strdup(mangled), (gpointer)text_intern(name));
    }
    return g_hash_table_lookup(names, mangled);
}

gboolean kernel_is_scaffolding(const char *text)
{
    return strstr(text, "archproof_probe") || strstr(text, "archproof_fill");
}

void kernel_table_append(KernelTable *table, GArray *figures)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL), overloaded = g_hash_table_new(NULL, NULL);
    GHashTableIter kernels;
    gpointer mangled, value;
    for (g_hash_table_iter_init(&kernels, table); g_hash_table_iter_next(&kernels, &mangled, NULL);)
        if (!g_hash_table_add(seen, (gpointer)short_name(mangled)))
            g_hash_table_add(overloaded, (gpointer)short_name(mangled));
    for (g_hash_table_iter_init(&kernels, table); g_hash_table_iter_next(&kernels, &mangled, &value);) {
        KernelFigures *kernel = value;
        kernel->name = short_name(mangled);
        g_autofree char *full =
            g_hash_table_contains(overloaded, kernel->name) ? kernel_name(mangled, TRUE) : NULL;
        kernel->name = full ? text_intern(full) : kernel->name;
        if (!kernel_is_scaffolding(mangled))
            g_array_append_vals(figures, kernel, 1);
    }
}

static void note_body(const char *name, PtxBody body, gpointer table)
{
    entry(table, name)->body = body;
}

void kernel_table_read_ptx(KernelTable *table, Span ptx)
{
    ptx_visit_kernels((const char *)ptx.data, ptx.size, note_body, table);
}

int ptxas_number_before(const char *line, const char *label)
{
    const char *start = strstr(line, label);
    while (start && start > line && g_ascii_isdigit(start[-1]))
        start--;
    return start ? (int)MIN(g_ascii_strtoull(start, NULL, 10), G_MAXINT / 2) : 0;
}

static void read_report(KernelTable *table, const char *ptxas_verbose)
{
    static const char heading[] = "Function properties for ";
    g_auto(GStrv) lines = g_strsplit(ptxas_verbose, "\n", -1);
    KernelFigures *kernel = NULL;
    for (char **line = lines; *line; line++) {
        if (strstr(*line, heading)) {
            kernel = g_hash_table_lookup(table, strstr(*line, heading) + strlen(heading));
        } else if (kernel && strstr(*line, " bytes spill stores")) {
            kernel->spill_bytes = ptxas_number_before(*line, " bytes spill stores") +
                                  ptxas_number_before(*line, " bytes spill loads");
        } else if (kernel && strstr(*line, ": Used ")) {
            kernel->registers = ptxas_number_before(*line, " registers");
            kernel->shared_bytes = ptxas_number_before(*line, " bytes smem");
        }
    }
}

/* NVIDIA documents neither a cubin's attributes nor its machine code. These numbers hold from sm_50 to
 * sm_121. */
enum {
    HAS_SIZE = 4,
    MAX_THREADS = 0x05,
    EXTERNALS = 0x0f,
    REQUIRED_THREADS = 0x10,
    FRAME_SIZE = 0x11,
    REGISTER_COUNT = 0x2f
};
/* From 9.0, a kernel's shared section includes what the system reserves. */
enum { RESERVED_SHARED = 1024 };

static guint32 word_at(Span bytes, gsize offset)
{
    guint32 word = 0;
    if (offset + sizeof word <= bytes.size)
        memcpy(&word, bytes.data + offset, sizeof word);
    return GUINT32_FROM_LE(word);
}

typedef struct {
    GHashTable *by_index;  /* a symbol's index to its kernel */
    guint32 assert_index;  /* that of __assertfail, or 0 */
    GHashTable *asserting; /* the kernels that call nothing else */
} CubinSymbols;

/* `own` is the kernel that the section is named for, if any. Other attributes start with a symbol's index. */
static void read_attributes(Span section, KernelFigures *own, const CubinSymbols *symbols)
{
    for (gsize at = 0; section.data && at + 4 <= section.size;) {
        guint32 head = word_at(section, at), attribute = head >> 8 & 0xff;
        guint32 first = word_at(section, at + 4), second = word_at(section, at + 8);
        KernelFigures *kernel = g_hash_table_lookup(symbols->by_index, GUINT_TO_POINTER(first));
        if (kernel && attribute == REGISTER_COUNT)
            kernel->registers = (int)MIN(second, 1024);
        else if (kernel && attribute == FRAME_SIZE)
            kernel->spill_bytes = (int)MIN(second, G_MAXINT);
        else if (own && (attribute == MAX_THREADS || attribute == REQUIRED_THREADS))
            own->launch_bound = (int)MIN(first * second * word_at(section, at + 12), 1024);
        else if (own && attribute == EXTERNALS && head >> 16 == sizeof first &&
                 first == symbols->assert_index)
            g_hash_table_add(symbols->asserting, own);
        at += 4 + ((head & 0xff) == HAS_SIZE ? head >> 16 : 0);
    }
}

/* What instructions do, as bits. */
enum { DOES_NOTHING = 0, DOES_WORK = 1, DOES_EXIT = 2, DOES_TRAP = 4, DOES_CALL = 8, DOES_BRANCH = 16 };

/* From Volta on, in the low 9 of its 128 bits. What is harmless here only sets up a call. */
static guint volta_instruction(guint32 low)
{
    enum { ALWAYS = 7, NEVER = 15 };
    guint32 predicate = low >> 12 & 0xf;
    if (predicate == NEVER)
        return DOES_NOTHING;
    switch (low & 0x1ff) {
    case 0x14d:
        return DOES_EXIT;
    case 0x15c:
        return predicate == ALWAYS ? DOES_TRAP : DOES_WORK;
    case 0x143:
        return DOES_CALL;
    case 0x147:
        return DOES_BRANCH;
    case 0x002: /* MOV */
    case 0x010: /* IADD3 */
    case 0x024: /* IMAD */
    case 0x031: /* HFMA2 */
    case 0x035: /* HFMA2.MMA, IADD */
    case 0x082: /* UMOV */
    case 0x0b9: /* ULDC */
    case 0x118: /* NOP */
    case 0x14e: /* LEPC */
    case 0x182: /* LDC */
    case 0x1ac: /* LDCU */
        return DOES_NOTHING;
    default:
        return (low & 0x1e0) == 0x140 ? DOES_WORK | DOES_BRANCH : DOES_WORK;
    }
}

/* On Maxwell and Pascal, in the high 12 of its 64 bits. */
static guint maxwell_instruction(guint32 high)
{
    guint32 opcode = high >> 20;
    if (opcode == 0xe30 || opcode == 0xe3a)
        return opcode == 0xe30 ? DOES_EXIT : DOES_TRAP;
    if (opcode == 0xe24 || opcode == 0xe25 || opcode == 0xe29 || opcode == 0xe2a) /* BRA, BRX, SSY, PBK */
        return DOES_BRANCH;
    return opcode == 0x4c9 || opcode == 0x50b ? DOES_NOTHING : DOES_WORK; /* MOV, NOP */
}

/* `asserts` is whether __assertfail is all that the kernel can call. */
static PtxBody read_code(Span code, int arch, gboolean asserts)
{
    guint does = arch < 50 || !code.data ? DOES_WORK | DOES_EXIT : 0;
    for (gsize at = 0; at < code.size && (~does & (DOES_WORK | DOES_EXIT)); at += arch >= 70 ? 16 : 8) {
        if (arch >= 70)
            does |= volta_instruction(word_at(code, at));
        else if (at % 32) /* every fourth word schedules the next three */
            does |= maxwell_instruction(word_at(code, at + 4));
        /* Up to CUDA 12.0 at least, an EXIT follows even a trap that nothing gets past. */
        if ((does & (DOES_TRAP | DOES_EXIT | DOES_BRANCH)) == DOES_TRAP)
            return PTX_BODY_TRAPS;
    }
    does &= ~(guint)DOES_BRANCH;
    if ((does & (DOES_TRAP | DOES_EXIT)) == DOES_TRAP || (asserts && does == (DOES_CALL | DOES_EXIT)))
        return PTX_BODY_TRAPS;
    return does == DOES_EXIT ? PTX_BODY_EMPTY : PTX_BODY_WORKS;
}

static KernelFigures *named_for(KernelTable *table, const ElfSection *section, const char *prefix)
{
    return g_str_has_prefix(section->name, prefix)
               ? g_hash_table_lookup(table, section->name + strlen(prefix))
               : NULL;
}

void kernel_table_read_cubin(KernelTable *table, Span cubin, int arch)
{
    g_autoptr(GArray) symbols = elf_symbols(cubin), sections = elf_all_sections(cubin);
    g_autoptr(GHashTable) by_index = g_hash_table_new(NULL, NULL), asserting = g_hash_table_new(NULL, NULL);
    g_autoptr(MachineCode) code = machine_code_new(cubin, arch);
    CubinSymbols known = {by_index, 0, asserting};
    for (guint i = 0; i < symbols->len; i++) {
        const ElfSymbol *symbol = &g_array_index(symbols, ElfSymbol, i);
        known.assert_index = strcmp(symbol->name, "__assertfail") == 0 ? symbol->index : known.assert_index;
        if (symbol->kernel)
            g_hash_table_insert(by_index, GUINT_TO_POINTER(symbol->index), entry(table, symbol->name));
    }
    for (guint i = 0; i < sections->len; i++) {
        const ElfSection *section = &g_array_index(sections, ElfSection, i);
        KernelFigures *kernel;
        int size = (int)MIN(section->content.size, G_MAXINT);
        if (g_str_has_prefix(section->name, ".nv.info")) {
            read_attributes(section->content, named_for(table, section, ".nv.info."), &known);
        } else if ((kernel = named_for(table, section, ".text."))) {
            kernel->body = read_code(section->content, arch, g_hash_table_contains(asserting, kernel));
            kernel->code = machine_code_hash(code, section->index);
        } else if ((kernel = named_for(table, section, ".nv.shared."))) {
            kernel->shared_bytes = size - (arch >= 90 && size >= RESERVED_SHARED ? RESERVED_SHARED : 0);
        }
    }
}

const KernelFigures *kernels_read(const char *ptx, const char *cubin, int arch, const char *ptxas_verbose)
{
    g_autoptr(GMappedFile) text = ptx ? g_mapped_file_new(ptx, FALSE, NULL) : NULL;
    g_autoptr(GMappedFile) code = cubin ? g_mapped_file_new(cubin, FALSE, NULL) : NULL;
    if (!text)
        return NULL;
    g_autoptr(KernelTable) table = kernel_table_new();
    if (code)
        kernel_table_read_cubin(table, span_of_file(code), arch);
    kernel_table_read_ptx(table, span_of_file(text));
    if (code && ptxas_verbose)
        read_report(table, ptxas_verbose);
    GArray *figures = g_array_new(FALSE, FALSE, sizeof(KernelFigures));
    kernel_table_append(table, figures);
    return kernels_intern(figures);
}

/* As the toolkit's cuda_occupancy.h counts: a warp's registers come in 256s, and a block's warps in fours. */
int kernel_block_for_registers(int registers, int arch)
{
    int per_block = arch == 32 || arch == 53 || arch == 62 ? 32768 : 65536;
    int per_warp = (CLAMP(registers, 1, 256) + 7) / 8 * 256;
    return MIN(per_block / per_warp / 4 * 4 * 32, 1024);
}

int kernel_largest_block(const KernelFigures *kernel, int arch)
{
    int most = kernel->registers ? kernel_block_for_registers(kernel->registers, arch) : 0;
    return kernel->launch_bound ? MIN(most, kernel->launch_bound) : most;
}
