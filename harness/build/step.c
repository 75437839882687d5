#include "build/step.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/child.h"
#include "base/error.h"
#include "base/files.h"
#include "inspect/elf.h"
#include "reuse/preprocessed.h"

/* Tells a fault of the machine from a fault of the code, so that the first never becomes a verdict. */

#define DISK "the disk is full, or a file is over a limit"
#define MEMORY "it was killed or ran out of memory; a lower -j needs less"
#define LIMIT "it crashed, and may have run out of memory; raise `ulimit -v` and `ulimit -d`"
#define SYSTEM "a tool could not be started"

enum { SHELL_CANNOT_RUN = 126, SHELL_NOT_FOUND = 127, SHELL_SIGNAL = 128 };

/* A killed cc1plus, or cicc out of memory, exits 1 like any source error: only the words differ. */
static const struct {
    const char *words, *fault;
} signs[] = {
    {"No space left on device", DISK},
    {"Disk quota exceeded", DISK},
    {"File size limit exceeded", DISK},
    {"File too large", DISK},
    {"Input/output error", DISK},
    {"Read-only file system", DISK},
    {"Stale file handle", DISK},
    {"Killed signal terminated program", MEMORY},
    {"Terminated signal terminated program", MEMORY},
    {"unable to execute command: Killed", MEMORY},
    {"terminated with signal 9", MEMORY},
    {"died due to signal 9", MEMORY},
    {"died due to signal 15", MEMORY},
    {"virtual memory exhausted", MEMORY},
    {"out of memory allocating", MEMORY},
    {"LLVM ERROR: out of memory", MEMORY},
    {"atastrophic error: out of memory", MEMORY},
    {"Memory allocation failure", MEMORY},
    {"instance of 'std::bad_alloc'", MEMORY},
    {"Cannot allocate memory", MEMORY},
    {"memory exhausted", MEMORY},
    {"failed to map segment", MEMORY},
    {"error while loading shared libraries", SYSTEM},
    {"fatal error: cannot execute", SYSTEM},
    {"Resource temporarily unavailable", SYSTEM},
    {"Too many open files", SYSTEM},
};

/* Compilers quote the source on indented lines and in its own messages, and the source may say anything. */
static gboolean tool_says(const char *output, const char *words)
{
    for (const char *found = output; (found = strstr(found, words)); found++) {
        const char *line = found;
        while (line > output && line[-1] != '\n')
            line--;
        if (!g_ascii_isspace(*line) && !g_strstr_len(line, found - line, "#error") &&
            !g_strstr_len(line, found - line, "#warning") &&
            !g_strstr_len(line, found - line, "static assert"))
            return TRUE;
    }
    return FALSE;
}

/* A tool that meets such a limit often just crashes. */
static gboolean is_tight(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < (rlim_t)2 << 30;
}

static gboolean crashed(const ChildResult *result)
{
    return result->end == CHILD_SIGNALLED || tool_says(result->output, STEP_SAYS_DIED) ||
           tool_says(result->output, "Segmentation fault");
}

const char *fault_of_machine(const ChildResult *result)
{
    gboolean exited = result->end == CHILD_EXITED;
    int signal = result->end == CHILD_SIGNALLED ? result->code : exited ? result->code - SHELL_SIGNAL : 0;
    if (result->end == CHILD_NOT_STARTED ||
        (exited && (result->code == SHELL_CANNOT_RUN || result->code == SHELL_NOT_FOUND)))
        return SYSTEM;
    if (signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGXCPU)
        return MEMORY;
    if (signal == SIGXFSZ)
        return DISK;
    for (gsize i = 0; i < G_N_ELEMENTS(signs); i++)
        if (tool_says(result->output, signs[i].words))
            return signs[i].fault;
    return crashed(result) && (is_tight(RLIMIT_AS) || is_tight(RLIMIT_DATA)) ? LIMIT : NULL;
}

/* Whether a failed tool gave a diagnostic. One that did not must fail twice to be believed, and is never
 * cached. */
