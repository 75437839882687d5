#include "cache/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/locked_folder.h"
#include "base/regex.h"

/* An entry is one line of JSON, {"record": ..., "files": [[name, size], ...]}, then the files, then a
 * checksum of the key and all of that. */
enum { CHECKSUM_LENGTH = sizeof(Digest) - 1, BLOCK_SIZE = 1 << 16 };

struct Cache {
    char *top, *folder;
    guint64 limit;
    guint64 added; /* bytes since the last trim */
};

Cache *cache_new(const char *folder, guint64 limit)
{
    Cache *cache = g_new0(Cache, 1);
    cache->folder = g_build_filename(folder, "entries", NULL);
    cache->top = g_strdup(folder);
    cache->limit = limit;
    return cache;
}

void cache_free(Cache *cache)
{
    if (cache->added && cache->limit != CACHE_NO_LIMIT)
        cache_trim(cache, cache->limit);
    g_free(cache->folder);
    g_free(cache->top);
    g_free(cache);
}

char *cache_project_path(const char *cache_folder, Digest key)
{
    g_autofree char *cache = files_resolve(cache_folder);
    return g_build_filename(cache, CACHE_PROJECTS, key.hex, NULL);
}

gboolean cache_is_project_path(const char *path)
{
    return regex_matches(path, "^(/.*)?/" CACHE_PROJECTS "/[0-9a-f]{32}\\z");
}

static char *entry_path(const Cache *cache, const Digest *key)
{
    return g_strdup_printf("%s/%.2s/%s", cache->folder, key->hex, key->hex + 2);
}

static gboolean copy_bytes(FILE *from, FILE *to, guint64 size, Hash *checksum)
{
    char block[BLOCK_SIZE];
    for (size_t count; size > 0; size -= count) {
        count = MIN(size, sizeof block);
        if (fread(block, 1, count, from) != count || fwrite(block, 1, count, to) != count)
            return FALSE;
        hash_bytes(checksum, "block", block, count);
    }
    return TRUE;
}

/* Moves each file that the head lists into the entry, or out of it, and gives the checksum. */
static gboolean transfer(FILE *entry, gboolean storing, const Digest *key, const char *line,
                         const json_t *head, const char *folder, Digest *digest)
{
    g_autoptr(Hash) checksum = hash_new();
    hash_text(checksum, key->hex, line);
    const json_t *files = json_object_get(head, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name;
        json_int_t size;
        if (json_unpack(json_array_get(files, i), "[sI]", &name, &size) != 0 || strchr(name, '/') || !folder)
            return FALSE;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        FILE *file = fopen(path, storing ? "rbe" : "wbe");
        if (!file)
            return FALSE;
        gboolean copied = copy_bytes(storing ? file : entry, storing ? entry : file, (guint64)size, checksum);
        if (fclose(file) != 0 || !copied)
            return FALSE;
    }
    *digest = hash_digest(checksum);
    return TRUE;
}

static json_t *head_for(const json_t *record, const char *folder, const char *const *names)
{
    json_t *files = json_array();
    for (; names && *names; names++) {
        g_autofree char *path = g_build_filename(folder, *names, NULL);
        struct stat info;
        json_array_append_new(files,
                              json_pack("[sI]", *names, (json_int_t)(stat(path, &info) ? 0 : info.st_size)));
    }
    return json_pack("{sOso}", "record", record, "files", files);
}

void cache_store(Cache *cache, const Digest *key, const json_t *record, const char *folder,
                 const char *const *names)
{
    g_autofree char *path = entry_path(cache, key);
    g_autofree char *shelf = g_path_get_dirname(path);
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    int fd = files_make_folder(shelf, NULL) ? g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600) : -1;
    if (fd < 0)
        return;
    FILE *entry = fdopen(fd, "wb");
    g_autoptr(json_t) head = head_for(record, folder, names);
    g_autofree char *line = json_dumps(head, JSON_COMPACT);
    Digest digest;
    gboolean whole = fprintf(entry, "%s\n", line) > 0 &&
                     transfer(entry, TRUE, key, line, head, folder, &digest) && fputs(digest.hex, entry) >= 0;
    cache->added += (guint64)MAX(ftell(entry), 0);
    if (fclose(entry) != 0 || !whole || rename(draft, path) != 0)
        unlink(draft);
    if (cache->added > cache->limit / 8)
        cache_trim(cache, cache->limit);
}

