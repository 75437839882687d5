/* `json_loadb`, but faster for the lines of a results file. */
#pragma once

#include "base/json.h"

/* `text[size]` must be NUL. Whatever is unusual or wrong goes to Jansson, so results and errors are its own.
 * Strings are shared, and must not be changed.
 */
json_t *json_parse(const char *text, gsize size, json_error_t *problem);
