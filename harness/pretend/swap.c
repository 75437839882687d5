#include "pretend/swap.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "build/ptx_store.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "cuda/ptx.h"
#include "inspect/image.h"
#include "pretend/embedded.h"
#include "pretend/fatbins.h"
#include "pretend/ptxas_options.h"
#include "pretend/rewrite.h"
#include "pretend/swap_answer.h"

enum { CU_NO_IMAGE = 209, CU_INVALID_PTX = 218, CU_PTX_TOO_NEW = 222 };

/* A cubin's PTX is in the store, or is shipped beside it. Where there is PTX, it also sets `options`. */
static GBytes *source_of(const Swapper *swapper, const Fatbin *fatbin, const Image *image, GBytes *content,
                         GPtrArray **options)
{
    Image shipped = *image;
    GBytes *stored = image->kind == IMAGE_PTX ? NULL : ptx_store_find(swapper->ptx_store, content);
    GBytes *ptx = image->kind == IMAGE_PTX ? g_bytes_ref(content) : stored;
    if (!ptx && fatbin_find(fatbin, IMAGE_PTX, target_as_ptx(image->target), &shipped))
        ptx = image_unpack(&shipped);
    if (ptx)
        *options = ptxas_options_of(image, content, ptx, stored ? NULL : &shipped);
    return ptx;
}

static Target real_target(const Swapper *swapper)
{
    return target_of_arch(swapper->gpu);
}

static gboolean runs_here(const Swapper *swapper, const Image *image)
{
    return image->kind == IMAGE_CUBIN && load_predict(image->target, 0, swapper->gpu, 0) == LOAD_CUBIN;
}

static const char *file_name(const Answer *answer)
{
    if (g_strcmp0(answer->file, answer->swapper->code) == 0)
        return "the binary";
    return *answer->file ? basename(answer->file) : "code that was made or read at run time";
}

static gboolean refuse(Answer *answer)
{
    return answer_conclude(answer, SWAP_REFUSED, CU_NO_IMAGE,
                           "no kernel image is available for that GPU in %s", file_name(answer));
}

static gboolean lack_ptx(Answer *answer, const Image *image)
{
    return answer_conclude(
        answer, SWAP_IMPOSSIBLE, 0,
        "%s has a cubin for %s, and not the PTX that it was made from; build it with -lineinfo "
        "or with PTX for %s, or as a part of the project",
        file_name(answer), target_name(image->target), target_name(target_as_ptx(image->target)));
}

typedef struct {
    GHashTable *archs;
    int arch;
} PtxArch;

static void note_arch(const char *name, PtxBody body G_GNUC_UNUSED, gpointer data)
{
    g_hash_table_insert(((PtxArch *)data)->archs, g_strdup(name), GINT_TO_POINTER(((PtxArch *)data)->arch));
}

/* Where the other GPU would compile PTX, its figures, or its refusal, come from assembling that for it. */
static gboolean compile_as_other(Answer *answer, GBytes *ptx, Target target, GPtrArray *options)
{
    const Swapper *swapper = answer->swapper;
    if (swapper->as == FACTS_FUTURE_ARCH)
        return TRUE;
    Target cubin = {(guint16)swapper->as, target.suffix, 0};
    const Assembly *assembly =
        assembler_assemble(swapper->assembler, ptx, cubin, FALSE, words_strv(options), TRUE);
    assembler_wait(swapper->assembler);
    if (assembly->cubin)
        kernel_table_read_cubin(answer->kernels, span_of_bytes(assembly->cubin), swapper->as);
    return !assembly->lacking || answer_conclude(answer, SWAP_REFUSED, CU_INVALID_PTX,
                                                 "the PTX in %s does not compile for that GPU: %s",
                                                 file_name(answer), assembly->failure);
}

/* Whether it reads memory in a way that is meant to see what another block writes. */
static gboolean may_wait(Span ptx)
{
    static const char *const signs[] = {"atom.", ".volatile",    ".acquire", ".relaxed",
                                        ".cv.",  "ld.global.cg", "membar",   "fence."};
    for (gsize i = 0; i < G_N_ELEMENTS(signs); i++)
        if (span_after(ptx, signs[i]).data)
            return TRUE;
    return FALSE;
}