static json_t *read_entry(FILE *entry, const Digest *key, const char *folder)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, entry) <= 0)
        return NULL;
    g_autoptr(json_t) head = json_loads(g_strchomp(line), 0, NULL);
    Digest digest, stored = {{0}};
    if (!head || !transfer(entry, FALSE, key, line, head, folder, &digest) ||
        fread(stored.hex, 1, CHECKSUM_LENGTH, entry) != CHECKSUM_LENGTH ||
        strcmp(stored.hex, digest.hex) != 0)
        return NULL;
    return json_incref(json_object_get(head, "record"));
}

json_t *cache_fetch(Cache *cache, const Digest *key, const char *folder)
{
    g_autofree char *path = entry_path(cache, key);
    FILE *entry = fopen(path, "rbe");
    if (!entry)
        return NULL;
    json_t *record = read_entry(entry, key, folder);
    if (record)
        futimens(fileno(entry), NULL);
    fclose(entry);
    return record;
}

typedef struct {
    char *path;
    guint64 bytes;
    gint64 used;
    gboolean is_folder;
} Stored;

static int compare_use(gconstpointer a, gconstpointer b)
{
    gint64 left = ((const Stored *)a)->used, right = ((const Stored *)b)->used;
    return (left > right) - (left < right);
}

/* --cache may name a folder that has an entries/ of the user's own. */
static gboolean is_entry_name(const char *shelf, const char *name)
{
    static const char hex[] = "0123456789abcdef";
    return strlen(shelf) == 2 && strspn(shelf, hex) + strspn(name, hex) == CHECKSUM_LENGTH;
}

/* It takes the path. */
static void list_folder(char *path, GArray *entries)
{
    gint64 used = locked_folder_last_use(path);
    if (used)
        g_array_append_val(entries, ((Stored){path, files_measure(path), used, TRUE}));
    else
        g_free(path);
}

static void list_folders(const Cache *cache, GArray *entries)
{
    g_autofree char *projects = g_build_filename(cache->top, CACHE_PROJECTS, NULL);
    g_autoptr(GPtrArray) names = files_list(projects);
    for (guint i = 0; i < names->len; i++)
        list_folder(g_build_filename(projects, names->pdata[i], NULL), entries);
    list_folder(g_build_filename(cache->top, CACHE_CCACHE, NULL), entries);
}

static gboolean remove_stored(const Stored *stored)
{
    return stored->is_folder ? locked_folder_remove(stored->path) : unlink(stored->path) == 0;
}

/* Drafts that a killed run left are listed too, and age out like any entry. */
static GArray *list_entries(const Cache *cache)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Stored));
    g_autoptr(GPtrArray) shelves = files_list(cache->folder);
    for (guint i = 0; i < shelves->len; i++) {
        g_autofree char *shelf = g_build_filename(cache->folder, shelves->pdata[i], NULL);
        g_autoptr(GPtrArray) names = files_list(shelf);
        for (guint j = 0; j < names->len; j++) {
            g_autofree char *path = g_build_filename(shelf, names->pdata[j], NULL);
            struct stat info;
            if (!is_entry_name(shelves->pdata[i], names->pdata[j]) || lstat(path, &info) != 0)
                continue;
            Stored stored = {g_steal_pointer(&path), (guint64)info.st_size, files_time(info.st_mtim), FALSE};
            g_array_append_val(entries, stored);
        }
    }
    list_folders(cache, entries);
    g_array_sort(entries, compare_use);
    return entries;
}

CacheUsage cache_trim(Cache *cache, guint64 limit)
{
    g_autoptr(GArray) entries = list_entries(cache);
    CacheUsage usage = {entries->len, 0};
    for (guint i = 0; i < entries->len; i++)
        usage.bytes += g_array_index(entries, Stored, i).bytes;
    for (guint i = 0; i < entries->len; i++) {
        Stored *stored = &g_array_index(entries, Stored, i);
        if ((usage.bytes > limit || limit == 0) && remove_stored(stored)) {
            usage.bytes -= stored->bytes;
            usage.entries--;
        }
        g_free(stored->path);
    }
    cache->added = 0;
    return usage;
}
