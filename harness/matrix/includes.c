#include "matrix/includes.h"

#include <string.h>

#include "base/files.h"
#include "base/input.h"
#include "base/regex.h"
#include "base/text.h"

#define CHAIN_LIMIT 200 /* as deep as GCC goes */

/* Told by name, since the toolkit's folder may be the system's, or absent. */
#define TOOLKIT_PATTERN                                                                                      \
    "^((cub|thrust|cuda|nv|nvtx3|crt|cooperative_groups)/|(cuda|cublas|cufft|cufile|cupti|curand|cusolver|"  \
    "cusparse|cuComplex|npp|nvblas|nvjpeg|nvml|nvrtc|nvvm|nvFatbin|nvJitLink|nvPTXCompiler|nvToolsExt|"      \
    "(builtin|device|driver|library|surface|texture|vector)_(types|functions)|channel_descriptor|"           \
    "host_defines|math_constants|cooperative_groups|device_launch_parameters)\\w*\\.h(pp)?$)"

static const char *const patterns[HEADER_KINDS] = {TOOLKIT_PATTERN, "^(cub|thrust)/",
                                                   "(^|/)archproof(\\.cuh|_abi\\.h)$"};

/* Where names lead under one list of folders. */
typedef struct {
    Headers *headers;
    GPtrArray *folders;
    GHashTable *matches; /* a name to every Header that it stands for, in the order of the folders */
    GHashTable *nodes;   /* a canonical path to its IncludeNode */
} SearchPath;

typedef struct IncludeNode IncludeNode;

typedef struct {
    const char *name; /* interned; NULL for a source */
    IncludeNode *to;  /* may be NULL */
    guint kinds;      /* a bit for each HeaderKind */
} IncludeEdge;

struct IncludeNode {
    char *path;
    Header *file;
    GArray *edges; /* NULL until a walk enters it */
    guint walk;    /* the last that met it */
    guint lacks;   /* the kinds that it is known not to lead to */
    gboolean hashed;
};

struct Includes {
    Headers *headers;
    GHashTable *kinds;    /* an interned name to the kinds whose patterns it matches */
    GHashTable *searches; /* the folders, joined, to their SearchPath */
    GHashTable *hashed;   /* paths whose content is in a hash */
    guint walks;
};

static void node_free(gpointer data)
{
    IncludeNode *node = data;
    g_clear_pointer(&node->edges, g_array_unref);
    g_free(node->path);
    g_free(node);
}

/* The sources of one unit mostly share their folders, so repeats are dropped. */
static SearchPath *search_new(Headers *headers, const GPtrArray *folders)
{
    SearchPath search = {
        headers, words_new(),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, node_free)};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < folders->len; i++)
        if (g_hash_table_add(seen, folders->pdata[i]))
            words_add(search.folders, folders->pdata[i], NULL);
    return g_memdup2(&search, sizeof search);
}

static void search_free(SearchPath *search)
{
    g_ptr_array_unref(search->folders);
    g_hash_table_unref(search->matches);
    g_hash_table_unref(search->nodes);
    g_free(search);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SearchPath, search_free)

/* The name must outlive the search. */
static GPtrArray *search_matches(SearchPath *search, const char *name)
{
    GPtrArray *matches = g_hash_table_lookup(search->matches, name);
    if (matches)
        return matches;
    matches = g_ptr_array_new();
    for (guint i = 0; i < search->folders->len; i++) {
        Header *header = headers_find(search->headers, search->folders->pdata[i], name);
        if (header)
            g_ptr_array_add(matches, header);
    }
    g_hash_table_insert(search->matches, (char *)name, matches);
    return matches;
}

/* `quoted` starts with its `"` or `<`. */
static Header *search_beside(SearchPath *search, const char *quoted, const char *folder)
{
    return *quoted == '"' ? headers_find(search->headers, folder, quoted + 1) : NULL;
}

static void add_new_matches(GPtrArray *found, SearchPath *search, const char *name)
{
    if (!g_hash_table_contains(search->matches, name))
        g_ptr_array_extend(found, search_matches(search, name), NULL, NULL);
}

