#include "document/escape.h"

#include <string.h>

#include "base/regex.h"

typedef struct {
    gboolean lines;
    const char *backslashed; /* characters that take a backslash before them */
    const char *coded;       /* characters that are written through `code` */
    const char *code;
} Escaping;

static const Escaping forms[] = {
    [ESCAPE_TERMINAL] = {FALSE, "", "", NULL},
    [ESCAPE_TERMINAL_LINES] = {TRUE, "", "", NULL},
    [ESCAPE_TAP] = {FALSE, "\\#", "", NULL},
    [ESCAPE_YAML] = {TRUE, "\\\"", "\n\t", "\\x%02x"},
    [ESCAPE_XML] = {FALSE, "", "<>&\"'", "&#%d;"},
    [ESCAPE_XML_LINES] = {TRUE, "", "<>&", "&#%d;"},
    [ESCAPE_MARKDOWN] = {FALSE, "\\`*_[]<>&|~$#", "", NULL},
    [ESCAPE_CSV] = {TRUE, "", "\"", "\"%c"},
    [ESCAPE_WORKFLOW] = {TRUE, "", "%\n", "%%%02X"},
    [ESCAPE_WORKFLOW_VALUE] = {FALSE, "", "%:,", "%%%02X"},
};

/* CI runners obey such a line wherever it is printed. Other names that start with :: are C++. */
static gboolean starts_ci_command(const char *text, const char *at)
{
    if (*at == '#')
        return g_str_has_prefix(at, "##[") || g_str_has_prefix(at, "##vso[");
    if (at[0] != ':' || at[1] != ':')
        return FALSE;
    const char *start = at;
    while (start > text && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    return (start == text || start[-1] == '\n') &&
           regex_matches(at, "(?i)^::(error|warning|notice|debug|(end)?group|echo|[a-z]+-[a-z]+)( |::)");
}

/* The character that would make a list item or a rule of Markdown's text, or NULL. */
static const char *list_marker(const char *text)
{
    text += strspn(text, " ");
    size_t digits = strspn(text, G_CSET_DIGITS);
    const char *marker = text + digits;
    gboolean is_item = *marker && strchr(digits ? ".)" : "-+", *marker) && marker[1] == ' ';
    return is_item || g_str_has_prefix(text, "---") ? marker : NULL;
}

static char *spell_out(const char *text, gboolean lines, gboolean may_start_line)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    GString *spelled = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (lines && c == '\r' && at[1] == '\n')
            continue;
        if ((g_unichar_isprint(c) && !(may_start_line && starts_ci_command(valid, at))) ||
            (lines && (c == '\n' || c == '\t')))
            g_string_append_unichar(spelled, c);
        else if (c == '\n' || c == '\t')
            g_string_append(spelled, c == '\n' ? "\\n" : "\\t");
        else
            g_string_append_printf(spelled, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
    }
    return g_string_free(spelled, FALSE);
}

/* Markdown leaves an underscore inside a word alone, which keeps sm_90 readable in the source. */
static gboolean is_inner_underscore(const char *text, const char *at)
{
    return *at == '_' && at > text && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
}

static void quote(GString *text)
{
    g_string_prepend_c(text, '"');
    g_string_append_c(text, '"');
}

/* Most text is a name, a version or a grid's mark, which need no change. */
static gboolean is_plain(Escape escape, const char *text)
{
    if (escape == ESCAPE_TERMINAL) {
        while (g_ascii_isprint(*text) && *text != ':' && *text != '#')
            text++;
        return !*text;
    }
    return escape != ESCAPE_YAML && g_ascii_isalnum(*text) &&
           !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "./=-")];
}

char *escape_text(Escape escape, const char *text)
{
    if (text && is_plain(escape, text))
        return g_strdup(text);
    const Escaping *form = &forms[escape];
    g_autofree char *spelled = spell_out(text, form->lines, !form->code || escape == ESCAPE_CSV);
    GString *escaped = g_string_sized_new(strlen(spelled));
    if (escape == ESCAPE_CSV && strspn(spelled + strspn(spelled, " \t\n"), "=+-@"))
        g_string_append_c(escaped, '\'');
    const char *marker = escape == ESCAPE_MARKDOWN ? list_marker(spelled) : NULL;
    for (const char *at = spelled; *at; at++) {
        if (at == marker || (strchr(form->backslashed, *at) && !is_inner_underscore(spelled, at)))
            g_string_append_c(escaped, '\\');
        if (strchr(form->coded, *at) || (escape == ESCAPE_XML_LINES && starts_ci_command(spelled, at)))
            g_string_append_printf(escaped, form->code, *at);
        else
            g_string_append_c(escaped, *at);
    }
    if (escape == ESCAPE_YAML || (escape == ESCAPE_CSV && strpbrk(escaped->str, ",;\"\n\t")))
        quote(escaped);
    return g_string_free(escaped, FALSE);
}

void escape_write(FILE *out, Escape escape, const char *text)
{
    g_autofree char *escaped = text && is_plain(escape, text) ? NULL : escape_text(escape, text);
    fputs(escaped ?: text, out);
}
