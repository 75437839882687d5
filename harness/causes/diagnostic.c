#include "causes/diagnostic.h"

#include <stdlib.h>
#include <string.h>

/* The first errors tell the most, and a megabyte of later ones must not slow a report down. */
#define ERROR_LIMIT 8
#define DETAIL_LIMIT 2
#define LINE_LIMIT 2000
#define PLAIN_LIMIT 16000

/* Places as nvcc's front end, GCC and Clang, and ptxas write them. */
#define PLACE "^(?|(.+?)\\((\\d+)\\): |(.+?):(\\d+):(?:\\d+:)? |ptxas .+?, line \\d+; )"
#define REMARK "^(?:[^ :]+ *: *)?(?:(?:ptxas|nvlink|nvcc) )?(?i:warning|remark|info|note)\\b"
#define FAULT                                                                                                \
    "(?i:\\berror\\b(?: #[-\\w]+)? *:|^error\\b|\\bfatal *:)|undefined reference|multiple definition|"       \
    "cannot find -l|relocation |died due to signal|^Segmentation fault|^Aborted|unrecognized option|LLVM "   \
    "ERROR|Internal (?:Compiler )?[Ee]rror"

/* The compiler's own words, before those of the code's author. The excerpt under the rest tells them. */
#define AUTHORS_WORDS                                                                                        \
    "^(?:(?:fatal|catastrophic) )?error(?: #[-\\w]+)?: (?:#(?:error|warning)|static[ _]assert|call to .* "   \
    "declared with)|"                                                                                        \
    "\\n[\\s\\d|]*(?:#\\s*(?:error|warning|pragma\\s+(?:GCC|message))\\b|_Pragma\\b)"
#define VENDORS_HEADER                                                                                       \
    "(?:/include/(?:cccl/)?(?:crt/|nv/|cooperative_groups|cuda/(?:std/|__|\\w+$)|(?:\\S+/)?c\\+\\+/|"        \
    "(?:cuda_(?:(?:fp|bf)\\d+|awbarrier\\w*|pipeline\\w*|tile)|mma|cublas\\w*)\\.h)|/lib/gcc/"               \
    "|^nvcc_internal_|"                                                                                      \
    "/(?:include|cccl|cub|thrust)/(?:cub|thrust)/)(?!.*\\.(?:cu|cpp|cc|c)$)"

const GRegex *diagnostic_regex(const char *pattern)
{
    static GHashTable *regexes;
    if (!regexes)
        regexes = g_hash_table_new(NULL, NULL);
    GRegex *regex = g_hash_table_lookup(regexes, pattern);
    if (!regex) {
        regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
        g_hash_table_insert(regexes, (gpointer)pattern, regex);
    }
    return regex;
}

gboolean diagnostic_matches(const char *text, const char *pattern)
{
    return text && g_regex_match(diagnostic_regex(pattern), text, 0, NULL);
}

char *diagnostic_capture(const char *text, const char *pattern)
{
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(diagnostic_regex(pattern), text, 0, &match) ? g_match_info_fetch(match, 1)
                                                                             : NULL;
}

/* Adds text without the escapes that colour it, and with plain quotes for those that GCC uses under UTF-8. */
static void append_plain(GString *text, const char *at, const char *end, gsize limit)
{
    for (; at < end && text->len < limit; at++) {
        gboolean quote = at[0] == '\xe2' && at[1] == '\x80' && (at[2] == '\x98' || at[2] == '\x99');
        if (at[0] == '\033' && at[1] == '[')
            at += 2 + strspn(at + 2, "0123456789;");
        else
            g_string_append_c(text, quote ? '\'' : *at);
        at += quote ? 2 : 0;
    }
}

char *diagnostic_plain(const char *diagnostic)
{
    GString *text = g_string_new(NULL);
    if (diagnostic)
        append_plain(text, diagnostic, strchr(diagnostic, '\0'), PLAIN_LIMIT);
    return g_string_free(text, FALSE);
}

/* Cuts the next line off `*rest`, and makes it plain. NULL at the end. */
static char *next_line(const char **rest)
{
    if (!*rest || !**rest)
        return NULL;
    const char *end = strchrnul(*rest, '\n');
    GString *line = g_string_new(NULL);
    append_plain(line, *rest, end, LINE_LIMIT);
    *rest = end + (*end == '\n');
    return g_strchomp(g_string_free(line, FALSE));
}

static FirstError split_place(const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    FirstError first_error = {.text = g_strchug(g_utf8_make_valid(line, -1))};
    int end = 0;
    if (g_regex_match(diagnostic_regex(PLACE), first_error.text, 0, &match))
        g_match_info_fetch_pos(match, 0, NULL, &end);
    if (g_match_info_get_match_count(match) == 3) {
        g_autofree char *number = g_match_info_fetch(match, 2);
        first_error.file = g_match_info_fetch(match, 1);
        first_error.line = (int)MIN(strtol(number, NULL, 10), G_MAXINT);
    }
    first_error.message = g_strdup(first_error.text + end);
    return first_error;
}

