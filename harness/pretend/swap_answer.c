#include "pretend/swap_answer.h"

#include "base/files.h"
#include "base/text.h"

static void clear_piece(gpointer data)
{
    Piece *piece = data;
    g_bytes_unref(piece->ptx);
    g_bytes_unref(piece->cubin);
    g_clear_pointer(&piece->options, g_ptr_array_unref);
}

Answer *answer_new(const Swapper *swapper, const char *file)
{
    Answer *answer = g_new(Answer, 1);
    *answer = (Answer){.swapper = swapper,
                       .file = file,
                       .target = target_of_arch(swapper->gpu),
                       .kernels = kernel_table_new(),
                       .ptx_archs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .hollow = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .pieces = g_array_new(FALSE, FALSE, sizeof(Piece)),
                       .images = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    g_array_set_clear_func(answer->pieces, clear_piece);
    return answer;
}

void answer_free(Answer *answer)
{
    g_hash_table_unref(answer->kernels);
    g_hash_table_unref(answer->ptx_archs);
    g_hash_table_unref(answer->hollow);
    g_array_unref(answer->pieces);
    g_ptr_array_unref(answer->images);
    g_free(answer);
}

gboolean answer_conclude(Answer *answer, SwapResult result, int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(answer->swap.why, sizeof answer->swap.why, format, arguments);
    va_end(arguments);
    answer->swap.result = result;
    answer->swap.error = error;
    return FALSE;
}

static guint64 append_aligned(GByteArray *bytes, const void *data, gsize size)
{
    static const guint8 zeros[16];
    guint64 offset = bytes->len;
    g_byte_array_append(g_byte_array_append(bytes, data, (guint)size), zeros,
                        sizeof zeros - bytes->len % sizeof zeros);
    return offset;
}

gboolean answer_write(Answer *answer, const char *path, GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, g_hash_table_size(answer->kernels) ? answer->kernels : answer->ptx_archs);
    for (gpointer name; g_hash_table_iter_next(&each, &name, NULL);)
        words_add(names, name, NULL);
    words_sort(names);
    answer->swap.kernels = names->len;
    answer->swap.images = answer->images->len;

    gsize place = sizeof(ShimSwap),
          size = place + names->len * sizeof(ShimKernel) + answer->images->len * sizeof(guint64);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autofree void *tables = memcpy(g_malloc0(size), &answer->swap, sizeof(ShimSwap));
    append_aligned(bytes, tables, size);
    for (guint i = 0; i < names->len; i++, place += sizeof(ShimKernel)) {
        const char *name = names->pdata[i];
        const KernelFigures *figures = g_hash_table_lookup(answer->kernels, name) ?: &(KernelFigures){0};
        ShimKernel kernel = {append_aligned(bytes, name, strlen(name)),
                             figures->registers,
                             figures->shared_bytes,
                             figures->launch_bound,
                             GPOINTER_TO_INT(g_hash_table_lookup(answer->ptx_archs, name)),
                             g_hash_table_contains(answer->hollow, name)};
        memcpy(bytes->data + place, &kernel, sizeof kernel);
    }
    for (guint i = 0; i < answer->images->len; i++, place += sizeof(guint64)) {
        Span image = span_of_bytes(answer->images->pdata[i]);
        guint64 offset = append_aligned(bytes, image.data, image.size);
        memcpy(bytes->data + place, &offset, sizeof offset);
    }
    return files_write(path, bytes->data, bytes->len, 0666, error);
}
