#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"

enum { BAR_WIDTH = 20 };
#define LIVE_INTERVAL (G_USEC_PER_SEC / 10)
#define LOG_INTERVAL ((gint64)30 * G_USEC_PER_SEC)

static void append_time_left(GString *text, double elapsed, double share)
{
    /* The first moments say little about the rest. */
    if (elapsed < 2 || share < 0.02)
        return;
    double left = elapsed * (1 - share) / share;
    if (left < 90)
        g_string_append_printf(text, ", about %.0f s left", left + 0.5);
    else
        g_string_append_printf(text, ", about %.0f min left", left / 60);
}

void progress_show(const Progress *progress, gpointer data)
{
    ProgressLine *line = data;
    gint64 now = g_get_monotonic_time();
    if (line->phase != progress->phase) {
        line->phase = progress->phase;
        line->phase_started = line->shown = now;
    }
    if (now - line->shown < LIVE_INTERVAL)
        return;
    gboolean live = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    if (!live && now - line->shown < LOG_INTERVAL)
        return;
    line->shown = now;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %u/%u cells", progress->phase, progress->done, progress->total);
    if (progress->unexpected)
        g_string_append_printf(text, ", %u unexpected", progress->unexpected);
    append_time_left(text, (double)(now - line->phase_started) / G_USEC_PER_SEC, progress->share);
    if (!live) {
        cli_say("%s", text->str);
        return;
    }
    int filled = (int)(progress->share * BAR_WIDTH);
    /* Wrapping is off while it is written, so that one carriage return takes it back on any width. */
    fprintf(stderr, "\r\033[?7l[%-*.*s] %s\033[K\033[?7h", BAR_WIDTH, filled, "####################",
            text->str);
    line->on_screen = TRUE;
}

void progress_erase(ProgressLine *line)
{
    if (line->on_screen)
        fputs("\r\033[K", stderr);
    line->on_screen = FALSE;
}

void progress_notice(const char *text, gpointer data)
{
    progress_erase(data);
    cli_say("%s", text);
}
