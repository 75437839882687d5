#include "matrix/config.h"

#include <string.h>

#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"
#include "cuda/flags.h"

Config *config_add(Matrix *matrix, Value name)
{
    Config *config = g_memdup2(&(Config){.name = name}, sizeof *config);
    g_ptr_array_add(matrix->configs, config);
    return config;
}

Config *config_find(const Matrix *matrix, const char *name)
{
    for (guint i = 0; i < matrix->configs->len; i++)
        if (((Config *)matrix->configs->pdata[i])->name.text == name)
            return matrix->configs->pdata[i];
    return NULL;
}

static void override(Value *value, const char *text, const char *option)
{
    if (text)
        *value = (Value){text_intern(text), option};
}

static void override_commands(Config *config, const SelectionOptions *wanted)
{
    override(&config->build, wanted->build, "--build");
    override(&config->test, wanted->test, "--test");
    override(&config->bench, wanted->bench, "--bench");
    config->ships = text_list_of(wanted->ships) ?: config->ships;
}

static gboolean override_defines(Matrix *matrix, char *const *defines, GError **error)
{
    g_autoptr(GPtrArray) words = words_new();
    for (; defines && *defines; defines++) {
        if (**defines == '=' || !strchr(*defines, '='))
            return error_set(error, STATUS_INPUT,
                             "-D takes NAME=VALUE for CMake, not `%s`; nvcc's flags go after --", *defines);
        words_printf(words, "-D%s", *defines);
    }
    g_autofree char *text = words->len ? text_command(words_strv(words)) : NULL;
    override(&matrix->defines, text, "-D");
    return TRUE;
}

gboolean configs_override(Matrix *matrix, const SelectionOptions *wanted, GError **error)
{
    if (wanted->presets)
        g_array_set_size(matrix->presets, 0);
    for (char **name = wanted->presets; name && *name; name++) {
        values_add(matrix->presets, *name, "--preset");
        if (!clause_add(matrix->base, AXIS_CONFIG, (Value){*name, "--preset"}, NULL, error))
            return FALSE;
        matrix->overridden[AXIS_CONFIG] = TRUE;
    }
    for (guint i = 0; i < matrix->presets->len; i++) {
        Value name = *values_at(matrix->presets, i);
        (config_find(matrix, name.text) ?: config_add(matrix, name))->preset = name;
    }
    if (wanted->build)
        matrix->common.cmake = (Value){0};
    override_commands(&matrix->common, wanted);
    for (guint i = 0; i < matrix->configs->len; i++)
        override_commands(matrix->configs->pdata[i], wanted);
    override(&matrix->force_arch, wanted->force_arch ? "true" : NULL, "--force-arch");
    return override_defines(matrix, wanted->defines, error);
}

const char *configs_need_folder(const Matrix *matrix)
{
    const Values *selected = matrix->base->axes[AXIS_CONFIG];
    return matrix->defines.where ?: matrix->force_arch.where ?: matrix->common.cmake.where
           ?: selected               ? values_at(selected, 0)->where
           : matrix->configs->len ? ((const Config *)matrix->configs->pdata[0])->name.where
           : matrix->common.ships ? "ships"
           : matrix->common.env   ? "env"
                                  : NULL;
}

static gboolean refuse_name(const Value *glob, GPtrArray *names, GError **error)
{
    g_autofree char *all = words_join(", ", names);
    if (!names->len)
        return error_set(error, STATUS_INPUT,
                         "%s: unknown configuration `%s`; name it under `config` in " PROJECT_FILE
                         ", or use --preset for one of CMake's",
                         glob->where, glob->text);
    return error_set(error, STATUS_INPUT, "%s: unknown configuration `%s`; the nearest is `%s` (of: %s)",
                     glob->where, glob->text,
                     text_nearest(glob->text, (const char *const *)words_strv(names)), all);
}

static gboolean spell_out(Clause *clause, GPtrArray *names, GError **error)
{
    g_autoptr(GArray) globs = g_steal_pointer(&clause->axes[AXIS_CONFIG]);
    Values *values = clause->axes[AXIS_CONFIG] = globs ? values_new() : NULL;
    for (guint i = 0; globs && i < globs->len; i++) {
        const Value *glob = values_at(globs, i);
        guint before = values->len;
        for (char **name = words_strv(names); *name; name++)
            if (axis_value_matches(AXIS_CONFIG, *name, glob->text))
                values_add(values, *name, glob->where);
        if (values->len == before)
            return refuse_name(glob, names, error);
    }
    return TRUE;
}