/* `image` is that PTX, or was made from it. Without `keep`, the work only goes to the cache. */
static gboolean add_ptx(Answer *answer, const Image *image, GBytes *ptx, GPtrArray *options,
                        gboolean relocatable, gboolean keep)
{
    const Swapper *swapper = answer->swapper;
    Target target;
    int isa;
    Span text = span_of_bytes(ptx);
    if (!ptx_read_header((const char *)text.data, text.size, &target, &isa))
        return lack_ptx(answer, image);
    if (keep)
        ptx_visit_kernels((const char *)text.data, text.size, note_arch,
                          &(PtxArch){answer->ptx_archs, target.arch});
    answer->swap.reads_sm_id |= span_after(text, "%smid").data || span_after(text, "%nsmid").data;
    answer->swap.never_waits = (answer->swap.never_waits || !answer->pieces->len) && !may_wait(text);
    if (image->kind == IMAGE_PTX && !relocatable && !compile_as_other(answer, ptx, target, options))
        return FALSE;
    Target stand_in = ptx_stand_in_target(target, swapper->gpu);
    answer->target = stand_in.suffix ? stand_in : answer->target;
    /* A limit on a kernel's registers would also have to fit the functions that it is linked to. */
    Piece piece = {.ptx = ptx_retarget(ptx, swapper->gpu, relocatable ? NULL : answer->kernels),
                   .options = g_ptr_array_ref(options)};
    piece.assembly =
        assembler_assemble(swapper->assembler, piece.ptx, stand_in, relocatable, words_strv(options), keep);
    g_array_append_val(answer->pieces, piece);
    return TRUE;
}

/* Of the helpers that have the same PTX, one assembles it and the others then find that in the cache. */
static int wait_for_turn(const Swapper *swapper, GBytes *ptx)
{
    g_autofree char *path = g_strdup_printf(
        "%s/%.3s.turn", swapper->folder, digest_of(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx)).hex);
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    flock(lock, LOCK_EX);
    return lock;
}

/* A linked cubin has the PTX of only those inputs that had theirs, which shows in what is then missing. */
static gboolean add_embedded(Answer *answer, const Image *image, GBytes *cubin, gboolean *relocatable)
{
    gboolean linked;
    g_autoptr(GPtrArray) texts = embedded_ptx(cubin, &linked);
    if (!texts->len)
        return lack_ptx(answer, image);
    g_autoptr(GPtrArray) options = ptxas_options_of(image, cubin, texts->pdata[0], image);
    answer->needs_runtime = linked && !*relocatable;
    *relocatable |= linked;
    int lock = wait_for_turn(answer->swapper, texts->pdata[0]);
    gboolean added = TRUE;
    for (guint i = 0; added && i < texts->len; i++)
        added = add_ptx(answer, image, texts->pdata[i], options, *relocatable, TRUE);
    assembler_wait(answer->swapper->assembler);
    close(lock);
    g_autoptr(KernelTable) kernels = kernel_table_new();
    image_add_kernels(image, kernels);
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(kernels, NULL);
    for (char **name = names; added && *name; name++)
        added = g_hash_table_contains(answer->ptx_archs, *name) || strstr(*name, "_cuda_device_runtime_") ||
                lack_ptx(answer, image);
    return added;
}

/* It may find that the image has to be linked. */
static gboolean add_image(Answer *answer, const Fatbin *fatbin, const Image *image, gboolean *relocatable)
{
    const Swapper *swapper = answer->swapper;
    const ToolkitFacts *reader = facts_toolkit(swapper->driver);
    if (reader && image->isa > reader->ptx_isa)
        return answer_conclude(answer, SWAP_REFUSED, CU_PTX_TOO_NEW,
                               "the PTX in %s was compiled with an unsupported toolchain", file_name(answer));
    g_autoptr(GBytes) content = image_unpack(image);
    g_autoptr(GPtrArray) options = NULL;
    g_autoptr(GBytes) ptx = content ? source_of(swapper, fatbin, image, content, &options) : NULL;
    if (ptx)
        return add_ptx(answer, image, ptx, options, *relocatable, TRUE);
    return content ? add_embedded(answer, image, content, relocatable) : lack_ptx(answer, image);
}

