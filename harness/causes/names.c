#include "causes/names.h"

#include <string.h>

#include "base/regex.h"
#include "base/text.h"
#include "causes/diagnostic.h"

/* names.def has RELEASE(cuda, cccl) for each toolkit that was read, oldest first, and then
 * NAMES(added, deprecated, changed, removed, header or target, names), with a space on each side of each
 * name. */
static const struct {
    int cuda;
    const char *cccl;
} releases[] = {
#define RELEASE(...) {__VA_ARGS__},
#define NAMES(...)
#include "causes/names.def"
#undef RELEASE
#undef NAMES
};

static const struct {
    int added, deprecated, changed, removed;
    const char *place, *names;
} rows[] = {
#define RELEASE(...)
#define NAMES(...) {__VA_ARGS__},
#include "causes/names.def"
};

#define GENERIC_CUSPARSE                                                                                     \
    "Use cuSPARSE's generic API: cusparseSpMV, cusparseSpMM, cusparseSpSV, cusparseSpGEMM."

/* From NVIDIA's release notes and CCCL's migration guide. `removed` is for what names.def cannot show. */
static const struct {
    const char *pattern, *replacement;
    int removed;
} replacements[] = {
    {"^(?:texture|surface)(?:Reference)?$|^cuda(?:Bind|Unbind|Get)(?:Texture|Surface)|^<(?:cuda_)?(?:texture|"
     "surface)_",
     "Use texture objects: make a cudaTextureObject_t with cudaCreateTextureObject, and pass it to the "
     "kernel. "
     "Surfaces have cudaSurfaceObject_t.",
     0},
    {"^<nvToolsExt",
     "Include it from nvtx3/, as in <nvtx3/nvToolsExt.h>, which needs no library: drop -lnvToolsExt or "
     "CUDA::nvToolsExt.",
     0},
    {"^device:cudaDeviceSynchronize$",
     "Launch what must wait for the child kernels into the stream cudaStreamTailLaunch.", 12000},
    {"^cudaThread[A-Z]", "Use cudaDeviceSynchronize, cudaDeviceReset, cudaDeviceSetLimit and their like.", 0},
    {"^cudaDeviceProp::",
     "Ask cudaDeviceGetAttribute, as with cudaDevAttrClockRate, cudaDevAttrMemoryClockRate or "
     "cudaDevAttrComputeMode.",
     0},
    {"^cu(?:da)?Mem(?:Advise|PrefetchAsync)$",
     "From 13.0 it takes a cudaMemLocation or CUmemLocation, such as {cudaMemLocationTypeDevice, device}, in "
     "place of the device. A prefetch also takes flags, 0, before the stream.",
     0},
    {"^cuCtxCreate$", "From 13.0 its second argument is a CUctxCreateParams pointer, which may be NULL.", 0},
    {"^cu(?:da)?(?:Graph(?:Add|Remove|NodeGet)Depend|Graph(?:GetEdges|AddNode)$|Stream(?:GetCaptureInfo|"
     "UpdateCapture))",
     "From 13.0 it also takes a pointer to edge data, after the nodes, which may be NULL.", 0},
    {"^cu(?:da)?GraphInstantiate$", "From 12.0 it takes flags in place of the error node and the log.", 0},
    {"^cu(?:da)?GraphExecUpdate$", "From 12.0 it fills one structure, a cudaGraphExecUpdateResultInfo.", 0},
    {"^PFN_cu", "Use the name with the version of its interface, as in PFN_cuTensorMapEncodeTiled_v12000.",
     0},
    {"^(?:make_)?(?:double|u?long|u?longlong)4$",
     "Use the type that states its alignment, as in double4_16a, which has the same layout, or double4_32a.",
     0},
    {"^CUFFT_(?:INCOMPLETE_PARAMETER_LIST|PARSE_ERROR|LICENSE_ERROR)$",
     "cuFFT no longer returns it, so take its case out.", 0},
    {"^CUSPARSE_(?:COO|CSR)?M[VM]_ALG", "Use the CUSPARSE_SPMV_ and CUSPARSE_SPMM_ names.", 0},
    {"^cusparse(?:[SDCZ](?:csrmv|csrmm2?|csrgemm|csrs[vm]_\\w+|\\w*hyb\\w*)|\\w*HybMat\\w*|\\w*"
     "SolveAnalysisInfo\\w*)$",
     GENERIC_CUSPARSE, 11000},
    {"^cusparse[SDCZ]csr2csc$", "Use cusparseCsr2cscEx2.", 11000},
    {"^cusparse(?:[SDCZX]|Create|Destroy)[Cc]sr(?:s[vm]|gemm)2|^csr(?:s[vm]|gemm)2Info", GENERIC_CUSPARSE, 0},
    {"^cub::(?:Max|Min|Sum|Difference|Division|Equality|Inequality)$",
     "Use the functors of <cuda/functional>: cuda::maximum<>, cuda::minimum<>, cuda::std::plus<>, "
     "cuda::std::equal_to<> and their like.",
     0},
    {"^cub::(?:Transform|Counting|Constant|Discard)\\w+Iterator$|^<cub/iterator/"
     "(?:transform|counting|constant|discard)",
     "Use thrust::transform_iterator, counting_iterator, constant_iterator or discard_iterator.", 0},
    {"^cub::(?:LaneId|WarpId|LaneMask\\w+)$",
     "Use cuda::ptx::get_sreg_laneid() and its like, from <cuda/ptx>.", 0},
    {"^cub::(?:CTA_SYNC|WARP_(?:SYNC|ANY|ALL|BALLOT)|SHFL_)",
     "Use __syncthreads(), __syncwarp(), __ballot_sync() and the other intrinsics.", 0},
    {"^cub::(?:If|Equals|EnableIf|Is(?:Pointer|Volatile)|RemoveQualifiers|Int2Type)$",
     "Use the traits of <cuda/std/type_traits>, such as conditional_t, is_same and integral_constant.", 0},
    {"^cub::DivideAndRoundUp$|^CUB_(?:QUOTIENT|ROUND)_",
     "Use cuda::ceil_div or cuda::round_up, from <cuda/cmath>.", 0},
    {"^CUB_M(?:AX|IN)$", "Use cuda::std::max or cuda::std::min.", 0},
    {"^cub::GridBarrier|^<cub/grid/grid_barrier", "Use cooperative_groups::this_grid().sync().", 0},
    {"^thrust::(?:unary|binary)_function$", "Take the base class out: Thrust needs none.", 0},
    {"^thrust::(?:identity|optional|nullopt|void_t|remove_cvref)|^<thrust/(?:optional|limits)",
     "Use the one of the same name in cuda::std.", 0},
    {"^thrust::not[12]$", "Use cuda::std::not_fn.", 0},
    {"^thrust::(?:async|(?:device_)?(?:future|event))|^<thrust/(?:async/|future|event)",
     "Use the plain algorithm with thrust::cuda::par_nosync.", 0},
    {"^<thrust/system/cuda/experimental/pinned_allocator.h>$",
     "Use thrust::mr::stateless_resource_allocator over thrust::cuda::universal_host_pinned_memory_resource.",
     12000},
};

