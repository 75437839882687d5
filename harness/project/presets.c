#include "project/presets.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/json.h"
#include "base/regex.h"
#include "base/text.h"

#define FILE_LIMIT (4 << 20)
/* A folder that is sure to be in the source folder. */
#define INSIDE "^(?!.*\\.\\.)(?:\\$\\{(?:sourceDir|fileDir)\\}(?:/|$)|\\$\\{presetName\\}|[^/$~])"

typedef enum { PRESET_CONFIGURE, PRESET_BUILD, PRESET_TEST, PRESET_KINDS } Kind;
static const char *const kind_keys[] = {"configurePresets", "buildPresets", "testPresets"};

typedef struct {
    json_t *by_name[PRESET_KINDS]; /* objects, in the files' order */
    json_t *files;                 /* by path */
    gboolean incomplete;           /* a file could not be read */
} Presets;

static void presets_clear(Presets *presets)
{
    for (Kind kind = 0; kind < PRESET_KINDS; kind++)
        json_decref(presets->by_name[kind]);
    json_decref(presets->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Presets, presets_clear)

/* Returns the file's content, which `presets` owns, or NULL. */
static json_t *read_file(Presets *presets, const char *folder, const char *name)
{
    g_autofree char *path = input_path(name, folder), *real = files_resolve(path),
                    *parent = g_path_get_dirname(path);
    json_t *file = json_object_get(presets->files, real);
    if (file)
        return file;
    g_autoptr(GString) text =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? input_read(path, "presets file", FILE_LIMIT, NULL) : NULL;
    if (!text || !(file = json_loadb(text->str, text->len, 0, NULL))) {
        presets->incomplete = TRUE;
        return NULL;
    }
    json_object_set_new_nocheck(presets->files, real, file);
    for (Kind kind = 0; kind < PRESET_KINDS; kind++) {
        const json_t *list = json_object_get(file, kind_keys[kind]);
        for (size_t i = 0; i < json_array_size(list); i++)
            json_object_set(presets->by_name[kind], json_get_text(json_array_get(list, i), "name"),
                            json_array_get(list, i));
    }
    g_autoptr(GPtrArray) included = json_get_words(file, "include");
    for (char **more = words_strv(included); *more; more++)
        read_file(presets, parent, *more);
    return file;
}

/* Either of the two files may be missing. */
static json_t *read_top(Presets *presets, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!presets->files)
        *presets = (Presets){{json_object(), json_object(), json_object()}, json_object(), FALSE};
    return g_file_test(path, G_FILE_TEST_EXISTS) ? read_file(presets, folder, name) : NULL;
}

static const json_t *inherited(const json_t *by_name, const char *name, const char *key, GHashTable *seen)
{
    const json_t *preset = json_object_get(by_name, name), *found = json_object_get(preset, key),
                 *parents = json_object_get(preset, "inherits");
    if (found || !preset || !g_hash_table_add(seen, (gpointer)preset))
        return found;
    if (json_is_string(parents))
        return inherited(by_name, json_string_value(parents), key, seen);
    for (size_t i = 0; !found && i < json_array_size(parents); i++)
        found = inherited(by_name, json_string_value(json_array_get(parents, i)), key, seen);
    return found;
}

static const json_t *field(const Presets *presets, Kind kind, const char *name, const char *key)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return inherited(presets->by_name[kind], name, key, seen);
}

/* Of conditions, only the usual one for another system is understood. */
static GPtrArray *usable_names(const Presets *presets, Kind kind)
{
    GPtrArray *names = words_new();
    const char *name;
    json_t *preset;
    json_object_foreach(presets->by_name[kind], name, preset)
    {
        const json_t *condition = field(presets, kind, name, "condition");
        gboolean elsewhere = g_strcmp0(json_get_text(condition, "type"), "equals") == 0 &&
                             g_strcmp0(json_get_text(condition, "lhs"), "${hostSystemName}") == 0 &&
                             g_strcmp0(json_get_text(condition, "rhs"), "Linux") != 0;
        if (!elsewhere && !json_is_true(json_object_get(preset, "hidden")))
            words_add(names, name, NULL);
    }
    return names;
}

GPtrArray *presets_names(const char *folder)
{
    g_auto(Presets) presets = {0};
    read_top(&presets, folder, "CMakePresets.json");
    read_top(&presets, folder, PRESETS_USER_FILE);
    return usable_names(&presets, PRESET_CONFIGURE);
}

static const char *configured_by(const Presets *presets, Kind kind, const char *name)
{
    return json_string_value(field(presets, kind, name, "configurePreset"));
}

/* The configure preset that a name stands for, or NULL. */
static const char *find_configure(const Presets *presets, const char *name)
{
    return json_object_get(presets->by_name[PRESET_CONFIGURE], name)
               ? name
               : configured_by(presets, PRESET_BUILD, name) ?: configured_by(presets, PRESET_TEST, name);
}