GPtrArray *includes_candidates(Headers *headers, const GPtrArray *folders, const GList *read,
                               const GPtrArray *more_names)
{
    g_autoptr(SearchPath) search = search_new(headers, folders);
    GPtrArray *found = g_ptr_array_new();
    for (; read; read = read->next) {
        Header *header = read->data;
        g_ptr_array_add(found, header);
        g_autofree char *folder = g_path_get_dirname(header->path);
        for (guint i = 0; i < header->includes->len; i++) {
            const char *quoted = header->includes->pdata[i];
            Header *beside = search_beside(search, quoted, folder);
            if (beside)
                g_ptr_array_add(found, beside);
            add_new_matches(found, search, quoted + 1);
        }
    }
    for (guint i = 0; i < more_names->len; i++)
        add_new_matches(found, search, more_names->pdata[i]);
    return found;
}

Includes *includes_new(Headers *headers)
{
    Includes includes = {
        .headers = headers,
        .kinds = g_hash_table_new(NULL, NULL),
        .searches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)search_free),
        .hashed = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return g_memdup2(&includes, sizeof includes);
}

void includes_free(Includes *includes)
{
    g_hash_table_unref(includes->kinds);
    g_hash_table_unref(includes->hashed);
    g_hash_table_unref(includes->searches);
    g_free(includes);
}

/* Headers that include each other through `..` have ever longer paths, but one IncludeNode each. */
static IncludeNode *node_of(SearchPath *search, Header *file)
{
    g_autofree char *path = input_path(file->path, "/");
    IncludeNode *node = g_hash_table_lookup(search->nodes, path);
    if (!node) {
        node = g_memdup2(&(IncludeNode){.path = g_steal_pointer(&path), .file = file}, sizeof *node);
        g_hash_table_insert(search->nodes, node->path, node);
    }
    return node;
}

/* A name of the toolkit's may be the project's own file, unless that is a link. A name that starts with `$`
 * is a path into a toolkit. */
static guint kinds_of(Includes *includes, const char *name, const IncludeNode *found)
{
    gpointer known;
    if (!g_hash_table_lookup_extended(includes->kinds, name, NULL, &known)) {
        guint named = 0;
        for (HeaderKind kind = 0; kind < HEADER_KINDS; kind++)
            named |= regex_matches(name, patterns[kind]) ? 1U << kind : 0;
        g_hash_table_insert(includes->kinds, (char *)name, known = GUINT_TO_POINTER(named));
    }
    guint kinds = GPOINTER_TO_UINT(known), toolkit = 1U << HEADER_TOOLKIT;
    if (kinds & toolkit && found && !g_file_test(found->path, G_FILE_TEST_IS_SYMLINK))
        kinds &= ~toolkit;
    return *name == '$' ? kinds | toolkit : kinds;
}

typedef struct {
    Includes *includes;
    SearchPath *search;
    /* `fresh` is the edge's IncludeNode, unless the walk has met that. Returns whether to enter it. */
    gboolean (*visit)(const IncludeEdge *edge, IncludeNode *fresh, gpointer data);
    gpointer data;
} IncludeWalk;

static GArray *resolve(const IncludeWalk *walk, const GPtrArray *names, guint count, const char *folder)
{
    GArray *edges = g_array_sized_new(FALSE, FALSE, sizeof(IncludeEdge), count);
    for (guint i = 0; i < count; i++) {
        const char *quoted = names->pdata[i];
        IncludeEdge edge = {.name = text_intern(quoted + 1)};
        Header *file = search_beside(walk->search, quoted, folder);
        const GPtrArray *matches = file ? NULL : search_matches(walk->search, edge.name);
        file = matches && matches->len ? matches->pdata[0] : file;
        edge.to = file ? node_of(walk->search, file) : NULL;
        edge.kinds = kinds_of(walk->includes, edge.name, edge.to);
        g_array_append_val(edges, edge);
    }
    return edges;
}

static void follow(const IncludeWalk *walk, const IncludeEdge *edge, guint depth)
{
    IncludeNode *node =
        edge->to && edge->to->walk != walk->includes->walks && depth <= CHAIN_LIMIT ? edge->to : NULL;
    if (node)
        node->walk = walk->includes->walks;
    if (!walk->visit(edge, node, walk->data) || !node)
        return;
    if (!node->edges) {
        g_autofree char *folder = g_path_get_dirname(node->path);
        node->edges = resolve(walk, node->file->includes, node->file->directives, folder);
    }
    for (guint i = 0; i < node->edges->len; i++)
        follow(walk, &g_array_index(node->edges, IncludeEdge, i), depth + 1);
}

