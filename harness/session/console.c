#include "session/console.h"

#include "causes/failures.h"
#include "report/wording.h"

/* Kinds of failure that are told as they come. */
#define TOLD_LIMIT 10
#define EVIDENCE_WIDTH 400

struct Console {
    const PipelineOptions *options;
    gint64 deadline;
    guint unexpected;
    GHashTable *told; /* keys of failures */
    TextList said;
};

Console *console_new(const PipelineOptions *options, gint64 deadline)
{
    Console console = {options, deadline, 0, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       NULL};
    return g_memdup2(&console, sizeof console);
}

void console_free(Console *console)
{
    g_hash_table_unref(console->told);
    g_free(console);
}

void console_say(const Console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    console->options->notice(text, console->options->data);
}

void console_say_once(Console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    TextList before = console->said;
    text_list_add(&console->said, text);
    if (console->said != before)
        console_say(console, "%s", text);
}

void console_show_progress(const Console *console, Progress progress)
{
    progress.unexpected = console->unexpected;
    progress.deadline = console->deadline;
    console->options->progress(&progress, console->options->data);
}

void console_count_unexpected(Console *console)
{
    console->unexpected++;
}

void console_tell_failure(Console *console, const Cell *cell)
{
    /* The cause may change with the cells around it, so it is left to the report. */
    Cell plain = *cell;
    plain.cause = CAUSE_NONE;
    if (g_hash_table_size(console->told) > TOLD_LIMIT ||
        !g_hash_table_add(console->told, failure_key(&plain)))
        return;
    if (g_hash_table_size(console->told) > TOLD_LIMIT) {
        console_say(console, "further kinds of failure are left to the report");
        return;
    }
    g_autofree char *evidence = wording_evidence(&plain);
    g_autofree char *name = wording_name(&plain), *outcome = wording_outcome(&plain);
    console_say(console, "unexpected: %s: %s%s%.*s", name, outcome, evidence ? "\n  > " : "", EVIDENCE_WIDTH,
                evidence ?: "");
}
