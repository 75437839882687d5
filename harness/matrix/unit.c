#include "matrix/unit.h"

#include "base/text.h"
#include "matrix/needs.h"

guint unit_rows(const Unit *unit)
{
    return unit->kind == UNIT_ENTRIES ? unit->sources->len : 1;
}

/* CUB and Thrust take about seven times as long, and the host pass costs about as much as one more target. */
gint64 unit_cost(const Unit *unit)
{
    return (gint64)(unit->uses_cccl ? 7 : 1) * unit->sources->len * (unit->targets->len + 1);
}

void toolchain_key(const Toolchain *toolchain, Cell *cell)
{
    cell->key[AXIS_TOOLKIT] = text_intern(toolchain->toolkit->version);
    cell->key[AXIS_CUB] = text_intern(toolchain->cub ? toolchain->cub->version : "bundled");
    cell->key[AXIS_HOST_CXX] = text_intern(toolchain->host_cxx->name);
    cell->key[AXIS_STD] = text_intern(toolchain->std ? toolchain->std : "default");
    cell->key[AXIS_FLAGS] = text_intern(toolchain->flags);
    cell->key[AXIS_CONFIG] = text_intern(toolchain->config ?: "");
}

Cell unit_cell(const Unit *unit, guint row, Target target)
{
    const Source *source = unit->sources->pdata[row];
    Cell cell = {.unmet_need = unit->needs ? needs_unmet(unit->needs, unit->toolchain, target) : NULL};
    toolchain_key(unit->toolchain, &cell);
    cell.key[AXIS_KERNEL] = text_intern(unit->kind == UNIT_ENTRIES ? source->name : unit->name);
    cell.kind = unit->kind == UNIT_PROJECT ? KIND_BUILD : KIND_SOURCE;
    cell.key[AXIS_TARGET] = target_name(target);
    if (source->variant) {
        g_autofree char *flags = g_strjoin(" ", source->variant, unit->toolchain->flags, NULL);
        cell.key[AXIS_FLAGS] = text_intern(g_strstrip(flags));
    }
    return cell;
}

guint unit_cell_count(const Unit *unit)
{
    return unit_rows(unit) * unit->targets->len;
}

Cell unit_cell_at(const Unit *unit, guint index)
{
    return unit_cell(unit, index / unit->targets->len,
                     target_set_at(unit->targets, index % unit->targets->len));
}

void unit_free(gpointer data)
{
    Unit *unit = data;
    g_ptr_array_unref(unit->sources);
    g_array_unref(unit->targets);
    g_free(unit);
}
