#include "build/search.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "build/foreign.h"

static const char *const folder_options[] = {
    "--include-path", "--system-include", "--include-directory", "-isystem", "-iquote", "-idirafter", "-I",
};

/* Commas and spaces split a value for nvcc, and inside -Xcompiler they split whole options. */
static GPtrArray *split_flags(char **flags)
{
    GPtrArray *words = words_new();
    for (; flags && *flags; flags++) {
        const char *flag = *flags, *equals = strchr(flag, '=');
        gboolean wrapped =
            equals && (g_str_has_prefix(flag, "-X") || g_str_has_prefix(flag, "--compiler-options"));
        flag = wrapped ? equals + 1 : flag;
        g_auto(GStrv) parts = g_strsplit_set(flag, ", \"", -1);
        if (g_strv_length(parts) > 1)
            words_add(words, flag, NULL);
        words_add_all(words, parts);
    }
    return words;
}

/* Any word from an include option up to the next option is taken for a folder: one too many is harmless. */
static void add_flag_folders(GPtrArray *folders, char **flags, const char *base)
{
    g_autoptr(GPtrArray) words = split_flags(flags);
    gboolean listing = FALSE;
    for (char **each = words_strv(words); *each; each++) {
        const char *word = *each;
        listing &= *word != '-';
        for (gsize i = 0; i < G_N_ELEMENTS(folder_options) && !listing; i++) {
            listing = g_str_has_prefix(word, folder_options[i]);
            if (listing)
                word += strlen(folder_options[i]) + (word[strlen(folder_options[i])] == '=');
        }
        if (listing && *word)
            g_ptr_array_add(folders, *word == '/' ? g_strdup(word) : g_build_filename(base, word, NULL));
    }
}

static GPtrArray *list_folders(const Unit *unit, const Cub *cub)
{
    GPtrArray *folders = words_new();
    words_add_all(folders, cub ? cub->include_dirs : NULL);
    for (guint i = 0; i < unit->sources->len; i++) {
        const Source *source = unit->sources->pdata[i];
        add_flag_folders(folders, source->flags, source->folder);
        add_flag_folders(folders, unit->toolchain->flag_words, source->folder);
        /* -include looks in the working folder first. */
        words_add(folders, source->folder, NULL);
    }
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
        if (header->computes_include && !foreign_is_own(toolchain, header_real_path(header)))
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

GPtrArray *search_reachable(Headers *headers, const Unit *unit, const Cub *cub, GList *read)
{
    g_autoptr(GPtrArray) folders = list_folders(unit, cub);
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
         * to. */
        for (const char *slash = header->path; (slash = strchr(slash + 1, '/'));)
            if (!strstr(slash, "/../"))
                look_everywhere(&search, slash + 1);
    }
    return search.found;
}
