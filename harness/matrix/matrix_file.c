/* Reads a matrix file's keys. */
#include "matrix/matrix.h"

#include <glib.h>
#include <string.h>

#include "base/error.h"
#include "base/exit_statuses.h"
#include "base/files.h"
#include "base/input.h"
#include "base/regex.h"
#include "base/text.h"
#include "matrix/config.h"
#include "matrix/yaml_file.h"

#define FILE_LIMIT (1 << 20)
#define NAME_LIMIT 256

typedef struct {
    const char *path;
    yaml_document_t *document;
    Matrix *matrix;
    Config *config; /* the one whose keys are being read, or the matrix's common one */
    gsize taken;    /* bytes, counting an alias as what it stands for */
} MatrixReader;

typedef enum { IN_MATRIX = 1, IN_ITEM = 2, IN_EXPECT = 4, WITH_AXES = 7, IN_CONFIG = 8 } Place;

typedef struct Key Key;
struct Key {
    const char *name;
    guint places;
    /* Called for each item of a list, or once for anything else. */
    gboolean (*read)(MatrixReader *reader, const Key *key, const yaml_node_t *node, Clause *clause,
                     GError **error);
    Axis axis;
    gboolean single;
};

static const char *where(const MatrixReader *reader, const yaml_node_t *node)
{
    g_autofree char *text =
        g_strdup_printf("%s:%zu:%zu", reader->path, node->start_mark.line + 1, node->start_mark.column + 1);
    return text_intern(text);
}

static gboolean is_null(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           g_strv_contains((const char *[]){"", "~", "null", NULL}, (const char *)node->data.scalar.value);
}

static gboolean take(MatrixReader *reader, const yaml_node_t *node, gsize bytes, GError **error)
{
    reader->taken += bytes;
    return reader->taken <= FILE_LIMIT ||
           error_set(error, STATUS_INPUT,
                     "%s: with its aliases written out, the file passes the limit of 1 MiB",
                     where(reader, node));
}

static gboolean read_value(MatrixReader *reader, const char *name, const yaml_node_t *node, Value *value,
                           GError **error)
{
    *value = (Value){"", where(reader, node)};
    if (node->type != YAML_SCALAR_NODE)
        return error_set(error, STATUS_INPUT, "%s: `%s` takes plain text here, not a %s", value->where, name,
                         node->type == YAML_MAPPING_NODE ? "mapping" : "list");
    if (is_null(node))
        return error_set(error, STATUS_INPUT, "%s: `%s` has no value; give it one or remove it", value->where,
                         name);
    g_autofree char *text = g_strdup((const char *)node->data.scalar.value);
    if (strlen(text) != node->data.scalar.length)
        return error_set(error, STATUS_INPUT, "%s: `%s` holds a NUL character", value->where, name);
    if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && strstr(text, "\xC2\xA0"))
        return error_set(error, STATUS_INPUT,
                         "%s: `%s` holds a no-break space; type a plain one, or put the text in quotes",
                         value->where, name);
    value->text = text_intern(g_strstrip(text));
    return take(reader, node, node->data.scalar.length + 1, error);
}

static gboolean read_items(MatrixReader *reader, const Key *key, const yaml_node_t *node, Clause *clause,
                           GError **error)
{
    if (node->type != YAML_SEQUENCE_NODE || key->single)
        return key->read(reader, key, node, clause, error);
    const yaml_node_item_t *item = node->data.sequence.items.start, *end = node->data.sequence.items.top;
    if (item == end && key->axis != AXIS_COUNT)
        return error_set(error, STATUS_INPUT, "%s: the list for `%s` is empty, which selects no cell",
                         where(reader, node), key->name);
    for (; item < end; item++)
        if (!key->read(reader, key, yaml_document_get_node(reader->document, *item), clause, error))
            return FALSE;
    return TRUE;
}

