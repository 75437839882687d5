#include "matrix/library_path.h"

#include "base/text.h"
#include "cuda/flags.h"

/* What nvcc and the host compiler add to a link by themselves, besides the toolkit's own. */
static const char *const implied[] = {"stdc++", "m", "gcc_s", "gcc", "c", "rt", "pthread", "dl", NULL};

/* `name` is as -l takes it. */
static char *find_library(char *const *folders, const char *name)
{
    for (; *folders; folders++) {
        for (const char *const *ending = (const char *[]){".so", ".a", NULL}; *ending; ending++) {
            g_autofree char *file =
                *name == ':' ? g_strdup(name + 1) : g_strconcat("lib", name, *ending, NULL);
            g_autofree char *path = g_build_filename(*folders, file, NULL);
            if (g_file_test(path, G_FILE_TEST_EXISTS))
                return g_steal_pointer(&path);
        }
    }
    return NULL;
}

static void add_named(GPtrArray *names, const Source *source, const Toolchain *toolchain)
{
    g_autoptr(GArray) flags = flags_read(source->flags, toolchain->flag_words);
    for (guint i = 0; i < flags->len; i++) {
        Flag flag = g_array_index(flags, Flag, i);
        if (flag.role != FLAG_LIBRARY && flag.role != FLAG_FOR_LINKER)
            continue;
        g_auto(GStrv) items = g_strsplit_set(flag.value, ", ", -1);
        for (char **item = items; *item; item++)
            words_add(names, *item + (flag.role == FLAG_FOR_LINKER && g_str_has_prefix(*item, "-l") ? 2 : 0),
                      NULL);
    }
}

char *library_path_find(const char *folders, const GPtrArray *units)
{
    g_auto(GStrv) list = g_strsplit(folders, ":", -1);
    g_autoptr(GHashTable) absent = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < units->len; i++) {
        const Unit *unit = units->pdata[i];
        /* A project's build gets the variable, and a database's entries are never host-linked. */
        if (unit->kind != UNIT_CORPUS && unit->kind != UNIT_SOURCES)
            continue;
        g_autoptr(GPtrArray) names = words_new();
        words_add_all(names, unit->libraries);
        for (guint j = 0; j < unit->sources->len; j++)
            add_named(names, unit->sources->pdata[j], unit->toolchain);
        words_add_all(names, (char *const *)implied);
        for (guint j = 0; j < names->len; j++) {
            const char *name = text_intern(names->pdata[j]);
            g_autofree char *path = g_hash_table_contains(absent, name) ? NULL : find_library(list, name);
            /* The toolkit's folders are searched first. */
            if (!path)
                g_hash_table_add(absent, (char *)name);
            else if (!toolkit_has_library(unit->toolchain->toolkit, name))
                return g_steal_pointer(&path);
        }
    }
    return NULL;
}