static gboolean is_error(const char *line, const char *message)
{
    return !g_ascii_isspace(*line) && diagnostic_matches(message, FAULT) &&
           !diagnostic_matches(message, REMARK);
}

FirstError diagnostic_first_error(const char *diagnostic)
{
    g_autofree char *first = NULL;
    const char *rest = diagnostic;
    for (const char *start = rest; rest && *rest; start = rest) {
        g_autofree char *line = next_line(&rest);
        FirstError first_error = split_place(line);
        if (is_error(line, first_error.message)) {
            first_error.start = (gsize)(start - diagnostic);
            return first_error;
        }
        first_error_clear(&first_error);
        if (!first && *line)
            first = g_steal_pointer(&line);
    }
    return split_place(first ? first : "");
}

FirstError cell_first_error(const Cell *cell)
{
    FirstError first_error = diagnostic_first_error(cell->diagnostic);
    const SourceLine *place = &cell->source_line;
    if (!place->file || !place->within)
        return first_error;
    g_free(first_error.file);
    g_free(first_error.text);
    first_error.file = g_strdup(place->file);
    first_error.line = place->line;
    first_error.text =
        g_strdup_printf("%s:%d: in %s: %s%s", place->file, place->line, place->within,
                        g_str_has_prefix(first_error.message, "ptxas") ? "" : "ptxas ", first_error.message);
    return first_error;
}

void first_error_clear(FirstError *first_error)
{
    g_free(first_error->text);
    g_free(first_error->message);
    g_free(first_error->file);
}

static Tool tool_of(const char *line)
{
    static const struct {
        Tool tool;
        const char *pattern;
    } shapes[] = {
        {TOOL_PTXAS, "^ptxas "},
        {TOOL_NVCC, "^(?:nvcc|fatbinary|nvFatbin) "},
        {TOOL_LINKER, "^(?:nvlink |collect2: |(?:\\S*[/-])?ld(?:\\.\\w+)?: |[^:]*:\\(\\.[^)]*\\): "
                      "|[^:]+:\\d+: undefined ref)"},
        {TOOL_FRONT_END, "^(?:[^:]+\\(\\d+\\): |Command-line error: |Internal error|Error: )"},
        {TOOL_HOST,
         "^(?:[^:]+:\\d+:(?:\\d+:)? "
         "|(?:<command-line>|\\S*(?:cc|\\+\\+|clang|cc1|cc1plus)(?:-[.\\d]+)?): |error: |archproof: fatal )"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(shapes); i++)
        if (diagnostic_matches(line, shapes[i].pattern))
            return shapes[i].tool;
    return TOOL_UNKNOWN;
}

static void tool_error_clear(gpointer data)
{
    g_free(((ToolError *)data)->text);
}

/* The error's message with the lines under it, which are taken from `*rest`. */
static char *with_details(const char *message, const char **rest)
{
    GString *text = g_string_new(message);
    for (guint i = 0; i < DETAIL_LIMIT; i++) {
        const char *after = *rest;
        g_autofree char *line = next_line(&after);
        if (!line || !*line || tool_of(line) != TOOL_UNKNOWN || g_str_has_prefix(line, "archproof: "))
            break;
        g_string_append_printf(text, "\n%s", line);
        *rest = after;
    }
    return g_string_free(text, FALSE);
}

GArray *diagnostic_errors(const char *diagnostic)
{
    GArray *errors = g_array_new(FALSE, FALSE, sizeof(ToolError));
    g_array_set_clear_func(errors, tool_error_clear);
    ToolError error = {0};
    while (errors->len < ERROR_LIMIT && error.tool != TOOL_AUTHOR && diagnostic && *diagnostic) {
        g_autofree char *line = next_line(&diagnostic);
        g_auto(FirstError) place = split_place(line);
        if (!is_error(line, place.message))
            continue;
        error = (ToolError){tool_of(line), with_details(place.message, &diagnostic)};
        if ((error.tool & COMPILERS) && diagnostic_matches(error.text, AUTHORS_WORDS))
            error.tool = diagnostic_matches(place.file, VENDORS_HEADER) ? TOOL_HEADER : TOOL_AUTHOR;
        g_array_append_val(errors, error);
    }
    return errors;
}

char *diagnostic_gist(const char *message)
{
    const GRegex *incidental = diagnostic_regex("(?:sm|compute)_\\d+[af]?|(?<!\\S)/\\S+|\\b\\d[\\w.]*");
    return g_regex_replace_literal(incidental, message, -1, 0, "", 0, NULL);
}
