/* The warnings that can matter, those that are alike told once. */
#include "base/text.h"
#include "inspect/kernel_name.h"
#include "report/findings.h"
#include "report/weak_kernels.h"
#include "report/wording.h"
#include "results/groups.h"
#include "results/key_wording.h"

enum { LISTED_WARNINGS = 30, LISTED_BRIEFLY = 8, NAMED_APART = 2, NAMES_SHOWN = 4, FILES_SHOWN = 2 };

/* A warning and the cells that have it. */
typedef struct {
    char *what;
    GPtrArray *cells;
} Warning;

static void warning_clear(gpointer warning)
{
    g_free(((Warning *)warning)->what);
    g_ptr_array_unref(((Warning *)warning)->cells);
}

/* `index` has the cells of each sentence so far. */
static void add_warning(GArray *warnings, GHashTable *index, const char *what, const Cell *cell)
{
    GPtrArray *cells = g_hash_table_lookup(index, what);
    if (!cells) {
        Warning warning = {g_strdup(what), cells = g_ptr_array_new()};
        g_array_append_val(warnings, warning);
        g_hash_table_insert(index, warning.what, cells);
    }
    if (!cells->len || cells->pdata[cells->len - 1] != cell)
        g_ptr_array_add(cells, (Cell *)cell);
}

static const char *template_of(const WeighedKernel *kernel)
{
    return kernel_template(kernel->weak.kernel->name);
}

static guint count_kernels(const GPtrArray *kernels)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < kernels->len; i++)
        g_hash_table_add(names, (char *)((const WeighedKernel *)kernels->pdata[i])->weak.kernel->name);
    return g_hash_table_size(names);
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    return (int)(*(GPtrArray *const *)b)->len - (int)(*(GPtrArray *const *)a)->len;
}

/* Lists of WeighedKernel that one sentence is true of, the longest first. */
static GPtrArray *group_by_template(const GPtrArray *kernels)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < kernels->len; i++) {
        const WeakKernel *weak = &((const WeighedKernel *)kernels->pdata[i])->weak;
        g_autofree char *key = g_strdup_printf("%s %s %d", template_of(kernels->pdata[i]),
                                               target_name(weak->other), weak->block);
        const char *template = text_intern(key);
        if (!g_hash_table_contains(index, template)) {
            g_ptr_array_add(groups, g_ptr_array_new());
            g_hash_table_insert(index, (char *)template, groups->pdata[groups->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(index, template), kernels->pdata[i]);
    }
    g_ptr_array_sort(groups, compare_sizes);
    return groups;
}

/* What the runs did with it, to follow a sentence. */
static char *describe_concern(const WeighedKernel *kernel, gboolean several)
{
    const Cell *run = kernel->run;
    const char *them = several ? "them" : "it";
    if (kernel->concern >= CONCERN_UNTESTED)
        return g_strdup(kernel->concern == CONCERN_NONE ? "; the runs kept clear of that" : "");
    g_autofree char *place =
        several ? g_strdup(kernel->concern == CONCERN_MET ? "with that code" : "on other GPUs")
                : wording_place(run);
    if (kernel->concern == CONCERN_MET)
        return g_strdup_printf("; a run launched %s %s", them, place);
    g_autofree char *size = kernel->weak.weakness != WEAK_BLOCK || !kernel->threads ? g_strdup("")
                            : several ? g_strdup(" with larger blocks")
                                      : g_strdup_printf(" with %d threads", kernel->threads);
    return g_strdup_printf("; a run launched %s%s %s, and no run used %s", them, size, place,
                           several ? "these targets" : "this target");
}

static char *describe_many(const GPtrArray *kernels, const GPtrArray *templates)
{
    static const char *const verbs[WEAK_COUNT] = {
        [WEAK_EMPTY] = "are empty", [WEAK_TRAPS] = "only trap", [WEAK_BLOCK] = "allow smaller blocks"};
    const WeighedKernel *first = kernels->pdata[0];
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < templates->len; i++)
        words_add_once(names, template_of(((const GPtrArray *)templates->pdata[i])->pdata[0]));
    g_autofree char *list = words_join_some(names, NAMES_SHOWN), *concern = describe_concern(first, TRUE);
    return g_strdup_printf("%u kernels %s for some targets (%s)%s", count_kernels(kernels),
                           verbs[first->weak.weakness], list, concern);
}

