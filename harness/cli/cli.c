#include "cli/cli.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "document/escape.h"

/* Whether the word is an option that takes a value. A short one may have it joined on. */
static gboolean takes_value(const char *word, const GOptionEntry *const *tables)
{
    for (; word[0] == '-' && word[1] && *tables; tables++)
        for (const GOptionEntry *entry = *tables; entry->long_name; entry++)
            if (word[1] == '-' ? strcmp(word + 2, entry->long_name) == 0 : word[1] == entry->short_name)
                return entry->arg != G_OPTION_ARG_NONE;
    return FALSE;
}

gboolean cli_parse(const Command *command, char **argv, const GOptionEntry *const *tables, GStrv *arguments,
                   GStrv *rest, GError **error)
{
    g_autofree char *name = g_strconcat("archproof ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_set_prgname(name);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, examples);
    for (const GOptionEntry *const *table = tables; *table; table++)
        g_option_context_add_main_entries(context, *table, NULL);

    /* GOption sometimes strips `--` and sometimes keeps it, so it never sees one. */
    g_autoptr(GPtrArray) before = words_new();
    for (; *argv && strcmp(*argv, "--") != 0; argv++) {
        const char *word = *argv;
        gboolean valued = takes_value(word, tables);
        /* GOption does not take a short option joined to its value, as in -j8. */
        if (valued && word[1] != '-' && word[2])
            words_add(before, (char[]){'-', word[1], 0}, word + 2, NULL);
        else if (valued && argv[1] && strcmp(argv[1], "--") != 0)
            words_add(before, word, *++argv, NULL);
        else
            words_add(before, word, NULL);
    }
    g_auto(GStrv) words = g_strdupv(words_strv(before));
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse_strv(context, &words, &failure))
        return error_set(error, STATUS_INPUT, "%s; see `%s --help`", failure->message, name);

    g_autoptr(GPtrArray) others = words_new();
    words_add_all(others, words + 1);
    if (rest)
        *rest = *argv ? g_strdupv(argv + 1) : NULL;
    else if (*argv)
        words_add_all(others, argv + 1);
    *arguments = g_strdupv(words_strv(others));
    return TRUE;
}

/* Puts all of standard output ahead of a message, since a full buffer is written without regard to lines. A
 * pipe's reader, such as tee, may be writing to the same terminal, so it gets a moment to catch up. */
static void finish_output(void)
{
    static int patience = 200; /* milliseconds, for the whole run: a pager never catches up */
    struct stat out;
    int unread;
    (void)fflush(stdout);
    if (fstat(STDOUT_FILENO, &out) == 0 && S_ISFIFO(out.st_mode))
        for (; patience > 0 && ioctl(STDOUT_FILENO, FIONREAD, &unread) == 0 && unread > 0; patience--)
            g_usleep(1000);
}

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = escape_text(ESCAPE_TERMINAL_LINES, line);
    finish_output();
    fprintf(stderr, "archproof: %s\n", safe);
}

gboolean cli_colour(void)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

int cli_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}
