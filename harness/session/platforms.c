#include "session/platforms.h"

#include "cuda/facts.h"
#include "matrix/pretended.h"

struct Platforms {
    const Console *console;
    GPtrArray *drivers; /* Driver; empty for `build` */
    TextList as;
};

static gboolean add_driver(Platforms *platforms, const char *spec, GError **error)
{
    g_autoptr(Driver) driver = driver_open(spec, error);
    if (!driver)
        return FALSE;
    for (guint i = 0; i < platforms->drivers->len; i++) {
        const Driver *other = platforms->drivers->pdata[i];
        if (other->library == driver->library)
            return TRUE;
        if ((other->gpus->len == 0) != (driver->gpus->len == 0))
            return error_set(error, STATUS_ENVIRONMENT, "driver %s: %s, though another driver finds a GPU",
                             other->absence ? other->name ?: "system" : spec,
                             other->absence ?: driver->absence);
        if (other->name == driver->name)
            return error_set(error, STATUS_INPUT, "%s and %s are both driver %s; give one of them",
                             other->library, driver->library, driver->name);
    }
    g_ptr_array_add(platforms->drivers, g_steal_pointer(&driver));
    return TRUE;
}

static const Driver *first_driver(const Platforms *platforms)
{
    return platforms->drivers->len ? platforms->drivers->pdata[0] : NULL;
}

gboolean platforms_can_run(const Platforms *platforms)
{
    return first_driver(platforms) && first_driver(platforms)->gpus->len > 0;
}

static const char *why_not(const Platforms *platforms)
{
    return first_driver(platforms) ? first_driver(platforms)->absence : reason_sentence(REASON_BUILD_ONLY);
}

void platforms_say_why_not(const Platforms *platforms, Cell *cell)
{
    cell_set_reason(cell, first_driver(platforms) ? REASON_NO_GPU : REASON_BUILD_ONLY, why_not(platforms));
}

static void describe_machine(const Platforms *platforms, Run *run)
{
    const Driver *driver = first_driver(platforms);
    g_array_set_size(run->gpus, 0);
    for (guint i = 0; driver && i < driver->gpus->len; i++) {
        const Gpu *gpu = &g_array_index(driver->gpus, Gpu, i);
        run_add_gpu(run, (RunGpu){gpu->name, gpu->arch, (int)gpu->count});
    }
    run->driver_release = driver && driver->cuda ? driver->release : NULL;
    run->driver_cuda = driver && driver->cuda ? facts_cuda_name(driver->cuda) : NULL;
    run->not_run = platforms_can_run(platforms) ? NULL : why_not(platforms);
}

Platforms *platforms_open(Run *run, gboolean execute, const Console *console, GError **error)
{
    g_autoptr(GArray) pretended = pretended_parse(run->as, NULL, error);
    if (!pretended)
        return NULL;
    Platforms *platforms = g_new(Platforms, 1);
    *platforms = (Platforms){console, g_ptr_array_new_with_free_func((GDestroyNotify)driver_free),
                             execute ? run->as : NULL};
    run->as_gpus = NULL;
    run->as_all = pretended_include_all(platforms->as);
    for (guint i = 0; execute && i < pretended->len; i++) {
        const Pretended *gpu = &g_array_index(pretended, Pretended, i);
        text_list_add(&run->as_gpus, gpu->product ? gpu->product->name : pretended_name(gpu->arch));
    }
    for (TextList spec = run->drivers ?: (char *[]){"system", NULL}; execute && *spec; spec++) {
        if (!add_driver(platforms, *spec, error)) {
            platforms_free(platforms);
            return NULL;
        }
    }
    describe_machine(platforms, run);
    return platforms;
}

void platforms_free(Platforms *platforms)
{
    g_ptr_array_unref(platforms->drivers);
    g_free(platforms);
}

gboolean platforms_pretend(const Platforms *platforms)
{
    return platforms->as != NULL;
}

guint platforms_driver_count(const Platforms *platforms)
{
    return platforms->drivers->len;
}

int platforms_driver_cuda(const Platforms *platforms)
{
    return platforms_can_run(platforms) ? first_driver(platforms)->cuda : 0;
}

static void add_each_gpu(GArray *list, const Platforms *platforms, Pretended as)
{
    const char *name = as.arch ? pretended_name(as.arch) : NULL;
    for (guint i = 0; i < platforms->drivers->len; i++) {
        const Driver *driver = platforms->drivers->pdata[i];
        for (guint j = 0; j < driver->gpus->len; j++)
            g_array_append_val(list,
                               ((Platform){driver, &g_array_index(driver->gpus, Gpu, j), name, as.product}));
    }
}

GArray *platforms_list_native(const Platforms *platforms)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Platform));
    add_each_gpu(list, platforms, (Pretended){0});
    return list;
}

GArray *platforms_list(const Platforms *platforms, const TargetSet *built)
{
    GArray *list = platforms_list_native(platforms);
    g_autoptr(GArray) pretended = pretended_parse(platforms->as, built, NULL);
    if (pretended_include_all(platforms->as) &&
        (!built || !built->len || !target_set_at(built, built->len - 1).arch))
        console_say(platforms->console,
                    "`--as all` adds no GPU, since archproof built no device code; name the GPUs");
    for (guint i = 0; i < pretended->len; i++)
        add_each_gpu(list, platforms, g_array_index(pretended, Pretended, i));
    return list;
}