/* The fatbins from `first` on. `linked` is the cubin that the other GPU would load, or NULL if its driver
 * would link them. */
static gboolean add_inputs(Answer *answer, const GArray *fatbins, guint first, const Image *linked)
{
    const Swapper *swapper = answer->swapper;
    gboolean any = FALSE;
    for (guint i = first; i < fatbins->len; i++) {
        const Fatbin *fatbin = &g_array_index(fatbins, Fatbin, i);
        Image image, lto;
        g_autoptr(GBytes) native = fatbin_choose(fatbin, swapper->gpu, &image) ? image_unpack(&image) : NULL;
        if (native && image.kind == IMAGE_CUBIN && cubin_is_device_runtime(native)) {
            g_array_append_val(answer->pieces, ((Piece){.cubin = g_steal_pointer(&native)}));
            continue;
        }
        gboolean found = fatbin_choose(fatbin, linked ? linked->target.arch : swapper->as, &image);
        if (fatbin_find(fatbin, IMAGE_LTO, TARGET_HOST, &lto) &&
            (!found || (linked && image.target.arch != linked->target.arch)))
            return answer_conclude(answer, SWAP_IMPOSSIBLE, 0,
                                   "%s was made by link-time optimisation, which leaves no PTX",
                                   file_name(answer));
        if (found && !add_image(answer, fatbin, &image, &(gboolean){TRUE}))
            return FALSE;
        any |= found;
    }
    if (any || !linked)
        return any || (!first && answer->pieces->len) || refuse(answer);
    return answer_conclude(answer, SWAP_IMPOSSIBLE, 0, "%s lacks the inputs of its device link",
                           file_name(answer));
}

/* Waits for them, and lists the cubins of those that have one. */
static gboolean assemble_pieces(Answer *answer, GPtrArray *cubins)
{
    const Swapper *swapper = answer->swapper;
    assembler_wait(swapper->assembler);
    for (guint i = 0; i < answer->pieces->len; i++) {
        const Piece *piece = &g_array_index(answer->pieces, Piece, i);
        if (piece->assembly && piece->assembly->failure)
            return answer_conclude(answer, piece->assembly->lacking ? SWAP_GPU_LACKS : SWAP_IMPOSSIBLE, 0,
                                   "its PTX does not assemble for %s: %s", target_name(real_target(swapper)),
                                   piece->assembly->failure);
        GBytes *cubin = piece->assembly ? piece->assembly->cubin : piece->cubin;
        if (cubin)
            g_ptr_array_add(cubins, cubin);
        else if (piece->options->len)
            return answer_conclude(
                answer, SWAP_IMPOSSIBLE, 0,
                "%s was assembled with options, and there is no ptxas for %s to give them to",
                file_name(answer), target_name(real_target(swapper)));
    }
    return TRUE;
}

static gboolean join_pieces(Answer *answer, gboolean relocatable)
{
    const Swapper *swapper = answer->swapper;
    g_autoptr(GPtrArray) cubins = g_ptr_array_new();
    if (!assemble_pieces(answer, cubins))
        return FALSE;
    const Piece *first = &g_array_index(answer->pieces, Piece, 0);
    const Assembly *whole = relocatable ? NULL : first->assembly;
    if (relocatable && cubins->len == answer->pieces->len)
        whole = assembler_link(swapper->assembler, cubins, answer->target, answer->needs_runtime);
    assembler_wait(swapper->assembler);
    if (whole && whole->failure)
        return answer_conclude(answer, SWAP_IMPOSSIBLE, 0, "its code does not link for %s: %s",
                               target_name(real_target(swapper)), whole->failure);
    if (whole && (!relocatable || whole->cubin)) {
        g_ptr_array_add(answer->images, g_bytes_ref(whole->cubin ?: first->ptx));
        return TRUE;
    }
    g_ptr_array_add(answer->images, fatbin_for_linking(NULL, FALSE, 0));
    for (guint i = 0; i < answer->pieces->len; i++)
        g_ptr_array_add(answer->images, fatbin_for_linking(first[i].ptx ?: first[i].cubin,
                                                           first[i].ptx != NULL, swapper->gpu));
    return TRUE;
}

/* Code with an instruction that the real GPU lacks still loads, without the kernels that have it. So the
 * others run, and what the other GPU would refuse of any launch is still refused. */
