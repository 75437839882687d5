#include "report/inspection_file.h"

#include "base/text.h"
#include "cuda/dialect.h"
#include "report/wording.h"

#define NO_VALUE "-"

enum { NAMES_SHOWN = 3, NAME_WIDTH = 60 };

/* Takes the text. */
static void add_cell(Table *table, Style style, char *text)
{
    table_cell(table, style, "%s", text);
    g_free(text);
}

char *inspection_name_reached(const Binary *binary, Reach reach, const Promise *promise)
{
    g_autoptr(TargetSet) gpus = coverage_gpus(binary, promise->gpus), reached = target_set_new();
    for (guint i = 0; i < gpus->len; i++)
        if (coverage_reach(binary, target_set_at(gpus, i).arch, promise->conditions) == reach)
            target_set_add(reached, target_set_at(gpus, i));
    return gpu_names(reached, gpus);
}

static void add_driver_cell(Table *table, int branch)
{
    add_cell(table, STYLE_PLAIN, branch ? g_strdup_printf("%d", branch) : g_strdup(NO_VALUE));
}

/* A column stands for the drivers from `from` up to, but without, `until`, which is 0 for the last. */
static char *column_name(int from, int until)
{
    if (!from)
        return g_strdup("New enough driver");
    int branch = facts_driver_of_cuda(from), last = branch;
    for (const ToolkitFacts *row = facts_toolkits; row->cuda && row->cuda < until; row++)
        last = row->driver;
    if (!until)
        return g_strdup_printf("Driver %d+", branch);
    return last == branch ? g_strdup_printf("Driver %d", branch)
                          : g_strdup_printf("Driver %d to %d", branch, last);
}

static int column_end(const GArray *drivers, guint column)
{
    if (column + 1 == drivers->len)
        return 0;
    int next = g_array_index(drivers, int, column + 1);
    return next ? next : G_MAXINT;
}

static void add_gpu_row(Table *table, const Binary *binary, int gpu, const GArray *drivers,
                        Conditions conditions)
{
    static const Style styles[] = {STYLE_DIM, STYLE_BAD, STYLE_BAD, STYLE_WARN, STYLE_GOOD};
    table_row(table, gpu_name(gpu), facts_generation(gpu), facts_products(gpu), NULL);
    for (guint i = 0; i < drivers->len; i++) {
        Reach reach =
            coverage_reach(binary, gpu, (Conditions){g_array_index(drivers, int, i), conditions.no_jit});
        if (column_end(drivers, i) && coverage_first_driver(gpu) >= column_end(drivers, i))
            table_cell(table, STYLE_DIM, NO_VALUE); /* these drivers do not know the GPU */
        else
            table_cell(table, styles[reach], "%s", reach == REACH_JIT ? "JIT" : reach_name(reach));
    }
    add_driver_cell(table, coverage_oldest_driver(binary, gpu, conditions.no_jit));
    add_cell(table, STYLE_PLAIN, coverage_reason(binary, gpu, conditions));
}

static void add_gpus(Block *page, const Binary *binary, const Promise *promise)
{
    Conditions conditions = promise->conditions;
    g_autoptr(TargetSet) gpus = coverage_gpus(binary, promise->gpus);
    g_autoptr(GArray) drivers =
        conditions.driver ? g_array_append_val(g_array_new(FALSE, FALSE, sizeof(int)), conditions.driver)
                          : coverage_drivers(binary, gpus, conditions.no_jit);
    Table *table = block_table(page, "l");
    table_row(table, "GPU", "Generation", "Products", NULL);
    for (guint i = 0; i < drivers->len; i++)
        add_cell(table, STYLE_PLAIN,
                 conditions.driver ? g_strdup("Loads")
                                   : column_name(g_array_index(drivers, int, i), column_end(drivers, i)));
    table_cell(table, STYLE_PLAIN, "Oldest driver");
    table_cell(table, STYLE_PLAIN, "Why");
    for (guint i = 0; i < gpus->len; i++)
        add_gpu_row(table, binary, target_set_at(gpus, i).arch, drivers, conditions);
}

static char *name_some(const GPtrArray *names, gboolean more)
{
    g_autoptr(GPtrArray) shown = words_new();
    for (guint i = 0; i < MIN(names->len, NAMES_SHOWN); i++)
        words_printf(shown, "%.*s%s", NAME_WIDTH, (char *)names->pdata[i],
                     strlen(names->pdata[i]) > NAME_WIDTH ? "..." : "");
    if (more || names->len > NAMES_SHOWN)
        words_add(shown, "and others", NULL);
    return words_join(", ", shown);
}

static TargetSet *missed_gpus(const Binary *binary, const FatbinGroup *group, const TargetSet *gpus,
                              const Promise *promise)
{
    TargetSet *missed = target_set_new();
    for (guint i = 0; i < gpus->len; i++)
        if (coverage_misses(binary, group, target_set_at(gpus, i).arch, promise->conditions))
            target_set_add(missed, target_set_at(gpus, i));
    return missed;
}

