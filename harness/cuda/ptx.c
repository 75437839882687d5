#include "cuda/ptx.h"

#include <string.h>

#include "base/regex.h"
#include "base/text.h"

typedef enum {
    EFFECT_WORKS = 1 << 0, /* changes memory, or does something that is not known to be harmless */
    EFFECT_READS = 1 << 1,
    EFFECT_PRINTS = 1 << 2,
    EFFECT_TRAPS = 1 << 3,
} Effect;

typedef struct {
    char *name;
    gboolean kernel;
    guint effects;
    GPtrArray *callees;
} Function;

typedef struct {
    const char *at, *end;
    GString *token;
} Scanner;

static void function_free(Function *function)
{
    g_free(function->name);
    g_ptr_array_unref(function->callees);
    g_free(function);
}

static gboolean is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '.' || c == '%' || c == '$';
}

static gboolean looking_at(const Scanner *scanner, const char *text)
{
    return (gsize)(scanner->end - scanner->at) >= strlen(text) &&
           memcmp(scanner->at, text, strlen(text)) == 0;
}

static void skip_past(Scanner *scanner, const char *text)
{
    const char *found = memmem(scanner->at, (gsize)(scanner->end - scanner->at), text, strlen(text));
    scanner->at = found ? found + strlen(text) : scanner->end;
}

static void skip_blanks(Scanner *scanner)
{
    while (scanner->at < scanner->end)
        if (!g_ascii_isgraph(*scanner->at))
            scanner->at++;
        else if (looking_at(scanner, "//"))
            skip_past(scanner, "\n");
        else if (looking_at(scanner, "/*"))
            skip_past(scanner, "*/");
        else
            return;
}

/* A word, a string or one other character; "" at the end. It lasts until the next call. */
static const char *next_token(Scanner *scanner)
{
    skip_blanks(scanner);
    const char *start = scanner->at;
    while (scanner->at < scanner->end && (is_word_character(*scanner->at) || looking_at(scanner, "::")))
        scanner->at += *scanner->at == ':' ? 2 : 1;
    if (scanner->at == start && scanner->at < scanner->end && *scanner->at++ == '"')
        skip_past(scanner, "\"");
    g_string_truncate(scanner->token, 0);
    return g_string_append_len(scanner->token, start, scanner->at - start)->str;
}

/* Reads up to and including one of these characters, which it returns. */
static char skip_to(Scanner *scanner, const char *stops)
{
    while (!strchr(stops, *next_token(scanner)))
        continue;
    return *scanner->token->str;
}

/* The name in a declaration or call, after the list of results that may come first. */
static const char *read_name(Scanner *scanner)
{
    if (*next_token(scanner) == '(') {
        skip_to(scanner, ")");
        if (*next_token(scanner) == ',')
            next_token(scanner);
    }
    return scanner->token->str;
}

static gboolean opcode_is(const char *instruction, const char *opcode)
{
    return g_str_has_prefix(instruction, opcode) && strchr(".", instruction[strlen(opcode)]);
}

/* What a debug build leaves of a kernel with no work: an instruction that is not listed counts as work. */
static gboolean is_harmless(const char *instruction)
{
    static const char *const opcodes[] = {
        "mov", "ret",  "exit",     "bra",      "cvta",     "cvt",      "add",          "sub", "mul",
        "mad", "div",  "rem",      "fma",      "neg",      "abs",      "min",          "max", "and",
        "or",  "xor",  "not",      "shl",      "shr",      "setp",     "selp",         "bar", "bfe",
        "bfi", "prmt", "ld.param", "ld.local", "st.param", "st.local", "barrier.sync",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(opcodes); i++)
        if (opcode_is(instruction, opcodes[i]))
            return TRUE;
    return FALSE;
}

static void read_instruction(Scanner *scanner, Function *function)
{
    const char *instruction = scanner->token->str;
    if (*instruction == '.' || (function->effects & EFFECT_WORKS) || is_harmless(instruction))
        return;
    if (opcode_is(instruction, "call")) {
        words_add(function->callees, read_name(scanner), NULL);
    } else if (opcode_is(instruction, "trap") || opcode_is(instruction, "brkpt")) {
        function->effects |= EFFECT_TRAPS;
    } else if (opcode_is(instruction, "ld") || opcode_is(instruction, "st")) {
        Effect effect =
            *instruction == 'l' && !strstr(instruction, ".volatile") ? EFFECT_READS : EFFECT_WORKS;
        skip_to(scanner, "[");
        if (strcmp(next_token(scanner), "%SP") != 0) /* the function's own stack */
            function->effects |= effect;
    } else {
        function->effects |= EFFECT_WORKS;
    }
}

