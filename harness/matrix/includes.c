#include "matrix/includes.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "matrix/flags.h"
#include "matrix/input.h"

#define HEADER_LIMIT (256 << 20)
#define CHAIN_LIMIT 200 /* as deep as GCC goes */

/* Told by name, since the toolkit's folder may be the system's, or absent. */
#define TOOLKIT_HEADER                                                                                       \
    "^((cub|thrust|cuda|nv|nvtx3|crt|cooperative_groups)/|(cuda|cublas|cufft|cufile|cupti|curand|cusolver|"  \
    "cusparse|cuComplex|npp|nvblas|nvjpeg|nvml|nvrtc|nvvm|nvFatbin|nvJitLink|nvPTXCompiler|nvToolsExt|"      \
    "(builtin|device|driver|library|surface|texture|vector)_(types|functions)|channel_descriptor|"           \
    "host_defines|math_constants|cooperative_groups|device_launch_parameters)\\w*\\.h(pp)?$)"

typedef struct {
    Digest digest;
    GPtrArray *names; /* interned, each after its opening < or " */
    gboolean hashed;
} File;

/* What is known under one list of include folders. Paths are interned. */
typedef struct {
    GPtrArray *folders;
    GHashTable *found;    /* a name to its path, or to NULL */
    GHashTable *visited;  /* paths */
    GHashTable *reaching; /* those that lead to a toolkit's header */
} Search;

struct Includes {
    char *root;
    GRegex *toolkit_header;
    GHashTable *files;    /* interned path to File */
    GHashTable *searches; /* the folders, joined, to Search */
};

static void file_free(gpointer data)
{
    File *file = data;
    g_ptr_array_unref(file->names);
    g_free(file);
}

static void search_free(gpointer data)
{
    Search *search = data;
    g_ptr_array_unref(search->folders);
    g_hash_table_unref(search->found);
    g_hash_table_unref(search->visited);
    g_hash_table_unref(search->reaching);
    g_free(search);
}

Includes *includes_new(const char *root)
{
    Includes *includes = g_new(Includes, 1);
    *includes = (Includes){g_strdup(root), g_regex_new(TOOLKIT_HEADER, G_REGEX_RAW, 0, NULL),
                           g_hash_table_new_full(NULL, NULL, NULL, file_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, search_free)};
    return includes;
}

void includes_free(Includes *includes)
{
    g_free(includes->root);
    g_regex_unref(includes->toolkit_header);
    g_hash_table_unref(includes->files);
    g_hash_table_unref(includes->searches);
    g_free(includes);
}

static void add_name(GPtrArray *names, const char *line)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return;
    line += 1 + strspn(line + 1, " \t");
    if (!g_str_has_prefix(line, "include"))
        return;
    line += strspn(line, G_CSET_a_2_z "_ \t");
    if (*line != '<' && *line != '"')
        return;
    g_autofree char *name = g_strndup(line, 1 + strcspn(line + 1, ">\"\n"));
    g_ptr_array_add(names, (char *)text_intern(name));
}

static File *read_file(Includes *includes, const char *path)
{
    File *file = g_hash_table_lookup(includes->files, path);
    if (file)
        return file;
    file = g_new0(File, 1);
    file->names = g_ptr_array_new();
    g_hash_table_insert(includes->files, (char *)path, file);
    g_autoptr(GString) text =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? input_read(path, "source", HEADER_LIMIT, NULL) : NULL;
    if (text)
        file->digest = digest_of(text->str, text->len);
    for (const char *line = text ? text->str : NULL; line;
         line = (line = strchr(line, '\n')) ? line + 1 : NULL)
        add_name(file->names, line);
    return file;
}

/* Adds the include folders that flags name to `folders`, and the files that they include to `names`. */
static void read_flags(char *const *flags, const char *from, GPtrArray *folders, GPtrArray *names)
{
    for (Flag flag; flags && *flags; flags += flag.length) {
        flag = flag_read(flags);
        /* A leading $ stands for a folder of the toolkit. */
        if (flag.role == FLAG_INCLUDE_DIR && *flag.value != '$')
            g_ptr_array_add(folders, g_path_is_absolute(flag.value)
                                         ? g_strdup(flag.value)
                                         : g_build_filename(from, flag.value, NULL));
        else if (flag.role == FLAG_PRE_INCLUDE)
            words_printf(names, "\"%s", flag.value);
    }
}