static gboolean read_axis(MatrixReader *reader, const Key *key, const yaml_node_t *node, Clause *clause,
                          GError **error)
{
    Value value;
    return read_value(reader, key->name, node, &value, error) &&
           clause_add(clause, key->axis, value, reader->matrix->folder, error);
}

static gboolean read_into(MatrixReader *reader, const Key *key, const yaml_node_t *node, Values *values,
                          GError **error)
{
    Value value;
    if (!read_value(reader, key->name, node, &value, error))
        return FALSE;
    g_array_append_val(values, value);
    return TRUE;
}

static gboolean read_linked(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                            Clause *clause G_GNUC_UNUSED, GError **error)
{
    GPtrArray *linked = reader->matrix->linked;
    return read_into(reader, key, node, linked->pdata[linked->len - 1], error);
}

static gboolean read_source(MatrixReader *reader, const Key *key, const yaml_node_t *node, Clause *clause,
                            GError **error)
{
    if (node->type != YAML_SEQUENCE_NODE)
        return read_into(reader, key, node, reader->matrix->sources, error);
    Key group = *key;
    group.read = read_linked;
    g_ptr_array_add(reader->matrix->linked, values_new());
    return read_items(reader, &group, node, clause, error);
}

static gboolean read_database(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                              Clause *clause G_GNUC_UNUSED, GError **error)
{
    return read_into(reader, key, node, reader->matrix->databases, error);
}

static gboolean read_drop_flag(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                               Clause *clause G_GNUC_UNUSED, GError **error)
{
    return read_into(reader, key, node, reader->matrix->drop_flags, error);
}

static gboolean read_copy(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                          Clause *clause G_GNUC_UNUSED, GError **error)
{
    return read_into(reader, key, node, reader->matrix->copies, error);
}

static gboolean read_skip_status(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                                 Clause *clause G_GNUC_UNUSED, GError **error)
{
    Value value;
    return read_value(reader, key->name, node, &value, error) &&
           exit_statuses_add(&reader->matrix->skip_statuses, value.text, value.where, error);
}

static gboolean read_project(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                             Clause *clause G_GNUC_UNUSED, GError **error)
{
    Value *value = strcmp(key->name, "project") == 0 ? &reader->matrix->project
                   : strcmp(key->name, "build") == 0 ? &reader->config->build
                   : strcmp(key->name, "test") == 0  ? &reader->config->test
                   : strcmp(key->name, "bench") == 0 ? &reader->config->bench
                                                     : &reader->config->preset;
    return read_value(reader, key->name, node, value, error);
}

static gboolean refuse_names(const MatrixReader *reader, const Key *key, const yaml_node_t *node,
                             GError **error)
{
    return error_set(error, STATUS_INPUT, "%s: `%s` passes the limit of %d names", where(reader, node),
                     key->name, NAME_LIMIT);
}

static gboolean read_preset(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                            Clause *clause G_GNUC_UNUSED, GError **error)
{
    Values *presets = reader->matrix->presets;
    if (presets->len == NAME_LIMIT)
        return refuse_names(reader, key, node, error);
    return read_into(reader, key, node, presets, error) &&
           (*values_at(presets, presets->len - 1)->text ||
            error_set(error, STATUS_INPUT, "%s: the value is empty", where(reader, node)));
}

static gboolean read_ships(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                           Clause *clause G_GNUC_UNUSED, GError **error)
{
    Value value;
    if (!read_value(reader, key->name, node, &value, error))
        return FALSE;
    text_list_add(&reader->config->ships, value.text);
    return take(reader, node, g_strv_length((char **)reader->config->ships) * sizeof(char *), error);
}

static gboolean read_cmake(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                           Clause *clause G_GNUC_UNUSED, GError **error)
{
    Value value, *cmake = &reader->config->cmake;
    if (!read_value(reader, key->name, node, &value, error))
        return FALSE;
    g_autofree char *text = g_strjoin(" ", cmake->text ?: "", value.text, NULL);
    *cmake = (Value){text_intern(g_strstrip(text)), cmake->where ?: value.where};
    return take(reader, node, strlen(text), error);
}

