#include "causes/diagnostic.h"

#include <stdlib.h>
#include <string.h>

#include "base/regex.h"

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
    if (g_regex_match(regex_of(PLACE), first_error.text, 0, &match))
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
    return !g_ascii_isspace(*line) && regex_matches(message, FAULT) && !regex_matches(message, REMARK);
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
        if (regex_matches(line, shapes[i].pattern))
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
        if ((error.tool & COMPILERS) && regex_matches(error.text, AUTHORS_WORDS))
            error.tool = regex_matches(place.file, VENDORS_HEADER) ? TOOL_HEADER : TOOL_AUTHOR;
        g_array_append_val(errors, error);
    }
    return errors;
}

char *diagnostic_gist(const char *message)
{
    return regex_remove(message, "(?:sm|compute)_\\d+[af]?|(?<!\\S)/\\S+|\\b\\d[\\w.]*");
}
