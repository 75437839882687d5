#include "project/build_tree.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/carry.h"
#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/regex.h"
#include "base/text.h"
#include "checkout/copy.h"
#include "project/environment.h"
#include "project/presets.h"
#include "project/python.h"
#include "wrapper/wrapper.h"

#define ENTER "enter"

/* Built by mk/preload.mk. */
CARRY(preload, PRELOAD_LIBRARY);

/* Only these: the root may be /usr or a conda prefix, whose other programs must not come first on PATH. */
static const char *const toolkit_parts[] = {"nvvm",          "samples",
                                            "extras",        "targets",
                                            "version.json",  "version.txt",
                                            "bin/ptxas",     "bin/nvlink",
                                            "bin/fatbinary", "bin/bin2c",
                                            "bin/cudafe++",  "bin/cuobjdump",
                                            "bin/nvdisasm",  "bin/nvprune",
                                            "bin/cu++filt",  "bin/compute-sanitizer",
                                            "bin/crt",       "bin/__nvcc_device_query"};

Digest build_tree_key(const Toolchain *toolchain, const char *original)
{
    g_autoptr(Hash) hash = hash_new();
    Cell cell = {0};
    toolchain_key(toolchain, &cell);
    FOR_EACH_AXIS (axis, AXES_TOOLCHAIN)
        hash_text(hash, axis_name(axis), cell.key[axis]);
    hash_text(hash, "project", strrchr(original, '/'));
    /* No one else can enter the folder. */
    hash_bytes(hash, "user", &(uid_t){geteuid()}, sizeof(uid_t));
    return hash_digest(hash);
}

char *build_tree_part(const BuildTree *tree, const char *name)
{
    return g_build_filename(tree->folder->path, name, NULL);
}

static gboolean link_part(const BuildTree *tree, const char *name, const char *target, GError **error)
{
    g_autofree char *path = g_build_filename(tree->toolkit, name, NULL);
    return !target || !g_file_test(target, G_FILE_TEST_EXISTS) || files_link(path, target, error);
}

static gboolean write_script(const BuildTree *tree, const char *name, char *const *argv, GError **error)
{
    g_autofree char *path = g_build_filename(tree->toolkit, "bin", name, NULL), *command = text_command(argv);
    g_autofree char *text = g_strdup_printf("#!/bin/sh\nexec %s \"$@\"\n", command);
    return files_write(path, text, strlen(text), 0777, error);
}

gboolean build_tree_add_preload(const BuildTree *tree, GError **error)
{
    g_autofree char *path = build_tree_part(tree, BUILD_TREE_PRELOAD);
    return files_write(path, preload, CARRIED_SIZE(preload), 0777, error);
}

/* A toolkit from conda or a distribution has no include/ and lib64/ beside its bin/, where projects look.
 * Ninja has no variable that tells it to keep going. */
static gboolean lay_out_toolkit(const BuildTree *tree, const Toolchain *toolchain, GError **error)
{
    const Toolkit *toolkit = toolchain->toolkit;
    for (gsize i = 0; i < G_N_ELEMENTS(toolkit_parts); i++) {
        g_autofree char *target = g_build_filename(toolkit->root, toolkit_parts[i], NULL);
        if (!link_part(tree, toolkit_parts[i], target, error))
            return FALSE;
    }
    g_autofree char *ninja = g_find_program_in_path("ninja");
    char *wrapper[] = {(char *)files_program(), WRAPPER_COMMAND, tree->folder->path, NULL};
    return link_part(tree, "include", toolkit->include_dirs[0], error) &&
           link_part(tree, "lib", toolkit->library_dirs[0], error) &&
           link_part(tree, "lib64", toolkit->library_dirs[0], error) &&
           write_script(tree, "nvcc", wrapper, error) &&
           (!ninja || write_script(tree, "ninja", (char *[]){ninja, "-k0", NULL}, error)) &&
           build_tree_add_preload(tree, error);
}

/* For a shell to source, so that a user can repeat a command. */
static gboolean write_entrance(const BuildTree *tree, const Unit *unit, GError **error)
{
    g_auto(GStrv) env = environment_for_tests(tree, unit);
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "export", NULL);
    for (char **variable = env; *variable; variable++)
        if (!text_list_has(environ, *variable))
            words_add(words, *variable, NULL);
    g_autofree char *exports = text_command(words_strv(words)),
                    *cd = text_command((char *[]){"cd", tree->copy, NULL});
    g_autofree char *text = g_strdup_printf("%s\n%s\n", exports, cd), *path = build_tree_part(tree, ENTER);
    return files_write_text(path, text, error);
}

static gboolean make_parts(const BuildTree *tree, GError **error)
{
    static const char *const folders[] = {BUILD_TREE_CALLS, BUILD_TREE_PTX, BUILD_TREE_SCRATCH,
                                          (BUILD_TREE_TOOLKIT "/bin")};
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = build_tree_part(tree, folders[i]);
        if (!files_make_folder(path, error))
            return FALSE;
    }
    return TRUE;
}

