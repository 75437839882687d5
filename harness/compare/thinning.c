#include "compare/thinning.h"

#include "base/files.h"
#include "causes/cause.h"
#include "compare/compare_wording.h"
#include "results/groups.h"
#include "results/merge.h"

typedef struct {
    CompareOptions *options;
    Results **kept;
    GHashTable *seen; /* keys, with an outcome in place of the kernel */
} Thinning;

static gboolean has_same_figures(const Cell *a, const Cell *b)
{
    return a->build.kernels == b->build.kernels && a->build.registers == b->build.registers &&
           a->build.spill_bytes == b->build.spill_bytes && a->build.shared_bytes == b->build.shared_bytes &&
           a->build.image_bytes == b->build.image_bytes && a->load_ms == b->load_ms;
}

/* A project's cells and those with trials bear on other kernels' cells. */
static gboolean stands_alone(const Cell *cell)
{
    return cell && cell->kind == KIND_SOURCE && !cell->log && !cell->trials;
}

static gboolean is_alike(const Comparison *comparison, const Pair *pair)
{
    if (!stands_alone(pair->before) || !stands_alone(pair->after) ||
        !cell_key_equal(pair->before, pair->after))
        return FALSE;
    Section end = has_same_figures(pair->before, pair->after) ? SECTION_CODE : SECTION_COUNT;
    for (Section section = 0; section < end; section++) {
        g_autoptr(GPtrArray) lines =
            section_holds(section, pair) ? section_describe(section, comparison, pair) : NULL;
        if (lines && lines->len)
            return FALSE;
    }
    return TRUE;
}

/* The first kernel of each toolchain, target, GPU and outcome stays, since they decide which axes a report
 * names, whether drivers are told apart, and which GPUs --require and --require-gpu find. */
static gboolean brings_news(const Thinning *thinning, const GPtrArray *cells)
{
    gboolean news = FALSE;
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        const char *key[AXIS_COUNT];
        memcpy(key, cell->key, sizeof key);
        key[AXIS_KERNEL] = outcome_name(cell->outcome);
        if (!g_hash_table_contains(thinning->seen, key))
            news = g_hash_table_add(thinning->seen, g_memdup2(key, sizeof key));
    }
    return news;
}

/* `cells` are one kernel's, on each side. */
static gboolean try_to_leave_out(const Thinning *thinning, GPtrArray *cells[2])
{
    if (cells[0]->len != cells[1]->len || brings_news(thinning, cells[0]) || brings_news(thinning, cells[1]))
        return FALSE;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    Results before = {none, cells[0], none, none, NULL, NULL},
            after = {none, cells[1], none, none, NULL, NULL};
    CompareOptions options = {.threshold = thinning->options->threshold,
                              .fail_on = thinning->options->fail_on};
    g_autoptr(Comparison) comparison = compare_runs(&before, &after, &options, NULL);
    if (!comparison || comparison->notes->len || comparison->pairs->len != cells[0]->len)
        return FALSE;
    guint timed = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        if (!is_alike(comparison, pair))
            return FALSE;
        timed += pair->shift.speed != SPEED_UNTIMED;
    }
    thinning->options->alike.cells += comparison->common;
    thinning->options->alike.timed += timed;
    return TRUE;
}

/* Both are in key order. */
static void thin_part(const Thinning *thinning, Results *parts[2])
{
    guint next[2] = {0};
    while (next[0] < parts[0]->cells->len || next[1] < parts[1]->cells->len) {
        const char *first = NULL;
        for (guint side = 0; side < 2; side++) {
            const char *name = next[side] < parts[side]->cells->len
                                   ? ((const Cell *)parts[side]->cells->pdata[next[side]])->key[AXIS_KERNEL]
                                   : NULL;
            first = name && (!first || axis_value_compare(AXIS_KERNEL, name, first) < 0) ? name : first;
        }
        g_autoptr(GPtrArray) before = g_ptr_array_new(), after = g_ptr_array_new();
        GPtrArray *cells[] = {before, after};
        for (guint side = 0; side < 2; side++)
            for (GPtrArray *all = parts[side]->cells;
                 next[side] < all->len && ((const Cell *)all->pdata[next[side]])->key[AXIS_KERNEL] == first;)
                g_ptr_array_add(cells[side], all->pdata[next[side]++]);
        if (!parts[0]->untried->len && !parts[1]->untried->len && try_to_leave_out(thinning, cells))
            continue;
        for (guint side = 0; side < 2; side++)
            for (guint i = 0; i < cells[side]->len; i++)
                results_add(thinning->kept[side], cells[side]->pdata[i]);
    }
}

/* Every part has the same runs. */
static void keep_the_rest(Results *kept, Results *part)
{
    g_ptr_array_extend_and_steal(kept->untried, g_steal_pointer(&part->untried));
    part->untried = g_ptr_array_new();
    for (guint i = 0; i < part->missing->len; i++)
        words_add_once(kept->missing, part->missing->pdata[i]);
    GPtrArray *runs = kept->runs;
    kept->runs = part->runs;
    part->runs = runs;
}

/* Only these causes decide a level of evidence, and the others are dear. */
static void explain_refusals(const Results *part)
{
    g_autoptr(GPtrArray) refused = g_ptr_array_new();
    for (guint i = 0; i < part->cells->len; i++)
        if (((const Cell *)part->cells->pdata[i])->outcome == OUTCOME_NO_LOAD)
            g_ptr_array_add(refused, part->cells->pdata[i]);
    causes_assign(refused);
}

static gboolean load_parts(char *const paths[2], FileParts *files[2], guint count, const Thinning *thinning,
                           GError **error)
{
    for (guint i = 0; i < count; i++) {
        g_autoptr(Results) before = results_load_part(paths[0], files[0], i, error);
        g_autoptr(Results) after = before ? results_load_part(paths[1], files[1], i, error) : NULL;
        if (!after)
            return FALSE;
        explain_refusals(before);
        explain_refusals(after);
        thin_part(thinning, (Results *[]){before, after});
        keep_the_rest(thinning->kept[0], before);
        keep_the_rest(thinning->kept[1], after);
    }
    for (guint side = 0; side < 2; side++) {
        results_finish(thinning->kept[side]);
        causes_assign(thinning->kept[side]->cells);
    }
    return TRUE;
}

gboolean thinning_load(char *const paths[2], goffset part_bytes, CompareOptions *options, Results *sides[2],
                       GError **error)
{
    struct stat info;
    guint count = stat(paths[0], &info) == 0 ? (guint)MIN(info.st_size / part_bytes, 4096) : 0;
    g_autoptr(FileParts) before = count > 1 ? file_parts_new(paths[0], count) : NULL;
    g_autoptr(FileParts) after = before ? file_parts_new(paths[1], count) : NULL;
    if (!after) {
        sides[0] = causes_load((char *[]){paths[0], NULL}, error);
        sides[1] = sides[0] ? causes_load((char *[]){paths[1], NULL}, error) : NULL;
        return sides[1] != NULL;
    }
    sides[0] = results_new();
    sides[1] = results_new();
    g_autoptr(GHashTable) seen = keys_new(NULL);
    return load_parts(paths, (FileParts *[]){before, after}, count, &(Thinning){options, sides, seen}, error);
}
