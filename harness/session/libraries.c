#include "session/libraries.h"

#include <string.h>

#include "base/env.h"
#include "base/text.h"
#include "host/loader.h"
#include "inspect/elf.h"

const Toolkit *libraries_toolkit(Host *host, const char *toolkit_version)
{
    const GPtrArray *toolkits = host_toolkits(host);
    g_autofree char *major = g_strndup(toolkit_version, strcspn(toolkit_version, "."));
    const Toolkit *nearest = NULL;
    for (guint i = 0;
         i < toolkits->len && !(nearest && version_compare(nearest->version, toolkit_version) >= 0); i++) {
        const Toolkit *toolkit = toolkits->pdata[i];
        nearest = version_matches(toolkit->version, major) ? toolkit : nearest;
    }
    return nearest;
}

char *libraries_path(Host *host, const Bundle *bundle, const char *toolkit_version)
{
    g_autoptr(GPtrArray) folders = words_new();
    g_ptr_array_add(folders, g_build_filename(bundle->folder, "lib", toolkit_version, NULL));
    const Toolkit *nearest = libraries_toolkit(host, toolkit_version);
    words_add_all(folders, nearest ? nearest->library_dirs : NULL);
    return g_strjoinv(":", words_strv(folders));
}

static const char *ask_loader(const char *binary, const char *library_path)
{
    g_auto(GStrv) env = env_add_libraries(g_get_environ(), library_path);
    g_autoptr(GPtrArray) lacking = loader_lacks(binary, env, NULL);
    g_autofree char *sentence =
        lacking->len ? g_strconcat("this host lacks ", lacking->pdata[0], NULL) : NULL;
    return text_intern(sentence);
}

/* Binaries that need the same libraries share an answer. */
static const char *question_for(const char *binary, const char *library_path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(binary, FALSE, NULL);
    g_autoptr(GPtrArray) needed =
        file ? elf_needed(g_mapped_file_get_contents(file), g_mapped_file_get_length(file)) : words_new();
    words_add(needed, library_path, NULL);
    g_autofree char *question = g_strjoinv(" ", words_strv(needed));
    return text_intern(question);
}

const char *libraries_lacking(GHashTable *answers, const char *binary, const char *library_path)
{
    gpointer answer;
    if (g_hash_table_lookup_extended(answers, binary, NULL, &answer))
        return answer;
    const char *question = question_for(binary, library_path);
    if (!g_hash_table_lookup_extended(answers, question, NULL, &answer))
        answer = (char *)ask_loader(binary, library_path);
    g_hash_table_insert(answers, (char *)question, answer);
    g_hash_table_insert(answers, (char *)binary, answer);
    return answer;
}
