#include "inspect/zip.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unzip.h>

#include "base/error.h"

#define DAMAGED_ZIP "the zip archive is cut short or damaged"

enum { OPENING_SIZE = 1024, ZIP_FLAG_ENCRYPTED = 1 };

struct Zip {
    unzFile file;
    guint64 count, visited;
    unz_file_info64 member;
    char name[G_MAXUINT16 + 1];
    guint8 buffer[1 << 18];
    gsize buffered;
};

static gboolean step(Zip *zip, GError **error)
{
    int moved = zip->visited++ ? unzGoToNextFile(zip->file) : unzGoToFirstFile(zip->file);
    return (moved == UNZ_OK && unzGetCurrentFileInfo64(zip->file, &zip->member, zip->name, sizeof zip->name,
                                                       NULL, 0, NULL, 0) == UNZ_OK) ||
           error_set(error, STATUS_INPUT, DAMAGED_ZIP);
}

/* minizip never unpacks more than a member declares, so the declared sizes bound the work. */
static gboolean check_size(Zip *zip, guint64 *unpacked, GError **error)
{
    while (zip->visited < zip->count) {
        if (!step(zip, error))
            return FALSE;
        if (zip->member.uncompressed_size > ZIP_UNPACKED_LIMIT - *unpacked)
            return error_set(error, STATUS_INPUT,
                             "it unpacks to more than the limit of 16 GiB; unpack it and inspect the folder");
        *unpacked += zip->member.uncompressed_size;
    }
    zip->visited = 0;
    return TRUE;
}

Zip *zip_open(int fd, guint64 *unpacked, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(Zip) zip = g_new0(Zip, 1);
    unz_global_info64 info;
    zip->file = unzOpen64(path);
    if (!zip->file || unzGetGlobalInfo64(zip->file, &info) != UNZ_OK) {
        error_set(error, STATUS_INPUT, DAMAGED_ZIP);
        return NULL;
    }
    zip->count = info.number_entry;
    return check_size(zip, unpacked, error) ? g_steal_pointer(&zip) : NULL;
}

void zip_free(Zip *zip)
{
    unzClose(zip->file);
    g_free(zip);
}

gboolean zip_next(Zip *zip, const char **name, GError **error)
{
    *name = zip->name;
    while (zip->visited < zip->count && step(zip, error))
        if (!g_str_has_suffix(zip->name, "/") && !S_ISLNK(zip->member.external_fa >> 16))
            return TRUE;
    return FALSE;
}

static gboolean fill(Zip *zip, unsigned size, GError **error)
{
    int count = unzReadCurrentFile(zip->file, zip->buffer, size);
    zip->buffered = (gsize)MAX(count, 0);
    return count >= 0 || error_set(error, STATUS_INPUT, DAMAGED_ZIP);
}

gboolean zip_peek(Zip *zip, Span *opening, GError **error)
{
    uLong method = zip->member.compression_method;
    if (zip->member.flag & ZIP_FLAG_ENCRYPTED || (method != 0 && method != Z_DEFLATED))
        return error_set(
            error, STATUS_INPUT,
            "it is encrypted, or packed by another method than deflate; unpack it and inspect the folder");
    if (unzOpenCurrentFile(zip->file) != UNZ_OK)
        return error_set(error, STATUS_INPUT, DAMAGED_ZIP);
    gboolean filled = fill(zip, OPENING_SIZE, error);
    *opening = (Span){zip->buffer, zip->buffered};
    return filled;
}

static gboolean cannot_write(GError **error)
{
    return error_set(error, STATUS_ENVIRONMENT,
                     "cannot unpack it in %s: %s; set TMPDIR to a folder with room", g_get_tmp_dir(),
                     g_strerror(errno));
}

static gboolean copy_member(Zip *zip, int fd, GError **error)
{
    guint64 copied = 0;
    while (zip->buffered > 0) {
        for (gsize done = 0; done < zip->buffered;) {
            ssize_t count = write(fd, zip->buffer + done, zip->buffered - done);
            if (count < 0)
                return cannot_write(error);
            done += (gsize)count;
        }
        copied += zip->buffered;
        if (!fill(zip, sizeof zip->buffer, error))
            return FALSE;
    }
    return (copied == zip->member.uncompressed_size && unzCloseCurrentFile(zip->file) == UNZ_OK) ||
           error_set(error, STATUS_INPUT, DAMAGED_ZIP ": the member fails its checksum");
}

int zip_unpack(Zip *zip, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "archproof-XXXXXX", NULL);
    int fd = g_mkstemp(path);
    if (fd < 0) {
        cannot_write(error);
        return -1;
    }
    unlink(path);
    if (copy_member(zip, fd, error))
        return fd;
    close(fd);
    return -1;
}