BuildTree *build_tree_new(LockedFolder *folder, const char *original, const char *project, GError **error)
{
    g_autoptr(BuildTree) tree = g_new0(BuildTree, 1);
    tree->folder = folder;
    tree->original = g_strdup(original);
    tree->project = g_strdup(project);
    tree->top = g_build_filename(folder->path, BUILD_TREE_COPY, strrchr(original, '/'), NULL);
    tree->copy = g_strconcat(tree->top, project + strlen(original), NULL);
    tree->toolkit = build_tree_part(tree, BUILD_TREE_TOOLKIT);
    return locked_folder_empty(folder, error) ? g_steal_pointer(&tree) : NULL;
}

gboolean build_tree_fill(const BuildTree *tree, const TreeFilling *filling, GError **error)
{
    const Unit *unit = filling->unit;
    g_autofree char *outside = build_tree_part(tree, BUILD_TREE_OUTSIDE);
    ToolchainFlags flags = environment_flags(unit->toolchain);
    WrapperSettings settings = {unit->toolchain,
                                filling->cache,
                                filling->isolate,
                                flags.in_variables ? NULL : flags.before,
                                flags.in_variables ? NULL : flags.after,
                                filling->widened,
                                unit->project->force_arch ? unit->targets : NULL};
    const char *presets = filling->commands->presets;
    g_autofree char *presets_path = g_build_filename(tree->copy, PRESETS_USER_FILE, NULL);
    return copy_make(filling->snapshot, &(CopyPlaces){tree->top, outside}, error) &&
           (!presets || files_write_text(presets_path, presets, error)) &&
           python_lay_out(tree, filling->commands->build, error) && make_parts(tree, error) &&
           lay_out_toolkit(tree, unit->toolchain, error) && write_entrance(tree, unit, error) &&
           wrapper_write_settings(tree->folder->path, &settings, error);
}

gboolean build_tree_fetch_outside(const BuildTree *tree, guint64 limit, GError **error)
{
    g_autofree char *outside = build_tree_part(tree, BUILD_TREE_OUTSIDE);
    return copy_fetch_outside(tree->original, &(CopyPlaces){tree->top, outside}, limit, error);
}

void build_tree_free(BuildTree *tree)
{
    if (tree->folder)
        (tree->temporary ? locked_folder_discard : locked_folder_release)(tree->folder);
    g_free(tree->original);
    g_free(tree->top);
    g_free(tree->project);
    g_free(tree->copy);
    g_free(tree->toolkit);
    g_free(tree);
}

gboolean build_tree_has_checkout(const BuildTree *tree)
{
    return tree && !tree->from_bundle;
}

char *build_tree_to_checkout(const BuildTree *tree, const char *path)
{
    return files_is_inside(path, tree->top) ? g_strconcat(tree->original, path + strlen(tree->top), NULL)
                                            : NULL;
}

char *build_tree_to_copy(const BuildTree *tree, const char *path)
{
    return g_strconcat(tree->top, path + strlen(tree->original), NULL);
}

const char *build_tree_name(const BuildTree *tree, const char *path)
{
    g_autofree char *outside = build_tree_part(tree, BUILD_TREE_OUTSIDE);
    g_autofree char *name = files_is_inside(path, tree->top) ? input_name(path, tree->copy) : NULL;
    return text_intern(name ?: path + (files_is_inside(path, outside) ? strlen(outside) : 0));
}

static gboolean make_absolute(const GMatchInfo *match, GString *result, gpointer folder)
{
    g_autofree char *name = g_match_info_fetch(match, 0), *path = g_canonicalize_filename(name, folder);
    g_string_append(result, g_file_test(path, G_FILE_TEST_IS_REGULAR) ? path : name);
    return FALSE;
}

static void replace_path(GString *text, const char *from, const char *to)
{
    g_autofree char *short_from = text_without_home(from), *short_to = to ? text_without_home(to) : NULL;
    if (to)
        g_string_replace(text, short_from, short_to, 0);
}

const char *build_tree_translate(const BuildTree *tree, const char *folder, const char *text)
{
    static const char place[] = "(?m)^[^\\s/:(][^\\s:(]*(?=\\(\\d+\\): |:\\d+:)";
    if (!text)
        return NULL;
    g_autofree char *absolute =
        folder ? g_regex_replace_eval(regex_of(place), text, -1, 0, 0, make_absolute, (char *)folder, NULL)
               : NULL;
    g_autofree char *plain = text_without_home(absolute ? absolute : text);
    g_autoptr(GString) result = g_string_new(plain);
    if (tree) {
        g_autofree char *include = g_build_filename(tree->toolkit, "include", NULL),
                        *real = g_file_read_link(include, NULL);
        g_autofree char *outside = build_tree_part(tree, BUILD_TREE_OUTSIDE "/");
        replace_path(result, tree->top, tree->original);
        replace_path(result, outside, "/");
        replace_path(result, include, real);
    }
    return text_intern(result->str);
}

const char *build_tree_command(const BuildTree *tree, const char *command)
{
    g_autofree char *path = build_tree_part(tree, ENTER);
    g_autofree char *enter = text_command_without_home((char *[]){".", path, NULL});
    g_autofree char *shell = text_command((char *[]){"sh", "-c", (char *)command, NULL});
    g_autofree char *line = g_strdup_printf("(%s && %s)", enter, shell);
    return text_intern(line);
}
