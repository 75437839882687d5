#include "results/shipped.h"

#include "results/groups.h"
#include "results/record.h"

enum { NAMES_SHOWN = 3 };

/* The members of a Binary and of a FatbinGroup that `Field` cannot reach. */
typedef struct {
    const char *path, *unknown;
    TextList link_targets, targets, zstd;
    int count;
} Spelled;

static const char *const roles[] = {[ROLE_LINKED] = "linked", [ROLE_INPUT] = "input", NULL};

#define MEMBER(type, member, kind) NULL, #member, offsetof(type, member), FIELD_##kind, FALSE
static const Field spelled_fields[] = {
    {MEMBER(Spelled, path, TEXT), NULL},
    {MEMBER(Spelled, unknown, TEXT), NULL},
    {MEMBER(Spelled, link_targets, LIST), NULL},
    {MEMBER(Spelled, targets, LIST), NULL},
    {MEMBER(Spelled, zstd, LIST), NULL},
    {MEMBER(Spelled, count, INT), NULL},
    {0},
};
static const Field binary_fields[] = {
    {MEMBER(Binary, kind, TEXT), NULL},
    {MEMBER(Binary, machine, TEXT), NULL},
    {MEMBER(Binary, toolkit, INT), NULL},
    {MEMBER(Binary, never_linked, BOOL), NULL},
    {0},
};
static const Field group_fields[] = {
    {MEMBER(FatbinGroup, isa, INT), NULL},
    {MEMBER(FatbinGroup, concat, BOOL), NULL},
    {MEMBER(FatbinGroup, has_lto, BOOL), NULL},
    {MEMBER(FatbinGroup, role, ENUM), roles},
    {0},
};

static TextList spell_targets(const TargetSet *targets)
{
    TextList names = NULL;
    for (guint i = 0; i < targets->len; i++)
        text_list_add(&names, target_name(target_set_at(targets, i)));
    return names;
}

static json_t *binary_to_json(const Binary *binary)
{
    json_t *file = json_object(), *groups = json_array();
    record_write(
        file, spelled_fields,
        &(Spelled){binary->path, binary->unknown, .link_targets = spell_targets(binary->link_targets)});
    record_write(file, binary_fields, binary);
    for (guint i = 0; i < binary->groups->len; i++) {
        const FatbinGroup *group = binary->groups->pdata[i];
        json_t *record = json_object();
        record_write(record, spelled_fields,
                     &(Spelled){.targets = spell_targets(group->targets),
                                .zstd = spell_targets(group->zstd),
                                .count = (int)group->fatbins});
        record_write(record, group_fields, group);
        json_array_append_new(groups, record);
    }
    json_object_set_new(file, "fatbins", groups);
    return file;
}

void shipped_write(json_t *record, const GPtrArray *binaries)
{
    json_t *files = binaries ? json_array() : NULL;
    for (guint i = 0; binaries && i < binaries->len; i++)
        json_array_append_new(files, binary_to_json(binaries->pdata[i]));
    if (files)
        json_object_set_new(record, "shipped", files);
}

static gboolean read_targets(TextList names, TargetSet *targets, GError **error)
{
    for (Target target; names && *names; names++) {
        if (!target_parse(*names, &target) || !target.arch)
            return error_set(error, STATUS_INPUT, "a shipped file's target cannot be `%.60s`", *names);
        target_set_add(targets, target);
    }
    return TRUE;
}

static gboolean read_group(const json_t *record, Binary *binary, GError **error)
{
    FatbinGroup *group = binary_add_group(binary, target_set_new(), target_set_new());
    Spelled spelled = {0};
    if (!record_read(record, spelled_fields, &spelled, "fatbin", error))
        return FALSE;
    group->fatbins = (guint)CLAMP(spelled.count, 1, 1 << 20);
    return record_read(record, group_fields, group, "fatbin", error) &&
           read_targets(spelled.targets, group->targets, error) &&
           read_targets(spelled.zstd, group->zstd, error);
}