/* Depth first: the source, and then the files that its flags include. */
static void walk_from(IncludeWalk walk, const Source *source, char *const *more_flags)
{
    Includes *includes = walk.includes;
    g_autoptr(GPtrArray) folders = words_new(), forced = words_new();
    headers_read_flags(source, more_flags, folders, forced);
    g_autofree char *id = words_join("\n", folders);
    walk.search = g_hash_table_lookup(includes->searches, id);
    if (!walk.search) {
        walk.search = search_new(includes->headers, folders);
        g_hash_table_insert(includes->searches, g_steal_pointer(&id), walk.search);
    }
    includes->walks++;
    follow(&walk, &(IncludeEdge){.to = node_of(walk.search, headers_get(includes->headers, source->path))},
           0);
    g_autoptr(GArray) edges = resolve(&walk, forced, forced->len, source->folder);
    for (guint i = 0; i < edges->len; i++)
        follow(&walk, &g_array_index(edges, IncludeEdge, i), 1);
}

typedef struct {
    IncludeVisit visit;
    gpointer data;
} Visitor;

static gboolean visit_for_caller(const IncludeEdge *edge, IncludeNode *fresh, gpointer data)
{
    const Visitor *visitor = data;
    return visitor->visit(edge->name, fresh ? fresh->file : NULL, visitor->data);
}

void includes_walk(Includes *includes, const Source *source, char *const *more_flags, IncludeVisit visit,
                   gpointer data)
{
    walk_from((IncludeWalk){includes, NULL, visit_for_caller, &(Visitor){visit, data}}, source, more_flags);
}

typedef struct {
    guint kind; /* as a bit */
    gboolean found;
    GPtrArray *entered; /* IncludeNode */
} KindSearch;

static gboolean visit_for_kind(const IncludeEdge *edge, IncludeNode *fresh, gpointer data)
{
    KindSearch *search = data;
    search->found |= (edge->kinds & search->kind) != 0;
    if (search->found || !fresh || fresh->lacks & search->kind)
        return FALSE;
    g_ptr_array_add(search->entered, fresh);
    return TRUE;
}

gboolean includes_have(Includes *includes, const Source *source, char *const *more_flags, HeaderKind kind)
{
    g_autoptr(GPtrArray) entered = g_ptr_array_new();
    KindSearch search = {1U << kind, FALSE, entered};
    walk_from((IncludeWalk){includes, NULL, visit_for_kind, &search}, source, more_flags);
    /* Headers may include each other, so only a walk that found nothing clears those that it entered. */
    for (guint i = 0; !search.found && i < entered->len; i++)
        ((IncludeNode *)entered->pdata[i])->lacks |= search.kind;
    return search.found;
}

typedef struct {
    GHashTable *hashed;
    const Source *source;
    const char *root;
    Hash *hash;
} Hashing;

/* Headers from elsewhere, and those generated in a build folder, differ from host to host. */
static gboolean is_own(const Hashing *hashing, const char *path)
{
    const Source *source = hashing->source;
    g_autofree char *home = g_path_get_dirname(source->path);
    if (files_is_inside(path, source->folder) && !files_is_inside(source->path, source->folder))
        return FALSE;
    return files_is_inside(path, hashing->root) || files_is_inside(path, home);
}

static gboolean visit_for_hash(const IncludeEdge *edge, IncludeNode *fresh, gpointer data)
{
    const Hashing *hashing = data;
    if (!fresh || fresh->hashed || (edge->name && !is_own(hashing, fresh->path)))
        return FALSE;
    fresh->hashed = TRUE;
    if (g_hash_table_add(hashing->hashed, fresh->path))
        hash_text(hashing->hash, "content", fresh->file->content.hex);
    return TRUE;
}

void includes_hash(Includes *includes, const Source *source, char *const *more_flags, const char *root,
                   Hash *hash)
{
    Hashing hashing = {includes->hashed, source, root, hash};
    walk_from((IncludeWalk){includes, NULL, visit_for_hash, &hashing}, source, more_flags);
}
