#include "build/reachable.h"

#include "base/files.h"
#include "build/other_toolkit.h"

static GPtrArray *list_folders(const Unit *unit, const Roots *roots, const Cub *cub)
{
    GPtrArray *folders = words_new();
    words_add_all(folders, cub ? cub->include_dirs : NULL);
    for (guint i = 0; i < unit->sources->len; i++) {
        const Source *source = unit->sources->pdata[i];
        headers_read_flags(source, unit->toolchain->flag_words, folders, NULL);
        /* -include looks in the working folder first. */
        if (roots->has_relative)
            words_add(folders, source->folder, NULL);
    }
    if (unit->is_kernel)
        g_ptr_array_add(folders, files_resource("kernels/include"));
    words_add_all(folders, unit->toolchain->toolkit->include_dirs);
    words_add_all(folders, unit->toolchain->host_cxx->include_dirs);
    return folders;
}

/* `#include MACRO` may look beside its file, for a name that only the path it led to shows. */
static void add_computing_folders(GPtrArray *folders, const Toolchain *toolchain, GList *read)
{
    for (; read; read = read->next) {
        Header *header = read->data;
        if (header->computes_include && !toolchain_owns(toolchain, header_real_path(header)))
            g_ptr_array_add(folders, g_path_get_dirname(header->path));
    }
}

/* The sources of one unit mostly share their folders, and every name is looked for in each. */
static GPtrArray *without_repeats(const GPtrArray *folders)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *distinct = g_ptr_array_new();
    for (guint i = 0; i < folders->len; i++)
        if (g_hash_table_add(seen, folders->pdata[i]))
            g_ptr_array_add(distinct, folders->pdata[i]);
    return distinct;
}

typedef struct {
    Headers *headers;
    GPtrArray *folders;
    GHashTable *searched; /* names */
    GPtrArray *found;     /* Header */
} Search;

static void look_in(Search *search, const char *folder, const char *name)
{
    Header *header = headers_find(search->headers, folder, name);
    if (header)
        g_ptr_array_add(search->found, header);
}

static void look_everywhere(Search *search, const char *name)
{
    if (g_hash_table_add(search->searched, (char *)name))
        for (guint i = 0; i < search->folders->len; i++)
            look_in(search, search->folders->pdata[i], name);
}

GPtrArray *reachable_headers(Headers *headers, const Unit *unit, const Roots *roots, const Cub *cub,
                             GList *read)
{
    g_autoptr(GPtrArray) folders = list_folders(unit, roots, cub);
    add_computing_folders(folders, unit->toolchain, read);
    g_autoptr(GHashTable) searched = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) distinct = without_repeats(folders);
    Search search = {headers, distinct, searched, g_ptr_array_new()};
    for (; read; read = read->next) {
        Header *header = read->data;
        g_ptr_array_add(search.found, header);
        g_autofree char *beside = g_path_get_dirname(header->path);
        for (guint i = 0; i < header->includes->len; i++) {
            const char *name = header->includes->pdata[i];
            if (*name == '"')
                look_in(&search, beside, name + 1);
            look_everywhere(&search, name + 1);
        }
        /* A name that a macro or -include gave stands in no file, but it is a tail of the path that it led
         * to. No folder that is searched lies above a root. */
        const char *rest;
        roots_split(roots, header->path, &rest);
        for (const char *slash = rest; (slash = strchr(slash, '/')); slash++)
            if (slash > header->path && !strstr(slash, "/../"))
                look_everywhere(&search, slash + 1);
    }
    return search.found;
}
