#include "reuse/preprocessed.h"

static const char *line_start(Span text, const char *at)
{
    const char *newline = memrchr(text.data, '\n', (gsize)(at - (const char *)text.data));
    return newline ? newline + 1 : (const char *)text.data;
}

static gboolean is_marker(Span text, const char *line)
{
    return (const char *)text.data + text.size - line > 2 && line[0] == '#' && line[1] == ' ' &&
           g_ascii_isdigit(line[2]);
}

/* The file that the last line marker before `at` names, or NULL. */
static char *file_at(Span text, const char *at)
{
    const char *line = line_start(text, at);
    while (!is_marker(text, line) && line > (const char *)text.data)
        line = line_start(text, line - 1);
    const char *open = memchr(line, '"', (gsize)(at - line)),
               *close = open ? memchr(open + 1, '"', (gsize)(at - open - 1)) : NULL;
    return close ? g_strndup(open + 1, (gsize)(close - open - 1)) : NULL;
}

gboolean preprocessed_in_marker(Span text, const char *at)
{
    return is_marker(text, line_start(text, at));
}

gboolean preprocessed_asks(Span text, const char *builtin, IsToolchains is_toolchains, gpointer data)
{
    const char *const questions[] = {builtin, "source_location"};
    for (gsize i = 0; i < G_N_ELEMENTS(questions); i++) {
        for (Span rest = text; (rest = span_after(rest, questions[i])).data;) {
            const char *at = (const char *)rest.data - 1;
            if (preprocessed_in_marker(text, at))
                continue;
            g_autofree char *file = file_at(text, at);
            if (!file || !is_toolchains(file, data))
                return TRUE;
        }
    }
    return FALSE;
}

/* The end of the last raw string that may open in this line, or `line`. It errs towards seeing one. */
static const char *raw_strings_end(const char *line, const char *next, const char *end)
{
    enum { LONGEST_DELIMITER = 16 };
    const char *last = line;
    for (const char *quote = line; (quote = memchr(quote, '"', (gsize)(next - quote))); quote++) {
        const char *open = quote > line && quote[-1] == 'R'
                               ? memchr(quote, '(', (gsize)MIN(next - quote, LONGEST_DELIMITER + 2))
                               : NULL;
        g_autofree char *closing =
            open ? g_strdup_printf(")%.*s\"", (int)(open - quote - 1), quote + 1) : NULL;
        const char *close = open ? memmem(open, (gsize)(end - open), closing, strlen(closing)) : NULL;
        last = close && close > last ? close : last;
    }
    return last;
}

/* A marker's file, and its flags but those for entering and leaving. */
static void read_place(const char *line, const char *next, GString *place)
{
    const char *open = memchr(line, '"', (gsize)(next - line)),
               *close = memrchr(line, '"', (gsize)(next - line));
    g_string_append_len(g_string_truncate(place, 0), open, close - open);
    for (const char *flag = close; flag && flag < next; flag++)
        if (*flag == '3' || *flag == '4')
            g_string_append_c(place, *flag);
}

/* A tool may spell the folders in another way, and a name with an escape too. */
static gboolean may_name(const char *messages, const char *line, const char *next)
{
    const char *open = memchr(line, '"', (gsize)(next - line)),
               *close = memrchr(line, '"', (gsize)(next - line));
    if (!*messages || open == close)
        return FALSE;
    const char *name = ((const char *)memrchr(open, '/', (gsize)(close - open)) ?: open) + 1;
    gsize size = (gsize)(close - name);
    return memchr(name, '\\', size) || memmem(messages, strlen(messages), name, size);
}

static gboolean is_blank(const char *line, const char *next)
{
    while (line < next && g_ascii_isspace(*line))
        line++;
    return line == next;
}

/* A gap is blank lines if it is short, and a marker if it is long. In a raw string, both are code. */
gboolean preprocessed_hash_code(Hash *hash, Span text, const char *messages)
{
    g_autoptr(GString) code = g_string_new(NULL), place = g_string_new(NULL), hashed = g_string_new(NULL);
    const char *line = (const char *)text.data, *end = line + text.size, *raw_until = line;
    gboolean numbered = FALSE, any = FALSE;
    for (const char *next; line < end; line = next) {
        next = memchr(line, '\n', (gsize)(end - line));
        next = next ? next + 1 : end;
        gboolean is_raw = line <= raw_until && raw_until > (const char *)text.data;
        gboolean marks = !is_raw && is_marker(text, line);
        if (marks) {
            read_place(line, next, place);
            any |= numbered = may_name(messages, line, next);
        }
        if (numbered || is_raw || (!marks && !is_blank(line, next))) {
            if (!g_string_equal(place, hashed)) {
                hash_bytes(hash, hashed->str, code->str, code->len);
                g_string_truncate(code, 0);
                g_string_assign(hashed, place->str);
            }
            g_string_append_len(code, line, next - line);
            const char *close = raw_strings_end(line, next, end);
            raw_until = close > line && close > raw_until ? close : raw_until;
        }
    }
    hash_bytes(hash, hashed->str, code->str, code->len);
    return any;
}
