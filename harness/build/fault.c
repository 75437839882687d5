#include "build/fault.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "inspect/elf.h"

#define DISK "the disk is full, or a file is over a limit"
#define MEMORY "it was killed or ran out of memory; a lower -j needs less"
#define LIMIT "it crashed, and may have run out of memory; raise `ulimit -v` and `ulimit -d`"
#define SYSTEM "a tool could not be started"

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
    return result->end == CHILD_SIGNALLED || tool_says(result->output, "died due to signal") ||
           tool_says(result->output, "Segmentation fault");
}

const char *fault_of_machine(const ChildResult *result)
{
    enum { SHELL_CANNOT_RUN = 126, SHELL_NOT_FOUND = 127, SHELL_SIGNAL = 128 };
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

gboolean fault_is_diagnosed(const ChildResult *result)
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

gboolean fault_cannot_write(const char *folder)
{
    static const char block[4096];
    g_autofree char *path = g_build_filename(folder, "probe", NULL);
    gboolean written =
        g_file_set_contents_full(path, block, sizeof block, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
    unlink(path);
    return !written;
}

gboolean fault_output_is_whole(const char *path)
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
