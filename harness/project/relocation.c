#include "project/relocation.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

/* Ninja builds everything again if its commands change. As they are, it goes to the first folder. */
#define LEFT_AS_THEY_ARE "@(*.ninja|.ninja_*)"
#define FATBIN_START "\x50\xED\x55\xBA\x01\x00\x10\x00"

/* An optimiser cuts a string into constants of a vector's size, or of a word's, which follow an opcode. */
enum { NAME_LENGTH = 32, DIGIT = NAME_LENGTH / 2, VECTOR_BYTES = 16, WORD_BYTES = 8 };

typedef struct {
    char *path;     /* within the folder, from its first slash */
    GArray *digits; /* gsize: where the digit is, in the file or in a link's text */
} RelocatedFile;

struct Relocation {
    char *folder;
    GArray *files; /* RelocatedFile */
};

static const char *name_of(const char *folder)
{
    return folder + strlen(folder) - NAME_LENGTH;
}

static char other_digit(const char *folder, guint place)
{
    return "0123456789abcdef"[((guint)g_ascii_xdigit_value(name_of(folder)[DIGIT]) + 1 + place) % 16];
}

char *relocation_place(const char *folder, guint place)
{
    char *path = g_strdup(folder);
    path[name_of(folder) - folder + DIGIT] = other_digit(folder, place);
    return path;
}

static gboolean is_mention(const char *name, const char *data, gsize size, gsize at)
{
    gsize before = 0, after = 1;
    while (before < MIN(at, DIGIT) && data[at - before - 1] == name[DIGIT - before - 1])
        before++;
    while (after < MIN(size - at, NAME_LENGTH - DIGIT) && data[at + after] == name[DIGIT + after])
        after++;
    return before + after >= VECTOR_BYTES ||
           (before + after >= WORD_BYTES && at > before && (guchar)data[at - before - 1] > 0x7F);
}

/* These two give the size of the device code that starts there, or 0. */
static guint64 fatbin_size(const char *start, gsize left)
{
    guint64 header[2] = {0};
    memcpy(header, start, MIN(left, sizeof header));
    return sizeof header + header[1];
}

static guint64 cubin_size(const char *start, gsize left)
{
    Elf64_Ehdr header = {0};
    memcpy(&header, start, MIN(left, sizeof header));
    return header.e_machine == EM_CUDA ? header.e_shoff : 0;
}

/* Device code opens no file, and its PTX is found by its digest. */
static void spare_device_code(GArray *digits, const char *data, gsize size)
{
    static const struct {
        const char *start;
        gsize length;
        guint64 (*size)(const char *, gsize);
    } kinds[] = {{FATBIN_START, sizeof FATBIN_START - 1, fatbin_size}, {ELFMAG, SELFMAG, cubin_size}};
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *at = data, *end = data + size;
        for (; digits->len && (at = memmem(at, (gsize)(end - at), kinds[i].start, kinds[i].length)); at++) {
            guint64 length = kinds[i].size(at, (gsize)(end - at));
            for (guint j = digits->len; length <= (gsize)(end - at) && j-- > 0;)
                if (g_array_index(digits, gsize, j) - (gsize)(at - data) < length)
                    g_array_remove_index_fast(digits, j);
        }
    }
}

static void search(const Relocation *relocation, const char *path, const char *data, gsize size)
{
    const char *name = name_of(relocation->folder);
    g_autoptr(GArray) digits = g_array_new(FALSE, FALSE, sizeof(gsize));
    for (const char *at = data; size && (at = memchr(at, name[DIGIT], size - (gsize)(at - data))); at++)
        if (is_mention(name, data, size, (gsize)(at - data)))
            g_array_append_val(digits, (gsize){(gsize)(at - data)});
    if (digits->len)
        spare_device_code(digits, data, size);
    if (digits->len)
        g_array_append_val(relocation->files, ((RelocatedFile){g_strdup(path + strlen(relocation->folder)),
                                                               g_array_ref(digits)}));
}

static gboolean visit(const char *path, const struct stat *info, gpointer relocation)
{
    if (fnmatch(LEFT_AS_THEY_ARE, strrchr(path, '/') + 1, FNM_EXTMATCH) == 0)
        return FALSE;
    g_autofree char *link = S_ISLNK(info->st_mode) ? g_file_read_link(path, NULL) : NULL;
    g_autoptr(GMappedFile) file = S_ISREG(info->st_mode) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (link)
        search(relocation, path, link, strlen(link));
    else if (file)
        search(relocation, path, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    return TRUE;
}

static void mentions_clear(gpointer data)
{
    g_free(((RelocatedFile *)data)->path);
    g_array_unref(((RelocatedFile *)data)->digits);
}

Relocation *relocation_new(const char *folder, char *const *parts)
{
    Relocation *relocation = g_new(Relocation, 1);
    *relocation = (Relocation){g_strdup(folder), g_array_new(FALSE, FALSE, sizeof(RelocatedFile))};
    g_array_set_clear_func(relocation->files, mentions_clear);
    for (; *parts; parts++) {
        g_autofree char *path = g_build_filename(folder, *parts, NULL);
        files_walk(path, visit, relocation);
    }
    return relocation;
}

void relocation_free(Relocation *relocation)
{
    g_array_unref(relocation->files);
    g_free(relocation->folder);
    g_free(relocation);
}

static gboolean change_link(const char *path, const GArray *digits, char digit)
{
    g_autofree char *text = g_file_read_link(path, NULL);
    for (guint i = 0; text && i < digits->len && g_array_index(digits, gsize, i) < strlen(text); i++)
        text[g_array_index(digits, gsize, i)] = digit;
    return text && unlink(path) == 0 && symlink(text, path) == 0;
}

static gboolean change_file(const char *path, mode_t mode, const GArray *digits, char digit)
{
    int file = chmod(path, mode | S_IWUSR) == 0 ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    gboolean changed = file >= 0;
    for (guint i = 0; changed && i < digits->len; i++)
        changed = pwrite(file, &digit, 1, (off_t)g_array_index(digits, gsize, i)) == 1;
    if (file >= 0)
        close(file);
    return chmod(path, mode) == 0 && changed;
}

void relocation_apply(const Relocation *relocation, guint place)
{
    g_autofree char *folder = relocation_place(relocation->folder, place);
    char digit = other_digit(relocation->folder, place);
    for (guint i = 0; i < relocation->files->len; i++) {
        const RelocatedFile *mentions = &g_array_index(relocation->files, RelocatedFile, i);
        g_autofree char *path = g_strconcat(folder, mentions->path, NULL);
        struct stat info;
        if (lstat(path, &info) == 0 &&
            (S_ISLNK(info.st_mode) ? change_link(path, mentions->digits, digit)
                                   : change_file(path, info.st_mode, mentions->digits, digit)))
            utimensat(AT_FDCWD, path, (struct timespec[]){info.st_atim, info.st_mtim}, AT_SYMLINK_NOFOLLOW);
    }
}
