/* Reads the dialects that give each arch as a word: sm_80, 80-real, 8.0+PTX, Ampere, A100. */
#include "cuda/dialect_parts.h"

#include <string.h>

#include "base/text.h"
#include "cuda/facts.h"

#define SEPARATORS " ;,"

typedef enum { PREFIX_NONE, PREFIX_SM, PREFIX_COMPUTE } Prefix;
typedef enum { TAIL_NONE, TAIL_PTX, TAIL_REAL, TAIL_VIRTUAL } Tail;

typedef struct {
    Prefix prefix;
    gboolean dotted;
    Target cubin;
    Tail tail;
} ArchWord;

static const struct {
    const char *name, *examples;
} styles[] = {
    [WORDS_ANY] = {"an arch", "sm_80, 80-real, 8.0+PTX, Ampere or all-major"},
    [WORDS_TARGETS] = {"a target", "sm_80 or compute_80"},
    [WORDS_CMAKE] = {"a CMake arch", "80, 80-real or 80-virtual"},
    [WORDS_TORCH] = {"a PyTorch arch", "8.0, 8.0+PTX or Ampere"},
    [WORDS_LIST] = {"a plain arch number", "80"},
    [WORDS_JAX] = {"a JAX arch", "sm_80, compute_80 or 8.0"},
};

static const struct {
    const char *name, *meaning;
} torch_names[] = {
#define TORCH_NAME(...) {__VA_ARGS__},
#include "cuda/facts.def"
};

static gboolean skip(const char **text, const char *part)
{
    gboolean found = g_ascii_strncasecmp(*text, part, strlen(part)) == 0;
    *text += found ? strlen(part) : 0;
    return found;
}

/* Returns what it could not read, which is "" for a whole word. A number too short or long leaves arch 0. */
static const char *split_word(const char *text, ArchWord *word)
{
    *word = (ArchWord){0};
    word->prefix = skip(&text, "sm") ? PREFIX_SM : skip(&text, "compute") ? PREFIX_COMPUTE : PREFIX_NONE;
    if (word->prefix && !skip(&text, "_"))
        skip(&text, "-");
    size_t digits = strspn(text, G_CSET_DIGITS);
    if (digits == 0 || digits > 4 || *text == '0')
        return text;
    guint64 arch = g_ascii_strtoull(text, NULL, 10);
    text += digits;
    word->dotted = digits <= 2 && text[0] == '.' && g_ascii_isdigit(text[1]);
    if (word->dotted) {
        arch = arch * 10 + (guint64)g_ascii_digit_value(text[1]);
        text += 2;
    }
    word->cubin.arch = (guint16)arch;
    word->cubin.suffix = (char)(skip(&text, "a") ? 'a' : skip(&text, "f") ? 'f' : 0);
    word->tail = skip(&text, "+ptx")       ? TAIL_PTX
                 : skip(&text, "-real")    ? TAIL_REAL
                 : skip(&text, "-virtual") ? TAIL_VIRTUAL
                                           : TAIL_NONE;
    return text;
}

static gboolean is_bare_number(const ArchWord *word)
{
    return !word->prefix && !word->dotted && !word->tail;
}

static gboolean fits_style(const ArchWord *word, WordStyle style)
{
    switch (style) {
    case WORDS_TARGETS:
        return word->prefix && !word->tail;
    case WORDS_JAX:
        return (word->prefix || word->dotted) && !word->tail;
    case WORDS_CMAKE:
        return !word->prefix && !word->dotted && word->tail != TAIL_PTX;
    case WORDS_TORCH:
        return !word->prefix && word->dotted && word->tail <= TAIL_PTX;
    case WORDS_LIST:
        return !word->prefix && !word->tail;
    default:
        return !word->prefix || !word->tail || (word->prefix == PREFIX_SM && word->tail == TAIL_PTX);
    }
}

static gboolean add_word(ArchList *list, const ArchWord *word, const char *text, WordStyle style,
                         GError **error)
{
    gboolean ptx_only = word->tail == TAIL_VIRTUAL || (word->prefix == PREFIX_COMPUTE && style != WORDS_JAX);
    gboolean ptx = ptx_only || word->prefix == PREFIX_COMPUTE || word->tail == TAIL_PTX ||
                   (is_bare_number(word) && style != WORDS_LIST) || (style == WORDS_JAX && !word->prefix);
    return (ptx_only || dialect_add(list, word->cubin, text, error)) &&
           (!ptx || dialect_add(list, target_as_ptx(word->cubin), text, error));
}