static gboolean read_binary(const json_t *file, GPtrArray *binaries, GError **error)
{
    static const char noun[] = "shipped file";
    const json_t *groups = json_object_get(file, "fatbins");
    Spelled spelled = {0};
    if (!record_read(file, spelled_fields, &spelled, noun, error))
        return FALSE;
    if (!spelled.path || !json_is_array(groups))
        return record_refuse(noun, spelled.path ? "fatbins" : "path", spelled.path ? groups : NULL, error);
    Binary *binary = binary_new(spelled.path);
    g_ptr_array_add(binaries, binary);
    binary->unknown = g_strdup(spelled.unknown);
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!read_group(json_array_get(groups, i), binary, error))
            return FALSE;
    return record_read(file, binary_fields, binary, noun, error) &&
           read_targets(spelled.link_targets, binary->link_targets, error);
}

gboolean shipped_read(const json_t *record, const GPtrArray **binaries, GError **error)
{
    const json_t *files = json_object_get(record, "shipped");
    if (!json_is_array(files))
        return !files || json_is_null(files) || record_refuse("cell", "shipped", files, error);
    g_autoptr(GPtrArray) read = g_ptr_array_new_with_free_func((GDestroyNotify)binary_free);
    for (size_t i = 0; i < json_array_size(files); i++)
        if (!read_binary(json_array_get(files, i), read, error))
            return FALSE;
    *binaries = record_keep(g_steal_pointer(&read));
    return TRUE;
}

gboolean shipped_is_known(const Cell *cell)
{
    for (guint i = 0; cell->shipped && !cell->forced_arch && i < cell->shipped->len; i++)
        if (binary_has_code(cell->shipped->pdata[i]))
            return cell->kind == KIND_BUILD && cell->outcome == OUTCOME_BUILT;
    return FALSE;
}

gboolean shipped_any_forced(const GPtrArray *cells)
{
    for (guint i = 0; i < cells->len; i++)
        if (((const Cell *)cells->pdata[i])->forced_arch)
            return TRUE;
    return FALSE;
}

/* Only a project's sources have a log. */
gboolean shipped_has_source(const Cell *build, const Cell *cell)
{
    return cell->kind == KIND_SOURCE && cell->log && cell->forced_arch == build->forced_arch &&
           cell_shares_build(cell, build);
}

static gboolean has_sources(const Cell *build, const GPtrArray *cells)
{
    for (guint i = 0; i < cells->len; i++)
        if (shipped_has_source(build, cells->pdata[i]))
            return TRUE;
    return FALSE;
}

static void note_reason(GPtrArray *notes, const GPtrArray *binaries, const char *why)
{
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < binaries->len; i++) {
        const Binary *binary = binaries->pdata[i];
        words_add_once(names, g_strcmp0(binary->unknown, why) == 0 ? binary->path : NULL);
    }
    g_autofree char *list = words_join_some(names, NAMES_SHOWN);
    words_printf_once(notes, "Not judged: some code in %s (%s).", list, why);
}

void shipped_note_unknown(GPtrArray *notes, const GPtrArray *cells, const char *whose)
{
    g_autoptr(GPtrArray) binaries = g_ptr_array_new(), reasons = words_new();
    for (guint i = 0; i < cells->len; i++) {
        const Cell *build = cells->pdata[i];
        if (build->kind != KIND_BUILD || build->outcome != OUTCOME_BUILT || build->forced_arch)
            continue;
        if (!shipped_is_known(build) && has_sources(build, cells))
            words_printf_once(
                notes,
                "Not judged: where %s programs and libraries load, since %s. The sources' "
                "targets stand in.",
                whose, build->shipped ? "no file with their device code was found" : "that was not recorded");
        for (guint j = 0; build->shipped && j < build->shipped->len; j++) {
            g_ptr_array_add(binaries, build->shipped->pdata[j]);
            words_add_once(reasons, ((const Binary *)build->shipped->pdata[j])->unknown);
        }
    }
    for (char **why = words_strv(reasons); *why; why++)
        note_reason(notes, binaries, *why);
}
