#include "project/survey.h"

#include <fnmatch.h>
#include <string.h>

#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"

gboolean survey_file_says(const char *folder, const char *name, const char *pattern)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL) &&
           g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

char *survey_cuda_options(const char *folder)
{
    /* A library of headers has CUDA sources only in what uses it. */
    static const char *const guesses[] = {"CUDA|GPU|NVIDIA", "EXAMPLE|SAMPLE|DEMO|TEST|BENCH"};
    g_autofree char *path = g_build_filename(folder, "CMakeLists.txt", NULL), *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    g_autoptr(GPtrArray) options = words_new();
    for (gsize i = 0; i < G_N_ELEMENTS(guesses) && !options->len; i++) {
        g_autofree char *pattern = g_strdup_printf(
            "(?im)^[ \\t]*option\\s*\\(\\s*(\\w*(?:%s)\\w*)\\s+\"[^\"]*\"\\s*(?:OFF|FALSE|NO|0)?\\s*\\)",
            guesses[i]);
        g_autoptr(GPtrArray) names = regex_capture_all(text, pattern);
        for (char **name = words_strv(names); *name; name++)
            words_printf_once(options, "-D%s=ON", *name);
    }
    return options->len ? words_join_some(options, 3) : NULL;
}

gboolean survey_finds(const Snapshot *snapshot, const char *folder, const char *glob, const char *pattern)
{
    for (guint i = 0; i < snapshot->files->len; i++) {
        const ProjectFile *file = snapshot->files->pdata[i];
        if (!S_ISDIR(file->info.st_mode) && files_is_inside(file->path, folder) &&
            fnmatch(glob, strrchr(file->path, '/') + 1, FNM_EXTMATCH) == 0 &&
            (!pattern || survey_file_says("/", file->path, pattern)))
            return TRUE;
    }
    return FALSE;
}
