/* A project's CMake presets. CMake evaluates them: archproof only finds which go together, and whether the
 * build would stay in the copy. */
#pragma once

#include <glib.h>

#define PRESETS_USER_FILE "CMakeUserPresets.json"
/* The build preset and the test preset that archproof adds to the copy. */
#define PRESETS_OWN "archproof"

/* Those that can configure the project in `folder`. */
GPtrArray *presets_names(const char *folder);

/* Strings are interned. */
typedef struct {
    const char *configure; /* the preset to configure with */
    const char *user_file; /* the text of the copy's PRESETS_USER_FILE */
    gboolean moved;        /* it builds in build/, since its own folder would be outside the copy */
} PresetPlan;

/* `name` is that of a configure, build or test preset. One that no file has is STATUS_INPUT. Files that
 * cannot be read are left for CMake to refuse. */
gboolean presets_plan(const char *folder, const char *name, PresetPlan *plan, GError **error);