static const char *configuration_of(const Presets *presets, Kind kind, const char *name)
{
    return name ? json_string_value(field(presets, kind, name, "configuration")) : NULL;
}

/* The build or test preset of that name, or else the only one for `configure` that leaves nothing out. With a
 * `configuration`, such as Release, those for another do not count. */
static const char *find_partner(const Presets *presets, Kind kind, const char *name, const char *configure,
                                const char *configuration)
{
    g_autoptr(GPtrArray) names = usable_names(presets, kind);
    const char *found = NULL;
    guint count = 0;
    for (char **other = words_strv(names); *other; other++) {
        if (g_strcmp0(configured_by(presets, kind, *other), configure) != 0)
            continue;
        if (strcmp(*other, name) == 0)
            return name;
        const char *own = configuration_of(presets, kind, *other);
        if (own && configuration && g_ascii_strcasecmp(own, configuration) != 0)
            continue;
        count++;
        found = field(presets, kind, *other, "targets") ? NULL : text_intern(*other);
    }
    return count == 1 ? found : NULL;
}

static json_t *add_own(json_t *file, Kind kind, const char *parent, const char *key, const char *value)
{
    if (!json_object_get(file, kind_keys[kind]))
        json_object_set_new(file, kind_keys[kind], json_array());
    json_t *own = json_pack("{ss ss* ss}", "name", PRESETS_OWN, "inherits", parent, key, value);
    json_array_append_new(json_object_get(file, kind_keys[kind]), own);
    return own;
}

/* Under a generator with several configurations, the build must make the one that is to be tested. */
static void add_partners(json_t *file, const Presets *presets, const char *name, const char *configure,
                         const char *own)
{
    const char *generator = json_string_value(field(presets, PRESET_CONFIGURE, configure, "generator"));
    gboolean several = strstr(generator ?: g_getenv("CMAKE_GENERATOR") ?: "", "Multi-Config") != NULL;
    const char *named =
        configuration_of(presets, PRESET_BUILD, name) ?: configuration_of(presets, PRESET_TEST, name);
    const char *build = find_partner(presets, PRESET_BUILD, name, configure, several ? named : NULL);
    const char *built = configuration_of(presets, PRESET_BUILD, build) ?: named;
    const char *test = find_partner(presets, PRESET_TEST, name, configure, several ? built : NULL);
    built = built ?: configuration_of(presets, PRESET_TEST, test);
    json_t *preset = add_own(file, PRESET_BUILD, build, "configurePreset", own);
    if (built)
        json_object_set_new(preset, "configuration", json_string(built));
    add_own(file, PRESET_TEST, test, "configurePreset", own);
}

static gboolean refuse(const Presets *presets, const char *folder, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = usable_names(presets, PRESET_CONFIGURE);
    g_autofree char *some = words_join_some(names, 10);
    if (!names->len)
        return error_set(error, STATUS_INPUT, "unknown preset `%s`: %s has no CMake presets", name, folder);
    return error_set(error, STATUS_INPUT, "unknown preset `%s`; the nearest is `%s` (of: %s)", name,
                     text_nearest(name, (const char *const *)words_strv(names)), some);
}

/* The user's own file comes along only if it is needed, since it often includes files of a build folder. */
gboolean presets_plan(const char *folder, const char *name, PresetPlan *plan, GError **error)
{
    g_auto(Presets) presets = {0};
    const json_t *project = read_top(&presets, folder, "CMakePresets.json");
    const json_t *user =
        find_configure(&presets, name) ? NULL : read_top(&presets, folder, PRESETS_USER_FILE);
    const char *configure = find_configure(&presets, name);
    if (!configure && !presets.incomplete)
        return refuse(&presets, folder, name, error);
    configure = configure ?: name;

    const char *binary = json_string_value(field(&presets, PRESET_CONFIGURE, configure, "binaryDir"));
    gboolean stays = binary && regex_matches(binary, INSIDE);
    g_autoptr(json_t) file = json_is_object(user) ? json_deep_copy(user) : json_object();
    json_int_t version = MAX(json_integer_value(json_object_get(project, "version")),
                             json_integer_value(json_object_get(user, "version")));
    json_object_set_new(file, "version", json_integer(MAX(version, 2))); /* the first with build presets */
    *plan = (PresetPlan){stays ? text_intern(configure) : PRESETS_OWN, NULL, binary && !stays};
    if (!stays)
        add_own(file, PRESET_CONFIGURE, configure, "binaryDir", "${sourceDir}/build");
    add_partners(file, &presets, name, configure, plan->configure);
    g_autofree char *text = json_dumps(file, JSON_INDENT(2));
    plan->user_file = text_intern(text);
    return TRUE;
}
