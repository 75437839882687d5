/* The `archproof add` command that supplies what a toolkit lacks. There is none unless it will. */
#include "host/installer.h"

#include <string.h>

#include "base/regex.h"
#include "base/text.h"
#include "host/private.h"

/* How tools say that a file is missing. The group is a header, or a library as -l or CMake names it. */
#define COMPLAINTS                                                                                           \
    "(?m)(?|error: ([\\w/]+\\.h(?:pp)?): No such file"                                                       \
    "|error: (?:'|cannot open source file \")([\\w/]+\\.h(?:pp)?)(?:' file not found|\")"                    \
    "|(?:cannot find|unable to find library) -l([\\w-]+)(?::|$)"                                             \
    "|Could not open input file '(?:.*/)?lib([\\w-]+)\\.a'"                                                  \
    "|^ *CUDA::(\\w+)\\s+but the target was not found"                                                       \
    "|\"CUDA::(\\w+)\"\\s+but\\s+the\\s+target\\s+was\\s+not\\s+found"                                       \
    "|^ *CUDA_(\\w+)_LIBRARY \\(ADVANCED\\)"                                                                 \
    "|Could NOT find (\\w+)"                                                                                 \
    "|ERROR: .*(?:library|CUDA module) '([\\w-]+)')"

/* CMake's names that are not those of the libraries. */
static const char *const cmake_names[][2] = {
    {"cuda_driver", "libcuda.so"}, {"nvml", "libnvidia-ml.so"}, {"nvtx3", "nvtx3/nvToolsExt.h"},
    {"cudnn", "libcudnn.so"},      {"nccl", "libnccl.so"},
};

static char *file_named(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cmake_names); i++)
        if (g_ascii_strcasecmp(name, cmake_names[i][0]) == 0)
            return g_strdup(cmake_names[i][1]);
    return strchr(name, '.') ? g_strdup(name)
                             : g_strconcat("lib", name, strstr(name, "_static") ? ".a" : ".so", NULL);
}

/* Anywhere that -I or -L could reach, since then a flag is the cure. */
static gboolean has_file(const Toolkit *toolkit, const char *file)
{
    g_autoptr(GPtrArray) folders = words_new();
    words_add_all(folders, toolkit->include_dirs);
    words_add_all(folders, toolkit->library_dirs);
    for (char **folder = toolkit->library_dirs; *folder; folder++)
        words_printf(folders, "%s/stubs", *folder);
    for (const char *const *each =
             (const char *[]){"include", "extras/CUPTI/include", "extras/CUPTI/lib64", NULL};
         *each; each++)
        words_printf(folders, "%s/%s", toolkit->root, *each);
    g_autofree char *found = toolkit_find_file(words_strv(folders), file);
    return found != NULL;
}

/* The name by which `add` gives the file to the toolkit, or to its own copy of that release; or NULL. */
static char *name_to_add(const Toolkit *toolkit, const char *release, const char *file)
{
    gboolean managed = store_is_ready(toolkit->root);
    g_autofree char *prefix = managed ? g_strdup(toolkit->root) : part_find_toolkit(release);
    /* A new copy may have to come from wheels. */
    gboolean from_wheels =
        prefix ? store_is_from_wheels(prefix) : version_compare(release, WHEELS_FIRST_CUDA) >= 0;
    const Component *component = component_of_file(file, toolkit->version, from_wheels);
    if (!component || has_file(toolkit, file))
        return NULL;
    gboolean archive = g_str_has_suffix(file, ".a");
    const char *package = archive ? component->archives : component->package;
    if ((prefix && store_source_lacked(prefix, package)) || (managed && part_has_package(prefix, package)))
        return NULL;
    return g_strconcat(component->name, archive ? "_static" : NULL, NULL);
}

const char *toolkit_add_line(const Toolkit *toolkit, char *const *names)
{
    g_autofree char *release = toolkit_release(toolkit);
    g_autoptr(GPtrArray) words = words_new();
    for (; *names; names++) {
        g_autofree char *file = file_named(*names), *word = name_to_add(toolkit, release, file);
        if (word)
            words_add_once(words, word);
    }
    if (words->len == 0)
        return NULL;
    g_autofree char *list = words_join(" ", words);
    g_autofree char *line =
        store_is_ready(toolkit->root)
            ? g_strdup_printf("archproof add cuda=%s %s", release, list)
            : g_strdup_printf("archproof add cuda=%s %s, then use --toolkit %s", release, list, release);
    return text_intern(line);
}

const char *toolkit_add_line_for(const Toolkit *toolkit, const char *diagnostic)
{
    g_autoptr(GPtrArray) names = regex_capture_all(diagnostic, COMPLAINTS);
    return names->len ? toolkit_add_line(toolkit, words_strv(names)) : NULL;
}
