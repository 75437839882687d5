#include "base/tripwire.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOWHERE "/dev/null/archproof"
#define MEMORY_FOLDER "/dev/shm"

/* Earlier than the link's own making, so that `relatime` records the next access. */
enum { UNTOUCHED = 1 };

struct Tripwire {
    char *path;
    char *watched; /* that, or the link that it leads to */
};

static gboolean set_untouched(const Tripwire *wire)
{
    const struct timespec times[] = {{.tv_sec = UNTOUCHED}, {.tv_nsec = UTIME_OMIT}};
    return utimensat(AT_FDCWD, wire->watched, times, AT_SYMLINK_NOFOLLOW) == 0 && !tripwire_is_tripped(wire);
}

gboolean tripwire_is_tripped(const Tripwire *wire)
{
    struct stat info;
    return lstat(wire->path, &info) != 0 || !S_ISLNK(info.st_mode) || lstat(wire->watched, &info) != 0 ||
           info.st_atime != UNTOUCHED;
}

/* It is tried twice, since a network file system may show only the first access. */
static Tripwire *lay(const char *path, const char *watched)
{
    Tripwire *wire = g_new(Tripwire, 1);
    *wire = (Tripwire){g_strdup(path), g_strdup(watched)};
    gboolean works = symlink(NOWHERE, watched) == 0 && (path == watched || symlink(watched, path) == 0);
    for (int i = 0; works && i < 2; i++)
        works = set_untouched(wire) && access(path, F_OK) != 0 && tripwire_is_tripped(wire);
    if (!works || !set_untouched(wire))
        g_clear_pointer(&wire, tripwire_free);
    return wire;
}

Tripwire *tripwire_new(const char *path)
{
    /* For a disk that is mounted with `noatime`. */
    g_autofree char *name = g_uuid_string_random(),
                    *in_memory = g_strconcat(MEMORY_FOLDER "/archproof-", name, NULL);
    return lay(path, path) ?: lay(path, in_memory);
}

void tripwire_free(Tripwire *wire)
{
    unlink(wire->path);
    unlink(wire->watched);
    g_free(wire->path);
    g_free(wire->watched);
    g_free(wire);
}
