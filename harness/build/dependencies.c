#include "build/dependencies.h"

#include "base/text.h"
#include "cuda/flags.h"
#include "cuda/span.h"

#define FIRST_LINE "# 1 \""

typedef struct {
    gboolean with_system;
    GPtrArray *names; /* as make spells them */
    GHashTable *seen;
} MakeRule;

static gboolean add_name(MakeRule *rule, const char *name, gsize length)
{
    g_autoptr(GString) escaped = g_string_new_len(name, (gssize)length);
    if (strpbrk(escaped->str, "\\\""))
        return FALSE;
    g_string_replace(escaped, " ", "\\ ", 0);
    if (g_hash_table_add(rule->seen, g_strdup(escaped->str)))
        words_add(rule->names, escaped->str, NULL);
    return TRUE;
}

/* nvcc takes any marker of a first line for a file, even from #line or a raw string. */
static gboolean add_marker(MakeRule *rule, const char *line)
{
    if (!g_str_has_prefix(line, FIRST_LINE)) {
        const char *number = strchr(line, '#') + 1;
        number += strspn(number, " \t");
        return number[0] != '1' || g_ascii_isdigit(number[1]);
    }
    const char *name = line + strlen(FIRST_LINE), *end = strrchr(line, '"');
    if (end <= name)
        return FALSE;
    gboolean is_file = *name != '<' && end[-1] != '/', is_system = strchr(end, '3') != NULL;
    return !is_file || (is_system && !rule->with_system) || add_name(rule, name, (gsize)(end - name));
}

static gboolean add_text(MakeRule *rule, const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return FALSE;
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (line[strspn(line, " \t")] == '#' && !add_marker(rule, line))
            return FALSE;
    }
    return TRUE;
}

gboolean dependencies_write(const LiveCall *call, const char *source, char *const *texts)
{
    g_autoptr(GPtrArray) names = words_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    MakeRule rule = {flags_have(call->words, "-MD") != NULL, names, seen};
    if (!call->dependencies || (rule.with_system && flags_have(call->words, "-MMD")) ||
        !add_name(&rule, source, strlen(source)))
        return FALSE;
    for (; *texts; texts++)
        if (!add_text(&rule, *texts))
            return FALSE;
    g_autofree char *list = words_join(" \\\n    ", names);
    g_autoptr(GString) file = g_string_new(NULL);
    g_string_printf(file, "%s : %s\n", call->target, list);
    for (guint i = flags_have(call->words, "-MP") ? 1 : names->len; i < names->len; i++)
        g_string_append_printf(file, "\n%s:\n", (const char *)names->pdata[i]);
    return g_file_set_contents_full(call->dependencies, file->str, (gssize)file->len,
                                    G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}
