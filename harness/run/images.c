#include "run/images.h"

#include "cuda/fatbin.h"
#include "inspect/slice.h"

/* Linked -rdc code keeps its PTX apart, for the driver to link. Slicing cannot make the driver choose that
 * over the linked cubins, so it counts only in a binary that was built for the target alone. */
static GPtrArray *find_fatbins(const Request *request, gboolean *relocatable, Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    GPtrArray *fatbins = slice_fatbins(request->binary, FATBIN_SECTION, request->target, &error);
    *relocatable = fatbins && fatbins->len == 0 && request->target.ptx && !*request->slice;
    if (*relocatable) {
        g_ptr_array_unref(fatbins);
        fatbins = slice_fatbins(request->binary, FATBIN_RELOCATABLE_SECTION, request->target, &error);
    }
    if (!fatbins) {
        attempt_fault(attempt, error->message);
    } else if (fatbins->len == 0) {
        attempt_end(attempt, OUTCOME_NO_LOAD, "the binary holds no %s image", target_name(request->target));
        g_clear_pointer(&fatbins, g_ptr_array_unref);
    }
    return fatbins;
}

gboolean images_slice(const Request *request, Attempt *attempt)
{
    gboolean relocatable;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) fatbins = find_fatbins(request, &relocatable, attempt);
    return fatbins &&
           (!*request->slice || slice_write(request->binary, request->target, request->slice, &error) >= 0 ||
            attempt_fault(attempt, error->message));
}

static CuResult load_module(GBytes *fatbin)
{
    void *module = NULL;
    CuResult result = cu.module_load(&module, g_bytes_get_data(fatbin, NULL));
    return result ? result : cu.module_unload(module);
}

/* The link is not completed, since it may need libraries that only the program's runtime brings. */
static CuResult compile_for_link(GBytes *fatbin)
{
    void *link = NULL;
    CuResult result = cu.link_create(0, NULL, NULL, &link);
    if (result)
        return result;
    result = cu.link_add(link, CU_LINK_FATBIN, g_bytes_get_data(fatbin, NULL), g_bytes_get_size(fatbin), NULL,
                         0, NULL, NULL);
    cu.link_destroy(link);
    return result;
}

gboolean images_load(Context *context, const Request *request, Attempt *attempt)
{
    gboolean relocatable;
    g_autoptr(GPtrArray) fatbins = find_fatbins(request, &relocatable, attempt);
    if (!fatbins)
        return FALSE;
    gint64 start = g_get_monotonic_time();
    for (guint i = 0; i < fatbins->len; i++) {
        CuResult result = (relocatable ? compile_for_link : load_module)(fatbins->pdata[i]);
        if (result)
            return context_fail(context, attempt, (int)result, driver_api_describe(result));
    }
    attempt->load_ms = (double)(g_get_monotonic_time() - start) / 1000;
    attempt->crowded = context_is_crowded();
    return TRUE;
}