static gboolean fault_is_diagnosed(const ChildResult *result)
{
    return result->end == CHILD_EXITED && !crashed(result) && !strstr(result->output, "nternal") &&
           (strstr(result->output, "error") || strstr(result->output, "fatal"));
}

gboolean fault_disk_is_full(const char *folder)
{
    enum { RESERVE_BYTES = 16 << 20 };
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0)
        return FALSE;
    return (disk.f_blocks && (guint64)disk.f_bavail * disk.f_frsize < RESERVE_BYTES) ||
           (disk.f_files && !disk.f_favail);
}

/* Whether a write fails now. A used-up quota shows in no other way: cicc then crashes, or exits 0 with a cut
 * stub. */
static gboolean fault_cannot_write(const char *folder)
{
    static const char block[4096];
    g_autofree char *path = g_build_filename(folder, "probe", NULL);
    gboolean written =
        g_file_set_contents_full(path, block, sizeof block, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
    unlink(path);
    return !written;
}

/* Whether a tool's output is there and ends as its kind must: cicc, ptxas and fatbinary exit 0 when a write
 * fails.
 */
static gboolean fault_output_is_whole(const char *path)
{
    enum { TAIL = 256 };
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    gsize size = file ? g_mapped_file_get_length(file) : 0;
    if (!size)
        return FALSE;
    const char *data = g_mapped_file_get_contents(file);
    if (g_str_has_suffix(path, ".fatbin.c"))
        return size > TAIL && memmem(data + size - TAIL, TAIL, "fatbinData, ", strlen("fatbinData, "));
    if (g_str_has_suffix(path, ".stub.c"))
        return data[size - 1] == '\n';
    /* With clang's -flto an object is not ELF. */
    return g_str_has_suffix(path, ".cubin") || data[0] == '\177' ? elf_is_whole(data, size) : TRUE;
}

struct Steps {
    Pool *pool;
    Cache *cache;
    GHashTable *unfinished; /* every PendingStep that has not finished, owned */
    GHashTable *leaders;    /* key to the PendingStep that is running it */
};

typedef struct {
    Steps *steps;
    Step step; /* its own copy */
    StepDone done;
    gpointer data;
    Digest here; /* the key together with the roots */
    gboolean retried;
    GSList *followers; /* PendingSteps with the same key */
} PendingStep;

static void pending_free(gpointer data)
{
    PendingStep *pending = data;
    g_strfreev((char **)pending->step.child.argv);
    g_free((char *)pending->step.child.folder);
    g_free((char *)pending->step.child.stdout_path);
    g_free((char *)pending->step.home);
    g_free((Digest *)pending->step.key);
    g_free((Digest *)pending->step.lineless_key);
    g_slist_free(pending->followers);
    g_free(pending);
}

Steps *steps_new(Pool *pool, Cache *cache)
{
    Steps *steps = g_new(Steps, 1);
    *steps = (Steps){pool, cache, g_hash_table_new_full(NULL, NULL, pending_free, NULL),
                     g_hash_table_new(g_str_hash, g_str_equal)};
    return steps;
}

void steps_free(Steps *steps)
{
    g_hash_table_unref(steps->leaders);
    g_hash_table_unref(steps->unfinished);
    g_free(steps);
}

static void pending_begin(PendingStep *pending);

static void pending_finish(PendingStep *pending, const StepResult *result)
{
    Steps *steps = pending->steps;
    for (GSList *follower = pending->followers; follower; follower = follower->next)
        pending_begin(follower->data);
    pending->done(result, pending->data);
    g_hash_table_remove(steps->unfinished, pending);
}

static gboolean outputs_are_whole(const Step *step)
{
    for (const char *const *name = step->outputs; name && *name; name++) {
        g_autofree char *path = g_build_filename(step->home, *name, NULL);
        if (!fault_output_is_whole(path))
            return FALSE;
    }
    return TRUE;
}

static const char *find_fault(const Step *step, const ChildResult *ended)
{
    if (fault_disk_is_full(step->home))
        return "the disk is full; free some of it, or choose another with --cache";
    if (fault_cannot_write(step->home))
        return "that folder is gone or over its quota; choose another with --cache";
    if (!child_succeeded(ended))
        return fault_of_machine(ended);
    return outputs_are_whole(step) ? NULL : "it left its output missing or cut short";
}

/* A tool that dies says nothing itself. */
static char *describe(const char *tool, const ChildResult *ended, double timeout)
{
    if (ended->end == CHILD_SIGNALLED)
        return g_strdup_printf("%s'%s' " STEP_SAYS_DIED " %d (%s)\n", ended->output, tool, ended->code,
                               g_strsignal(ended->code));
    if (ended->end == CHILD_TIMED_OUT)
        return g_strdup_printf("%s'%s' did not finish in %g s" STEP_SAYS_TIMED_OUT "\n", ended->output, tool,
                               timeout);
    if (!child_succeeded(ended) && !*ended->output)
        return g_strdup_printf("'%s' exited with status %d\n", tool, ended->code);
    return g_strdup(ended->output);
}

/* PTX spells its strings in numbers, where no root can be replaced. */
static gboolean outputs_can_move(const Step *step)
{
    for (const char *const *name = step->outputs; step->roots && *name; name++) {
        g_autofree char *path = g_build_filename(step->home, *name, NULL);
        g_autoptr(GMappedFile) file =
            g_str_has_suffix(path, ".ptx") ? g_mapped_file_new(path, FALSE, NULL) : NULL;
        for (guint i = 0; i < step->roots->count; i++)
            if (roots_in_ptx(step->roots, i, span_of_file(file)))
                return FALSE;
    }
    return TRUE;
}

/* Of the lines that a tool's messages can show. Empty if it said nothing. */
static Digest lines_shown(const Step *step, const char *output)
{
    if (!step->lineless_key || !*output)
        return (Digest){{0}};
    g_autoptr(GMappedFile) file = g_mapped_file_new(step->text, FALSE, NULL);
    g_autoptr(Hash) hash = hash_new();
    if (!preprocessed_hash_code(hash, span_of_file(file), output))
        hash_file(hash, "any line", step->text);
    return hash_digest(hash);
}

static void pending_store(const PendingStep *pending, const StepResult *result)
{
    const Step *step = &pending->step;
    g_autoptr(json_t) record = json_pack("{sbsisosfso}", "ok", result->ok, "status", result->status, "output",
                                         json_text(result->output), "cpu", result->cpu_seconds, "roots",
                                         json_words(step->roots ? step->roots->folders : NULL));
    Cache *cache = pending->steps->cache;
    if (step->lineless_key && result->ok) {
        json_object_set_new(record, "lines", json_string(lines_shown(step, result->output).hex));
        cache_store(cache, step->lineless_key, record, step->home, step->outputs);
    }
    /* With messages, the same code on other lines takes that entry's place. */
    if (!step->lineless_key || !result->ok || *result->output)
        cache_store(cache, outputs_can_move(step) ? step->key : &pending->here, record, step->home,
                    result->ok ? step->outputs : NULL);
}

static gboolean move_outputs(const Step *step, TextList earlier)
{
    for (const char *const *name = step->outputs; *name; name++) {
        g_autofree char *path = g_build_filename(step->home, *name, NULL);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
        g_autoptr(GString) text = file ? roots_move(step->roots, earlier, span_of_file(file)) : NULL;
        if (!text || !files_write(path, text->str, text->len, 0666, NULL))
            return FALSE;
    }
    return TRUE;
}

/* TRUE if the cache had it, and it is finished. */
static gboolean pending_restore(PendingStep *pending, const Digest *key)
{
    const Step *step = &pending->step;
    g_autoptr(json_t) record = cache_fetch(pending->steps->cache, key, step->home);
    StepResult result = {0};
    if (!record || json_unpack(record, "{sbsisssF}", "ok", &result.ok, "status", &result.status, "output",
                               &result.output, "cpu", &result.cpu_seconds) != 0)
        return FALSE;
    if (key == step->lineless_key &&
        g_strcmp0(json_get_text(record, "lines"), lines_shown(step, result.output).hex) != 0)
        return FALSE;
    g_autoptr(GPtrArray) roots = json_get_words(record, "roots");
    g_autoptr(GString) output = NULL;
    TextList earlier = text_list_of(words_strv(roots));
    if (step->roots && earlier != step->roots->folders) {
        if (roots->len != step->roots->count || (result.ok && !move_outputs(step, earlier)))
            return FALSE;
        output = roots_move(step->roots, earlier, span_of_text(result.output));
        result.output = output->str;
    }
    if (key == step->key && step->lineless_key && result.ok)
        pending_store(pending, &result);
    pending_finish(pending, &result);
    return TRUE;
}

static void pending_ended(const ChildResult *ended, gpointer data)
{
    PendingStep *pending = data;
    const Step *step = &pending->step;
    gboolean ok = child_succeeded(ended), doubtful = !ok && !fault_is_diagnosed(ended);
    const char *fault = find_fault(step, ended);
    if (!pending->retried && (fault || (doubtful && ended->end != CHILD_TIMED_OUT))) {
        pending->retried = TRUE;
        pool_submit(pending->steps->pool, &step->child, pending_ended, pending);
        return;
    }
    g_autofree char *tool = g_path_get_basename(step->child.argv[0]);
    g_autofree char *output = describe(tool, ended, step->child.timeout);
    if (fault) {
        pool_fail(pending->steps->pool,
                  g_error_new(ARCHPROOF_ERROR, STATUS_ENVIRONMENT, "%s failed twice in %s: %s%s%.2000s", tool,
                              step->home, fault, *output ? "\n" : "", g_strchomp(output)));
        return;
    }
    int status = ended->end == CHILD_TIMED_OUT
                     ? STEP_TIMED_OUT
                     : ended->code + (ended->end == CHILD_SIGNALLED ? SHELL_SIGNAL : 0);
    StepResult result = {ok, doubtful, output, ended->cpu_seconds, status};
    if (step->key && !doubtful)
        pending_store(pending, &result);
    if (step->key)
        g_hash_table_remove(pending->steps->leaders, step->key->hex);
    pending_finish(pending, &result);
}

static void pending_begin(PendingStep *pending)
{
    Steps *steps = pending->steps;
    const Digest *key = pending->step.key;
    PendingStep *leader = key ? g_hash_table_lookup(steps->leaders, key->hex) : NULL;
    if (leader) {
        leader->followers = g_slist_prepend(leader->followers, pending);
        return;
    }
    const Digest *keys[] = {pending->step.roots ? &pending->here : NULL, pending->step.lineless_key, key};
    for (gsize i = 0; key && i < G_N_ELEMENTS(keys); i++)
        if (keys[i] && pending_restore(pending, keys[i]))
            return;
    if (key)
        g_hash_table_insert(steps->leaders, (char *)key->hex, pending);
    pool_submit(steps->pool, &pending->step.child, pending_ended, pending);
}

void step_run(Steps *steps, const Step *step, StepDone done, gpointer data)
{
    PendingStep *pending = g_new(PendingStep, 1);
    *pending = (PendingStep){.steps = steps, .step = *step, .done = done, .data = data};
    pending->step.child.argv = g_strdupv((char **)step->child.argv);
    pending->step.child.folder = g_strdup(step->child.folder);
    pending->step.child.stdout_path = g_strdup(step->child.stdout_path);
    pending->step.home = g_strdup(step->home);
    pending->step.key = steps->cache && step->key ? g_memdup2(step->key, sizeof(Digest)) : NULL;
    pending->step.lineless_key = g_memdup2(step->lineless_key, sizeof(Digest));
    if (step->key && step->roots) {
        g_autoptr(Hash) hash = hash_new();
        hash_words(hash, step->key->hex, step->roots->folders);
        pending->here = hash_digest(hash);
    }
    g_hash_table_add(steps->unfinished, pending);
    pending_begin(pending);
}
