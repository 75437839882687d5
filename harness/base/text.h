/* Small jobs on strings: versions, suggestions, word lists and shell commands. */
#pragma once

#include <glib.h>

/* The one lasting copy of a string, so that equal strings are equal pointers; NULL for NULL. GLib's own table
 * of them leaks a copy of itself each time it grows, which is quadratic. */
const char *text_intern(const char *text);

/* Orders dotted versions by number, so that 12.10 follows 12.9. A missing part counts as 0. */
int version_compare(const char *a, const char *b);

/* "12.9.86" matches "12", "12.9" and "12.9.86", but not "12.90". */
gboolean version_matches(const char *version, const char *prefix);

/* The candidate with the least edit distance, ignoring case. `candidates` ends with NULL. */
const char *text_nearest(const char *word, const char *const *candidates);

/* The index of `word`, in any letter case, in an array of `count` names, or of structs of `size` bytes that
 * start with one. NULL is the first. Any other word is -1, with an error that lists the choices. */
int text_choose(const char *what, const char *word, const void *table, gsize size, gsize count,
                GError **error);
#define TEXT_CHOOSE(what, word, table, error)                                                                \
    text_choose(what, word, table, sizeof *(table), G_N_ELEMENTS(table), error)

/* Interned strings that end with NULL; NULL is the empty list. Equal lists are one, and never change. */
typedef char *const *TextList;
TextList text_list_of(char *const *strv);
void text_list_add(TextList *list, const char *text);        /* unless it is there, or NULL */
void text_list_add_all(TextList *list, char *const *strv);   /* `strv` may be NULL */
gboolean text_list_has(char *const *list, const char *text); /* for any such array, or NULL */
char *text_list_join(const char *separator, TextList list);  /* NULL for the empty list */

/* A list of strings that it owns. `words_strv` is a view of it that ends with NULL. */
GPtrArray *words_new(void);
void words_add(GPtrArray *words, ...) G_GNUC_NULL_TERMINATED;
void words_add_all(GPtrArray *words, char *const *strv); /* `strv` may be NULL */
void words_printf(GPtrArray *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
void words_add_once(GPtrArray *words, const char *word); /* unless it is there */
void words_printf_once(GPtrArray *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
gboolean words_have(const GPtrArray *words, const char *word);
void words_sort(GPtrArray *words);
char **words_strv(GPtrArray *words);
char *words_join(const char *separator, GPtrArray *words);
char *words_join_first(const char *separator, const GPtrArray *words, guint shown); /* "a b and 3 more" */
char *words_join_some(const GPtrArray *words, guint shown); /* the same, with commas */

/* One line that a shell reads back as `argv`, quoted only where it must be. The caller frees it. */
char *text_command(char *const *argv);

/* For text that others will read: the home folder, which holds the user's name, becomes `~` or "$HOME". */
char *text_without_home(const char *text);
char *text_command_without_home(char *const *argv);
