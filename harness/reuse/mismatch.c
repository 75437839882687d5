#include "reuse/mismatch.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/flags.h"

/* As the driver numbers it, or 0. */
static int version_of(const char *folder)
{
    for (const char *const *place = (const char *[]){".", "../include", "../../include", NULL}; *place;
         place++) {
        g_autofree char *header = g_build_filename(folder, *place, "cuda_runtime_api.h", NULL);
        g_autofree char *text = NULL;
        const char *line =
            g_file_get_contents(header, &text, NULL, NULL) ? strstr(text, "#define CUDART_VERSION") : NULL;
        if (line)
            return (int)strtol(line + strlen("#define CUDART_VERSION"), NULL, 10);
    }
    return 0;
}

/* A folder of links leads to the file without holding it. */
static gboolean leads_to(const char *path, const char *real_path, const char *name)
{
    g_autofree char *real = files_resolve(path), *inside = g_build_filename(path, name, NULL);
    g_autofree char *real_inside = files_resolve(inside), *folder = g_path_get_dirname(real_path);
    return strcmp(real, real_path) == 0 || strcmp(real_inside, real_path) == 0 ||
           (files_is_inside(real_path, real) && strlen(real) + strlen(name) + 1 >= strlen(real_path)) ||
           strcmp(real, folder) == 0;
}

static char *find_flag(const Source *source, char *const *words, const char *real_path, const char *name)
{
    Flag flag;
    for (char *const *word = words; word && *word; word += flag.length) {
        flag = flag_read(word);
        char **alone = FLAG_WORDS(word, flag);
        g_autoptr(GArray) parts = flags_read(alone, NULL);
        for (guint i = 0; i < parts->len; i++) {
            Flag part = g_array_index(parts, Flag, i);
            if (!flag_role_is_path(part.role) && part.role != FLAG_INPUT)
                continue;
            g_autofree char *path =
                g_canonicalize_filename(part.role == FLAG_INPUT ? *word : part.value, source->folder);
            if (leads_to(path, real_path, name))
                return text_command(alone);
        }
    }
    return NULL;
}

static gboolean has_own(const Toolkit *toolkit, const char *name)
{
    g_autofree char *library =
        g_str_has_prefix(name, "lib") ? g_strndup(name + 3, strcspn(name + 3, ".")) : NULL;
    for (char **folder = toolkit->include_dirs; !library && *folder; folder++)
        if (files_exist_in(*folder, name))
            return TRUE;
    return library && toolkit_has_library(toolkit, library);
}

OtherToolkit mismatch_describe(const Toolchain *toolchain, const GPtrArray *sources, const char *real_path,
                               const char *folder)
{
    const Toolkit *toolkit = toolchain->toolkit;
    const char *name = real_path + strlen(folder) + 1;
    g_autoptr(GString) text = g_string_new(real_path);
    g_string_append(text, " belongs to another toolkit");
    int version = version_of(folder);
    const char *cuda = version > 0 ? facts_cuda_name(version) : NULL;
    if (cuda)
        g_string_append_printf(text, " (CUDA %s)", cuda);
    g_string_append_printf(text, " than CUDA %s", toolkit->version);

    g_autofree char *flag = NULL;
    for (guint i = 0; sources && i < sources->len && !flag; i++) {
        const Source *source = sources->pdata[i];
        flag = find_flag(source, source->flags, real_path, name)
                   ?: find_flag(source, toolchain->flag_words, real_path, name);
    }
    name += g_str_has_prefix(name, "cccl/") ? strlen("cccl/") : 0;
    const char *lacks = flag || has_own(toolkit, name) ? NULL : name;
    if (flag)
        g_string_append_printf(text, "; it comes from the flag %s", flag);
    if (lacks)
        g_string_append_printf(text, ", which has no %s", lacks);
    return (OtherToolkit){text_intern(text->str), text_intern(cuda), text_intern(flag), text_intern(lacks)};
}