static Search *search_for(Includes *includes, const Source *source, char *const *more_flags, GPtrArray *names)
{
    g_autoptr(GPtrArray) folders = words_new();
    read_flags(source->flags, source->folder, folders, names);
    read_flags(more_flags, source->folder, folders, names);
    g_autofree char *id = words_join("\n", folders);
    Search *search = g_hash_table_lookup(includes->searches, id);
    if (!search) {
        search = g_new(Search, 1);
        *search = (Search){g_steal_pointer(&folders), g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(includes->searches, g_steal_pointer(&id), search);
    }
    return search;
}

static const char *find_in(const char *folder, const char *name)
{
    g_autofree char *path = input_path(name, folder);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? text_intern(path) : NULL;
}

static const char *find_header(Search *search, const char *name, const char *beside)
{
    gpointer path = *name == '"' ? (char *)find_in(beside, name + 1) : NULL;
    if (path || g_hash_table_lookup_extended(search->found, name, NULL, &path))
        return path;
    for (guint i = 0; !path && i < search->folders->len; i++)
        path = (char *)find_in(search->folders->pdata[i], name + 1);
    g_hash_table_insert(search->found, (char *)name, path);
    return path;
}

typedef struct {
    Includes *includes;
    Search *search;
    const Source *source;
    GHashTable *trail; /* the paths that this walk has entered */
    Hash *hash;
} Walk;

/* `path` is where the project's own include folders have it, if they do; such a folder may link to a toolkit.
 */
static gboolean is_toolkit_header(const Includes *includes, const char *name, const char *path)
{
    return *name == '$' || (g_regex_match(includes->toolkit_header, name, 0, NULL) &&
                            (!path || g_file_test(path, G_FILE_TEST_IS_SYMLINK)));
}

static gboolean file_reaches(Walk *walk, const char *path, guint depth);

static gboolean names_reach(Walk *walk, const GPtrArray *names, const char *beside, guint depth)
{
    for (guint i = 0; i < names->len; i++) {
        const char *name = text_intern(names->pdata[i]), *path = find_header(walk->search, name, beside);
        if (is_toolkit_header(walk->includes, name + 1, path) ||
            (path && file_reaches(walk, path, depth + 1)))
            return TRUE;
    }
    return FALSE;
}

static gboolean file_reaches(Walk *walk, const char *path, guint depth)
{
    Search *search = walk->search;
    if (g_hash_table_contains(search->reaching, path))
        return TRUE;
    if (depth > CHAIN_LIMIT || g_hash_table_contains(search->visited, path) ||
        !g_hash_table_add(walk->trail, (char *)path))
        return FALSE;
    g_autofree char *beside = g_path_get_dirname(path);
    return names_reach(walk, read_file(walk->includes, path)->names, beside, depth) &&
           g_hash_table_add(search->reaching, (char *)path);
}

gboolean includes_reach_toolkit(Includes *includes, const Source *source)
{
    g_autoptr(GPtrArray) forced = words_new();
    g_autoptr(GHashTable) trail = g_hash_table_new(NULL, NULL);
    Walk walk = {includes, search_for(includes, source, NULL, forced), source, trail, NULL};
    if (file_reaches(&walk, source->path, 0) || names_reach(&walk, forced, source->folder, 0))
        return TRUE;
    /* Headers may include each other, so only a walk that found nothing clears those that it entered. */
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, trail);
    for (gpointer path; g_hash_table_iter_next(&iter, &path, NULL);)
        g_hash_table_add(walk.search->visited, path);
    return FALSE;
}

/* Headers from elsewhere, and those generated in a build folder, differ from host to host. */
static gboolean is_own(const Walk *walk, const char *path)
{
    const Source *source = walk->source;
    g_autofree char *home = g_path_get_dirname(source->path);
    if (files_is_inside(path, source->folder) && !files_is_inside(source->path, source->folder))
        return FALSE;
    return files_is_inside(path, walk->includes->root) || files_is_inside(path, home);
}

static void hash_names(Walk *walk, const GPtrArray *names, const char *beside, guint depth);

static void hash_tree(Walk *walk, const char *path, guint depth)
{
    if (depth > CHAIN_LIMIT || !g_hash_table_add(walk->search->visited, (char *)path))
        return;
    File *file = read_file(walk->includes, path);
    if (!file->hashed)
        hash_text(walk->hash, "content", file->digest.hex);
    file->hashed = TRUE;
    g_autofree char *beside = g_path_get_dirname(path);
    hash_names(walk, file->names, beside, depth);
}

static void hash_names(Walk *walk, const GPtrArray *names, const char *beside, guint depth)
{
    for (guint i = 0; i < names->len; i++) {
        const char *path = find_header(walk->search, text_intern(names->pdata[i]), beside);
        if (path && is_own(walk, path))
            hash_tree(walk, path, depth + 1);
    }
}

void includes_hash(Includes *includes, const Source *source, char *const *more_flags, Hash *hash)
{
    g_autoptr(GPtrArray) forced = words_new();
    Walk walk = {includes, search_for(includes, source, more_flags, forced), source, NULL, hash};
    hash_tree(&walk, source->path, 0);
    hash_names(&walk, forced, source->folder, 0);
}