static Name *look_up(const char *name)
{
    Name *found = g_new0(Name, 1);
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    gsize row = 0;
    while (row < G_N_ELEMENTS(rows) && !strstr(rows[row].names, word))
        row++;
    gboolean listed = row < G_N_ELEMENTS(rows);
    if (listed)
        *found = (Name){
            .added = rows[row].added,
            .deprecated = rows[row].deprecated,
            .changed = rows[row].changed,
            .removed = rows[row].removed,
        };
    if (listed && *rows[row].place)
        *(g_str_has_prefix(name, "ptx:") ? &found->target : &found->header) = rows[row].place;
    for (gsize i = 0; i < G_N_ELEMENTS(replacements) && !found->replacement; i++) {
        if (regex_matches(name, replacements[i].pattern)) {
            found->replacement = replacements[i].replacement;
            found->removed = listed ? found->removed : replacements[i].removed;
        }
    }
    found->name = listed || found->removed ? text_intern(name) : NULL;
    return found;
}

/* The search is slow, and the cells of one fault all ask for the same names. */
gboolean names_find(const char *name, Name *found)
{
    static GHashTable *known;
    known = known ?: g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(known, name))
        g_hash_table_insert(known, (char *)text_intern(name), look_up(name));
    *found = *(const Name *)g_hash_table_lookup(known, name);
    return found->name != NULL;
}

gboolean name_is_cccl(const Name *name)
{
    return regex_matches(name->name,
                         "^(?:cub|thrust|cuda)::|^(?:CUB|THRUST|CCCL)_|^<(?:cub|thrust|cuda|nv)/");
}

const char *names_cccl_of(int cuda)
{
    for (gsize i = 0; i < G_N_ELEMENTS(releases); i++)
        if (releases[i].cuda == cuda)
            return releases[i].cccl;
    return NULL;
}

int names_toolkit_of_cccl(const char *version)
{
    gsize i = G_N_ELEMENTS(releases) - 1;
    while (i > 0 && version_compare(releases[i].cccl, version) > 0)
        i--;
    return releases[i].cuda;
}

int names_toolkit_before(int cuda)
{
    int before = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(releases) && releases[i].cuda < cuda; i++)
        before = releases[i].cuda;
    return before;
}
