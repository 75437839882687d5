#include "project/reads.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "project/build_tree.h"
#include "project/preload/variables.h"

/* A step's file is written like a log, with absolute paths. Each ENTRY_READ is followed by its version. */
enum { ENTRY_SOURCE = 's', ENTRY_VERSION = 'v' };

#define NEVER_KEPT "/@(dev|proc|sys)/*"
#define UNKNOWN_VERSION "changed meanwhile"

typedef struct {
    char *copy, *steps, *scratch;
    GHashTable *versions; /* path to its present version */
} Reads;

static Reads reads_of(const char *root)
{
    return (Reads){g_build_filename(root, BUILD_TREE_COPY, NULL),
                   g_build_filename(root, BUILD_TREE_STEPS, NULL),
                   g_build_filename(root, BUILD_TREE_SCRATCH, NULL),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

static void reads_clear(Reads *reads)
{
    g_free(reads->copy);
    g_free(reads->steps);
    g_free(reads->scratch);
    g_hash_table_unref(reads->versions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reads, reads_clear)

/* Files outside the copy, such as a toolkit's libraries, may be too large to read. */
static const char *version_of(const Reads *reads, const char *path)
{
    char *version = g_hash_table_lookup(reads->versions, path);
    if (version)
        return version;
    g_autoptr(Hash) hash = hash_new();
    if (files_is_inside(path, reads->copy))
        hash_file(hash, "content", path);
    else
        hash_stamp(hash, path);
    version = g_strdup(hash_digest(hash).hex);
    g_hash_table_insert(reads->versions, g_strdup(path), version);
    return version;
}

static gint64 microseconds(struct timespec time)
{
    return (gint64)time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* The entries of a log or a step, each with its letter. */
static GPtrArray *load_entries(const char *path)
{
    char *text = NULL;
    gsize size = 0;
    GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);
    g_file_get_contents(path, &text, &size, NULL);
    for (gsize at = 0; at < size; at += strlen(text + at) + 1)
        g_ptr_array_add(entries, g_strdup(text + at));
    g_free(text);
    return entries;
}

/* A step that is being put together. */
typedef struct {
    GString *text;
    GHashTable *seen; /* its entries so far */
    gboolean has_source, has_read;
} Step;

static Step step_new(void)
{
    return (Step){.text = g_string_new(NULL),
                  .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static void step_clear(Step *step)
{
    g_string_free(step->text, TRUE);
    g_hash_table_unref(step->seen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, step_clear)

static gboolean is_new(Step *step, char kind, const char *text)
{
    return g_hash_table_add(step->seen, g_strdup_printf("%c%s", kind, text));
}

static void add_entry(Step *step, char kind, const char *text)
{
    g_string_append_printf(step->text, "%c%s%c", kind, text, 0);
}

/* Temporary files have gone by now, or are the wrapper's. */
static void add_read(const Reads *reads, Step *step, const char *path, gint64 started)
{
    struct stat info;
    if (!is_new(step, ENTRY_READ, path) || stat(path, &info) != 0 || !S_ISREG(info.st_mode) ||
        files_is_inside(path, reads->scratch) || fnmatch(NEVER_KEPT, path, FNM_EXTMATCH) == 0)
        return;
    step->has_read = TRUE;
    add_entry(step, ENTRY_READ, path);
    add_entry(step, ENTRY_VERSION,
              microseconds(info.st_ctim) > started ? UNKNOWN_VERSION : version_of(reads, path));
}

/* A path is not shortened, since `..` after a link is not the folder before it. */
static char *path_from(const char *folder, const char *path)
{
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

/* The log's name is the time at which its tool started. */
static void add_log(const Reads *reads, Step *step, const char *name, const GPtrArray *log)
{
    gint64 started = g_ascii_strtoll(name, NULL, 10);
    for (guint i = 1; i < log->len; i++) {
        const char *entry = log->pdata[i], *folder = (char *)log->pdata[0] + 1;
        g_autofree char *path = *entry ? path_from(folder, entry + 1) : NULL;
        if (*entry == ENTRY_OUTPUT)
            is_new(step, ENTRY_READ, path); /* a linker may read its own output back */
        else if (*entry == ENTRY_READ)
            add_read(reads, step, path, started);
        else if (*entry == ENTRY_MISSED && is_new(step, ENTRY_MISSED, entry + 1))
            add_entry(step, ENTRY_MISSED, entry + 1);
    }
}

/* A later step with the same key replaces it. */
static gboolean store_step(const Reads *reads, const Step *step, const Hash *key, GError **error)
{
    g_autofree char *path = g_build_filename(reads->steps, hash_digest(key).hex, NULL);
    return files_write(path, step->text->str, step->text->len, 0666, error);
}

gboolean reads_keep_call(const char *root, const char *logs, const NvccCall *call, GError **error)
{
    g_auto(Reads) reads = reads_of(root);
    g_auto(Step) step = step_new();
    g_autoptr(Hash) key = hash_new();
    hash_text(key, "output", call->output ? call->output : call->folder);
    hash_words(key, "sources", words_strv(call->sources));
    if (call->output)
        add_entry(&step, ENTRY_OUTPUT, call->output);
    for (guint i = 0; i < call->sources->len; i++) {
        add_entry(&step, ENTRY_SOURCE, call->sources->pdata[i]);
        add_read(&reads, &step, call->sources->pdata[i], call->started);
    }
    g_autoptr(GPtrArray) names = files_list(logs);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(logs, names->pdata[i], NULL);
        if (!g_str_has_suffix(path, PRELOAD_LOG_SUFFIX))
            continue;
        g_autoptr(GPtrArray) log = load_entries(path);
        add_log(&reads, &step, names->pdata[i], log);
    }
    return store_step(&reads, &step, key, error);
}

/* A compiler's sources are the arguments that it read. It is known by its arguments, since its output is
 * mostly temporary; other tools log none, and are known by their output. */
static gboolean keep_log(const Reads *reads, const char *name, const GPtrArray *log, GError **error)
{
    g_auto(Step) step = step_new();
    g_autoptr(Hash) key = hash_new();
    g_autoptr(GHashTable) arguments = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *output = NULL;
    const char *folder = (char *)log->pdata[0] + 1;
    for (guint i = 1; i < log->len; i++) {
        const char *entry = log->pdata[i];
        if (*entry == ENTRY_ARGUMENT) {
            g_hash_table_add(arguments, (char *)entry + 1);
            hash_text(key, folder, entry + 1);
        } else if (*entry == ENTRY_OUTPUT && !output) {
            output = g_canonicalize_filename(entry + 1, folder);
        } else if (*entry == ENTRY_READ && g_hash_table_remove(arguments, entry + 1)) {
            g_autofree char *source = g_canonicalize_filename(entry + 1, folder);
            step.has_source |= g_file_test(source, G_FILE_TEST_IS_REGULAR);
            add_entry(&step, ENTRY_SOURCE, source);
        }
    }
    gboolean has_output =
        output && files_is_inside(output, reads->copy) && g_file_test(output, G_FILE_TEST_IS_REGULAR);
    if (has_output) {
        add_entry(&step, ENTRY_OUTPUT, output);
        hash_text(key, "output", output);
    }
    if (has_output || step.has_source)
        add_log(reads, &step, name, log);
    return !step.has_read || store_step(reads, &step, key, error);
}

gboolean reads_keep_logs(const char *root, GError **error)
{
    g_auto(Reads) reads = reads_of(root);
    g_autofree char *logs = g_build_filename(root, BUILD_TREE_READS, NULL);
    g_autoptr(GPtrArray) names = files_list(logs);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(logs, names->pdata[i], NULL);
        if (!g_str_has_suffix(path, PRELOAD_LOG_SUFFIX))
            continue;
        g_autoptr(GPtrArray) log = load_entries(path);
        if (log->len && !keep_log(&reads, names->pdata[i], log, error))
            return FALSE;
        unlink(path);
    }
    return TRUE;
}

/* A new file may be found where nothing was, or before the file of that name that was read. */
static gboolean is_stale(const Reads *reads, const GPtrArray *step, GHashTable *new_names)
{
    for (guint i = 0; i < step->len; i++) {
        const char *entry = step->pdata[i], *name = strrchr(entry, '/') ?: entry;
        if ((*entry == ENTRY_READ || *entry == ENTRY_MISSED) && new_names &&
            g_hash_table_contains(new_names, name + 1))
            return TRUE;
        if (*entry == ENTRY_VERSION && i &&
            strcmp(entry + 1, version_of(reads, (char *)step->pdata[i - 1] + 1)) != 0)
            return TRUE;
    }
    return FALSE;
}

/* Whether it names a file of that kind which is still there. */
static gboolean has_file(const GPtrArray *step, char kind)
{
    for (guint i = 0; i < step->len; i++) {
        const char *entry = step->pdata[i];
        if (*entry == kind && g_file_test(entry + 1, G_FILE_TEST_EXISTS))
            return TRUE;
    }
    return FALSE;
}

gboolean reads_any_stale(const char *root, gint64 since, gboolean links)
{
    g_auto(Reads) reads = reads_of(root);
    g_autoptr(GPtrArray) names = files_list(reads.steps);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(reads.steps, names->pdata[i], NULL);
        struct stat info;
        if (stat(path, &info) != 0 || microseconds(info.st_ctim) >= since)
            continue;
        g_autoptr(GPtrArray) step = load_entries(path);
        if ((has_file(step, ENTRY_SOURCE) || (links && has_file(step, ENTRY_OUTPUT))) &&
            is_stale(&reads, step, NULL))
            return TRUE;
    }
    return FALSE;
}

/* Nothing outside the copy is changed, through a link either. */
static gboolean renew_step(const Reads *reads, const GPtrArray *step, struct timespec time,
                           GHashTable *renewed)
{
    gboolean done = !has_file(step, ENTRY_SOURCE);
    for (guint i = 0; i < step->len; i++) {
        const char *entry = step->pdata[i];
        g_autofree char *real =
            *entry == ENTRY_SOURCE || *entry == ENTRY_OUTPUT ? files_resolve(entry + 1) : NULL;
        if (*entry == ENTRY_SOURCE)
            g_hash_table_add(renewed, g_strdup(entry + 1));
        if (real && files_is_inside(real, reads->copy))
            done |=
                (*entry == ENTRY_OUTPUT ? unlink(real)
                                        : utimensat(AT_FDCWD, real, (struct timespec[]){time, time}, 0)) == 0;
    }
    return done;
}

GHashTable *reads_renew(const char *root, GHashTable *new_names, struct timespec time)
{
    g_auto(Reads) reads = reads_of(root);
    g_autoptr(GHashTable) renewed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) names = files_list(reads.steps);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(reads.steps, names->pdata[i], NULL);
        g_autoptr(GPtrArray) step = load_entries(path);
        if (!is_stale(&reads, step, new_names))
            continue;
        if (!renew_step(&reads, step, time, renewed))
            return NULL;
        unlink(path);
    }
    return g_steal_pointer(&renewed);
}
