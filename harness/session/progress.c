#include "session/progress.h"

#include "base/text.h"

#define LIVE_INTERVAL (G_USEC_PER_SEC / 10)
/* A log's lines are a part of the run's time so far apart, within these bounds. */
#define LOG_INTERVAL_LEAST ((gint64)30 * G_USEC_PER_SEC)
#define LOG_INTERVAL_MOST ((gint64)300 * G_USEC_PER_SEC)
enum { LOG_INTERVAL_PARTS = 5 };

void progress_lines_clear(ProgressLines *lines)
{
    g_clear_pointer(&lines->said, g_hash_table_unref);
}

static void append_time_left(GString *text, double elapsed, double share, double most)
{
    /* The first moments say little about the rest. */
    if (elapsed < 2 || share < 0.02 || share >= 1)
        return;
    double left = CLAMP(most, 0, elapsed * (1 - share) / share);
    if (left < 90)
        g_string_append_printf(text, ", about %.0f s left", left + 0.5);
    else
        g_string_append_printf(text, ", about %.0f min left", left / 60);
}

char *progress_next_line(ProgressLines *lines, const Progress *progress, gint64 now, gboolean live)
{
    if (!lines->said)
        *lines = (ProgressLines){.began = now, .said_at = now, .said = g_hash_table_new(NULL, NULL)};
    if (lines->phase != text_intern(progress->phase) || (progress->share == 0 && lines->share > 0))
        lines->phase_began = now;
    lines->phase = text_intern(progress->phase);
    lines->share = progress->share;
    gint64 interval = (lines->said_at - lines->began) / LOG_INTERVAL_PARTS;
    if (now - lines->said_at <
        (live ? LIVE_INTERVAL : CLAMP(interval, LOG_INTERVAL_LEAST, LOG_INTERVAL_MOST)))
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (progress->detail)
        g_string_printf(text, "%s: %s", progress->phase, progress->detail);
    else
        g_string_printf(text, "%s: %u/%u %s", progress->phase, progress->done, progress->total,
                        progress->counted);
    if (progress->unexpected)
        g_string_append_printf(text, ", %u unexpected", progress->unexpected);
    if (!live && !g_hash_table_add(lines->said, (char *)text_intern(text->str)))
        return NULL;
    lines->said_at = now;
    append_time_left(text, (double)(now - lines->phase_began) / G_USEC_PER_SEC, progress->share,
                     (double)(progress->deadline - now) / G_USEC_PER_SEC);
    return g_string_free(g_steal_pointer(&text), FALSE);
}