static gboolean hollow_out(Answer *answer)
{
    Piece *piece = &g_array_index(answer->pieces, Piece, 0);
    const Assembly *assembly = piece->assembly;
    if (answer->swap.result != SWAP_GPU_LACKS || answer->outside)
        return FALSE;
    /* ptxas may stop before it has listed them all. */
    for (GBytes *less;
         assembly->lacking && (less = ptx_hollow_out(piece->ptx, assembly->lacking, answer->hollow));) {
        gboolean same = g_bytes_equal(less, piece->ptx);
        g_bytes_unref(piece->ptx);
        piece->ptx = less;
        if (same)
            break;
        assembly = assembler_assemble(answer->swapper->assembler, less, answer->target, FALSE,
                                      words_strv(piece->options), TRUE);
        assembler_wait(answer->swapper->assembler);
    }
    if (assembly->cubin) {
        answer->swap.result = SWAP_DONE;
        g_ptr_array_add(answer->images, g_bytes_ref(assembly->cubin));
    }
    return assembly->cubin != NULL;
}

/* nvcc's link step adds such a fatbin to every program, for whatever arch is its default. */
static gboolean defines_nothing(const GArray *fatbins)
{
    for (guint i = 0; i < fatbins->len; i++) {
        g_autoptr(GArray) images = fatbin_images(&g_array_index(fatbins, Fatbin, i));
        for (guint j = 0; j < images->len; j++) {
            g_autoptr(ImageContent) content = image_read(&g_array_index(images, Image, j));
            if (!content || !content->empty)
                return FALSE;
        }
    }
    return TRUE;
}

/* All that a lone program loads is its own. */
static gboolean is_third_party(const Answer *answer, const GArray *fatbins)
{
    const Swapper *swapper = answer->swapper;
    gboolean outside = swapper->code && g_file_test(swapper->code, G_FILE_TEST_IS_DIR) && *answer->file &&
                       !files_is_inside(answer->file, swapper->code);
    for (guint i = 0; outside && i < fatbins->len; i++)
        outside = !fatbin_is_stored(&g_array_index(fatbins, Fatbin, i), swapper->as, swapper->ptx_store);
    return outside;
}

/* The first fatbin is what the program loads. The rest are the inputs of its device link. */
static gboolean work_out(Answer *answer, const GArray *fatbins)
{
    const Swapper *swapper = answer->swapper;
    const Fatbin *fatbin = &g_array_index(fatbins, Fatbin, 0);
    g_autoptr(GArray) images = fatbin_images(fatbin);
    if (images->len == 0 && !fatbin->entries.data)
        return answer_conclude(answer, SWAP_IMPOSSIBLE, 0,
                               "it loads something that is no fatbin, cubin or PTX");
    Image image;
    gboolean found = fatbin_choose(fatbin, swapper->as, &image),
             has_cubin = found && image.kind == IMAGE_CUBIN;
    g_autoptr(GBytes) cubin = has_cubin ? image_unpack(&image) : NULL;
    if (cubin)
        kernel_table_read_cubin(answer->kernels, span_of_bytes(cubin), image.target.arch);
    if (swapper->as == swapper->gpu || (g_hash_table_size(answer->kernels) == 0 && defines_nothing(fatbins)))
        return TRUE;
    answer->swap.binary_arch = has_cubin ? image.target.arch : swapper->as % FACTS_FUTURE_ARCH;
    if (cubin && runs_here(swapper, &image)) {
        g_ptr_array_add(answer->images, g_bytes_new(g_bytes_get_data(cubin, NULL), g_bytes_get_size(cubin)));
        return TRUE;
    }
    if (fatbins->len > 1)
        return add_inputs(answer, fatbins, 1, has_cubin ? &image : NULL) && join_pieces(answer, TRUE);
    if (!found && (fatbin_find(fatbin, IMAGE_LTO, TARGET_HOST, &image) ||
                   fatbin_find(fatbin, IMAGE_OTHER, TARGET_HOST, &image)))
        return answer_conclude(answer, SWAP_IMPOSSIBLE, 0, "%s has code that is neither a cubin nor PTX",
                               file_name(answer));
    gboolean relocatable = FALSE;
    return found ? add_image(answer, fatbin, &image, &relocatable) &&
                       (join_pieces(answer, relocatable) || (!relocatable && hollow_out(answer)))
                 : refuse(answer);
}

