#include "build/reach.h"

#include <string.h>

#include "base/text.h"
#include "build/other_toolkit.h"

/* The corpus's compile times for one arch with CUDA 13.0, by what a kernel includes. The first match counts.
 */
#define RUNTIME_SECONDS 1.4
static const struct {
    const char *start;
    double seconds;
} libraries[] = {
    {"thrust/", 14},   {"cub/device/", 11},  {"cub/cub.cuh", 11},         {"cub/", 7.5},
    {"cuda/", 5},      {"mma.h", 2.7},       {"cooperative_groups", 5.5}, {"cublas", 2.6},
    {"cusolver", 2.6}, {"cuda_bf16.h", 2.6}, {"cusparse", 2.6},           {"cuda_fp", 2.1},
};

typedef struct {
    Reach own; /* of this file alone; `headers` has the Nodes that it includes */
    guint visit;
} Node;

struct Reaches {
    Headers *headers;
    GHashTable *nodes; /* a real path to its Node */
    GHashTable *units; /* the paths of a unit's sources to their Reach */
    guint visit;
};

static void reach_free(gpointer reach)
{
    g_ptr_array_unref(((Reach *)reach)->headers);
    g_free(reach);
}

Reaches *reaches_new(Headers *headers)
{
    Reaches reaches = {headers, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, reach_free),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, reach_free), 0};
    return g_memdup2(&reaches, sizeof reaches);
}

void reaches_free(Reaches *reaches)
{
    g_hash_table_unref(reaches->nodes);
    g_hash_table_unref(reaches->units);
    g_free(reaches);
}

static double library_seconds(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (g_str_has_prefix(name, libraries[i].start))
            return libraries[i].seconds;
    return 0;
}

static guint count_of(const char *text, const char *word)
{
    guint count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

static Node *node_of(Reaches *reaches, Header *file, const GPtrArray *folders, const Toolchain *toolchain)
{
    const char *path = header_real_path(file);
    Node *node = g_hash_table_lookup(reaches->nodes, path);
    if (node)
        return node;
    node = g_new(Node, 1);
    *node = (Node){.own = {.headers = g_ptr_array_new(), .content = file->content}};
    g_hash_table_insert(reaches->nodes, g_strdup(path), node);
    g_autofree char *text = NULL, *beside = g_path_get_dirname(path);
    gsize size;
    if (!file->exists || !g_file_get_contents(path, &text, &size, NULL))
        return node;
    node->own.bytes = size;
    node->own.multipliers = count_of(text, "template") + count_of(text, "unroll");
    node->own.defines = strstr(text, "define ") != NULL;
    for (guint i = 0; i < file->directives; i++) {
        const char *name = file->includes->pdata[i];
        double seconds = library_seconds(name + 1);
        node->own.library_seconds = MAX(node->own.library_seconds, seconds);
        Header *found = *name == '"' && !seconds ? headers_find(reaches->headers, beside, name + 1) : NULL;
        for (guint j = 0; !found && !seconds && j < folders->len; j++)
            found = headers_find(reaches->headers, folders->pdata[j], name + 1);
        if (found && !toolchain_owns(toolchain, header_real_path(found)))
            g_ptr_array_add(node->own.headers, node_of(reaches, found, folders, toolchain));
    }
    return node;
}

static void gather(Reach *reach, Node *node, guint visit, Hash *hash)
{
    if (node->visit == visit)
        return;
    node->visit = visit;
    g_ptr_array_add(reach->headers, node);
    reach->bytes += node->own.bytes;
    reach->multipliers += node->own.multipliers;
    reach->defines |= node->own.defines;
    reach->library_seconds = MAX(reach->library_seconds, node->own.library_seconds);
    hash_text(hash, "content", node->own.content.hex);
    for (guint i = 0; i < node->own.headers->len; i++)
        gather(reach, node->own.headers->pdata[i], visit, hash);
}

const Reach *reaches_get(Reaches *reaches, const Unit *unit)
{
    g_autoptr(GString) paths = g_string_new(NULL);
    for (guint i = 0; i < unit->sources->len; i++)
        g_string_append_c(g_string_append(paths, ((const Source *)unit->sources->pdata[i])->path), '\n');
    Reach *reach = g_hash_table_lookup(reaches->units, paths->str);
    if (reach)
        return reach;
    reach = g_new(Reach, 1);
    *reach = (Reach){.headers = g_ptr_array_new(), .library_seconds = RUNTIME_SECONDS};
    g_hash_table_insert(reaches->units, g_strdup(paths->str), reach);
    g_autoptr(Hash) hash = hash_new();
    reaches->visit++;
    for (guint i = 0; i < unit->sources->len; i++) {
        const Source *source = unit->sources->pdata[i];
        g_autoptr(GPtrArray) folders = words_new();
        headers_read_flags(source, unit->toolchain->flag_words, folders, NULL);
        gather(reach, node_of(reaches, headers_get(reaches->headers, source->path), folders, unit->toolchain),
               reaches->visit, hash);
    }
    reach->content = hash_digest(hash);
    return reach;
}
