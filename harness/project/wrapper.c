#include "project/wrapper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "build/ptx_store.h"
#include "cuda/flags.h"
#include "project/calls.h"
#include "project/environment.h"
#include "project/images.h"
#include "project/preload/variables.h"
#include "project/reads.h"

enum { DIAGNOSTIC_LIMIT = 1 << 20 }; /* bytes */

static void add_flags_of(GPtrArray *words, const char *variable)
{
    g_auto(GStrv) flags = g_getenv(variable) ? flags_parse(g_getenv(variable), NULL) : NULL;
    words_add_all(words, flags);
}

static void add_folders_of(GPtrArray *words, const char *variable, const char *flag)
{
    g_auto(GStrv) folders = g_strsplit(g_getenv(variable) ? g_getenv(variable) : "", ":", -1);
    for (char **folder = folders; *folder; folder++)
        words_add(words, flag, **folder ? *folder : ".", NULL);
}

/* The call as it would be typed with nothing set in the environment. */
static GStrv spell_out(char *const *arguments, const char *folder)
{
    g_autoptr(GPtrArray) words = words_new();
    add_flags_of(words, "NVCC_PREPEND_FLAGS");
    words_add_all(words, arguments);
    add_flags_of(words, "NVCC_APPEND_FLAGS");
    add_folders_of(words, "CPATH", "-I");
    add_folders_of(words, "CPLUS_INCLUDE_PATH", "-isystem");
    GStrv expanded = flags_expand(words_strv(words), folder, NULL);
    return expanded ? expanded : g_strdupv(words_strv(words));
}

/* Not where the project keeps files itself, nor where two inputs would share their kept files' names. */
static gboolean can_keep(const NvccCall *call)
{
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Flag flag;
    for (char **word = words_strv(call->words); *word; word += flag.length) {
        flag = flag_read(word);
        if (flag.name &&
            g_strv_contains((const char *[]){"-keep", "-keep-dir", "-save-temps", "-objtemp", NULL},
                            flag.name))
            return FALSE;
        g_autofree char *stem = flag.role == FLAG_INPUT ? g_path_get_basename(*word) : NULL;
        if (stem && strrchr(stem, '.'))
            *strrchr(stem, '.') = '\0';
        if (stem && !g_hash_table_add(stems, g_steal_pointer(&stem)))
            return FALSE;
    }
    return TRUE;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

/* Not in a pool: nvcc must stay in the build's process group, and keep its input and its jobserver. */
static gboolean run_nvcc(NvccCall *call, char *const *argv, const char *stderr_path, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, stderr_path, O_WRONLY | O_CREAT | O_APPEND,
                                     0666);
    pid_t pid;
    int failure = posix_spawn(&pid, argv[0], &actions, NULL, argv, environ), status = 0;
    posix_spawn_file_actions_destroy(&actions);
    struct rusage usage;
    if (failure || wait4(pid, &status, 0, &usage) < 0)
        return error_set(error, STATUS_ENVIRONMENT, "cannot run %s: %s", argv[0],
                         g_strerror(failure ? failure : errno));
    call->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    call->cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);

    g_autoptr(GMappedFile) said = g_mapped_file_new(stderr_path, FALSE, error);
    gsize size = said ? g_mapped_file_get_length(said) : 0;
    if (size) {
        (void)fwrite(g_mapped_file_get_contents(said), 1, size, stderr);
        call->diagnostic = g_strndup(g_mapped_file_get_contents(said), MIN(size, DIAGNOSTIC_LIMIT));
    }
    return said != NULL;
}

/* A build may clear its environment, and the tools below nvcc must still be seen. */
static void watch_tools(const char *root, const char *reads)
{
    g_autofree char *copy = g_build_filename(root, BUILD_TREE_COPY, NULL);
    g_autofree char *preload = g_build_filename(root, BUILD_TREE_PRELOAD, NULL);
    g_setenv("LD_PRELOAD", preload, FALSE);
    g_setenv(PRELOAD_COPY, copy, FALSE);
    g_setenv(PRELOAD_READS, reads, TRUE);
}

/* What the tests compile is no part of the build, but its PTX is needed to run them as another GPU. */
static gboolean is_in_build(void)
{
    return !g_getenv(JUNIT_VARIABLE);
}

static gboolean compile(NvccCall *call, GPtrArray *argv, const char *root, const char *scratch,
                        GError **error)
{
    g_autofree char *kept = g_build_filename(scratch, "kept", NULL),
                    *reads = g_build_filename(scratch, "reads", NULL);
    g_autofree char *said = g_build_filename(scratch, "stderr", NULL);
    g_autofree char *store = g_build_filename(root, BUILD_TREE_PTX, NULL);
    if (!files_make_folder(kept, error) || !files_make_folder(reads, error))
        return FALSE;
    if (can_keep(call)) {
        g_ptr_array_insert(argv, 1, g_strdup("--keep"));
        g_ptr_array_insert(argv, 2, g_strconcat("--keep-dir=", kept, NULL));
    }
    if (is_in_build())
        watch_tools(root, reads);
    if (!run_nvcc(call, words_strv(argv), said, error) ||
        (is_in_build() && !reads_keep_call(root, reads, call, error)))
        return FALSE;
    g_ptr_array_extend_and_steal(call->reads, calls_list_reads(reads));
    if (call->status == 0)
        images_note(call, kept);
    return call->status != 0 || ptx_store_add_kept(store, kept, error);
}

static gboolean log_call(const NvccCall *call, const char *root, GError **error)
{
    g_autofree char *log = g_build_filename(root, BUILD_TREE_CALLS, NULL);
    return !is_in_build() || call_store(call, log, error);
}

int wrapper_run(char **argv, GError **error)
{
    const char *root = argv[0], *host_cxx = argv[2];
    g_autofree char *nvcc = g_strdup(g_getenv(PRELOAD_NVCC) ? g_getenv(PRELOAD_NVCC) : argv[1]);
    g_unsetenv(PRELOAD_NVCC);
    g_unsetenv(PRELOAD_WRAPPER);
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_DFL);

    g_autofree char *folder = files_resolve(".");
    g_auto(GStrv) words = spell_out(argv + 3, folder);
    g_autoptr(GPtrArray) command = words_new();
    words_add(command, nvcc, flags_last(words, FLAG_CCBIN) ? NULL : "-ccbin", host_cxx, NULL);
    words_add_all(command, argv + 3);
    g_autoptr(NvccCall) call = call_new(nvcc, words, folder);
    if (!call) {
        execv(nvcc, words_strv(command));
        return error_set(error, STATUS_ENVIRONMENT, "cannot run %s: %s", nvcc, g_strerror(errno));
    }

    g_autofree char *scratch = g_build_filename(root, BUILD_TREE_SCRATCH, "XXXXXX", NULL);
    if (!g_mkdtemp(scratch))
        return error_set(error, STATUS_ENVIRONMENT, "cannot make %s: %s", scratch, g_strerror(errno));
    if (log_call(call, root, error) && compile(call, command, root, scratch, error))
        log_call(call, root, error);
    files_remove(scratch);
    return call->status;
}