gboolean configs_select(Matrix *matrix, GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < matrix->configs->len; i++)
        words_add(names, ((const Config *)matrix->configs->pdata[i])->name.text, NULL);
    if (names->len && !matrix->base->axes[AXIS_CONFIG])
        clause_add(matrix->base, AXIS_CONFIG, (Value){"*", NULL}, NULL, NULL);
    /* Where options have replaced the project or its presets, an item may name what is gone. */
    gboolean as_written =
        (matrix_has_project(matrix) || !matrix->files_overridden) && !matrix->overridden[AXIS_CONFIG];
    const GPtrArray *lists[] = {matrix->includes, matrix->excludes, matrix->expects};
    for (gsize i = 0; as_written && i < G_N_ELEMENTS(lists); i++)
        for (guint j = 0; j < lists[i]->len; j++)
            if (!spell_out(lists[i]->pdata[j], names, error))
                return FALSE;
    return spell_out(matrix->base, names, error);
}

/* Starts a pattern that matches only outside the shell's quotes and escapes. */
#define UNQUOTED "(?:'[^']*'|\"(?:\\\\.|[^\"\\\\])*\"|\\\\.)(*SKIP)(*F)|"

/* The build follows on the same line, so a comment would hide it. CMake's lists are full of semicolons, which
 * would end the command. */
static gboolean add_cmake_text(GPtrArray *parts, const Value *value, GError **error)
{
    if (!value->text)
        return TRUE;
    g_auto(GStrv) words = flags_parse(value->text, error);
    if (!words)
        return value_blame(value, error);
    g_autofree char *plain = regex_remove(value->text, UNQUOTED "(?<!\\S)#.*");
    g_autoptr(GString) line = g_string_new(plain);
    g_string_replace(line, "\\\n", "", 0);
    g_ptr_array_add(parts, g_regex_replace_literal(regex_of(UNQUOTED ";"), g_strdelimit(line->str, "\n", ' '),
                                                   -1, 0, "\\;", 0, NULL));
    return TRUE;
}

static gboolean refuse_cmake(const Value *asked, const Value *build, const char *folder, GError **error)
{
    if (build->text)
        return error_set(
            error, STATUS_INPUT,
            "%s: this goes to the default CMake build, which %s replaces; put it in that command",
            asked->where, build->where);
    return error_set(error, STATUS_INPUT,
                     "%s: this goes to the default CMake build, but %s has no CMakeLists.txt%s", asked->where,
                     folder, strcmp(asked->where, "-D") == 0 ? "; nvcc's flags go after --" : "");
}

/* A configuration that says how it is built, by either means, leaves the file's other means aside. */
gboolean config_apply(const Matrix *matrix, const Config *config, Project *project, GError **error)
{
    static const Config none;
    const Config *common = &matrix->common, *own = config ?: &none;
    const Value *build =
        own->build.text || own->cmake.text || own->preset.text ? &own->build : &common->build;
    const Value *for_cmake[] = {&own->preset, own->build.text ? &none.cmake : &common->cmake, &own->cmake,
                                &matrix->defines};
    g_autoptr(GPtrArray) cmake = words_new(), env = words_new();
    for (gsize i = 0; i < G_N_ELEMENTS(for_cmake); i++) {
        if (for_cmake[i]->text && (build->text || !files_exist_in(project->folder ?: ".", "CMakeLists.txt")))
            return refuse_cmake(for_cmake[i], build, project->folder, error);
        if (for_cmake[i] != &own->preset && !add_cmake_text(cmake, for_cmake[i], error))
            return FALSE;
    }
    g_autofree char *arguments = cmake->len ? words_join(" ", cmake) : NULL;
    words_add_all(env, common->env);
    words_add_all(env, own->env);
    project->build = build->text;
    project->test = own->test.text ?: common->test.text;
    project->bench = own->bench.text ?: common->bench.text;
    project->ships = own->ships ?: common->ships;
    for (TextList glob = project->ships; glob && *glob; glob++)
        if (g_path_is_absolute(*glob))
            return error_set(
                error, STATUS_INPUT,
                "`ships` has `%s`, but the build is in a copy; give the path from the project's folder",
                *glob);
    project->preset = own->preset.text;
    project->cmake = text_intern(arguments);
    project->env = env->len ? text_list_of(words_strv(env)) : NULL;
    project->force_arch = matrix->force_arch.text != NULL;
    return TRUE;
}
