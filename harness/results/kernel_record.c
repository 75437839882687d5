#include "results/kernel_record.h"

#include "results/record.h"

static const char *const bodies[] = {[PTX_BODY_EMPTY] = "empty", [PTX_BODY_TRAPS] = "traps", NULL};

#define MEMBER(member, kind) NULL, #member, offsetof(KernelFigures, member), FIELD_##kind, FALSE
static const Field fields[] = {
    {MEMBER(name, TEXT), NULL},
    {MEMBER(body, ENUM), bodies},
    {MEMBER(registers, INT), NULL},
    {MEMBER(shared_bytes, INT), NULL},
    {MEMBER(spill_bytes, INT), NULL},
    {MEMBER(launch_bound, INT), NULL},
    {0},
};

void kernel_record_write(json_t *record, const KernelFigures *kernels)
{
    json_t *list = kernels ? json_array() : NULL;
    for (; kernels && kernels->name; kernels++) {
        json_t *kernel = json_object();
        record_write(kernel, fields, kernels);
        if (kernels->code)
            json_object_set_new_nocheck(kernel, "code",
                                        json_sprintf("%016" G_GINT64_MODIFIER "x", kernels->code));
        json_array_append_new(list, kernel);
    }
    if (list)
        json_object_set_new_nocheck(json_object_get(record, "build"), "kernels", list);
}

gboolean kernel_record_read(const json_t *record, const KernelFigures **kernels, GError **error)
{
    const json_t *list = json_object_get(json_object_get(record, "build"), "kernels");
    if (!json_is_array(list))
        return !list || json_is_null(list) || record_refuse("cell", "kernels", list, error);
    g_autoptr(GArray) figures = g_array_new(FALSE, FALSE, sizeof(KernelFigures));
    for (size_t i = 0; i < json_array_size(list); i++) {
        KernelFigures kernel = {0};
        if (!record_read(json_array_get(list, i), fields, &kernel, "kernel", error))
            return FALSE;
        if (!kernel.name)
            return record_refuse("kernel", "name", NULL, error);
        kernel.code = g_ascii_strtoull(json_get_text(json_array_get(list, i), "code") ?: "0", NULL, 16);
        g_array_append_val(figures, kernel);
    }
    *kernels = kernels_intern(g_steal_pointer(&figures));
    return TRUE;
}
