#include "report/ranges.h"

#include <string.h>

#include "cuda/target.h"
#include "report/wording.h"

typedef struct {
    const Groups *groups;
    Axis axis;
    const GPtrArray *contents;
    guint *places; /* of each line, in the order shown */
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

static gboolean follows(const Lines *lines, const Range *range, guint i)
{
    return lines->places[range_line(range, i)] == lines->places[range_line(range, i - 1)] + 1;
}

static char *label_of(const Lines *lines, const Range *range)
{
    Cell first = {0};
    first.key[lines->axis] = short_value(lines, range_line(range, 0));
    g_autofree char *start = wording_axes(&first, AXES(lines->axis));
    GString *label = g_string_new(start);
    gboolean skipped = FALSE;
    for (guint i = 1; i < range->lines->len; i++) {
        const char *value = short_value(lines, range_line(range, i));
        gboolean inner =
            follows(lines, range, i) && i + 1 < range->lines->len && follows(lines, range, i + 1);
        if (!inner)
            g_string_append_printf(label, "%s%s", skipped ? "–" : ", ", value + strcspn(value, "0123456789"));
        skipped = inner;
    }
    return g_string_free(label, FALSE);
}

static void range_free(gpointer data)
{
    Range *range = data;
    g_array_unref(range->lines);
    g_free(range->label);
    g_free(range);
}

static gboolean say_the_same(const Lines *lines, guint a, guint b)
{
    return strcmp(lines->contents->pdata[a], lines->contents->pdata[b]) == 0;
}

static gboolean repeats_plain_form(const Lines *lines, guint line)
{
    Target target;
    if (lines->axis != AXIS_TARGET || !target_parse(value_of(lines, line), &target))
        return FALSE;
    target.suffix = 0;
    for (guint plain = 0; plain < line; plain++)
        if (value_of(lines, plain) == target_name(target))
            return say_the_same(lines, plain, line);
    return FALSE;
}

static Range *range_for(const Lines *lines, GPtrArray *ranges, guint line)
{
    int series = series_of(lines, line);
    guint earliest = lines->axis == AXIS_TARGET || ranges->len == 0 ? 0 : ranges->len - 1;
    for (guint i = earliest; series && i < ranges->len; i++) {
        guint first = range_line(ranges->pdata[i], 0);
        if (series_of(lines, first) == series && say_the_same(lines, first, line))
            return ranges->pdata[i];
    }
    Range *range = g_new0(Range, 1);
    range->lines = g_array_new(FALSE, FALSE, sizeof(guint));
    g_ptr_array_add(ranges, range);
    return range;
}

GPtrArray *ranges_new(const Groups *groups, Axis axis, const GPtrArray *contents)
{
    g_autofree guint *places = g_new0(guint, groups->len);
    Lines lines = {groups, axis, contents, places};
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint line = 0; line < groups->len; line++)
        g_array_append_val(order, line);
    g_array_sort_with_data(order, compare_series, &lines);

    GPtrArray *ranges = g_ptr_array_new_with_free_func(range_free);
    for (guint place = 0; place < order->len; place++) {
        guint line = g_array_index(order, guint, place);
        places[line] = place;
        if (!repeats_plain_form(&lines, line))
            g_array_append_val(range_for(&lines, ranges, line)->lines, line);
    }
    for (guint i = 0; i < ranges->len; i++) {
        Range *range = ranges->pdata[i];
        range->label = label_of(&lines, range);
    }
    return ranges;
}
