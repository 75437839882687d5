#include "project/shell.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "build/step.h"

enum { EXCERPT_BYTES = 4096, EXCERPT_LINES = 30, LINE_LIMIT = 10000 };

static void ended(const ChildResult *result, gpointer data)
{
    Shell *shell = data;
    shell->child = NULL;
    shell->result = *result;
    shell->result.output = g_strdup(result->output);
    if (result->end == CHILD_TIMED_OUT && !shell->stopped)
        shell->stopped = g_strdup_printf("ran for more than %g s", shell->timeout);
    if (shell->flooded && truncate(shell->log, SHELL_LOG_LIMIT) != 0)
        unlink(shell->log);
}

Shell *shell_start(Pool *pool, const ShellSpec *spec)
{
    Shell *shell = g_new(Shell, 1);
    *shell = (Shell){.command = g_strdup(spec->command),
                     .folder = g_strdup(spec->folder),
                     .env = g_strdupv((char **)spec->env),
                     .log = g_strdup(spec->log),
                     .activity = g_strdup(spec->activity),
                     .timeout = spec->timeout,
                     .patience = spec->patience,
                     .seen = child_clock()};
    char *argv[] = {"/bin/sh", "-c", "exec /bin/sh -c \"$0\" 2>&1", (char *)spec->command, NULL};
    ChildSpec child = {.argv = argv,
                       .env = spec->env,
                       .folder = spec->folder,
                       .stdout_path = spec->log,
                       .timeout = spec->timeout};
    shell->child = pool_start(pool, &child, NULL, ended, shell);
    return shell;
}

void shell_tick(Shell *shell)
{
    struct stat log = {0}, activity = {0};
    if (!shell->child || shell->stopped)
        return;
    stat(shell->log, &log);
    if (shell->activity)
        stat(shell->activity, &activity);
    gint64 sign = log.st_size + activity.st_mtim.tv_sec + activity.st_mtim.tv_nsec;
    if (sign != shell->sign)
        shell->seen = child_clock();
    shell->sign = sign;
    shell->flooded = log.st_size > SHELL_LOG_LIMIT;
    if (shell->flooded)
        shell->stopped = g_strdup_printf("printed more than %d MiB", SHELL_LOG_LIMIT >> 20);
    else if (shell->patience > 0 && (double)(child_clock() - shell->seen) > shell->patience * G_USEC_PER_SEC)
        shell->stopped = g_strdup_printf("made no progress for %g s", shell->patience);
    if (shell->stopped)
        child_kill(shell->child);
}

void shell_free(Shell *shell)
{
    g_free(shell->command);
    g_free(shell->folder);
    g_strfreev(shell->env);
    g_free(shell->log);
    g_free(shell->activity);
    g_free(shell->stopped);
    g_free(shell->result.output);
    g_free(shell);
}

gboolean shell_check(const Shell *shell, GError **error)
{
    if (shell->result.end == CHILD_NOT_STARTED)
        return error_set(error, STATUS_ENVIRONMENT, "cannot run a command with the log %s: %s", shell->log,
                         shell->result.output);
    return child_succeeded(&shell->result) || shell->flooded || !fault_disk_is_full(shell->log) ||
           error_set(error, STATUS_ENVIRONMENT, "the disk that holds %s is full", shell->log);
}

gboolean shell_was_killed(const Shell *shell)
{
    return shell->result.end == CHILD_SIGNALLED ||
           (shell->result.code > 128 && shell->result.code <= 128 + SIGSYS);
}

gboolean shell_timed_out(const Shell *shell)
{
    return shell->stopped && !shell->flooded;
}

char *shell_ending(const Shell *shell)
{
    if (shell->stopped)
        return g_strconcat(shell->stopped, ", and was stopped", NULL);
    if (shell->result.end == CHILD_SIGNALLED)
        return g_strdup_printf("was killed by signal %d (%s)", shell->result.code,
                               g_strsignal(shell->result.code));
    return g_strdup_printf("exited with status %d", shell->result.code);
}

static char *excerpt(const char *start, const char *end)
{
    g_autofree char *text = g_utf8_make_valid(start, end - start);
    return g_strdup(g_strchomp(text));
}

char *shell_log_from(const Shell *shell, const char *pattern)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(shell->log, FALSE, NULL);
    gsize size = file ? MIN(g_mapped_file_get_length(file), SHELL_LOG_LIMIT) : 0;
    if (!size)
        return NULL;
    const char *text = g_mapped_file_get_contents(file);
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int found = 0;
    if (!g_regex_match_full(regex, text, (gssize)size, 0, 0, &match, NULL))
        return NULL;
    g_match_info_fetch_pos(match, 0, &found, NULL);
    const char *start = text + found;
    while (start > text && start[-1] != '\n' && text + found - start < EXCERPT_BYTES / 2)
        start--;
    const char *end = start;
    for (int lines = 0; end < text + size && end - start < EXCERPT_BYTES && lines < EXCERPT_LINES; end++)
        lines += *end == '\n';
    /* pip indents all that the build prints. */
    int indent = 0;
    while (start + indent < end && start[indent] == ' ')
        indent++;
    g_autofree char *indented = excerpt(start + indent, end), *margin = g_strdup_printf("\n%*s", indent, "");
    GString *plain = g_string_new(indented);
    g_string_replace(plain, margin, "\n", 0);
    return g_string_free(plain, FALSE);
}

GPtrArray *shell_log_lines(const Shell *shell, const char *pattern)
{
    GPtrArray *lines = words_new();
    g_autoptr(GMappedFile) file = g_mapped_file_new(shell->log, FALSE, NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    const char *line = file ? g_mapped_file_get_contents(file) : NULL;
    for (gsize left = line ? g_mapped_file_get_length(file) : 0; left && lines->len < LINE_LIMIT;) {
        const char *newline = memchr(line, '\n', left);
        gsize length = newline ? (gsize)(newline - line) : left, used = length + (newline != NULL);
        if (g_regex_match_full(regex, line, (gssize)MIN(length, EXCERPT_BYTES), 0, 0, NULL, NULL))
            g_ptr_array_add(lines, excerpt(line, line + MIN(length, EXCERPT_BYTES)));
        line += used;
        left -= used;
    }
    return lines;
}

char *shell_log_tail(const Shell *shell)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(shell->log, FALSE, NULL);
    gsize size = file ? g_mapped_file_get_length(file) : 0;
    if (!size)
        return g_strdup("");
    const char *text = g_mapped_file_get_contents(file), *end = text + size, *start = end;
    for (int lines = 0; start > text && end - start < EXCERPT_BYTES; start--)
        if (start[-1] == '\n' && ++lines > EXCERPT_LINES)
            break;
    return excerpt(start, end);
}
