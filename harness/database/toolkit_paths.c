#include "database/toolkit_paths.h"

#include <string.h>

#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "cuda/flags.h"

#define INCLUDE "$CUDA_INCLUDE"
#define CCCL "$CUDA_CCCL" /* a folder of its own from CUDA 13 on */
#define ROOT "$CUDA_ROOT"
#define LANDMARK "/cuda_runtime_api.h"

struct ToolkitPaths {
    GHashTable *known; /* nvcc and path to ToolkitPath */
};

ToolkitPaths *toolkit_paths_new(void)
{
    ToolkitPaths *paths = g_new(ToolkitPaths, 1);
    paths->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return paths;
}

void toolkit_paths_free(ToolkitPaths *paths)
{
    g_hash_table_unref(paths->known);
    g_free(paths);
}

static const char *join(const char *start, const char *rest)
{
    g_autofree char *text = g_strconcat(start, rest, NULL);
    return text_intern(text);
}

static const char *in_include_folder(const char *rest)
{
    return files_is_inside(rest, "/cccl") ? join(CCCL, rest + strlen("/cccl")) : join(INCLUDE, rest);
}

/* A project may have a stand-in for one header, but hardly for both. */
static gboolean is_include_folder(const char *folder)
{
    const char *header = join(folder, LANDMARK);
    return g_file_test(header, G_FILE_TEST_EXISTS) && !g_file_test(header, G_FILE_TEST_IS_SYMLINK) &&
           g_file_test(join(folder, "/driver_types.h"), G_FILE_TEST_EXISTS) &&
           strcmp(folder, "/usr/include") != 0;
}

static const char *nvcc_beside(const char *include_folder)
{
    const char *end = g_strrstr(include_folder, "/targets/");
    g_autofree char *root =
        end ? g_strndup(include_folder, (gsize)(end - include_folder)) : g_path_get_dirname(include_folder);
    const char *nvcc = join(root, "/bin/nvcc");
    return g_file_test(nvcc, G_FILE_TEST_IS_EXECUTABLE) ? nvcc : NULL;
}

static ToolkitPath find_by_content(const char *path)
{
    g_autofree char *folder = g_strdup(path);
    for (; *folder; *strrchr(folder, '/') = '\0')
        if (is_include_folder(folder))
            return (ToolkitPath){in_include_folder(path + strlen(folder)), nvcc_beside(folder), NULL};
    const char *header = join(path, LANDMARK);
    g_autofree char *linked = g_file_test(header, G_FILE_TEST_IS_SYMLINK) ? files_resolve(header) : NULL;
    gboolean in_prefix =
        g_str_has_suffix(path, "/include") && strcmp(path, "/usr/include") != 0 && nvcc_beside(path);
    return (ToolkitPath){.shared_with = text_intern(linked ? linked : in_prefix ? path : NULL)};
}

/* For the other parts of a toolkit, and for one that this machine lacks. Only names that are surely CUDA's
 * count, since the root may be a conda prefix or /usr. */
static const char *find_by_name(const char *path, const char *nvcc)
{
    g_autofree char *bin = g_path_get_dirname(nvcc), *root = g_path_get_dirname(bin);
    if (!files_is_inside(path, root) || strcmp(root, "/usr") == 0 || strcmp(root, "/") == 0)
        return NULL;
    const char *rest = path + strlen(root), *headers = strstr(rest, "/include");
    gboolean absent = !g_file_test(path, G_FILE_TEST_EXISTS);
    if (headers && (files_is_inside(rest, "/targets") || (absent && files_is_inside(rest, "/include"))))
        return in_include_folder(headers + strlen("/include"));
    return files_is_inside(rest, "/extras") || files_is_inside(rest, "/nvvm") ||
                   files_is_inside(rest, "/targets")
               ? join(ROOT, rest)
               : NULL;
}

ToolkitPath toolkit_paths_find(ToolkitPaths *paths, const char *path, const char *nvcc)
{
    g_autofree char *id = g_strjoin("\n", path, nvcc, NULL);
    ToolkitPath *found = g_hash_table_lookup(paths->known, id);
    if (found)
        return *found;
    g_autofree char *resolved = files_resolve(path), *real_nvcc = nvcc ? files_resolve(nvcc) : NULL;
    ToolkitPath answer = find_by_content(resolved);
    if (!answer.general && nvcc)
        answer.general = find_by_name(resolved, real_nvcc);
    g_hash_table_insert(paths->known, g_steal_pointer(&id), g_memdup2(&answer, sizeof answer));
    return answer;
}

static char *fill_word(const char *word, const Toolkit *toolkit)
{
    g_autofree char *shared = g_build_filename(toolkit->root, "include", NULL);
    const char *headers = toolkit->include_dirs[0] ? toolkit->include_dirs[0] : shared, *cccl = headers;
    for (char **folder = toolkit->include_dirs; *folder; folder++)
        if (g_str_has_suffix(*folder, "/cccl"))
            cccl = *folder;
    GString *text = g_string_new(word);
    g_string_replace(text, INCLUDE, headers, 0);
    g_string_replace(text, CCCL, cccl, 0);
    g_string_replace(text, ROOT, toolkit->root, 0);
    return g_string_free(text, FALSE);
}

gboolean toolkit_paths_are_among(char *const *flags)
{
    for (; *flags; flags++)
        if (strstr(*flags, INCLUDE) || strstr(*flags, CCCL) || strstr(*flags, ROOT))
            return TRUE;
    return FALSE;
}

static void add_flag(GPtrArray *words, char *const *flag, const Toolkit *toolkit)
{
    /* A distribution's headers are in /usr/include, and naming that breaks #include_next. */
    const char *folder = toolkit->include_dirs[0] ? NULL : flags_last(flag, FLAG_INCLUDE_DIR);
    if (folder && (strcmp(folder, INCLUDE) == 0 || strcmp(folder, CCCL) == 0))
        return;
    for (; *flag; flag++)
        g_ptr_array_add(words, strchr(*flag, '$') ? fill_word(*flag, toolkit) : g_strdup(*flag));
}

static gboolean holds_other_toolkit(ToolkitPaths *paths, Flag flag, const char *from, const Toolkit *toolkit)
{
    if (flag.role != FLAG_INCLUDE_DIR || *flag.value == '$')
        return FALSE;
    g_autofree char *folder = input_path(flag.value, from);
    const char *other = toolkit_paths_find(paths, folder, NULL).shared_with;
    return other && !files_is_inside(other, toolkit->root);
}

GPtrArray *toolkit_paths_fill(ToolkitPaths *paths, const Source *source, const Toolkit *toolkit)
{
    GPtrArray *words = words_new();
    Flag flag;
    for (char **flags = source->flags; *flags; flags += flag.length) {
        flag = flag_read(flags);
        if (holds_other_toolkit(paths, flag, source->folder, toolkit)) {
            /* Its other headers are still wanted, but only after this toolkit has had its turn. */
            add_flag(words, (char *[]){"-isystem", INCLUDE, "-isystem", CCCL, NULL}, toolkit);
            words_add(words, "-isystem", flag.value, NULL);
        } else {
            add_flag(words, FLAG_WORDS(flags, flag), toolkit);
        }
    }
    return words;
}
