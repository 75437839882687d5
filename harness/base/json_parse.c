#include "base/json_parse.h"

#include <math.h>
#include <string.h>

/* Each function moves `*at` past what it reads, and gives NULL or FALSE for what it leaves to Jansson. */
enum { DEPTH_LIMIT = 16, DIGIT_LIMIT = 18, NAME_LIMIT = 63 };

static gboolean take(const char **at, char wanted)
{
    while (**at == ' ' || **at == '\n' || **at == '\r' || **at == '\t')
        ++*at;
    gboolean found = **at == wanted;
    *at += found && wanted;
    return found;
}

/* Stops at a quote, a backslash or a control character. */
static gboolean skip_plain(const char **at)
{
    const char *start = *at, *end = start;
    guchar seen = 0;
    for (; (guchar)*end >= ' ' && *end != '"' && *end != '\\'; end++)
        seen |= (guchar)*end;
    *at = end;
    return seen < 0x80 || g_utf8_validate(start, end - start, NULL);
}

/* Most strings are in every line, and a shared one costs no allocation. */
static json_t *share_string(const char *text, gsize size)
{
    static json_t *recent[1024];
    guint hash = 0;
    for (gsize i = 0; i < size; i++)
        hash = hash * 31 + (guchar)text[i];
    json_t **slot = &recent[hash % G_N_ELEMENTS(recent)];
    if (!*slot || json_string_length(*slot) != size || memcmp(json_string_value(*slot), text, size) != 0) {
        json_decref(*slot);
        *slot = json_stringn_nocheck(text, size);
    }
    return json_incref(*slot);
}

static json_t *read_string(const char **at)
{
    static const char escapes[] = "\"\\/nrt", meanings[] = "\"\\/\n\r\t";
    g_autoptr(GString) text = NULL;
    for (const char *start = *at; skip_plain(at); start = *at += 2) {
        gsize size = (gsize)(*at - start);
        gboolean ends = **at == '"';
        *at += ends;
        if (ends && !text)
            return share_string(start, size);
        text = g_string_append_len(text ?: g_string_sized_new(256), start, (gssize)size);
        if (ends)
            return json_stringn_nocheck(text->str, text->len);
        const char *escape = **at == '\\' && (*at)[1] ? strchr(escapes, (*at)[1]) : NULL;
        if (!escape)
            break;
        g_string_append_c(text, meanings[escape - escapes]);
    }
    return NULL;
}

static gsize skip_digits(const char **at)
{
    const char *start = *at;
    while (**at >= '0' && **at <= '9')
        ++*at;
    return (gsize)(*at - start);
}

static json_t *read_number(const char **at)
{
    const char *start = *at;
    gsize count = skip_digits(at);
    if (!count || count > DIGIT_LIMIT || (count > 1 && *start == '0'))
        return NULL;
    if (**at != '.' && **at != 'e') {
        json_int_t number = 0;
        for (; start < *at; start++)
            number = number * 10 + (*start - '0');
        return json_integer(number);
    }
    if (**at == '.' && !g_ascii_isdigit((*at)[1]))
        return NULL;
    double number = g_ascii_strtod(start, (char **)at);
    return isfinite(number) ? json_real(number) : NULL;
}

static json_t *read_value(const char **at, int depth);

static gboolean read_member(const char **at, json_t *object, int depth)
{
    if (!take(at, '"'))
        return FALSE;
    const char *name = *at;
    if (!skip_plain(at) || **at != '"')
        return FALSE;
    gsize size = (gsize)((*at)++ - name);
    char copy[NAME_LIMIT + 1];
    *(char *)mempcpy(copy, name, MIN(size, NAME_LIMIT)) = '\0';
    return size <= NAME_LIMIT && take(at, ':') &&
           json_object_set_new_nocheck(object, copy, read_value(at, depth)) == 0;
}

static json_t *read_items(const char **at, char closing, int depth)
{
    g_autoptr(json_t) items = closing == '}' ? json_object() : json_array();
    if (take(at, closing))
        return g_steal_pointer(&items);
    do {
        if (closing == '}' ? !read_member(at, items, depth)
                           : json_array_append_new(items, read_value(at, depth)) != 0)
            return NULL;
    } while (take(at, ','));
    return take(at, closing) ? g_steal_pointer(&items) : NULL;
}

static gboolean take_word(const char **at, const char *word)
{
    gboolean found = **at == *word && strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static json_t *read_value(const char **at, int depth)
{
    if (take(at, '"'))
        return read_string(at);
    if (**at == '{' || **at == '[')
        return depth < DEPTH_LIMIT ? read_items(at, *(*at)++ == '{' ? '}' : ']', depth + 1) : NULL;
    return take_word(at, "null")    ? json_null()
           : take_word(at, "true")  ? json_true()
           : take_word(at, "false") ? json_false()
                                    : read_number(at);
}

json_t *json_parse(const char *text, gsize size, json_error_t *problem)
{
    const char *at = text;
    g_autoptr(json_t) value = *text == '{' ? read_value(&at, 0) : NULL;
    return value && take(&at, '\0') && at == text + size ? g_steal_pointer(&value)
                                                         : json_loadb(text, size, 0, problem);
}
