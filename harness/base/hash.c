#include "base/hash.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

Hash *hash_new(void)
{
    Hash *hash = XXH3_createState();
    XXH3_128bits_reset(hash);
    return hash;
}

void hash_free(Hash *hash)
{
    XXH3_freeState(hash);
}

void hash_bytes(Hash *hash, const char *label, const void *data, gsize size)
{
    guint64 length = size;
    XXH3_128bits_update(hash, label, strlen(label) + 1);
    XXH3_128bits_update(hash, &length, sizeof length);
    XXH3_128bits_update(hash, data, size);
}

void hash_text(Hash *hash, const char *label, const char *text)
{
    hash_bytes(hash, label, text ? text : "", text ? strlen(text) + 1 : 0);
}

void hash_words(Hash *hash, const char *label, char *const *strv)
{
    for (; strv && *strv; strv++)
        hash_text(hash, label, *strv);
    hash_text(hash, label, NULL);
}

gboolean hash_file(Hash *hash, const char *label, const char *path)
{
    g_autoptr(Hash) content = hash_new();
    char block[1 << 16];
    ssize_t count = -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        while ((count = read(fd, block, sizeof block)) > 0)
            XXH3_128bits_update(content, block, (size_t)count);
        close(fd);
    }
    Digest digest = hash_digest(content);
    hash_text(hash, label, count == 0 ? digest.hex : NULL);
    return count == 0;
}

void hash_stamp(Hash *hash, const char *path)
{
    struct stat info;
    gint64 stamp[3] = {-1, 0, 0};
    if (stat(path, &info) == 0) {
        stamp[0] = info.st_size;
        stamp[1] = info.st_mtim.tv_sec;
        stamp[2] = info.st_mtim.tv_nsec;
    }
    hash_bytes(hash, path, stamp, sizeof stamp);
}

static Digest to_digest(XXH128_hash_t value)
{
    Digest digest;
    g_snprintf(digest.hex, sizeof digest.hex, "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x",
               value.high64, value.low64);
    return digest;
}

Digest hash_digest(const Hash *hash)
{
    return to_digest(XXH3_128bits_digest(hash));
}

Digest digest_of(const void *data, gsize size)
{
    return to_digest(XXH3_128bits(data, size));
}

Digest digest_of_file(const char *path)
{
    g_autoptr(Hash) hash = hash_new();
    hash_file(hash, "file", path);
    return hash_digest(hash);
}
