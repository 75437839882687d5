#include "inspect/kernel_name.h"

#include <setjmp.h>
#include <string.h>

#include "base/hash.h"
#include "base/regex.h"
#include "base/text.h"
#include "inspect/image.h"

enum { NAME_LIMIT = 120, DEMANGLED_LIMIT = 1 << 16, TEMPLATE_LEVELS = 32 };

/* From libsupc++. Unlike __cxa_demangle, it allocates nothing and can be left midway, as it must be: a name
 * of a hundred bytes can stand for gigabytes. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __gcclibcxx_demangle_callback(const char *mangled, void (*emit)(const char *, size_t, void *),
                                  void *data);

typedef struct {
    GString *text;
    jmp_buf too_long;
} Demangling;

static void emit(const char *piece, size_t size, void *data)
{
    Demangling *demangling = data;
    if (g_string_append_len(demangling->text, piece, (gssize)size)->len > DEMANGLED_LIMIT)
        longjmp(demangling->too_long, 1);
}

/* It also fails for a name of over 1,024 bytes. */
static gboolean demangle(const char *mangled, GString *text)
{
    Demangling demangling = {.text = text};
    if (setjmp(demangling.too_long))
        return FALSE;
    return __gcclibcxx_demangle_callback(mangled, emit, &demangling) == 0;
}

static char *without_versions(const char *name)
{
    return regex_remove(name,
                        "[0-9]*(CUB|THRUST|_V)_[0-9]{6}_[A-Z0-9_]*?(_NS|::|(?=[0-9]{1,2}[A-Za-z]{3}))(::)?"
                        "|_INTERNAL_\\w+::|\\(anonymous namespace\\)::|(?<=::)__[0-9]::"
                        "|(?<=cub::|_NS::|[0-9]::)detail::([a-z_]+::)*");
}

static void drop_parameters(GString *text)
{
    int depth = 0;
    for (gsize i = text->len; i-- > 0;) {
        depth += (text->str[i] == ')') - (text->str[i] == '(');
        if (depth == 0) {
            g_string_truncate(text, text->str[i] == '(' ? i : text->len);
            return;
        }
    }
}

static char *shorten(const char *shown, const char *whole)
{
    return g_strdup_printf("%.*s...#%.6s", NAME_LIMIT, shown, digest_of(whole, strlen(whole)).hex);
}

char *kernel_name(const char *mangled, gboolean with_parameters)
{
    /* With -rdc, a static kernel has a digest of its file in front. */
    const char *inner = g_str_has_prefix(mangled, "__nv_static_") ? strstr(mangled, "__Z") : NULL;
    mangled = inner ? inner + 1 : mangled;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!g_str_has_prefix(mangled, "_Z")) {
        g_string_assign(text, mangled);
    } else if (!demangle(mangled, text)) {
        g_autofree char *plain = image_plain_name(mangled), *whole = without_versions(mangled);
        g_autofree char *base = without_versions(plain), *shown = g_strconcat(base, "<", NULL);
        return shorten(shown, whole);
    }
    if (!with_parameters)
        drop_parameters(text);
    g_autofree char *name =
        without_versions(text->str + (g_str_has_prefix(text->str, "void ") ? strlen("void ") : 0));
    return strlen(name) > NAME_LIMIT ? shorten(name, name) : g_steal_pointer(&name);
}

/* Adds the types among a name's template arguments, and among those of the libraries' types there. */
static void add_own_types(GPtrArray *types, const char *name, gboolean with_integers, int levels)
{
    const char *start = levels ? strchr(name, '<') : NULL;
    int depth = 0;
    for (const char *at = start; at && *at; at++) {
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        if (depth > 1 || (depth == 1 && *at != ','))
            continue;
        g_autofree char *type = g_strstrip(g_strndup(start + 1, (gsize)(at - start - 1)));
        while (g_str_has_suffix(type, "*") || g_str_has_suffix(type, " const"))
            type[strlen(type) - (g_str_has_suffix(type, "*") ? 1 : strlen(" const"))] = 0;
        if (regex_matches(type, "^(\\w+::)?(cub|thrust|cuda|std)::"))
            add_own_types(types, type, with_integers, levels - 1);
        else if (!regex_matches(type, "^(?:$|[-(0-9]|(true|false|void)$)") &&
                 (with_integers || !regex_matches(type, "^((un)?signed|char|short|int|long|bool| )+$")))
            words_add_once(types, type);
        if (!depth)
            return;
        start = at;
    }
}

char *kernel_name_brief(const char *mangled, gboolean with_integers)
{
    g_autofree char *name = kernel_name(mangled, FALSE);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!strchr(name, '<') || !regex_matches(name, "^(\\w+::)?(cub|thrust)::"))
        return g_steal_pointer(&name);
    g_autofree char *whole = without_versions(demangle(mangled, text) ? text->str : "");
    g_autoptr(GPtrArray) types = words_new();
    add_own_types(types, whole, with_integers, TEMPLATE_LEVELS);
    words_sort(types);
    g_autofree char *list = words_join(", ", types);
    g_autofree char *brief = g_strdup_printf("%.*s%s%s%s", (int)strcspn(name, "<"), name, *list ? "<" : "",
                                             list, *list ? ">" : "");
    return strlen(brief) > NAME_LIMIT ? shorten(brief, brief) : g_steal_pointer(&brief);
}

const char *kernel_template(const char *name)
{
    g_autofree char *template = g_strndup(name, strcspn(name, "<("));
    return text_intern(template);
}

gboolean kernel_is_cccl(const char *name)
{
    return g_str_has_prefix(name, "cub::") || g_str_has_prefix(name, "thrust::");
}