/* The arch of a one-word product name such as H100, or 0. All such names go to `names`. */
static int find_product(const char *text, GPtrArray *names)
{
    for (const ArchFacts *row = facts_archs; row->arch; row++) {
        g_auto(GStrv) products = g_strsplit(row->products ? row->products : "", ", ", -1);
        for (char **product = products; *product; product++) {
            if (g_ascii_strcasecmp(text, *product) == 0)
                return row->arch;
            if (!strchr(*product, ' '))
                words_add(names, *product, NULL);
        }
    }
    return 0;
}

static gboolean refuse(const char *text, WordStyle style, const char *suggestion, GError **error)
{
    g_autofree char *advice = suggestion ? g_strdup_printf("did you mean `%s`? Write", suggestion) : NULL;
    return error_set(error, STATUS_INPUT, "cannot read `%.80s` as %s; %s one such as %s", text,
                     styles[style].name, advice ? advice : "write", styles[style].examples);
}

static gboolean read_name(ArchList *list, const char *text, WordStyle style, GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    words_add(names, "all", "all-major", "every", "native", NULL);
    for (guint i = 0; (style == WORDS_ANY || style == WORDS_TORCH) && i < G_N_ELEMENTS(torch_names); i++) {
        if (g_ascii_strcasecmp(text, torch_names[i].name) == 0)
            return dialect_read_words(list, torch_names[i].meaning, WORDS_TORCH, error);
        words_add(names, torch_names[i].name, NULL);
    }
    int arch = style == WORDS_ANY ? find_product(text, names) : 0;
    if (arch)
        return dialect_add(list, target_of_arch(arch), text, error);
    if (g_ascii_strcasecmp(text, "auto") == 0)
        return refuse(text, style, "native", error);
    const char *nearest = text_nearest(text, (const char *const *)words_strv(names));
    return refuse(text, style, g_ascii_tolower(*nearest) == g_ascii_tolower(*text) ? nearest : NULL, error);
}

/* The same arch as this style writes it. */
static char *respell(const ArchWord *word, WordStyle style)
{
    Target cubin = word->cubin;
    if (style == WORDS_TARGETS || style == WORDS_JAX || (style == WORDS_ANY && word->prefix))
        return g_strdup(target_name(word->prefix == PREFIX_COMPUTE ? target_as_ptx(cubin) : cubin));
    if (style == WORDS_TORCH || (style == WORDS_ANY && word->dotted))
        return g_strdup_printf("%s%.1s", facts_arch_name(cubin.arch), &cubin.suffix);
    return g_strdup_printf("%d%.1s", cubin.arch, &cubin.suffix);
}

static gboolean read_word(ArchList *list, const char *text, WordStyle style, ArchWord *word, GError **error)
{
    const char *rest = split_word(text, word);
    guint keyword = dialect_keyword(text);
    list->keywords |= keyword;
    if (!word->cubin.arch)
        return keyword || read_name(list, text, style, error);
    if (word->cubin.arch < 20 && !word->dotted && !word->prefix)
        return error_set(error, STATUS_INPUT,
                         "`%.80s` is not an arch; did you mean %d.0? In YAML, quote it to keep the `.0`",
                         text, word->cubin.arch);
    if (*rest || !fits_style(word, style)) {
        g_autofree char *suggestion = respell(word, style);
        return refuse(text, style, suggestion, error);
    }
    return add_word(list, word, text, style, error);
}

/* "8.6 + PTX" is one word. */
static char *close_up_plus(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "+", -1);
    for (char **part = parts; *part; part++)
        g_strstrip(*part);
    return g_strjoinv("+", parts);
}

gboolean dialect_read_words(ArchList *list, const char *text, WordStyle style, GError **error)
{
    g_autofree char *closed = close_up_plus(text);
    g_auto(GStrv) words = g_strsplit_set(closed, SEPARATORS, -1);
    const char *bare = NULL;
    gboolean other_dialect = FALSE, prefixed = FALSE;
    for (char **each = words; *each; each++) {
        ArchWord word;
        if (!**each)
            continue;
        if (!read_word(list, *each, style, &word, error))
            return FALSE;
        if (word.cubin.arch && is_bare_number(&word))
            bare = *each;
        prefixed |= word.prefix != PREFIX_NONE;
        other_dialect |= word.cubin.arch && !fits_style(&word, WORDS_CMAKE);
    }
    if (style == WORDS_ANY && bare && other_dialect)
        words_printf_once(list->notes,
                          "the list mixes dialects; a bare number such as `%s` is read as cubin and PTX",
                          bare);
    /* Among other words, XLA takes a dotted number for cubin and PTX. */
    if (style == WORDS_LIST || (style == WORDS_JAX && !prefixed))
        arch_list_set_ptx(list->targets, PTX_HIGHEST);
    return TRUE;
}
