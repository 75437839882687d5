/* Notes the CUDA files that compilers read, and whatever a process does with the user's own checkout. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "wrapper/preload/preload.h"

#define TOOLS "@(cc1|cc1plus|clang*|ld|ld.*|*-ld|*-ld.*|mold)"
/* A library with a version in its name is not being linked: another one needs it. */
#define CUDA_FILES "@(cu*|npp*|nv*|lib@(cu|n)*.@(so|a))"

/* Copies, since a program may write over its environment. They stay empty where nothing is noted. */
static char notes[PATH_MAX], guarded[PATH_MAX], unguarded[4 * PATH_MAX], own_places[4 * PATH_MAX];
static int is_tool, is_make, is_other_commit;

static void note(NoteKind kind, const char *path)
{
    char link[PATH_MAX + 64];
    uint64_t hash = sums_add(0, path, strlen(path));
    (void)snprintf(link, sizeof link, "%s/%c%jx", notes, kind, (uintmax_t)hash);
    if (syscall(SYS_symlinkat, path, AT_FDCWD, link) != 0 && errno != EEXIST && errno != ENOENT)
        perror("archproof: cannot keep a note");
}

/* The path may run on into the rest of a command line. */
static int starts_inside(const char *path, const char *folder, size_t length)
{
    return strncmp(path, folder, length) == 0 && strchr("/ \t\n\"':;,)", path[length]);
}

static int starts_inside_any(const char *path, const char *folders)
{
    for (const char *folder = folders, *end; (end = strchr(folder, '\n')); folder = end + 1)
        if (starts_inside(path, folder, (size_t)(end - folder)))
            return 1;
    return 0;
}

static int is_guarded(const char *path)
{
    return *guarded && starts_inside(path, guarded, strlen(guarded)) && !starts_inside_any(path, unguarded);
}

static int is_guarded_file(const char *real)
{
    return is_guarded(real) && (real[strlen(guarded)] == '/' || !real[strlen(guarded)]);
}

static int note_object(struct dl_phdr_info *object, size_t size __attribute__((unused)),
                       void *data __attribute__((unused)))
{
    char real[PATH_MAX];
    if (realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", real) && is_guarded_file(real))
        note(NOTE_LOAD, real);
    return 0;
}

/* The loader opens its files unseen. By the end, those of dlopen are there too. */
__attribute__((destructor)) static void note_objects(void)
{
    if (*guarded)
        dl_iterate_phdr(note_object, NULL);
}

void notes_start(const char *program, char **argv)
{
    char folder[PATH_MAX];
    if (!getenv(PRELOAD_NOTES))
        return;
    (void)snprintf(notes, sizeof notes, "%s", getenv(PRELOAD_NOTES));
    (void)snprintf(guarded, sizeof guarded, "%s", getenv(PRELOAD_GUARDED) ?: "");
    (void)snprintf(unguarded, sizeof unguarded, "%s", getenv(PRELOAD_UNGUARDED) ?: "");
    (void)snprintf(own_places, sizeof own_places, "%s", getenv(PRELOAD_OWN_PLACES) ?: "");
    is_other_commit = getenv(PRELOAD_OTHER_COMMIT) != NULL;
    is_tool = fnmatch(TOOLS, last_part(program), FNM_EXTMATCH) == 0;
    is_make = fnmatch("?(g)make", last_part(program), FNM_EXTMATCH) == 0;
    if (is_tool)
        sums_start(argv);
    int named = getcwd(folder, sizeof folder) && is_guarded_file(folder);
    for (; *guarded && *argv; argv++)
        for (const char *at = *argv; (at = strstr(at, guarded)); at++)
            named |= is_guarded(at);
    if (named)
        note(NOTE_NAMED, guarded);
    note_objects();
    errno = 0;
}

static int is_code(const char *path)
{
    static const char *const endings[] = {".py", ".pyc",   ".sh",     ".so", ".a",
                                          ".o",  ".cubin", ".fatbin", ".ptx"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < sizeof endings / sizeof *endings; i++)
        if (strcmp(dot, endings[i]) == 0)
            return 1;
    return 0;
}

void notes_read(const char *path, int fd)
{
    int error = errno, cuda = is_tool && fnmatch(CUDA_FILES, last_part(path), FNM_EXTMATCH) == 0;
    sums_read(path, fd);
    errno = error;
    if (!*notes || !(cuda || is_other_commit || is_code(path)))
        return;
    char name[32], real[PATH_MAX] = "";
    (void)snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    if (readlink(name, real, sizeof real - 1) > 0 && cuda)
        note(NOTE_CUDA_FILE, real);
    if (is_code(path) && is_guarded_file(real))
        note(NOTE_LOAD, real);
    if (is_other_commit && is_guarded_file(real))
        note(NOTE_READ, real);
    errno = error;
}

/* With the links of its folder resolved. The file itself need not be there. */
static int resolve(const char *path, char *real)
{
    char folder[PATH_MAX + 64];
    (void)snprintf(folder, sizeof folder, "%s", path);
    for (size_t end = strlen(folder); end > 1 && folder[end - 1] == '/';)
        folder[--end] = '\0';
    char *slash = strrchr(folder, '/');
    if (!slash)
        return 0;
    *slash = '\0';
    if (!realpath(*folder ? folder : "/", real))
        return 0;
    size_t length = strlen(real);
    return snprintf(real + length, PATH_MAX - length, "/%s", slash + 1) > 0;
}

/* Devices, locks and Python's cache are made to be shared. */
static void note_elsewhere(const char *real, FileChange change)
{
    struct stat info;
    if (*own_places && change != CHANGE_CREATE && change != CHANGE_SHARE &&
        !starts_inside_any(real, own_places) && (stat(real, &info) != 0 || S_ISREG(info.st_mode)) &&
        !strstr(real, "/__pycache__") && fnmatch("*.lock", real, 0) != 0)
        note(NOTE_ELSEWHERE, real);
}

int notes_refuse(int at, const char *path, FileChange change)
{
    if (!(*guarded || *own_places || is_make) || !path || !*path)
        return 0;
    int error = errno;
    char whole[PATH_MAX + 64], real[PATH_MAX];
    if (*path == '/' || at == AT_FDCWD)
        (void)snprintf(whole, sizeof whole, "%s%s", *path == '/' ? "" : "./", path);
    else
        (void)snprintf(whole, sizeof whole, "/proc/self/fd/%d/%s", at, path);
    if (is_make && change == CHANGE_REMOVE && resolve(whole, real))
        note(NOTE_INTERMEDIATE, real);
    struct stat info;
    int found = (change == CHANGE_CONTENT && realpath(whole, real)) || resolve(whole, real);
    int refused = found && is_guarded_file(real) &&
                  (change < CHANGE_CREATE || (lstat(real, &info) == 0) == (change == CHANGE_REMOVE));
    /* Python does without its cache. */
    if (refused && change != CHANGE_SHARE && !strstr(real, "/__pycache__"))
        note(NOTE_WRITE, real);
    if (found && !refused)
        note_elsewhere(real, change);
    errno = !refused ? error : change == CHANGE_SHARE ? EXDEV : EROFS;
    return refused;
}
