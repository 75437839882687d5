/* Loaded into every process of a project's build, with LD_PRELOAD. It hands an nvcc that was called by its
 * path to the wrapper, and notes the files that are read. It uses nothing but libc. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#include "project/preload/variables.h"

#define COMPILERS "@(cc1|cc1plus|clang*)"
#define TOOLS "@(" COMPILERS "|as|*-as|ld|ld.*|*-ld|*-ld.*|mold)"
/* A library with a version in its name is not being linked: another one needs it. */
#define CUDA_FILES "@(cu*|npp*|nv*|lib@(cu|n)*.@(so|a))"

/* Copies, since a program may write over its environment. They stay empty where nothing is noted. */
static char reads_folder[PATH_MAX], copy_folder[PATH_MAX];
static int tool_log = -1;

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void log_entry(char kind, const char *text)
{
    if (writev(tool_log, (struct iovec[]){{&kind, 1}, {(char *)text, strlen(text) + 1}}, 2) < 0)
        perror("archproof: cannot note what is read");
}

static void start_log(const char *tool, char **argv)
{
    char path[PATH_MAX + 64];
    struct timeval now;
    gettimeofday(&now, NULL);
    snprintf(path, sizeof path, "%s/%jd%06ld-%d" PRELOAD_LOG_SUFFIX, reads_folder, (intmax_t)now.tv_sec,
             (long)now.tv_usec, getpid());
    tool_log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (tool_log < 0)
        return;
    log_entry(ENTRY_FOLDER, getcwd(path, sizeof path) ? path : "/");
    int compiles = fnmatch(COMPILERS, tool, FNM_EXTMATCH) == 0;
    for (; *argv; argv++) {
        if (strcmp(*argv, "-o") == 0 && argv[1])
            log_entry(ENTRY_OUTPUT, *++argv);
        else if (compiles)
            log_entry(ENTRY_ARGUMENT, *argv);
    }
}

__attribute__((constructor)) static void start(int argc __attribute__((unused)), char **argv)
{
    char program[PATH_MAX] = "";
    const char *wrapper = getenv(PRELOAD_WRAPPER), *reads = getenv(PRELOAD_READS),
               *copy = getenv(PRELOAD_COPY);
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return;
    const char *name = last_part(program);
    if (wrapper && strcmp(name, "nvcc") == 0) {
        setenv(PRELOAD_NVCC, program, 1);
        execv(wrapper, argv);
    }
    /* git reads whatever has changed, only to say so. */
    if (!reads || !copy || strcmp(name, "git") == 0)
        return;
    snprintf(reads_folder, sizeof reads_folder, "%s", reads);
    snprintf(copy_folder, sizeof copy_folder, "%s/", copy);
    if (fnmatch(TOOLS, name, FNM_EXTMATCH) == 0)
        start_log(name, argv);
}

static int is_in_copy(const char *path)
{
    return strncmp(path, copy_folder, strlen(copy_folder)) == 0 && !strstr(path, "/.git/");
}

/* A link named by a hash of the path, so that each file is noted once however many processes open it. */
static void link_to(const char *path, int in_copy)
{
    char real[PATH_MAX], link[PATH_MAX + 64];
    if (!realpath(path, real) || is_in_copy(real) != in_copy)
        return;
    uint64_t hash = 0;
    for (const char *at = real; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    snprintf(link, sizeof link, "%s/%jx", reads_folder, (uintmax_t)hash);
    if (symlink(real, link) != 0 && errno != EEXIST && errno != ENOENT)
        perror("archproof: cannot note what is read");
}

/* A compiler tries one name in each folder of its search path. */
static void log_miss(const char *name)
{
    static __thread char last[NAME_MAX + 1];
    if (strcmp(name, last) != 0)
        log_entry(ENTRY_MISSED, name);
    snprintf(last, sizeof last, "%s", name);
}

/* Links go to the CUDA files that tools read outside the copy, and to what other programs read inside it. */
static void note(const char *path, int found)
{
    int error = errno;
    if (tool_log >= 0 && found) {
        log_entry(ENTRY_READ, path);
        if (fnmatch(CUDA_FILES, last_part(path), FNM_EXTMATCH) == 0)
            link_to(path, 0);
    } else if (tool_log >= 0 && error == ENOENT) {
        log_miss(last_part(path));
    } else if (found && *reads_folder && (*path != '/' || is_in_copy(path))) {
        link_to(path, 1);
    }
    errno = error;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
#define WATCH_OPEN(name, parameters, folder, ...)                                                            \
    int name parameters                                                                                      \
    {                                                                                                        \
        static __typeof__(name) *next;                                                                       \
        va_list rest;                                                                                        \
        va_start(rest, flags);                                                                               \
        mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;      \
        va_end(rest);                                                                                        \
        next = next ? next : dlsym(RTLD_NEXT, #name);                                                        \
        int fd = next(__VA_ARGS__, flags, mode);                                                             \
        if ((flags & O_ACCMODE) == O_RDONLY && (folder) == AT_FDCWD)                                         \
            note(path, fd >= 0);                                                                             \
        return fd;                                                                                           \
    }

#define WATCH_FOPEN(name)                                                                                    \
    FILE *name(const char *path, const char *mode)                                                           \
    {                                                                                                        \
        static FILE *(*next)(const char *, const char *);                                                    \
        next = next ? next : dlsym(RTLD_NEXT, #name);                                                        \
        FILE *file = next(path, mode);                                                                       \
        if (*mode == 'r' && !strchr(mode, '+'))                                                              \
            note(path, file != NULL);                                                                        \
        return file;                                                                                         \
    }

WATCH_OPEN(open, (const char *path, int flags, ...), AT_FDCWD, path)
WATCH_OPEN(open64, (const char *path, int flags, ...), AT_FDCWD, path)
WATCH_OPEN(openat, (int at, const char *path, int flags, ...), at, at, path)
WATCH_OPEN(openat64, (int at, const char *path, int flags, ...), at, at, path)
WATCH_FOPEN(fopen)
WATCH_FOPEN(fopen64)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