gboolean inspection_hole_fails(const Binary *binary, const FatbinGroup *group, const TargetSet *gpus,
                               const Promise *promise)
{
    g_autoptr(TargetSet) missed = missed_gpus(binary, group, gpus, promise);
    return !group->accepted && missed->len > 0;
}

static void add_hole(Block *page, const Binary *binary, const char *name, const FatbinGroup *group,
                     const Promise *promise)
{
    g_autoptr(TargetSet) gpus = coverage_gpus(binary, promise->gpus),
                         missed = missed_gpus(binary, group, gpus, promise);
    g_autofree char *where = gpu_names(missed, gpus), *targets = arch_list_names(group->targets);
    g_autofree char *members = name_some(group->members, FALSE);
    g_autofree char *kernels = name_some(group->kernels, group->fatbins > group->sampled);
    const char *label = group->specific ? "Arch-specific" : "Hole";

    g_autoptr(GString) text = g_string_new(group->accepted ? "Accepted" : label);
    g_autofree char *count = wording_count(group->fatbins, "fatbin");
    g_string_append_printf(text, ": %s", count);
    if (*members)
        g_string_append_printf(text, " (%s)", members);
    g_string_append_printf(text, " with %s%s%s, missing on %s", *targets ? targets : "relocatable code",
                           name ? " in " : "", name ? name : "", where);
    if (group->specific)
        g_string_append_printf(text, "; %s", group->specific);
    Block *item = block_item(page, "%s", text->str);
    if (*kernels)
        block_item(item, "%s", kernels);
}

/* Those that nothing explains come first. */
void inspection_add_holes(Block *page, const Binary *binary, const char *name, const Promise *promise,
                          const TargetSet *gpus)
{
    for (int rank = 0; rank < 3; rank++)
        for (guint i = 0; i < binary->groups->len; i++) {
            const FatbinGroup *group = binary->groups->pdata[i];
            if (rank == (group->accepted ? 2 : group->specific != NULL) &&
                (gpus ? inspection_hole_fails(binary, group, gpus, promise) : group->hole))
                add_hole(page, binary, name, group, promise);
        }
}

static void add_sizes(Block *page, const Binary *binary)
{
    guint64 total = 0;
    guint relocatable = 0;
    for (guint i = 0; i < binary->counts->len; i++) {
        total += g_array_index(binary->counts, ImageCount, i).bytes;
        relocatable += g_array_index(binary->counts, ImageCount, i).relocatable_images;
    }
    Table *table = block_table(page, "lr");
    table_row(table, "Target", "Size", "Share", "Images", relocatable ? "Relocatable images" : NULL, NULL);
    for (guint i = 0; i < binary->counts->len; i++) {
        const ImageCount *count = &g_array_index(binary->counts, ImageCount, i);
        table_row(table, count->name, NULL);
        add_cell(table, STYLE_PLAIN, wording_size(count->bytes));
        table_cell(table, STYLE_PLAIN, "%.0f%%", 100.0 * (double)count->bytes / (double)total);
        table_cell(table, STYLE_PLAIN, "%u", count->images);
        if (relocatable)
            table_cell(table, STYLE_PLAIN, "%u", count->relocatable_images);
    }
}

/* One sentence that can stand alone in release notes. */
static void add_summary(Block *page, const Binary *binary, const Promise *promise)
{
    static const char *const leads[] = {[REACH_CUBIN] = "as cubins",
                                        [REACH_JIT] = "by JIT",
                                        [REACH_UNKNOWN] = "perhaps",
                                        [REACH_PARTLY] = "in part"};
    g_autoptr(GPtrArray) parts = words_new();
    for (Reach reach = REACH_CUBIN; reach > REACH_NONE; reach--) {
        g_autofree char *gpus = inspection_name_reached(binary, reach, promise);
        if (*gpus)
            words_printf(parts, "%s on %s", leads[reach], gpus);
    }
    g_autofree char *text = words_join("; ", parts);
    block_paragraph(page, STYLE_PLAIN, "Loads %s.", parts->len ? text : "on no GPU");
}

void inspection_add_file(Block *parent, const Binary *binary, const char *name, const Promise *promise)
{
    Block *page = block_section(parent, STYLE_BOLD, "%s", name);
    g_autoptr(GString) text = g_string_new(binary->machine);
    g_string_append_printf(text, "%s%s", binary->machine ? " " : "", binary->kind);
    if (binary->toolkit)
        g_string_append_printf(text, ", CUDA %s", facts_cuda_name(binary->toolkit));
    g_autofree char *needs = words_join(", ", binary->needs);
    block_paragraph(page, STYLE_PLAIN, "%s%s%s.", text->str, *needs ? ". Needs " : "", needs);
    if (binary->unknown)
        block_paragraph(page, STYLE_PLAIN,
                        binary_has_code(binary) ? "The table leaves out code whose GPUs are unknown: %s."
                                                : "Its GPUs are unknown: %s.",
                        binary->unknown);
    if (binary_has_code(binary)) {
        add_summary(page, binary, promise);
        add_gpus(page, binary, promise);
        inspection_add_holes(page, binary, NULL, promise, NULL);
        add_sizes(page, binary);
    }
}
