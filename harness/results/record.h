/* A struct to its JSON record and back, by a table of fields. */
#pragma once

#include <stddef.h>

#include "base/json.h"

typedef enum {
    FIELD_TEXT,
    FIELD_LIST,    /* TextList, as an array */
    FIELD_LINES,   /* TextList, as one string with a line for each */
    FIELD_NUMBERS, /* TextList of decimal numbers, as an array of numbers */
    FIELD_INT,
    FIELD_INT64,
    FIELD_REAL,
    FIELD_BOOL,
    FIELD_ENUM,
    FIELD_OPEN_ENUM, /* a name from a later version reads as 0 */
} FieldKind;

/* A table of them ends with a row of zeros. */
typedef struct {
    const char *group; /* the member object that holds it, or NULL */
    const char *name;
    size_t offset;
    FieldKind kind;
    gboolean always;          /* written even when empty */
    const char *const *names; /* an enum's; the first may be NULL, and NULL follows the last */
} Field;

/* Takes memory that a cell points to, which then lasts as long as the process, as its strings do. */
gpointer record_keep(gpointer memory);

void record_write(json_t *record, const Field *fields, const void *from);
/* `noun` is for messages. Absent members are left as they are. */
gboolean record_read(const json_t *record, const Field *fields, void *to, const char *noun, GError **error);
/* The error for a member that is absent or wrong. */
gboolean record_refuse(const char *noun, const char *name, const json_t *value, GError **error);
/* Finds a name, in any letter case, among a Field's `names`. */
gboolean record_find_name(const char *const *names, const char *name, guint *index);
/* Rounded to six digits, so that dumping with JSON_REAL_PRECISION(6) or up to 15 loses nothing. */
json_t *record_figure(double value);
