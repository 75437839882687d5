#include "build/ptx_store.h"

#include <string.h>
#include <zstd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/regex.h"
#include "cuda/flags.h"

#define OPTIONS_LINE "// ptxas"

/* A fatbin pads its cubins with zeros. */
static char *path_for(const char *store, const char *cubin, gsize size)
{
    while (size > 0 && cubin[size - 1] == 0)
        size--;
    return g_strdup_printf("%s/%s.ptx.zst", store, digest_of(cubin, size).hex);
}

/* A first line for the PTX, since a cubin before CUDA 13 does not tell its options. */
static GString *options_line(char *const *nvcc)
{
    GString *line = g_string_new(OPTIONS_LINE);
    for (char *const *word = nvcc; *word; word += flag_read(word).length) {
        Flag flag = flag_read(word);
        gboolean valued = regex_matches(*word, "^--?(fmad|maxrregcount)(=|$)");
        if (g_strcmp0(flag.name, "-Xptxas") == 0)
            g_string_append_printf(line, " %s", flag.value);
        else if (valued)
            g_string_append_printf(line, " %s %s", *word, strchr(*word, '=') ? "" : word[1] ?: "");
    }
    g_strdelimit(line->str, ",\n\"", ' ');
    return g_string_append_c(line, '\n');
}

Span ptx_store_options(GBytes *ptx)
{
    Span text = span_of_bytes(ptx);
    const guint8 *end = span_starts_with(text, OPTIONS_LINE) ? memchr(text.data, '\n', text.size) : NULL;
    return end ? span_after((Span){text.data, (gsize)(end - text.data)}, OPTIONS_LINE) : (Span){0};
}

gboolean ptx_store_add(const char *store, const char *cubin, const char *ptx, char *const *nvcc,
                       GError **error)
{
    g_autofree char *code = NULL, *text = NULL;
    gsize code_size, text_size;
    if (!g_file_get_contents(cubin, &code, &code_size, error) ||
        !g_file_get_contents(ptx, &text, &text_size, error) || !files_make_folder(store, error))
        return FALSE;
    g_autoptr(GString) whole = g_string_append_len(options_line(nvcc), text, (gssize)text_size);
    gsize room = ZSTD_compressBound(whole->len);
    g_autofree char *packed = g_malloc(room), *path = path_for(store, code, code_size);
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, TRUE);
    gsize size = ZSTD_compress2(packer, packed, room, whole->str, whole->len);
    ZSTD_freeCCtx(packer);
    return ZSTD_isError(size)
               ? error_set(error, STATUS_ENVIRONMENT, "cannot pack %s: %s", ptx, ZSTD_getErrorName(size))
               : files_write(path, packed, size, 0666, error);
}

/* k.compute_80.cubin comes from k.compute_80.ptx, k.compute_75.sm_86.cubin from k.compute_75.ptx, and
 * k.sm_80.cubin from k.ptx. NULL for a device link's cubin. */
static char *source_of(const char *cubin)
{
    g_autofree char *stem = g_strndup(cubin, strlen(cubin) - strlen(".cubin"));
    g_autofree char *ptx = g_strconcat(stem, ".ptx", NULL);
    char *arch = strrchr(stem, '.');
    if (!g_file_test(ptx, G_FILE_TEST_EXISTS) && arch && g_str_has_prefix(arch, ".sm_"))
        memcpy(ptx + (arch - stem), ".ptx", sizeof ".ptx");
    return g_file_test(ptx, G_FILE_TEST_EXISTS) ? g_steal_pointer(&ptx) : NULL;
}

gboolean ptx_store_add_kept(const char *store, const char *kept, char *const *nvcc, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(kept);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *cubin = g_build_filename(kept, names->pdata[i], NULL);
        g_autofree char *ptx = g_str_has_suffix(cubin, ".cubin") ? source_of(cubin) : NULL;
        if (ptx && !ptx_store_add(store, cubin, ptx, nvcc, error))
            return FALSE;
    }
    return TRUE;
}

GBytes *ptx_store_find(const char *store, GBytes *cubin)
{
    g_autofree char *path =
        store ? path_for(store, g_bytes_get_data(cubin, NULL), g_bytes_get_size(cubin)) : NULL;
    g_autofree char *packed = NULL;
    gsize size;
    if (!path || !g_file_get_contents(path, &packed, &size, NULL))
        return NULL;
    guint64 room = ZSTD_getFrameContentSize(packed, size);
    g_autofree char *text = room <= G_MAXINT ? g_try_malloc(room) : NULL;
    if (!text || ZSTD_decompress(text, room, packed, size) != room)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&text), room);
}