static gboolean read_force_arch(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                                Clause *clause G_GNUC_UNUSED, GError **error)
{
    Value value;
    if (!read_value(reader, key->name, node, &value, error))
        return FALSE;
    gboolean on = regex_matches(value.text, "(?i)^(true|yes|on)$");
    reader->matrix->force_arch = on ? value : (Value){0};
    return on || regex_matches(value.text, "(?i)^(false|no|off)$") ||
           error_set(error, STATUS_INPUT, "%s: `%s` is true or false, not `%s`; the targets go in `arch`",
                     value.where, key->name, value.text);
}

typedef gboolean ReadNamed(MatrixReader *reader, Value name, const yaml_node_t *node, GError **error);

/* A mapping whose keys are the user's own names. */
static gboolean read_named(MatrixReader *reader, const Key *key, const yaml_node_t *node, ReadNamed *read,
                           const char *example, GError **error)
{
    if (is_null(node)) /* every item is commented out */
        return TRUE;
    if (node->type != YAML_MAPPING_NODE)
        return error_set(error, STATUS_INPUT, "%s: `%s` takes names with values, as in `%s: %s`",
                         where(reader, node), key->name, key->name, example);
    const yaml_node_pair_t *first = node->data.mapping.pairs.start, *end = node->data.mapping.pairs.top;
    if (end - first > NAME_LIMIT)
        return refuse_names(reader, key, node, error);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (const yaml_node_pair_t *pair = first; pair < end; pair++) {
        Value name;
        if (!read_value(reader, key->name, yaml_document_get_node(reader->document, pair->key), &name, error))
            return FALSE;
        const char *earlier = g_hash_table_lookup(seen, name.text);
        if (earlier)
            return error_set(error, STATUS_INPUT, "%s: `%s` is repeated, after %s", name.where, name.text,
                             earlier);
        g_hash_table_insert(seen, (char *)name.text, (char *)name.where);
        if (!read(reader, name, yaml_document_get_node(reader->document, pair->value), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_variable(MatrixReader *reader, Value name, const yaml_node_t *node, GError **error)
{
    Value value;
    if (!regex_matches(name.text, "^[A-Za-z_]\\w*\\z"))
        return error_set(error, STATUS_INPUT, "%s: `%s` is no variable's name; write `NAME: VALUE`",
                         name.where, name.text);
    if (!read_value(reader, name.text, node, &value, error))
        return FALSE;
    g_autofree char *variable = g_strjoin("=", name.text, value.text, NULL);
    text_list_add(&reader->config->env, variable);
    return TRUE;
}

static gboolean read_env(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                         Clause *clause G_GNUC_UNUSED, GError **error)
{
    return read_named(reader, key, node, read_variable, "{NAME: VALUE}", error);
}

static gboolean read_mapping(MatrixReader *reader, const yaml_node_t *node, Place place, Clause *clause,
                             GError **error);

static gboolean read_config(MatrixReader *reader, Value name, const yaml_node_t *node, GError **error)
{
    if (!*name.text || strpbrk(name.text, "*?[\\\n"))
        return error_set(error, STATUS_INPUT, "%s: a configuration needs a name with no *, ?, [ or \\",
                         name.where);
    reader->config = config_add(reader->matrix, name);
    gboolean read = is_null(node) || read_mapping(reader, node, IN_CONFIG, &(Clause){0}, error);
    reader->config = &reader->matrix->common;
    return read;
}

static gboolean read_configs(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                             Clause *clause G_GNUC_UNUSED, GError **error)
{
    return read_named(reader, key, node, read_config, "{fast: {cmake: -DFAST=ON}}", error);
}

static gboolean read_why(MatrixReader *reader, const Key *key, const yaml_node_t *node, Clause *clause,
                         GError **error)
{
    Value value;
    gboolean read = read_value(reader, key->name, node, &value, error);
    clause->why = value.text;
    return read;
}

static gboolean read_outcome(MatrixReader *reader, const Key *key, const yaml_node_t *node, Clause *clause,
                             GError **error)
{
    Value value;
    if (!read_value(reader, key->name, node, &value, error))
        return FALSE;
    if (outcome_parse(value.text, &clause->outcome) && clause->outcome != OUTCOME_NONE)
        return TRUE;
    const char *names[OUTCOME_COUNT] = {NULL};
    for (Outcome outcome = OUTCOME_NONE + 1; outcome < OUTCOME_COUNT; outcome++)
        names[outcome - 1] = outcome_name(outcome);
    return error_set(error, STATUS_INPUT, "%s: unknown outcome `%s`; the nearest is `%s`", value.where,
                     value.text, text_nearest(value.text, names));
}

static gboolean read_clause(MatrixReader *reader, const Key *key, const yaml_node_t *node,
                            Clause *parent G_GNUC_UNUSED, GError **error)
{
    if (is_null(node)) /* every item is commented out */
        return TRUE;
    Matrix *matrix = reader->matrix;
    gboolean expect = strcmp(key->name, "expect") == 0;
    Clause *clause = g_new0(Clause, 1);
    g_ptr_array_add(expect                              ? matrix->expects
                    : strcmp(key->name, "include") == 0 ? matrix->includes
                                                        : matrix->excludes,
                    clause);
    if (!read_mapping(reader, node, expect ? IN_EXPECT : IN_ITEM, clause, error))
        return FALSE;
    return !expect || clause->outcome != OUTCOME_NONE ||
           error_set(error, STATUS_INPUT,
                     "%s: an item of `expect` needs an outcome, as in `outcome: build-failed`",
                     clause->where);
}

static const Key keys[] = {
    {"kernels", IN_MATRIX, read_axis, AXIS_KERNEL, FALSE},
    {"sources", IN_MATRIX, read_source, AXIS_KERNEL, FALSE},
    {"compile-commands", IN_MATRIX, read_database, AXIS_KERNEL, FALSE},
    {"drop-flag", IN_MATRIX, read_drop_flag, AXIS_COUNT, FALSE},
    {"project", IN_MATRIX, read_project, AXIS_COUNT, TRUE},
    {"config", IN_MATRIX, read_configs, AXIS_COUNT, TRUE},
    {"config", IN_ITEM | IN_EXPECT, read_axis, AXIS_CONFIG, FALSE},
    {"preset", IN_MATRIX, read_preset, AXIS_CONFIG, FALSE},
    {"preset", IN_CONFIG, read_project, AXIS_COUNT, TRUE},
    {"cmake", IN_MATRIX | IN_CONFIG, read_cmake, AXIS_COUNT, FALSE},
    {"build", IN_MATRIX | IN_CONFIG, read_project, AXIS_COUNT, TRUE},
    {"test", IN_MATRIX | IN_CONFIG, read_project, AXIS_COUNT, TRUE},
    {"bench", IN_MATRIX | IN_CONFIG, read_project, AXIS_COUNT, TRUE},
    {"env", IN_MATRIX | IN_CONFIG, read_env, AXIS_COUNT, TRUE},
    {"ships", IN_MATRIX | IN_CONFIG, read_ships, AXIS_COUNT, FALSE},
    {"force-arch", IN_MATRIX, read_force_arch, AXIS_COUNT, TRUE},
    {"copy", IN_MATRIX, read_copy, AXIS_COUNT, FALSE},
    {"skip-status", IN_MATRIX, read_skip_status, AXIS_COUNT, FALSE},
    {"kernel", IN_ITEM | IN_EXPECT, read_axis, AXIS_KERNEL, FALSE},
    {"toolkit", WITH_AXES, read_axis, AXIS_TOOLKIT, FALSE},
    {"arch", WITH_AXES, read_axis, AXIS_TARGET, FALSE},
    {"cub", WITH_AXES, read_axis, AXIS_CUB, FALSE},
    {"host-cxx", WITH_AXES, read_axis, AXIS_HOST_CXX, FALSE},
    {"std", WITH_AXES, read_axis, AXIS_STD, FALSE},
    {"flags", WITH_AXES, read_axis, AXIS_FLAGS, FALSE},
    {"as", IN_MATRIX | IN_EXPECT, read_axis, AXIS_AS, FALSE},
    {"product", IN_EXPECT, read_axis, AXIS_PRODUCT, FALSE},
    {"driver", IN_MATRIX | IN_EXPECT, read_axis, AXIS_DRIVER, FALSE},
    {"include", IN_MATRIX, read_clause, AXIS_COUNT, FALSE},
    {"exclude", IN_MATRIX, read_clause, AXIS_COUNT, FALSE},
    {"expect", IN_MATRIX, read_clause, AXIS_COUNT, FALSE},
    {"gpu", IN_EXPECT, read_axis, AXIS_GPU, FALSE},
    {"outcome", IN_EXPECT, read_outcome, AXIS_COUNT, TRUE},
    {"why", IN_EXPECT, read_why, AXIS_COUNT, TRUE},
};

static const Key *find_key(Value name, Place place, GError **error)
{
    g_autoptr(GPtrArray) valid = words_new();
    for (const Key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
        if (!(key->places & place))
            continue;
        if (strcmp(key->name, name.text) == 0)
            return key;
        words_add(valid, key->name, NULL);
    }
    g_autofree char *all = words_join(", ", valid);
    error_set(error, STATUS_INPUT, "%s: unknown key `%s`; the nearest is `%s` (keys here: %s)", name.where,
              name.text, text_nearest(name.text, (const char *const *)words_strv(valid)), all);
    return NULL;
}

static gboolean read_mapping(MatrixReader *reader, const yaml_node_t *node, Place place, Clause *clause,
                             GError **error)
{
    clause->where = where(reader, node);
    if (node->type != YAML_MAPPING_NODE ||
        (node->data.mapping.pairs.start == node->data.mapping.pairs.top && place != IN_CONFIG))
        return error_set(error, STATUS_INPUT, "%s: expected keys with values, as in `%s`", clause->where,
                         place == IN_MATRIX   ? "toolkit: [12.9, 13.0]"
                         : place == IN_CONFIG ? "{cmake: -DFAST=ON}"
                                              : "{toolkit: 12.9, arch: sm_52}");
    const char *seen[G_N_ELEMENTS(keys)] = {NULL};
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
         pair++) {
        Value name;
        if (!read_value(reader, "key", yaml_document_get_node(reader->document, pair->key), &name, error))
            return FALSE;
        const Key *key = find_key(name, place, error);
        if (!key)
            return FALSE;
        if (seen[key - keys])
            return error_set(error, STATUS_INPUT, "%s: `%s` is repeated, after %s; give it one list",
                             name.where, name.text, seen[key - keys]);
        seen[key - keys] = name.where;
        if (!read_items(reader, key, yaml_document_get_node(reader->document, pair->value), clause, error))
            return FALSE;
    }
    return TRUE;
}

gboolean matrix_read_file(Matrix *matrix, const char *path, GError **error)
{
    g_autoptr(GString) text = input_read(path, "matrix file", FILE_LIMIT, error);
    g_auto(yaml_document_t) document = {0};
    if (!text || !yaml_file_load(&document, text, path, error))
        return FALSE;
    const yaml_node_t *root = yaml_document_get_root_node(&document);
    if (!root)
        return error_set(error, STATUS_INPUT, "%s is empty; a matrix file has keys, as in `arch: every`",
                         path);
    /* A pipe, such as /dev/stdin, has no folder of its own. */
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_str_has_prefix(path, "/dev/")) {
        g_autofree char *folder = g_path_get_dirname(path), *resolved = files_resolve(folder);
        matrix->folder = matrix->flags_folder = text_intern(resolved);
    }
    MatrixReader reader = {path, &document, matrix, &matrix->common, 0};
    return read_mapping(&reader, root, IN_MATRIX, matrix->base, error);
}
