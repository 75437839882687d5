#include "project/own_commands.h"

#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "build/command.h"
#include "cuda/dialect.h"
#include "wrapper/call_unit.h"

static void add_option(GPtrArray *words, const char *option, const char *value)
{
    if (value)
        words_add(words, option, value, NULL);
}

static void add_seconds(GPtrArray *words, const char *option, double seconds)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    add_option(words, option, seconds > 0 ? g_ascii_formatd(digits, sizeof digits, "%g", seconds) : NULL);
}

TextList own_commands_options(const Unit *unit, Circumstances run)
{
    const Toolchain *toolchain = unit->toolchain;
    const Project *project = unit->project;
    Cell cell = {0};
    toolchain_key(toolchain, &cell);
    const char *config = *cell.key[AXIS_CONFIG] ? cell.key[AXIS_CONFIG] : NULL;
    g_autoptr(GPtrArray) words = words_new();
    add_option(words, "--bench", project->bench);
    g_autofree char *file = run.matrix_file ? input_name(run.matrix_file, project->folder) : NULL;
    words_add(words, file, NULL);
    for (TextList gpu = run.as; gpu && *gpu; gpu++)
        add_option(words, "--as", *gpu);
    add_seconds(words, "--build-timeout", run.build_timeout);
    add_seconds(words, "--test-timeout", run.test_timeout);
    add_option(words, "--toolkit", cell.key[AXIS_TOOLKIT]);
    add_option(words, "--host-cxx", toolchain->cxx_was_chosen ? toolchain->host_cxx->path : NULL);
    add_option(words, "--cub", toolchain->cub ? cell.key[AXIS_CUB] : NULL);
    add_option(words, "--std", toolchain->std);
    add_option(words, g_strcmp0(config, project->preset) == 0 ? "--preset" : "--config", config);
    g_autofree char *archs = target_set_at(unit->targets, 0).arch ? arch_list_names(unit->targets) : NULL;
    add_option(words, "--arch", archs);
    words_add(words, project->force_arch ? "--force-arch" : NULL, NULL);
    add_option(words, "--build", project->build);
    add_option(words, "--test", project->test);
    g_auto(GStrv) cmake = NULL;
    if (project->cmake && !project->build && g_shell_parse_argv(project->cmake, NULL, &cmake, NULL))
        for (char **word = cmake; *word; word++)
            add_option(words, "-D", g_str_has_prefix(*word, "-D") && (*word)[2] ? *word + 2 : NULL);
    for (TextList glob = project->copies; glob && *glob; glob++)
        add_option(words, "--copy", *glob);
    for (TextList glob = project->ships; glob && *glob; glob++)
        add_option(words, "--ships", *glob);
    words_add(words, toolchain->flag_words && *toolchain->flag_words ? "--" : NULL, NULL);
    words_add_all(words, toolchain->flag_words);
    return text_list_of(words_strv(words));
}

/* Whether the checkout has what a path in the copy names. Paths outside the copy are there. */
static gboolean is_in_checkout(const BuildTree *tree, const char *path)
{
    g_autofree char *own = build_tree_to_checkout(tree, path);
    return !own || g_file_test(own, G_FILE_TEST_EXISTS);
}

/* The way from one folder of the copy to another. */
static char *way_between(const char *from, const char *to)
{
    g_autofree char *inside = g_build_filename(to, "x", NULL), *name = input_name(inside, from);
    return g_path_get_dirname(name);
}

/* A build folder is needed only where paths start from it. */
static const char *folder_to_run_in(const BuildTree *tree, const LoggedCall *call)
{
    gboolean absolute = text_list_has(call->words, call->source);
    return absolute && !is_in_checkout(tree, call->folder) ? tree->copy : call->folder;
}

const char *own_commands_compile(const BuildTree *tree, const Toolchain *toolchain, Host *host,
                                 const LoggedCall *call)
{
    if (!files_is_inside(call->folder, tree->top) || !is_in_checkout(tree, call->source))
        return NULL;
    g_autoptr(CallUnit) unit = call_unit_new(host, toolchain, call->words, call->folder, call->source);
    if (!unit->source.written)
        return NULL;
    const char *folder = folder_to_run_in(tree, call);
    g_autofree char *top = way_between(folder, tree->top), *place = way_between(tree->copy, folder);
    g_autofree char *include = g_build_filename(tree->toolkit, "include", NULL),
                    *outside = build_tree_part(tree, BUILD_TREE_OUTSIDE);
    const char *const moves[][2] = {{tree->top, top},
                                    {outside, ""},
                                    {include, toolchain->toolkit->include_dirs[0]},
                                    {tree->toolkit, toolchain->toolkit->root}};
    g_autoptr(GPtrArray) argv = command_written(&unit->unit, &unit->source, "/tmp/archproof-1.o"),
                         words = words_new();
    gboolean generated = FALSE;
    for (char **word = words_strv(argv); *word; word++) {
        const char *path = strstr(*word, tree->top);
        generated |= path && !is_in_checkout(tree, path);
        GString *text = g_string_new(*word);
        for (gsize i = 0; i < G_N_ELEMENTS(moves); i++)
            g_string_replace(text, moves[i][0], moves[i][1], 0);
        g_ptr_array_add(words, g_string_free(text, FALSE));
    }
    g_autofree char *nvcc = text_command_without_home(words_strv(words)),
                    *there = text_command((char *[]){place, NULL});
    g_autoptr(GString) line = g_string_new(nvcc);
    if (!is_in_checkout(tree, folder))
        g_string_printf(line, "(mkdir -p %s && cd %s && %s)", there, there, nvcc);
    else if (strcmp(place, ".") != 0)
        g_string_printf(line, "(cd %s && %s)", there, nvcc);
    if (generated || !is_in_checkout(tree, folder))
        g_string_append(line, " # may need files that the project's build makes");
    return text_intern(line->str);
}
