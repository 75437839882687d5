#include "base/regex.h"

#include <string.h>

#include "base/text.h"

/* Patterns are few and long, and some are looked up for every cell. */
static guint hash_length(gconstpointer pattern)
{
    return (guint)strlen(pattern);
}

const GRegex *regex_of(const char *pattern)
{
    static GHashTable *regexes;
    regexes = regexes ?: g_hash_table_new(hash_length, g_str_equal);
    GRegex *regex = g_hash_table_lookup(regexes, pattern);
    if (!regex) {
        regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
        g_hash_table_insert(regexes, g_strdup(pattern), regex);
    }
    return regex;
}

gboolean regex_matches(const char *text, const char *pattern)
{
    return text && g_regex_match(regex_of(pattern), text, 0, NULL);
}

char *regex_capture(const char *text, const char *pattern)
{
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(regex_of(pattern), text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

GPtrArray *regex_capture_all(const char *text, const char *pattern)
{
    GPtrArray *captures = words_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex_of(pattern), text ?: "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(captures, g_match_info_fetch(match, 1));
    return captures;
}

char *regex_remove(const char *text, const char *pattern)
{
    return g_regex_replace_literal(regex_of(pattern), text, -1, 0, "", 0, NULL) ?: g_strdup(text);
}
