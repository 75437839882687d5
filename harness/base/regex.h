/* Regular expressions over any bytes. Each is compiled once, and lasts as long as the process, so a pattern
 * that is made from the input belongs with GLib's own functions. Options go in the pattern, as (?m) does. */
#pragma once

#include <glib.h>

const GRegex *regex_of(const char *pattern);
/* In these three, `text` may be NULL. */
gboolean regex_matches(const char *text, const char *pattern);
/* The first group of the first match, or NULL. The caller frees it. */
char *regex_capture(const char *text, const char *pattern);
/* The first group of every match, as a `words_new` list. */
GPtrArray *regex_capture_all(const char *text, const char *pattern);
/* The text without its matches. The caller frees it. */
char *regex_remove(const char *text, const char *pattern);
