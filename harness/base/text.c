#include "base/text.h"

#include <string.h>

#include "base/error.h"

const char *text_intern(const char *text)
{
    static GStringChunk *texts;
    if (!texts)
        texts = g_string_chunk_new(1 << 16);
    return text ? g_string_chunk_insert_const(texts, text) : NULL;
}

TextList text_list_of(char *const *strv)
{
    static GHashTable *lists; /* a set of GBytes, each a list's pointers */
    if (!strv || !*strv)
        return NULL;
    gsize count = g_strv_length((char **)strv) + 1;
    const char **texts = g_new(const char *, count);
    for (gsize i = 0; i < count; i++)
        texts[i] = text_intern(strv[i]);
    g_autoptr(GBytes) list = g_bytes_new_take(texts, count * sizeof *texts);
    lists = lists ?: g_hash_table_new(g_bytes_hash, g_bytes_equal);
    if (!g_hash_table_contains(lists, list))
        g_hash_table_add(lists, g_bytes_ref(list));
    return g_bytes_get_data(g_hash_table_lookup(lists, list), NULL);
}

void text_list_add(TextList *list, const char *text)
{
    text_list_add_all(list, (char *[]){(char *)text, NULL});
}

void text_list_add_all(TextList *list, char *const *strv)
{
    g_autoptr(GPtrArray) words = words_new();
    words_add_all(words, *list);
    for (; strv && *strv; strv++)
        words_add_once(words, *strv);
    *list = text_list_of(words_strv(words));
}

gboolean text_list_has(char *const *list, const char *text)
{
    return list && g_strv_contains((const char *const *)list, text);
}

char *text_list_join(const char *separator, TextList list)
{
    return list ? g_strjoinv(separator, (char **)list) : NULL;
}

static guint64 next_number(const char **text)
{
    char *end;
    guint64 number = g_ascii_strtoull(*text, &end, 10);
    *text = *end == '.' ? end + 1 : "";
    return number;
}

int version_compare(const char *a, const char *b)
{
    while (*a || *b) {
        guint64 left = next_number(&a), right = next_number(&b);
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

gboolean version_matches(const char *version, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(version, prefix, length) == 0 && (version[length] == '\0' || version[length] == '.');
}

static guint edit_distance(const char *a, const char *b)
{
    size_t width = strlen(b);
    g_autofree guint *row = g_new0(guint, width + 1);
    for (guint j = 0; j <= width; j++)
        row[j] = j;
    for (; *a; a++) {
        guint diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            guint replace = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

const char *text_nearest(const char *word, const char *const *candidates)
{
    const char *nearest = NULL;
    guint least = G_MAXUINT;
    for (; *candidates; candidates++) {
        guint distance = edit_distance(word, *candidates);
        if (distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}

int text_choose(const char *what, const char *word, const void *table, gsize size, gsize count,
                GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    for (gsize i = 0; i < count; i++) {
        const char *name = *(const char *const *)((const char *)table + i * size);
        if (!word || g_ascii_strcasecmp(word, name) == 0)
            return (int)i;
        words_add(names, name, NULL);
    }
    g_autofree char *all = words_join(", ", names);
    error_set(error, STATUS_INPUT, "unknown %s `%s`; the nearest is `%s`, of %s", what, word,
              text_nearest(word, (const char *const *)words_strv(names)), all);
    return -1;
}

GPtrArray *words_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void words_add(GPtrArray *words, ...)
{
    va_list arguments;
    va_start(arguments, words);
    for (const char *word; (word = va_arg(arguments, const char *));)
        g_ptr_array_add(words, g_strdup(word));
    va_end(arguments);
}

void words_add_all(GPtrArray *words, char *const *strv)
{
    for (; strv && *strv; strv++)
        g_ptr_array_add(words, g_strdup(*strv));
}

void words_printf(GPtrArray *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(words, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

gboolean words_have(const GPtrArray *words, const char *word)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)words, word, g_str_equal, NULL);
}

void words_add_once(GPtrArray *words, const char *word)
{
    if (word && !words_have(words, word))
        words_add(words, word, NULL);
}

void words_printf_once(GPtrArray *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    words_add_once(words, word);
}

static int compare_words(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void words_sort(GPtrArray *words)
{
    g_ptr_array_sort(words, compare_words);
}

char *words_join(const char *separator, GPtrArray *words)
{
    return g_strjoinv(separator, words_strv(words));
}

char *words_join_first(const char *separator, const GPtrArray *words, guint shown)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(words->len, shown); i++)
        g_string_append_printf(text, "%s%s", i ? separator : "", (const char *)words->pdata[i]);
    if (words->len > shown)
        g_string_append_printf(text, " and %u more", words->len - shown);
    return g_string_free(text, FALSE);
}

char *words_join_some(const GPtrArray *words, guint shown)
{
    return words_join_first(", ", words, shown);
}

char **words_strv(GPtrArray *words)
{
    g_ptr_array_add(words, NULL);
    g_ptr_array_set_size(words, (int)words->len - 1);
    return (char **)words->pdata;
}

static void append_quoted(GString *line, const char *word)
{
    gboolean plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%")];
    g_autofree char *quoted = plain ? NULL : g_shell_quote(word);
    g_string_append(line, plain ? word : quoted);
}

/* Where the home folder starts a path in `text`, or NULL. */
static const char *find_home(const char *text)
{
    const char *home = g_get_home_dir();
    size_t length = strlen(home);
    for (const char *at = text; length > 1 && (at = strstr(at, home)); at++) {
        gboolean starts = at == text || strchr(" \t\n'\"`=,:(<", at[-1]) || (at - text >= 2 && at[-2] == '-');
        if (starts && (at[length] == '/' || at[length] == '\0'))
            return at;
    }
    return NULL;
}

static char *join_command(char *const *argv, gboolean hide_home)
{
    GString *line = g_string_new(NULL);
    for (char *const *word = argv; *word; word++) {
        const char *home = hide_home ? find_home(*word) : NULL;
        const char *rest = home ? home + strlen(g_get_home_dir()) : *word;
        g_autofree char *before = g_strndup(*word, home ? (gsize)(home - *word) : 0);
        g_string_append(line, word == argv ? "" : " ");
        if (*before)
            append_quoted(line, before);
        g_string_append(line, home ? "\"$HOME\"" : "");
        if (*rest || !home)
            append_quoted(line, rest);
    }
    return g_string_free(line, FALSE);
}

char *text_command(char *const *argv)
{
    return join_command(argv, FALSE);
}

char *text_command_without_home(char *const *argv)
{
    return join_command(argv, TRUE);
}

char *text_without_home(const char *text)
{
    GString *shown = g_string_new(NULL);
    for (const char *home; (home = find_home(text)); text = home + strlen(g_get_home_dir()))
        g_string_append_c(g_string_append_len(shown, text, home - text), '~');
    return g_string_free(g_string_append(shown, text), FALSE);
}
