/* A cell to its JSON record and back, from one table of fields. */
#include <math.h>
#include <stddef.h>

#include "base/error.h"
#include "base/text.h"
#include "results/cell.h"

typedef enum { TEXT, INT, INT64, REAL, FLAG, OUTCOME, CAUSE, VERDICT } Kind;

typedef struct {
    const char *group; /* the member object that holds it, or NULL */
    const char *name;
    size_t offset;
    Kind kind;
    gboolean always; /* written even when empty */
} Field;

#define TOP(member) NULL, #member, offsetof(Cell, member)
#define BUILD(member) "build", #member, offsetof(Cell, build.member)
#define TIMING(member) "timing", #member, offsetof(Cell, timing.member)

static const Field fields[] = {
    {TOP(outcome), OUTCOME, TRUE},
    {TOP(cause), CAUSE, TRUE},
    {TOP(verdict), VERDICT, TRUE},
    {TOP(expected), OUTCOME, FALSE},
    {TOP(expected_by), TEXT, FALSE},
    {TOP(why), TEXT, FALSE},
    {TOP(unmet_need), TEXT, FALSE},
    {TOP(first_outcome), OUTCOME, FALSE},
    {TOP(reason), TEXT, FALSE},
    {TOP(stage), TEXT, FALSE},
    {TOP(diagnostic), TEXT, FALSE},
    {TOP(command), TEXT, FALSE},
    {TOP(warning), TEXT, FALSE},
    {TOP(cub_version), TEXT, FALSE},
    {TOP(thrust_version), TEXT, FALSE},
    {TOP(cub_path), TEXT, FALSE},
    {BUILD(compile_seconds), REAL, FALSE},
    {BUILD(image_bytes), INT64, FALSE},
    {BUILD(registers), INT64, FALSE},
    {BUILD(spill_bytes), INT64, FALSE},
    {BUILD(shared_bytes), INT64, FALSE},
    {BUILD(warnings), INT64, FALSE},
    {TOP(gpu_arch), INT, FALSE},
    {TOP(ran_arch), INT, FALSE},
    {TOP(cuda_error), INT, FALSE},
    {TOP(libraries), TEXT, FALSE},
    {TOP(load_ms), REAL, FALSE},
    {TOP(check_can_fail), FLAG, FALSE},
    {TIMING(median_ms), REAL, FALSE},
    {TIMING(low_ms), REAL, FALSE},
    {TIMING(high_ms), REAL, FALSE},
    {TIMING(noise), REAL, FALSE},
    {TIMING(samples), INT64, FALSE},
    {TIMING(processes), INT64, FALSE},
    {TIMING(clock_mhz), REAL, FALSE},
    {TIMING(gb_per_s), REAL, FALSE},
    {TIMING(copy_share), REAL, FALSE},
    {TIMING(gflop_per_s), REAL, FALSE},
    {TIMING(items_per_s), REAL, FALSE},
    {TIMING(wall_ms), REAL, FALSE},
    {TIMING(gpu_busy), FLAG, FALSE},
    {TIMING(includes_host), FLAG, FALSE},
};

json_t *cell_figure_to_json(double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return json_real(g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.6g", value), NULL));
}

static json_t *optional_text(const char *text)
{
    return text && *text ? json_text(text) : NULL;
}

/* NULL if the field is empty. */
static json_t *field_get(Kind kind, const void *place)
{
    switch (kind) {
    case TEXT:
        return optional_text(*(const char *const *)place);
    case INT:
        return *(const int *)place ? json_integer(*(const int *)place) : NULL;
    case INT64:
        return *(const gint64 *)place ? json_integer(*(const gint64 *)place) : NULL;
    case REAL:
        return isnormal(*(const double *)place) ? cell_figure_to_json(*(const double *)place) : NULL;
    case FLAG:
        return *(const gboolean *)place ? json_true() : NULL;
    case OUTCOME:
        return optional_text(outcome_name(*(const Outcome *)place));
    case CAUSE:
        return optional_text(cause_name(*(const Cause *)place));
    case VERDICT:
        return optional_text(verdict_name(*(const Verdict *)place));
    }
    return NULL;
}

static gboolean field_set(Kind kind, void *place, const json_t *value)
{
    const char *text = json_string_value(value);
    double number = json_number_value(value);
    switch (kind) {
    case TEXT:
        *(const char **)place = text_intern(text);
        return text != NULL;
    case INT:
        *(int *)place = fabs(number) < 1e9 ? (int)number : 0;
        return json_is_number(value) && fabs(number) < 1e9;
    case INT64:
        *(gint64 *)place = fabs(number) < 1e15 ? (gint64)number : 0;
        return json_is_number(value) && number >= 0 && number < 1e15;
    case REAL:
        *(double *)place = number;
        return json_is_number(value) && number >= 0;
    case FLAG:
        *(gboolean *)place = json_is_true(value);
        return json_is_boolean(value);
    case OUTCOME:
        return outcome_parse(text, place);
    case CAUSE: /* a later version may know more causes, and a stored one is provisional anyway */
        return cause_parse(text, place) || text;
    case VERDICT:
        return verdict_parse(text, place);
    }
    return FALSE;
}

json_t *cell_key_to_json(const Cell *cell)
{
    json_t *object = json_object();
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        json_object_set_new_nocheck(object, axis_name(axis), json_text(cell->key[axis]));
    return object;
}

json_t *cell_to_json(const Cell *cell)
{
    json_t *record = json_pack("{ss}", "type", "cell");
    json_object_update_new(record, cell_key_to_json(cell));
    for (const Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        json_t *value = field_get(field->kind, (const char *)cell + field->offset);
        if (!value && !field->always)
            continue;
        if (field->group && !json_object_get(record, field->group))
            json_object_set_new_nocheck(record, field->group, json_object());
        json_object_set_new_nocheck(field->group ? json_object_get(record, field->group) : record,
                                    field->name, value ? value : json_null());
    }
    return record;
}

static gboolean refuse_value(const char *name, const json_t *value, GError **error)
{
    if (!value)
        return error_set(error, STATUS_INPUT, "the cell has no `%s`", name);
    g_autofree char *shown = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    return error_set(error, STATUS_INPUT, "a cell's `%s` cannot be %.60s", name, shown);
}

gboolean cell_from_json(const json_t *record, Cell *cell, GError **error)
{
    *cell = (Cell){0};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        const json_t *value = json_object_get(record, axis_name(axis));
        gboolean not_run = axis == AXIS_GPU && (!value || json_is_null(value));
        if (!not_run && !field_set(TEXT, &cell->key[axis], value))
            return refuse_value(axis_name(axis), value, error);
    }
    for (const Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        const json_t *holder = field->group ? json_object_get(record, field->group) : record;
        const json_t *value = json_object_get(holder, field->name);
        if (value && !json_is_null(value) && !field_set(field->kind, (char *)cell + field->offset, value))
            return refuse_value(field->name, value, error);
    }
    /* `expected` is optional, and this verdict says what it was. */
    if (cell->verdict == VERDICT_EXPECTED_FAILURE && !cell->expected && outcome_is_failure(cell->outcome))
        cell->expected = cell->outcome;
    return cell->outcome || refuse_value("outcome", NULL, error);
}
