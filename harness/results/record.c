#include "results/record.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"

gpointer record_keep(gpointer memory)
{
    static GSList *kept;
    kept = g_slist_prepend(kept, memory);
    return memory;
}

json_t *record_figure(double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return json_real(g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.6g", value), NULL));
}

gboolean record_find_name(const char *const *names, const char *name, guint *index)
{
    for (guint i = names[0] ? 0 : 1; name && names[i]; i++)
        if ((*names[i] | 0x20) == (*name | 0x20) && g_ascii_strcasecmp(names[i], name) == 0) {
            *index = i;
            return TRUE;
        }
    return FALSE;
}

static json_t *optional_text(const char *text)
{
    return text && *text ? json_text(text) : NULL;
}

static json_t *numbers_to_json(TextList numbers)
{
    json_t *array = numbers ? json_array() : NULL;
    for (; numbers && *numbers; numbers++)
        json_array_append_new(array, json_integer(g_ascii_strtoll(*numbers, NULL, 10)));
    return array;
}

/* NULL if the field is empty, unless its kind has a value for that and it is always written. */
static json_t *field_get(const Field *field, const void *place)
{
    g_autofree char *lines = NULL;
    switch (field->kind) {
    case FIELD_TEXT:
        return optional_text(*(const char *const *)place);
    case FIELD_LIST:
        return field->always || *(const TextList *)place ? json_words(*(const TextList *)place) : NULL;
    case FIELD_LINES:
        return optional_text(lines = text_list_join("\n", *(const TextList *)place));
    case FIELD_NUMBERS:
        return numbers_to_json(*(const TextList *)place);
    case FIELD_INT:
        return field->always || *(const int *)place ? json_integer(*(const int *)place) : NULL;
    case FIELD_INT64:
        return *(const gint64 *)place ? json_integer(*(const gint64 *)place) : NULL;
    case FIELD_REAL:
        return isnormal(*(const double *)place) ? record_figure(*(const double *)place) : NULL;
    case FIELD_BOOL:
        return field->always || *(const gboolean *)place ? json_boolean(*(const gboolean *)place) : NULL;
    default:
        return optional_text(field->names[*(const guint *)place]);
    }
}

static gboolean field_set(const Field *field, void *place, const json_t *value)
{
    const char *text = json_string_value(value);
    double number = json_number_value(value);
    g_auto(GStrv) lines = NULL;
    switch (field->kind) {
    case FIELD_TEXT:
        *(const char **)place = text_intern(text);
        return text != NULL;
    case FIELD_LIST:
    case FIELD_NUMBERS:
        lines = g_new0(char *, json_array_size(value) + 1);
        for (size_t i = 0; i < json_array_size(value); i++)
            lines[i] = field->kind == FIELD_LIST
                           ? g_strdup(json_string_value(json_array_get(value, i)) ?: "")
                           : g_strdup_printf(
                                 "%d", (int)CLAMP(json_integer_value(json_array_get(value, i)), 0, G_MAXINT));
        *(TextList *)place = text_list_of(lines);
        return json_is_array(value);
    case FIELD_LINES:
        *(TextList *)place = text_list_of(lines = g_strsplit(text ? text : "", "\n", -1));
        return text != NULL;
    case FIELD_INT:
        *(int *)place = fabs(number) < 1e9 ? (int)number : 0;
        return json_is_number(value) && fabs(number) < 1e9;
    case FIELD_INT64:
        *(gint64 *)place = fabs(number) < 1e15 ? (gint64)number : 0;
        return json_is_number(value) && number >= 0 && number < 1e15;
    case FIELD_REAL:
        *(double *)place = number;
        return json_is_number(value) && number >= 0;
    case FIELD_BOOL:
        *(gboolean *)place = json_is_true(value);
        return json_is_boolean(value);
    default:
        return record_find_name(field->names, text, place) || (text && field->kind == FIELD_OPEN_ENUM);
    }
}

void record_write(json_t *record, const Field *fields, const void *from)
{
    for (const Field *field = fields; field->name; field++) {
        json_t *value = field_get(field, (const char *)from + field->offset);
        if (!value && !field->always)
            continue;
        if (field->group && !json_is_object(json_object_get(record, field->group)))
            json_object_set_new_nocheck(record, field->group, json_object());
        json_object_set_new_nocheck(field->group ? json_object_get(record, field->group) : record,
                                    field->name, value ? value : json_null());
    }
}

gboolean record_refuse(const char *noun, const char *name, const json_t *value, GError **error)
{
    if (!value)
        return error_set(error, STATUS_INPUT, "the %s has no `%s`", noun, name);
    g_autofree char *shown = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    return error_set(error, STATUS_INPUT, "a %s's `%s` cannot be %.60s", noun, name, shown);
}

gboolean record_read(const json_t *record, const Field *fields, void *to, const char *noun, GError **error)
{
    const json_t *holder = record;
    const char *group = NULL;
    for (const Field *field = fields; field->name; field++) {
        if (field->group != group)
            holder = (group = field->group) ? json_object_get(record, group) : record;
        const json_t *value = holder ? json_object_get(holder, field->name) : NULL;
        if (value && !json_is_null(value) && !field_set(field, (char *)to + field->offset, value))
            return record_refuse(noun, field->name, value, error);
    }
    return TRUE;
}
