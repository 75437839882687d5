#include "cuda/target.h"

#include <string.h>

#include "base/text.h"

gboolean target_parse(const char *name, Target *target)
{
    *target = TARGET_HOST;
    if (strcmp(name, "host") == 0)
        return TRUE;
    gboolean ptx = g_str_has_prefix(name, "compute_");
    if (!ptx && !g_str_has_prefix(name, "sm_"))
        return FALSE;
    const char *digits = strchr(name, '_') + 1;
    size_t count = strspn(digits, G_CSET_DIGITS);
    const char *suffix = digits + count;
    if (count < 2 || count > 3 || *digits == '0' ||
        (*suffix && strcmp(suffix, "a") != 0 && strcmp(suffix, "f") != 0))
        return FALSE;
    *target = (Target){0, *suffix, (guint8)ptx};
    for (; digits < suffix; digits++)
        target->arch = (guint16)(target->arch * 10 + *digits - '0');
    return TRUE;
}

const char *target_name(Target target)
{
    char name[24] = "host";
    if (target.arch)
        g_snprintf(name, sizeof name, "%s_%d%.1s", target.ptx ? "compute" : "sm", target.arch,
                   &target.suffix);
    return text_intern(name);
}

Target target_of_arch(int arch)
{
    return (Target){.arch = (guint16)arch};
}

Target target_as_cubin(Target target)
{
    return (Target){target.arch, target.suffix, 0};
}

Target target_as_ptx(Target target)
{
    return (Target){target.arch, target.suffix, 1};
}

int target_compare(Target a, Target b)
{
    if (a.arch != b.arch)
        return a.arch - b.arch;
    return a.suffix != b.suffix ? a.suffix - b.suffix : a.ptx - b.ptx;
}

TargetSet *target_set_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Target));
}

void target_set_add(TargetSet *set, Target target)
{
    guint i = set->len;
    while (i > 0 && target_compare(target_set_at(set, i - 1), target) > 0)
        i--;
    if (i == 0 || target_compare(target_set_at(set, i - 1), target) != 0)
        g_array_insert_val(set, i, target);
}

void target_set_add_all(TargetSet *set, const TargetSet *more)
{
    for (guint i = 0; i < more->len; i++)
        target_set_add(set, target_set_at(more, i));
}

TargetSet *target_set_subtract(const TargetSet *set, const TargetSet *these)
{
    TargetSet *rest = target_set_new();
    for (guint i = 0; i < set->len; i++)
        if (!target_set_has(these, target_set_at(set, i)))
            target_set_add(rest, target_set_at(set, i));
    return rest;
}

int target_set_find(const TargetSet *set, Target target)
{
    for (guint i = 0; i < set->len; i++)
        if (target_compare(target_set_at(set, i), target) == 0)
            return (int)i;
    return -1;
}

gboolean target_set_has(const TargetSet *set, Target target)
{
    return target_set_find(set, target) >= 0;
}