/* The driver compiles PTX itself, so that the options of the link hold for it. The device runtime has code
 * for the real GPU, and is left as it is. */
static gboolean work_out_input(Answer *answer, const GArray *fatbins)
{
    const Fatbin *fatbin = &g_array_index(fatbins, Fatbin, 0);
    g_autoptr(GArray) images = fatbin_images(fatbin);
    g_autoptr(GPtrArray) cubins = g_ptr_array_new();
    if (images->len == 0)
        return answer_conclude(answer, SWAP_IMPOSSIBLE, 0, "it links something that holds no cubin or PTX");
    if (!add_inputs(answer, fatbins, 0, NULL) || !assemble_pieces(answer, cubins))
        return FALSE;
    gboolean swapped = FALSE;
    for (guint i = 0; i < answer->pieces->len; i++) {
        const Piece *piece = &g_array_index(answer->pieces, Piece, i);
        swapped |= piece->ptx != NULL;
        g_ptr_array_add(answer->images, g_bytes_ref(piece->ptx && piece->options->len ? piece->assembly->cubin : piece->ptx ?: piece->cubin));
    }
    if (!swapped)
        g_ptr_array_set_size(answer->images, 0);
    return TRUE;
}

gboolean swap_answer(const Swapper *swapper, const char *question, const char *path, const char *file,
                     GError **error)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(question, FALSE, error);
    if (!mapped)
        return FALSE;
    g_autoptr(GArray) fatbins = fatbins_in(span_of_file(mapped));
    gboolean is_input = strcmp(file, SWAP_LINK_INPUT) == 0;
    g_autoptr(Answer) answer = answer_new(swapper, is_input ? "" : file);
    answer->outside = is_third_party(answer, fatbins);
    (is_input ? work_out_input : work_out)(answer, fatbins);
    if ((answer->swap.result == SWAP_IMPOSSIBLE || answer->swap.result == SWAP_GPU_LACKS) && answer->outside)
        answer->swap.result = SWAP_THIRD_PARTY;
    return answer_write(answer, path, error);
}

/* What `add_image` will ask for. */
static void prepare_fatbin(const Fatbin *fatbin, gboolean relocatable, gpointer data)
{
    const Swapper *swapper = data;
    Image image;
    if (!fatbin_choose(fatbin, swapper->as, &image) || runs_here(swapper, &image) ||
        !fatbin_is_stored(fatbin, swapper->as, swapper->ptx_store))
        return;
    g_autoptr(GBytes) content = image_unpack(&image);
    g_autoptr(GPtrArray) options = NULL;
    g_autoptr(GBytes) ptx = content ? source_of(swapper, fatbin, &image, content, &options) : NULL;
    g_autoptr(Answer) answer = answer_new(swapper, "");
    if (ptx && image.kind == IMAGE_CUBIN)
        kernel_table_read_cubin(answer->kernels, span_of_bytes(content), image.target.arch);
    if (ptx)
        add_ptx(answer, &image, ptx, options, relocatable, FALSE);
}

void swap_prepare(const Swapper *swapper)
{
    fatbins_visit(swapper->code, FALSE, prepare_fatbin, (gpointer)swapper);
    assembler_wait(swapper->assembler);
}

/* What `add_embedded` will ask for. A kernel that does not fix its block has to wait for its cubin's
 * registers. */
void swap_ahead(const Swapper *swapper, const char *path, const char *arguments)
{
    g_autofree char *text = NULL;
    if (swapper->as == swapper->gpu || !g_file_get_contents(path, &text, NULL, NULL) ||
        !strstr(text, ".reqntid"))
        return;
    g_autoptr(GBytes) ptx = embedded_tidy(span_of_text(text));
    g_autoptr(GPtrArray) options = ptxas_options_in(span_of_text(arguments));
    g_autoptr(Answer) answer = answer_new(swapper, "");
    int lock = wait_for_turn(swapper, ptx);
    add_ptx(answer, &(Image){.kind = IMAGE_CUBIN}, ptx, options, FALSE, FALSE);
    assembler_wait(swapper->assembler);
    close(lock);
}