static void read_body(Scanner *scanner, Function *function)
{
    for (int depth = 1; depth > 0;) {
        const char *token = next_token(scanner);
        if (!*token) {
            function->effects |= EFFECT_WORKS; /* cut short, so nothing can be said against it */
            return;
        }
        skip_blanks(scanner);
        if (*token == '{' || *token == '}') {
            depth += *token == '{' ? 1 : -1;
        } else if (*token == '@') { /* a guard: @%p1 or @!%p1 */
            if (*next_token(scanner) == '!')
                next_token(scanner);
        } else if (strcmp(token, ".loc") == 0) { /* it has no semicolon, and ends with its line */
            skip_past(scanner, "\n");
        } else if (looking_at(scanner, ":")) { /* a label */
            scanner->at++;
        } else if (*token != ';') {
            read_instruction(scanner, function);
            skip_to(scanner, ";");
        }
    }
}

static GPtrArray *read_functions(const char *text, gsize size)
{
    GPtrArray *functions = g_ptr_array_new_with_free_func((GDestroyNotify)function_free);
    g_autoptr(GString) token = g_string_new(NULL);
    Scanner scanner = {text, text + size, token};
    while (*next_token(&scanner)) {
        gboolean kernel = strcmp(token->str, ".entry") == 0;
        if (!kernel && strcmp(token->str, ".func") != 0)
            continue;
        g_autofree char *name = g_strdup(read_name(&scanner));
        /* A kernel's `.pragma "x";` may stand between its parameters and its body. */
        char stop = skip_to(&scanner, ";{");
        while (stop == ';' && scanner.at[-2] == '"')
            stop = skip_to(&scanner, ";{");
        if (stop != '{')
            continue;
        Function *function = g_new(Function, 1);
        *function = (Function){g_steal_pointer(&name), kernel, 0, words_new()};
        g_ptr_array_add(functions, function);
        read_body(&scanner, function);
    }
    return functions;
}

static guint callee_effects(GHashTable *by_name, const char *name)
{
    const Function *callee = g_hash_table_lookup(by_name, name);
    if (callee)
        return callee->effects;
    if (strcmp(name, "vprintf") == 0)
        return EFFECT_PRINTS;
    return strcmp(name, "__assertfail") == 0 ? EFFECT_TRAPS : EFFECT_WORKS;
}

/* Gives each function the effects of all that it calls. */
static void spread_effects(GPtrArray *functions)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < functions->len; i++)
        g_hash_table_insert(by_name, ((Function *)functions->pdata[i])->name, functions->pdata[i]);
    for (gboolean changed = TRUE; changed;) {
        changed = FALSE;
        for (guint i = 0; i < functions->len; i++) {
            Function *function = functions->pdata[i];
            guint before = function->effects;
            for (guint j = 0; j < function->callees->len; j++)
                function->effects |= callee_effects(by_name, function->callees->pdata[j]);
            changed |= function->effects != before;
        }
    }
}

static PtxBody body_of(guint effects)
{
    if (effects & EFFECT_WORKS)
        return PTX_BODY_WORKS;
    /* A kernel that reads memory and may trap is checking that memory. */
    if (effects & EFFECT_TRAPS)
        return effects & EFFECT_READS ? PTX_BODY_WORKS : PTX_BODY_TRAPS;
    return effects & EFFECT_PRINTS ? PTX_BODY_WORKS : PTX_BODY_EMPTY;
}

void ptx_visit_kernels(const char *text, gsize size,
                       void (*visit)(const char *name, PtxBody body, gpointer data), gpointer data)
{
    if (size == 0)
        return;
    g_autoptr(GPtrArray) functions = read_functions(text, size);
    spread_effects(functions);
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        if (function->kernel)
            visit(function->name, body_of(function->effects), data);
    }
}

gboolean ptx_read_header(const char *text, gsize size, Target *target, int *isa)
{
    g_autoptr(GString) token = g_string_new(NULL);
    Scanner scanner = {text, text + size, token};
    if (strcmp(next_token(&scanner), ".version") != 0)
        return FALSE;
    const char *version = next_token(&scanner);
    if (!regex_matches(version, "^[1-9][0-9]?\\.[0-9]$"))
        return FALSE;
    *isa = (int)(g_ascii_strtod(version, NULL) * 10 + 0.5);
    if (strcmp(next_token(&scanner), ".target") != 0 || !target_parse(next_token(&scanner), target))
        return FALSE;
    *target = target_as_ptx(*target);
    return target->arch != 0;
}

gboolean ptx_is_balanced(const char *text, gsize size)
{
    g_autoptr(GString) token = g_string_new(NULL);
    Scanner scanner = {text, text + size, token};
    gint64 depth = 0;
    for (char c; (c = skip_to(&scanner, "{}()"));)
        depth += c == '{' || c == '(' ? 1 : -1;
    return depth == 0;
}
