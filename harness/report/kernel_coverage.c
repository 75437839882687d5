#include "report/kernel_coverage.h"

#include <string.h>

#include "inspect/kernel_name.h"
#include "report/format.h"
#include "report/wording.h"
#include "results/groups.h"
#include "results/key_wording.h"

#define LISTED_NAMES 40

/* Each form of a template counts, but is listed under the template's name, and that only if no form of it was
 * launched. */
typedef struct {
    GHashTable *all, *launched; /* sets of interned names, with template arguments */
    GHashTable *templates;      /* likewise without, of those that were launched */
} Coverage;

/* `known` gets every template's name. */
static void add_list(Coverage *coverage, TextList list, gboolean launched, GHashTable *known)
{
    for (; list && *list; list++) {
        g_autofree char *name = kernel_name(*list, TRUE), *bare = kernel_name(*list, FALSE);
        char *form = (char *)text_intern(name), *template = (char *)kernel_template(bare);
        if (g_str_has_suffix(template, "::EmptyKernel")) /* CUB only asks it for its PTX version */
            continue;
        g_hash_table_add(coverage->all, form);
        g_hash_table_add(known, template);
        if (launched) {
            g_hash_table_add(coverage->launched, form);
            g_hash_table_add(coverage->templates, template);
        }
    }
}

static void coverage_clear(gpointer data)
{
    Coverage *coverage = data;
    g_hash_table_unref(coverage->all);
    g_hash_table_unref(coverage->launched);
    g_hash_table_unref(coverage->templates);
}

/* Briefly, as many as fit a line. */
static void add_names(GPtrArray *sentences, const char *opening, GPtrArray *names, gboolean brief)
{
    words_sort(names);
    for (guint shown = MIN(names->len, LISTED_NAMES); shown > 0; shown--) {
        g_autofree char *list = words_join_some(names, shown),
                        *text = g_strdup_printf("%s: %s.", opening, list);
        if (!brief || shown == 1 || strlen(text) <= REPORT_WIDTH) {
            words_add(sentences, text, NULL);
            return;
        }
    }
}

/* Where a template was launched; "" for nowhere, and NULL for everywhere. */
static const char *places_of(const char *template, const GArray *coverages, const Groups *places)
{
    g_autoptr(GPtrArray) names = words_new();
    guint count = 0;
    for (guint i = 0; i < coverages->len; i++) {
        g_autofree char *name = wording_place(groups_first(places, i));
        gboolean launched = g_hash_table_contains(g_array_index(coverages, Coverage, i).templates, template);
        words_add_once(names, launched ? name : NULL);
        count += launched;
    }
    g_autofree char *list = words_join(", ", names);
    return count == coverages->len ? NULL : text_intern(list);
}

static void add_missed(GPtrArray *sentences, GHashTable *known, const GArray *coverages, const Groups *places,
                       gboolean brief)
{
    g_autoptr(GHashTable) by_places =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) order = words_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, known);
    for (gpointer template; g_hash_table_iter_next(&each, &template, NULL);) {
        const char *where = places_of(template, coverages, places);
        where = brief && places->len > 2 && where && *where ? text_intern("on or as some GPUs") : where;
        if (where && !g_hash_table_contains(by_places, where)) {
            g_hash_table_insert(by_places, (char *)where, words_new());
            words_add(order, where, NULL);
        }
        if (where)
            words_add(g_hash_table_lookup(by_places, where), template, NULL);
    }
    words_sort(order);
    for (guint i = order->len; i-- > 0;) {
        const char *where = text_intern(order->pdata[i]);
        g_autofree char *opening = g_strconcat(*where ? "Launched only " : "Never launched", where, NULL);
        add_names(sentences, opening, g_hash_table_lookup(by_places, where), brief);
    }
}

static char *describe_fewest(const GArray *coverages)
{
    guint fewest = G_MAXUINT, all = 0;
    for (guint i = 0; i < coverages->len; i++) {
        fewest = MIN(fewest, g_hash_table_size(g_array_index(coverages, Coverage, i).launched));
        all = MAX(all, g_hash_table_size(g_array_index(coverages, Coverage, i).all));
    }
    return g_strdup_printf("%s%u of %u on or as each GPU", fewest < all ? "at least " : "", fewest, all);
}

void kernel_coverage_describe(const GPtrArray *cells, GPtrArray *sentences, gboolean brief)
{
    g_autoptr(GPtrArray) watched = cells_where(cells, cell_is_traced);
    gboolean has_tests = FALSE;
    for (guint i = 0; i < watched->len; i++)
        has_tests |= ((const Cell *)watched->pdata[i])->kind == KIND_TEST_COMMAND;
    g_autoptr(Groups) places = groups_by_axes(watched, AXES_PLACE);
    g_autoptr(GArray) coverages = g_array_new(FALSE, FALSE, sizeof(Coverage));
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) counts = words_new(), missed = words_new();
    g_array_set_clear_func(coverages, coverage_clear);
    for (guint i = 0; i < places->len; i++) {
        Coverage coverage = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                             g_hash_table_new(NULL, NULL)};
        const GPtrArray *members = places->pdata[i];
        for (guint j = 0; j < members->len; j++) {
            add_list(&coverage, ((const Cell *)members->pdata[j])->launched, TRUE, known);
            add_list(&coverage, ((const Cell *)members->pdata[j])->not_launched, FALSE, known);
        }
        g_array_append_val(coverages, coverage);
        g_autofree char *place = wording_place(members->pdata[0]);
        words_printf(counts, "%u of %u %s", g_hash_table_size(coverage.launched),
                     g_hash_table_size(coverage.all), place);
    }
    add_missed(missed, known, coverages, places, brief);
    g_autofree char *each = words_join("; ", counts);
    gboolean too_long = brief && strlen("Kernels launched: .") + strlen(each) > REPORT_WIDTH;
    g_autofree char *text = too_long ? describe_fewest(coverages) : g_steal_pointer(&each);
    if (has_tests || missed->len)
        words_printf(sentences, "Kernels launched: %s.", text);
    words_add_all(sentences, words_strv(missed));
}
