/* Turns nvcc into archproof's wrapper and a host compiler into ccache, by whatever path they were called. */
#include "wrapper/preload/preload.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define HOST_COMPILERS "?(*-)@(gcc|g++|cc|c++|clang|clang++)?(-+([0-9.]))"

const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* ccache does not tell one CPU's `native` from another's. */
static int is_cacheable(char **argv)
{
    int compiles = 0;
    for (; *argv; argv++) {
        if (strstr(*argv, "=native") || strcmp(*argv, "-E") == 0)
            return 0;
        compiles |= strcmp(*argv, "-c") == 0;
    }
    return compiles;
}

/* The user's and the project's settings could let ccache give a stale answer, so it gets none of them. */
static void become_ccache(char *ccache, const char *folder, int argc, char **argv)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char *env[count + 4], *arguments[argc + 2], place[PATH_MAX + 32], settings[PATH_MAX + 32];
    (void)snprintf(place, sizeof place, "CCACHE_DIR=%s", folder);
    (void)snprintf(settings, sizeof settings, "CCACHE_CONFIGPATH=%s/ccache.conf", folder);
    char **next = env;
    for (char **variable = environ; *variable; variable++)
        if (fnmatch("@(CCACHE_|" PRELOAD_CCACHE "=)*", *variable, FNM_EXTMATCH) != 0)
            *next++ = *variable;
    memcpy(next, (char *[]){place, settings, PRELOAD_UNDER_CCACHE "=1", NULL}, 4 * sizeof *next);
    memcpy(arguments + 1, argv, (size_t)(argc + 1) * sizeof *argv);
    arguments[0] = ccache;
    /* clang++ is a link to clang, so the path that was called matters. */
    arguments[1] = (char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    execve(ccache, arguments, env);
}

__attribute__((constructor)) static void start(int argc, char **argv)
{
    char program[PATH_MAX] = "", *wrapper = getenv(PRELOAD_WRAPPER), *ccache = getenv(PRELOAD_CCACHE);
    const char *folder = getenv(PRELOAD_CCACHE_FOLDER);
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return;
    if (wrapper && strcmp(last_part(program), "nvcc") == 0) {
        setenv(PRELOAD_NVCC, program, 1);
        execv(wrapper, argv);
    }
    if (ccache && folder && fnmatch(HOST_COMPILERS, last_part(program), FNM_EXTMATCH) == 0 &&
        is_cacheable(argv))
        become_ccache(ccache, folder, argc, argv);
    /* CMake takes CMAKE_CUDA_ARCHITECTURES_NATIVE from what this prints, if it ends well. */
    const char *at_hand = getenv(PRELOAD_AT_HAND);
    if (at_hand && strcmp(last_part(program), "CMakeDetermineCompilerABI_CUDA.bin") == 0)
        (void)fputs(at_hand, stdout);
    notes_start(program, argv);
}
