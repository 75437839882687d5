#include "report/block.h"

#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/files.h"

typedef struct {
    gsize start, end; /* of the lines between the markers */
    gboolean crlf;
} Span;

static const char marker_pattern[] =
    "^(?:\\xef\\xbb\\xbf)?[ \\t]*<!--[ \\t]*archproof[ \\t]*:[ \\t]*(begin|end)"
    "(?:[ \\t]+(\\S+?))?[ \\t]*-->[ \\t]*(\\r?)(?:\\n|\\z)";

static guint line_at(const char *content, gsize offset)
{
    guint line = 1;
    for (gsize i = 0; i < offset; i++)
        line += content[i] == '\n';
    return line;
}

static gboolean find_span(const char *path, const GString *content, const char *name, Span *span,
                          GError **error)
{
    g_autoptr(GRegex) marker =
        g_regex_new(marker_pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(marker, content->str, (gssize)content->len, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *kind = g_match_info_fetch(match, 1), *own_name = g_match_info_fetch(match, 2);
        g_autofree char *carriage_return = g_match_info_fetch(match, 3);
        gboolean begins = g_ascii_strcasecmp(kind, "begin") == 0, open = span->start && !span->end;
        int start = 0, end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        if (open && begins)
            break;
        if (open) {
            span->end = (gsize)start;
        } else if (begins && g_ascii_strcasecmp(own_name, name) == 0) {
            if (span->start)
                return error_set(error, STATUS_INPUT,
                                 "%s:%u: a second block with the same marker; write a name after `begin` in "
                                 "each, and choose one with --block",
                                 path, line_at(content->str, (gsize)start));
            *span = (Span){(gsize)end, 0, *carriage_return != 0};
        }
    }
    if (!span->start)
        return error_set(error, STATUS_INPUT,
                         "%s has no marked block; add the lines <!-- archproof:begin %s%s--> and "
                         "<!-- archproof:end -->, in UTF-8, where the table should go",
                         path, name, *name ? " " : "");
    return span->end || error_set(error, STATUS_INPUT, "%s:%u: this block has no <!-- archproof:end --> line",
                                  path, line_at(content->str, span->start - 1));
}

gboolean block_update(const char *path, const char *name, const char *text, gboolean write, gboolean *stale,
                      GError **error)
{
    g_autofree char *bytes = NULL, *real_path = files_resolve(path);
    g_autoptr(GError) failure = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, &failure))
        return error_set(error, STATUS_INPUT, "%s", failure->message);
    g_autoptr(GString) content = g_string_new_len(bytes, (gssize)size);
    Span span = {0};
    if (!find_span(path, content, name ? name : "", &span, error))
        return FALSE;

    /* Without the blank lines, Markdown takes the first and last lines for part of the comments. */
    g_autoptr(GString) block = g_string_new(NULL);
    g_string_printf(block, "\n%s\n", text);
    if (span.crlf)
        g_string_replace(block, "\n", "\r\n", 0);
    *stale = block->len != span.end - span.start || memcmp(block->str, bytes + span.start, block->len) != 0;
    if (!*stale || !write)
        return TRUE;
    g_string_erase(content, (gssize)span.start, (gssize)(span.end - span.start));
    g_string_insert(content, (gssize)span.start, block->str);
    /* The file is made anew, so the umask would cut its mode. */
    struct stat info = {.st_mode = 0644};
    (void)stat(real_path, &info);
    if (!files_write(real_path, content->str, content->len, 0600, error))
        return FALSE;
    (void)chmod(real_path, info.st_mode & 0777);
    return TRUE;
}
