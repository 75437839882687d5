#include "matrix/safety.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "matrix/flags.h"

#define SHELL_READS "nvcc hands it to a shell, which would act on it"

static const struct {
    const char *characters;
    PathUse from; /* this use and the later ones */
    const char *reason;
} hazards[] = {
    {"$`\"\\\n\r", PATH_TOOL, SHELL_READS},
    {",", PATH_WORK, "nvcc splits the path there"},
    {"'", PATH_INCLUDE, "nvcc garbles it in include paths"},
};

static gboolean refuse(const char *text, char character, const char *reason, const char *remedy,
                       GError **error)
{
    g_autoptr(GString) shown = g_string_new(text);
    g_string_replace(shown, "\n", "\\n", 0);
    g_string_replace(shown, "\r", "\\r", 0);
    g_autofree char *name = g_ascii_iscntrl(character) ? g_strdup("a line break")
                                                       : g_strdup_printf("the character %c", character);
    return error_set(error, STATUS_INPUT, "%s holds %s: %s; %s", shown->str, name, reason, remedy);
}

gboolean safety_check_path(const char *path, PathUse use, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(hazards); i++) {
        const char *found = strpbrk(path, hazards[i].characters);
        if (found && use >= hazards[i].from)
            return refuse(path, *found, hazards[i].reason, "rename or move it", error);
    }
    if (use != PATH_SOURCE)
        return TRUE;
    /* The files that nvcc writes take the source's last name, and its steps also get the real path. */
    g_autofree char *name = g_path_get_basename(path), *real = files_resolve(path);
    return safety_check_path(name, PATH_WORK, error) && safety_check_path(real, PATH_TOOL, error);
}

/* nvcc drops a backslash before it pastes a value, so one protects nothing. */
static const char *find_unquoted_operator(const char *word)
{
    char quote = 0;
    for (; *word; word++) {
        if (quote)
            quote = *word == quote ? '\0' : quote;
        else if (*word == '"' || *word == '\'')
            quote = *word;
        else if (strchr(";&|<>()", *word))
            return word;
    }
    return NULL;
}

/* nvcc quotes macros and paths itself, and pastes other values as they are. */
static gboolean check_word(const char *word, FlagRole role, GError **error)
{
    const char *found = strpbrk(word, "$`\n\r");
    if (!found && role != FLAG_MACRO && !flag_role_is_path(role))
        found = find_unquoted_operator(word);
    return !found || refuse(word, *found, SHELL_READS, "change the flag or leave it out", error);
}

gboolean safety_check_flags(char *const *flags, GError **error)
{
    for (Flag flag; flags && *flags; flags += flag.length) {
        flag = flag_read(flags);
        for (int i = 0; i < flag.length; i++)
            if (!check_word(flags[i], flag.role, error))
                return FALSE;
        if (!flag_role_is_path(flag.role))
            continue;
        g_autoptr(GPtrArray) paths = flag_split(flag.value);
        for (guint i = 0; i < paths->len; i++)
            if (!safety_check_path(paths->pdata[i], PATH_INCLUDE, error))
                return FALSE;
    }
    return TRUE;
}
