#include "compare/kernel_changes.h"

#include "base/error.h"
#include "base/text.h"
#include "inspect/kernel_name.h"

gboolean worse_parse(const char *list, guint *worse, GError **error)
{
    static const struct {
        const char *name;
        Worse worse;
    } choices[] = {{"block-size", WORSE_BLOCK}, {"spills", WORSE_SPILLS}, {"size", WORSE_SIZE}};
    g_auto(GStrv) words = g_strsplit_set(list, ",; ", -1);
    guint named = 0;
    for (char **word = words; *word; word++) {
        int index = **word ? TEXT_CHOOSE("--fail-on word", *word, choices, error) : 0;
        if (index < 0)
            return FALSE;
        named |= **word ? choices[index].worse : 0;
    }
    *worse |= named;
    return named ||
           error_set(error, STATUS_INPUT, "--fail-on takes one or more of block-size, spills and size");
}

static void add_change(GArray *changes, const KernelFigures *before, int arch_before,
                       const KernelFigures *after, int arch_after, gboolean by_code)
{
    KernelChange change = {before, after,
                           .in_code = by_code && before->code && after->code && before->code != after->code};
    gboolean differs = !before->body != !after->body;
    change.worse |= differs && after->body != PTX_BODY_WORKS ? WORSE_EMPTIED : 0;
    /* A kernel that gains a body is bound to use more. */
    if (!differs && before->registers && after->registers) {
        change.block_before = kernel_largest_block(before, arch_before);
        change.block_after = kernel_largest_block(after, arch_after);
        change.worse |= change.block_after < change.block_before ? WORSE_BLOCK : 0;
        change.worse |= after->spill_bytes && !before->spill_bytes ? WORSE_SPILLS : 0;
        differs = before->registers != after->registers || before->spill_bytes != after->spill_bytes ||
                  before->shared_bytes != after->shared_bytes || change.block_before != change.block_after;
    }
    if (differs || (change.in_code && change.block_after))
        g_array_append_val(changes, change);
}

/* What is left of a name that may change with no new kernel behind it: the parameters of an overload, and the
 * template arguments that CUB and Thrust choose for themselves. */
static char *stem_of(const char *name)
{
    if (!kernel_is_cccl(name))
        return g_strndup(name, strchr(name, '<') ? strlen(name) : strcspn(name, "("));
    const char *end = name + strcspn(name, "<("), *start = end;
    while (start > name && start[-1] != ':')
        start--;
    return g_strdup_printf("::%.*s", (int)(end - start), start);
}

static void set_aside(GHashTable *stems, const KernelFigures *kernel)
{
    g_autofree char *stem = stem_of(kernel->name);
    if (!g_hash_table_contains(stems, stem))
        g_hash_table_insert(stems, g_strdup(stem), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(stems, stem), (gpointer)kernel);
}

static int compare_figures(gconstpointer a, gconstpointer b)
{
    const KernelFigures *left = *(const KernelFigures *const *)a, *right = *(const KernelFigures *const *)b;
    const int orders[] = {(int)left->body - (int)right->body, left->launch_bound - right->launch_bound,
                          left->registers - right->registers, left->spill_bytes - right->spill_bytes};
    for (gsize i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i])
            return orders[i];
    return left->shared_bytes - right->shared_bytes;
}

static int compare_changes(gconstpointer a, gconstpointer b)
{
    return strcmp(((const KernelChange *)a)->after->name, ((const KernelChange *)b)->after->name);
}

gboolean kernels_have(const KernelFigures *list, const KernelFigures *kernel)
{
    while (list->name && list->name != kernel->name && (!list->code || list->code != kernel->code))
        list++;
    return list->name != NULL;
}

static GArray *find_changes(const KernelFigures *before, int arch_before, const KernelFigures *after,
                            int arch_after, gboolean by_code)
{
    const KernelFigures *all_before = before;
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(KernelChange));
    if (!before || !after || (before == after && arch_before == arch_after))
        return changes;
    g_autoptr(GHashTable) gone =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) added =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    while (before->name || after->name) {
        int order = !before->name ? 1 : !after->name ? -1 : strcmp(before->name, after->name);
        if (order == 0)
            add_change(changes, before++, arch_before, after++, arch_after, by_code);
        else
            set_aside(order < 0 ? gone : added, order < 0 ? before++ : after++);
    }
    GHashTableIter stems;
    gpointer stem, value;
    for (g_hash_table_iter_init(&stems, gone); g_hash_table_iter_next(&stems, &stem, &value);) {
        GPtrArray *old = value;
        GPtrArray *new = g_hash_table_lookup(added, stem);
        if (!new || new->len != old->len)
            continue;
        /* Names do not tell which of several is which. This order shows only the changes that must be there.
         */
        g_ptr_array_sort(old, compare_figures);
        g_ptr_array_sort(new, compare_figures);
        for (guint i = 0; i < old->len; i++)
            add_change(changes, old->pdata[i], arch_before, new->pdata[i], arch_after,
                       by_code && !kernels_have(all_before, new->pdata[i]));
    }
    g_array_sort(changes, compare_changes);
    return changes;
}

GArray *kernel_changes(const KernelFigures *before, int arch_before, const KernelFigures *after,
                       int arch_after)
{
    return find_changes(before, arch_before, after, arch_after, FALSE);
}

GArray *kernel_changes_in_code(const KernelFigures *before, const KernelFigures *after, int arch)
{
    return find_changes(before, arch, after, arch, TRUE);
}

static void add_figure(GPtrArray *parts, const char *name, int before, int after, gboolean always)
{
    if (before != after)
        words_printf(parts, "%s %d -> %d", name, before, after);
    else if (always)
        words_printf(parts, "%s %d", name, after);
}

char *kernel_change_describe(const KernelChange *change, const char *spills)
{
    static const char *const bodies[] = {[PTX_BODY_WORKS] = "now has a body",
                                         [PTX_BODY_EMPTY] = "is now empty",
                                         [PTX_BODY_TRAPS] = "now only traps"};
    const KernelFigures *before = change->before, *after = change->after;
    if (!change->block_after)
        return g_strdup(bodies[after->body]);
    g_autoptr(GPtrArray) parts = words_new();
    add_figure(parts, "registers", before->registers, after->registers, change->in_code);
    add_figure(parts, spills, before->spill_bytes, after->spill_bytes, change->in_code);
    add_figure(parts, "shared bytes", before->shared_bytes, after->shared_bytes, change->in_code);
    add_figure(parts, "largest block", change->block_before, change->block_after, FALSE);
    return words_join(", ", parts);
}
