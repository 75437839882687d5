#include "inspect/binary.h"

#include "base/text.h"

static void group_free(FatbinGroup *group)
{
    g_array_unref(group->targets);
    g_array_unref(group->zstd);
    g_ptr_array_unref(group->kernels);
    g_ptr_array_unref(group->members);
    g_free(group);
}

Binary *binary_new(const char *path)
{
    Binary *binary = g_new0(Binary, 1);
    binary->path = g_strdup(path);
    binary->needs = words_new();
    binary->counts = g_array_new(FALSE, FALSE, sizeof(ImageCount));
    binary->groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_free);
    binary->link_targets = target_set_new();
    return binary;
}

void binary_free(Binary *binary)
{
    g_free(binary->path);
    g_ptr_array_unref(binary->needs);
    g_array_unref(binary->counts);
    g_ptr_array_unref(binary->groups);
    g_array_unref(binary->link_targets);
    g_free(binary->unknown);
    g_free(binary);
}

FatbinGroup *binary_add_group(Binary *binary, TargetSet *targets, TargetSet *zstd)
{
    FatbinGroup *group = g_new(FatbinGroup, 1);
    *group = (FatbinGroup){.targets = targets, .zstd = zstd, .kernels = words_new(), .members = words_new()};
    g_ptr_array_add(binary->groups, group);
    return group;
}

gboolean binary_may_have_code(const Binary *binary)
{
    return binary_has_code(binary) || binary->unknown;
}

gboolean binary_is_object(const Binary *binary)
{
    return g_strcmp0(binary->kind, "object") == 0;
}

gboolean binary_has_code(const Binary *binary)
{
    return binary->groups->len > 0;
}

gsize binaries_shared_length(const GPtrArray *binaries)
{
    const char *first = binaries->len > 1 ? ((const Binary *)binaries->pdata[0])->path : "";
    gsize length = strlen(first);
    for (guint i = 0; i < binaries->len; i++)
        while (length > 0 && (!strchr("/!", first[length - 1]) ||
                              strncmp(first, ((const Binary *)binaries->pdata[i])->path, length) != 0))
            length--;
    return length;
}

TargetSet *binary_targets(const Binary *binary)
{
    TargetSet *targets = target_set_new();
    for (guint i = 0; i < binary->groups->len; i++) {
        const FatbinGroup *group = binary->groups->pdata[i];
        for (guint j = 0; j < group->targets->len; j++)
            if (group->role != ROLE_INPUT || target_set_at(group->targets, j).ptx)
                target_set_add(targets, target_set_at(group->targets, j));
    }
    return targets;
}
