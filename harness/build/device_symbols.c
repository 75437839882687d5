#include "build/device_symbols.h"

#include <string.h>

#include "base/text.h"
#include "inspect/image.h"

/* A function with its body, a constructor or operator, an explicit instantiation, and a variable. */
static const char definition[] =
    "\\bNAME\\s*(\\((?:[^()]++|(?1))*\\))[\\s\\w]*\\{"
    "|\\bNAME::(?:~?NAME|operator)\\b"
    "|\\btemplate\\s[^<;{]*\\bNAME\\s*[<(]"
    "|(?m)^(?!.*\\bextern\\b).*__(?:device|constant|managed)__[^;(){}=]*\\bNAME\\s*[\\[=;{]";

/* Without its scopes, as its definition may spell it. */
static char *last_name(const char *symbol)
{
    g_autofree char *plain = image_plain_name(symbol);
    const char *colon = strrchr(plain, ':');
    return g_strdup(colon ? colon + 1 : plain);
}

/* NULL if any error is of another kind. */
static GPtrArray *undefined_names(const char *output)
{
    static const char opening[] = "Undefined reference to '";
    g_autoptr(GPtrArray) names = words_new();
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *symbol = strstr(*line, opening);
        if (!symbol && **line && !g_str_has_prefix(*line, "nvlink info") && !strstr(*line, " warning "))
            return NULL;
        if (!symbol)
            continue;
        g_autofree char *name = last_name(g_strdelimit(symbol + strlen(opening), "'", '\0'));
        words_add_once(names, name);
    }
    return g_steal_pointer(&names);
}

static gboolean defines(const char *text, const char *name)
{
    if (!strstr(text, name))
        return FALSE;
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autoptr(GString) pattern = g_string_new(definition);
    g_string_replace(pattern, "NAME", escaped, 0);
    return g_regex_match_simple(pattern->str, text, G_REGEX_RAW, 0);
}

/* Takes the names that the file defines off the list, and says whether there were any. */
static gboolean strike_defined(GPtrArray *names, const char *path)
{
    g_autofree char *text = NULL;
    guint before = names->len;
    if (before && g_file_get_contents(path, &text, NULL, NULL))
        for (guint i = before; i-- > 0;)
            if (defines(text, names->pdata[i]))
                g_ptr_array_remove_index_fast(names, i);
    return names->len < before;
}

gboolean device_symbols_in_project(const char *output, const Unit *unit, const GPtrArray *files)
{
    g_autoptr(GPtrArray) names = undefined_names(output);
    if (!names || !names->len)
        return FALSE;
    /* A definition of its own that nvlink misses is under a guard that leaves this target out. */
    for (guint i = 0; i < unit->sources->len; i++)
        if (strike_defined(names, ((const Source *)unit->sources->pdata[i])->path))
            return FALSE;
    for (guint i = 0; files && i < files->len; i++)
        strike_defined(names, files->pdata[i]);
    return !names->len;
}
