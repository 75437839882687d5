#include "results/key_wording.h"

#include "base/text.h"

#define LISTED_VALUES 8

static gboolean is_usual(const Cell *cell, Axis axis)
{
    return !cell->key[axis] || g_strcmp0(cell->key[axis], axis_info[axis].usual) == 0;
}

/* A product says what its capability would, and more. */
static Axes with_one_as(const Cell *cell, Axes axes)
{
    return (axes & AXES_AS) != AXES_AS ? axes
                                       : axes & ~AXES(cell->key[AXIS_PRODUCT] ? AXIS_AS : AXIS_PRODUCT);
}

char *wording_axes(const Cell *cell, Axes axes)
{
    g_autoptr(GPtrArray) parts = words_new();
    FOR_EACH_AXIS (axis, with_one_as(cell, axes)) {
        if (is_usual(cell, axis))
            words_add(parts, axis_info[axis].usual_words, NULL);
        else
            words_printf(parts, "%s%s", axis_info[axis].prefix, cell->key[axis]);
    }
    return words_join(", ", parts);
}

Axes wording_stated_axes(const Cell *cell)
{
    Axes axes = 0;
    FOR_EACH_AXIS (axis, AXES_ALL)
        axes |= is_usual(cell, axis) || (axis == AXIS_DRIVER && !cell->among_drivers) ? 0 : AXES(axis);
    return axes;
}

char *wording_name(const Cell *cell)
{
    g_autofree char *rest =
        wording_axes(cell, wording_stated_axes(cell) & ~(AXES(AXIS_KERNEL) | AXES(AXIS_TARGET)));
    return g_strdup_printf("%s %s [%s]", cell->key[AXIS_KERNEL], cell->key[AXIS_TARGET], rest);
}

char *wording_place(const Cell *cell)
{
    return cell->key[AXIS_AS] ? g_strconcat("as ", cell_as_name(cell), NULL)
                              : g_strconcat("on ", cell->key[AXIS_GPU] ?: "the GPU", NULL);
}

static char *list_values(const GPtrArray *cells, Axis axis)
{
    Axes axes = axis == AXIS_AS ? AXES_AS : AXES(axis);
    g_autoptr(Groups) values = groups_by_axes(cells, axes);
    g_autoptr(GPtrArray) listed = words_new();
    if (!groups_first(values, 0)->key[axis]) {
        g_ptr_array_remove_index(values, 0);
        words_add(listed, axis == AXIS_AS && values->len ? "natively" : NULL, NULL);
    }
    guint shown = listed->len + (values->len > LISTED_VALUES ? LISTED_VALUES - 2 : values->len);
    for (guint i = 0; i < values->len; i++)
        g_ptr_array_add(listed, listed->len < shown ? wording_axes(groups_first(values, i), axes) : NULL);
    return words_join_some(listed, shown);
}

char *wording_scope(const GPtrArray *cells, Axes axes)
{
    g_autoptr(GPtrArray) lists = words_new();
    FOR_EACH_AXIS (axis, axes & AXES_AS ? (axes & ~AXES_AS) | AXES(AXIS_AS) : axes) {
        g_autofree char *list = list_values(cells, axis);
        if (*list)
            words_add(lists, list, NULL);
    }
    return words_join("; ", lists);
}

char *wording_cells(const GPtrArray *cells, Axes axes)
{
    g_autofree char *count = wording_count(cells->len, "cell"), *scope = wording_scope(cells, axes);
    return g_strconcat(count, ": ", scope, NULL);
}

char *wording_axis_names(Axes axes)
{
    g_autoptr(GPtrArray) names = words_new();
    FOR_EACH_AXIS (axis, axes)
        words_add(names, axis_name(axis), NULL);
    return words_join(", ", names);
}

char *wording_count(guint count, const char *noun)
{
    return g_strdup_printf("%u %s%s", count, noun, count == 1 ? "" : "s");
}
