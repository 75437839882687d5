#include "report/ranges.h"

#include <string.h>

#include "cuda/target.h"
#include "report/wording.h"

typedef struct {
    const Groups *groups;
    Axis axis;
} Lines;

static const char *value_of(const Lines *lines, guint line)
{
    return groups_first(lines->groups, line)->key[lines->axis];
}

/* Values of one series can form a range. 0 is none. */
static int series_of(const Lines *lines, guint line)
{
    const char *value = value_of(lines, line);
    Target target;
    if (lines->axis == AXIS_TARGET)
        return target_parse(value, &target) && target.arch ? 1 + 256 * target.ptx + target.suffix : 0;
    return (AXES(lines->axis) & (AXES(AXIS_TOOLKIT) | AXES(AXIS_CUB) | AXES(AXIS_STD))) &&
           g_ascii_isdigit(*value);
}

static int compare_series(gconstpointer a, gconstpointer b, gpointer lines)
{
    return series_of(lines, *(const guint *)a) - series_of(lines, *(const guint *)b);
}

/* People name a toolkit without its patch level, unless that tells it from its neighbour. */
static const char *short_value(const Lines *lines, guint line)
{
    const char *value = value_of(lines, line);
    if (lines->axis != AXIS_TOOLKIT)
        return value;
    const char *coarse = axis_value_coarse(AXIS_TOOLKIT, value);
    for (guint other = line ? line - 1 : 0; other <= line + 1 && other < lines->groups->len; other++)
        if (other != line && axis_value_coarse(AXIS_TOOLKIT, value_of(lines, other)) == coarse)
            return value;
    return coarse;
}

guint range_line(const Range *range, guint i)
{
    return g_array_index(range->lines, guint, i);
}

static char *label_of(const Lines *lines, const Range *range)
{
    Cell first = {0};
    first.key[lines->axis] = short_value(lines, range_line(range, 0));
    g_autofree char *start = wording_axes(&first, AXES(lines->axis));
    if (range->lines->len == 1)
        return g_steal_pointer(&start);
    const char *last = short_value(lines, range_line(range, range->lines->len - 1));
    return g_strconcat(start, range->lines->len == 2 ? ", " : "–", last + strcspn(last, "0123456789"), NULL);
}

static void range_free(gpointer data)
{
    Range *range = data;
    g_array_unref(range->lines);
    g_free(range->label);
    g_free(range);
}

GPtrArray *ranges_new(const Groups *groups, Axis axis, const GPtrArray *contents)
{
    Lines lines = {groups, axis};
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint line = 0; line < groups->len; line++)
        g_array_append_val(order, line);
    g_array_sort_with_data(order, compare_series, &lines);

    GPtrArray *ranges = g_ptr_array_new_with_free_func(range_free);
    Range *range = NULL;
    for (guint i = 0; i < order->len; i++) {
        guint line = g_array_index(order, guint, i), first = range ? range_line(range, 0) : 0;
        if (!range || !series_of(&lines, line) || series_of(&lines, line) != series_of(&lines, first) ||
            strcmp(contents->pdata[line], contents->pdata[first]) != 0) {
            range = g_new0(Range, 1);
            range->lines = g_array_new(FALSE, FALSE, sizeof(guint));
            g_ptr_array_add(ranges, range);
        }
        g_array_append_val(range->lines, line);
    }
    for (guint i = 0; i < ranges->len; i++) {
        range = ranges->pdata[i];
        range->label = label_of(&lines, range);
    }
    return ranges;
}
