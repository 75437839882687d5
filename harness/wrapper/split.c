#include "wrapper/split.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "cuda/flags.h"

static gboolean is_cuda_source(const char *word, const char *language)
{
    return language ? strcmp(language, "cu") == 0 && fnmatch("*.@(o|a|so|so.*)", word, FNM_EXTMATCH) != 0
                    : g_str_has_suffix(word, ".cu");
}

static gboolean compiles_nothing(char *const *words)
{
    for (; *words; words += flag_read(words).length)
        if (flag_read(words).role == FLAG_NO_OBJECT && strcmp(flag_read(words).name, "-dlink") != 0)
            return TRUE;
    return FALSE;
}

GArray *split_find_sources(char *const *words)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(guint));
    const char *language = flags_last(words, FLAG_LANGUAGE);
    for (guint i = compiles_nothing(words) ? g_strv_length((char **)words) : 0; words[i];
         i += (guint)flag_read(words + i).length)
        if (flag_read(words + i).role == FLAG_INPUT && is_cuda_source(words[i], language))
            g_array_append_val(sources, i);
    return sources;
}

static gboolean is_after_compiling(Flag flag)
{
    return flag.role == FLAG_PHASE && fnmatch("-@(link|lib|run|shared)", flag.name, FNM_EXTMATCH) == 0;
}

gboolean split_links(char *const *words)
{
    /* With it, -cubin and -fatbin say what the link makes. */
    if (flags_have(words, "-dlink"))
        return TRUE;
    for (Flag flag; *words; words += flag.length) {
        flag = flag_read(words);
        if (flag.role == FLAG_DEVICE_C || (flag.role == FLAG_PHASE && !is_after_compiling(flag)))
            return FALSE;
    }
    return TRUE;
}

static guint count_inputs(char *const *words)
{
    guint count = 0;
    for (; *words; words += flag_read(words).length)
        count += flag_read(words).role == FLAG_INPUT;
    return count;
}

gboolean split_is_needless(char *const *words)
{
    return count_inputs(words) == 1 && !split_links(words);
}

gboolean split_is_impossible(char *const *words)
{
    return count_inputs(words) > 1 && !split_links(words) && flags_last(words, FLAG_OUTPUT);
}

/* nvcc passes -shared to the host compiler in both steps. */
static gboolean is_for_compiling(Flag flag, gboolean links, gboolean keeps)
{
    gboolean is_phase = flag.role == FLAG_PHASE || flag.role == FLAG_NO_OBJECT;
    return flag.role != FLAG_OUTPUT &&
           (!(links ? is_phase : is_after_compiling(flag)) || strcmp(flag.name, "-shared") == 0) &&
           (keeps || !g_str_has_prefix(flag.name ?: "", "-keep"));
}

const char *split_with_ending(const char *name, const char *ending)
{
    const char *dot = strrchr(name, '.');
    g_autofree char *renamed = g_strdup_printf(
        "%.*s%s", (int)(dot && !strchr(dot, '/') ? (gsize)(dot - name) : strlen(name)), name, ending);
    return text_intern(renamed);
}

/* Their file and its rule would otherwise be named after the temporary object. */
static void name_dependencies(GPtrArray *part, char *const *words, const char *source)
{
    g_autofree char *name = g_path_get_basename(source);
    const char *target = flags_last(words, FLAG_OUTPUT) ?: split_with_ending(name, ".o");
    if (!flags_have(words, "-MF"))
        words_add(part, "-MF", split_with_ending(target, ".d"), NULL);
    if (!flags_have(words, "-MT"))
        words_add(part, "-MT", target, NULL);
}

GPtrArray *split_compile(char *const *words, guint source, const char *object, gboolean keeps)
{
    GPtrArray *part = words_new();
    for (guint i = 0; words[i]; i += (guint)flag_read(words + i).length) {
        Flag flag = flag_read(words + i);
        if (flag.role == FLAG_INPUT ? i == source : is_for_compiling(flag, object != NULL, keeps))
            flag_copy(part, words + i, flag);
    }
    if (object && (flags_have(words, "-MD") || flags_have(words, "-MMD")))
        name_dependencies(part, words, words[source]);
    if (flags_have(words, "-dlink") && !flags_last(words, FLAG_RDC))
        words_add(part, "-rdc=true", NULL);
    words_add(part, object ? "-c" : NULL, "-o", object, NULL);
    return part;
}

GPtrArray *split_rest(char *const *words, const GArray *sources, const GPtrArray *objects)
{
    g_autoptr(GPtrArray) rest = words_new();
    guint next = 0;
    for (guint i = 0; words[i]; i += (guint)flag_read(words + i).length) {
        Flag flag = flag_read(words + i);
        gboolean is_source = next < sources->len && g_array_index(sources, guint, next) == i;
        if (is_source && objects->len)
            words_add(rest, objects->pdata[next], NULL);
        else if (!is_source && flag.role != FLAG_LANGUAGE)
            flag_copy(rest, words + i, flag);
        next += is_source;
    }
    return count_inputs(words_strv(rest)) ? g_steal_pointer(&rest) : NULL;
}
