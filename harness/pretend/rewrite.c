#include "pretend/rewrite.h"

#include "base/regex.h"

#define FREE_REGISTERS 64 /* up to here, any block size fits */
#define REWRITTEN_FROM 100
#define FIRST_WITH_SUFFIX 90

/* `$a` in a replacement is the register `%archproof_a`. */
#define SCRATCH ".reg .b32 $a,$b,$c,$d,$e,$f; .reg .b64 $x,$y; .reg .pred $p;"
#define SCRATCH_PREFIX "%archproof_"

typedef struct {
    const char *mark, *pattern, *replacement;
} PtxRewrite;

static PtxRewrite rewrites[] = {
#define REWRITE(mark, pattern, replacement) {mark, "(?<![\\w.%$])" pattern "\\s*;", replacement},
#include "pretend/rewrites.def"
};

static gboolean is_in_name(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c == '%';
}

/* Takes the guard, such as `@!%p1 `, off the end of the text. "" if there is none. */
static char *take_guard(GString *text)
{
    gsize at = text->len;
    while (at && g_ascii_isspace(text->str[at - 1]))
        at--;
    while (at && is_in_name(text->str[at - 1]))
        at--;
    while (at && strchr("! \t", text->str[at - 1]))
        at--;
    gsize start = at && text->str[at - 1] == '@' ? at - 1 : text->len;
    char *guard = g_strdelimit(g_strdup(text->str + start), "\n", ' ');
    g_string_truncate(text, start);
    return guard;
}

static void append_replacement(GString *text, const char *replacement, const char *guard,
                               const GMatchInfo *match)
{
    g_string_append(text, guard);
    for (const char *at = replacement; *at; at++) {
        int start, end;
        if (*at == '\\' && g_match_info_fetch_pos(match, *++at - '0', &start, &end))
            g_string_append_len(text, g_match_info_get_string(match) + start, end - start);
        else if (*at == '$')
            g_string_append(text, SCRATCH_PREFIX);
        else
            g_string_append_c(text, *at);
        if (*at == ';')
            g_string_append(text, guard);
    }
}

static gboolean replace(const GMatchInfo *match, GString *text, gpointer rewrite)
{
    g_autofree char *guard = take_guard(text);
    append_replacement(text, "{" SCRATCH, "", match);
    append_replacement(text, ((const PtxRewrite *)rewrite)->replacement, guard, match);
    g_string_append(text, ";}");
    return FALSE;
}

static void rewrite_instructions(GString *text)
{
    for (PtxRewrite *rewrite = rewrites; rewrite < rewrites + G_N_ELEMENTS(rewrites); rewrite++) {
        if (!strstr(text->str, rewrite->mark))
            continue;
        g_autofree char *result = g_regex_replace_eval(regex_of(rewrite->pattern), text->str,
                                                       (gssize)text->len, 0, 0, replace, rewrite, NULL);
        if (result)
            g_string_assign(text, result);
    }
}

/* Code for an `a` or `f` target may use instructions that the real GPU has only under its own `a`. */
Target ptx_stand_in_target(Target written_for, int arch)
{
    return (Target){(guint16)arch, written_for.suffix && arch >= FIRST_WITH_SUFFIX ? 'a' : 0, 0};
}

static void set_target(GString *text, int arch)
{
    Target written_for;
    int isa;
    const char *line = strstr(text->str, "\n.target"), *name = line ? strstr(line, "sm_") : NULL;
    if (!name || !ptx_read_header(text->str, text->len, &written_for, &isa) || written_for.arch == arch ||
        (written_for.arch < arch && !written_for.suffix))
        return;
    gssize place = name - text->str;
    g_string_erase(text, place, (gssize)strspn(name, "sm_0123456789af"));
    g_string_insert(text, place, target_name(ptx_stand_in_target(written_for, arch)));
    if (written_for.arch >= REWRITTEN_FROM)
        rewrite_instructions(text);
}

GBytes *ptx_retarget(GBytes *ptx, int arch, KernelTable *kernels)
{
    g_autofree char *source = g_strndup(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    GString *text = g_string_new(NULL);
    const char *rest = source;
    for (const char *entry, *body;
         kernels && (entry = strstr(rest, ".entry ")) && (body = strpbrk(entry, "{;"));) {
        entry += strlen(".entry ");
        g_autofree char *name = g_strndup(entry, strcspn(entry, "( \n"));
        const KernelFigures *kernel = g_hash_table_lookup(kernels, name);
        g_string_append_len(text, rest, body - rest);
        if (kernel && *body == '{' && !kernel->launch_bound && !g_strstr_len(entry, body - entry, ".maxnreg"))
            g_string_append_printf(text, ".maxnreg %d\n",
                                   CLAMP((kernel->registers + 7) / 8 * 8, FREE_REGISTERS, 255));
        rest = body;
    }
    set_target(g_string_append(text, rest), arch);
    return g_string_free_to_bytes(text);
}

static void add_kernel(const char *name, PtxBody body G_GNUC_UNUSED, gpointer names)
{
    g_hash_table_add(names, g_strdup(name));
}

/* `heading` ends where the body starts. Any kernel may call a function. */
static void add_owner(Span whole, const char *heading, const char *body, GHashTable *hollow)
{
    const char *entry = g_strrstr_len(heading, body - heading, ".entry ");
    if (!entry || g_strstr_len(entry, body - entry, ".func")) {
        ptx_visit_kernels((const char *)whole.data, whole.size, add_kernel, hollow);
        return;
    }
    entry += strlen(".entry ");
    g_hash_table_add(hollow, g_strndup(entry, strcspn(entry, "( \n")));
}

GBytes *ptx_hollow_out(GBytes *ptx, const GArray *lines, GHashTable *hollow)
{
    g_autofree char *source = g_strndup(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    g_autoptr(GString) text = g_string_new(NULL);
    const char *rest = source, *heading = source, *body = source;
    guint next = 0;
    int line = 1, first_line = 1, depth = 0;
    for (const char *at = source; *at; at += at[0] == '/' && at[1] == '/' ? strcspn(at, "\n") : 1) {
        line += *at == '\n';
        if (*at == '{' && depth++ == 0) {
            body = at;
            first_line = line;
        }
        if (*at != '}' || --depth > 0)
            continue;
        while (next < lines->len && g_array_index(lines, int, next) < first_line)
            next++;
        if (next < lines->len && g_array_index(lines, int, next) <= line) {
            add_owner(span_of_text(source), heading, body, hollow);
            g_string_append(g_string_append_len(text, rest, body - rest), "{ trap; }");
            rest = at + 1;
        }
        heading = at;
    }
    return rest == source ? NULL : g_string_free_to_bytes(g_string_append(g_steal_pointer(&text), rest));
}