/* Kernels of one weakness and concern: a sentence for each template, or one for all if those are many. */
static void add_kernels(GArray *warnings, GHashTable *index, const GPtrArray *kernels, gboolean verbose)
{
    g_autoptr(GPtrArray) templates = group_by_template(kernels);
    gboolean apart = verbose || templates->len <= NAMED_APART || count_kernels(kernels) == 1;
    for (guint i = 0; i < (apart ? templates->len : 1); i++) {
        const GPtrArray *own = apart ? templates->pdata[i] : kernels;
        const WeighedKernel *first = own->pdata[0];
        g_autofree char *one = kernel_warning_describe(&first->weak, count_kernels(own) - 1),
                        *concern = describe_concern(first, FALSE);
        g_autofree char *what = apart ? g_strconcat(one, concern, NULL) : describe_many(kernels, templates);
        for (guint j = 0; j < own->len; j++)
            add_warning(warnings, index, what, ((const WeighedKernel *)own->pdata[j])->cell);
    }
}

static void add_concern(GArray *warnings, GHashTable *index, const GArray *weighed, Concern concern,
                        gboolean verbose)
{
    for (Weakness weakness = 0; weakness < WEAK_COUNT; weakness++) {
        g_autoptr(GPtrArray) kernels = g_ptr_array_new();
        for (guint i = 0; i < weighed->len; i++) {
            WeighedKernel *kernel = &g_array_index(weighed, WeighedKernel, i);
            if (kernel->concern == concern && kernel->weak.weakness == weakness)
                g_ptr_array_add(kernels, kernel);
        }
        add_kernels(warnings, index, kernels, verbose);
    }
}

/* Where a cell's kernels were not weighed, as when the other target is in a missing shard, its own sentences
 * stand. */
static void add_others(GArray *warnings, GHashTable *index, const GPtrArray *cells, const GArray *weighed)
{
    g_autoptr(GHashTable) done = keys_new(NULL);
    for (guint i = 0; i < weighed->len; i++)
        keys_add(done, cell_key_on(g_array_index(weighed, WeighedKernel, i).cell, AXES_BUILD));
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        for (TextList what = cell->warnings; what && *what; what++) {
            Cell built = cell_key_on(cell, AXES_BUILD);
            if (!text_list_has(cell->kernel_warnings, *what) || !g_hash_table_contains(done, &built))
                add_warning(warnings, index, *what, cell);
        }
    }
}

static char *describe_cells(const Report *report, const GPtrArray *cells)
{
    Axes axes = report->varying | AXES(AXIS_KERNEL) | AXES(AXIS_TARGET) | AXES_AS;
    g_autoptr(Groups) files = groups_by_axes(cells, AXES(AXIS_KERNEL));
    if (!report->summary->brief || files->len <= FILES_SHOWN)
        return wording_cells(cells, axes);
    g_autofree char *count = wording_count(cells->len, "cell"),
                    *scope = wording_scope(cells, axes & ~AXES(AXIS_KERNEL) & ~AXES(AXIS_FLAGS));
    return g_strdup_printf("%s: %s and %u more; %s", count, groups_first(files, 0)->key[AXIS_KERNEL],
                           files->len - 1, scope);
}

GArray *findings_warnings(const Report *report)
{
    g_autoptr(GArray) weighed = weak_kernels_weigh(report->results->cells);
    g_autoptr(GArray) warnings = g_array_new(FALSE, FALSE, sizeof(Warning));
    g_autoptr(GHashTable) index = g_hash_table_new(g_str_hash, g_str_equal);
    g_array_set_clear_func(warnings, warning_clear);
    for (Concern concern = 0; concern < CONCERN_NONE; concern++)
        add_concern(warnings, index, weighed, concern, report->verbose);
    add_others(warnings, index, report->results->cells, weighed);
    if (report->verbose)
        add_concern(warnings, index, weighed, CONCERN_NONE, TRUE);

    GArray *findings = findings_new();
    guint limit = report->verbose ? G_MAXUINT : report->summary->brief ? LISTED_BRIEFLY : LISTED_WARNINGS;
    for (guint i = 0; i < MIN(warnings->len, limit); i++) {
        const Warning *warning = &g_array_index(warnings, Warning, i);
        Finding finding = {.cell = warning->cells->pdata[0],
                           .what = g_strdup(warning->what),
                           .where = describe_cells(report, warning->cells)};
        g_array_append_val(findings, finding);
    }
    if (warnings->len > limit) {
        Finding rest = {.left_out = warnings->len - limit};
        rest.what = g_strdup_printf("and %u more, which -v shows", rest.left_out);
        g_array_append_val(findings, rest);
    }
    return findings;
}
