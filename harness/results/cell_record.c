/* A cell to its record in a results file, and back. */
#include "results/cell.h"

#include "base/text.h"
#include "results/kernel_record.h"
#include "results/migrate.h"
#include "results/record.h"
#include "results/shipped.h"
#include "results/trials.h"

static const char *const kind_names[] = {"source",       "build", "test-command", "test", "bench",
                                         "bench-kernel", NULL};
static const char *const ended_names[] = {NULL, "clear", "limit", NULL};
static const char *const stage_names[] = {NULL,   "configure", "plan", "compile", "assemble",
                                          "link", "load",      "run",  NULL};

static const char *const arch_source_names[] = {NULL, ARCH_SOURCES(ARCH_SOURCE_NAME) NULL};

#define NAMED(member, kind, always, names) NULL, #member, offsetof(Cell, member), FIELD_##kind, always, names
#define TOP(member, kind) NAMED(member, kind, FALSE, NULL)
#define INNER(group, type, member, kind)                                                                     \
#group, #member, offsetof(Cell, group) + offsetof(type, member), FIELD_##kind, FALSE, NULL
#define BUILD(member, kind) INNER(build, BuildFigures, member, kind)
#define TIMING(member, kind) INNER(timing, Timing, member, kind)

/* Those that a cell has even if it was not tried. */
static const Field untried_fields[] = {
    {NAMED(kind, OPEN_ENUM, TRUE, kind_names)},
    {TOP(reason, TEXT)},
    {NAMED(reason_code, OPEN_ENUM, FALSE, reason_names)},
    {0},
};

static const Field fields[] = {
    {NAMED(outcome, ENUM, TRUE, outcome_names)},
    {NAMED(cause, OPEN_ENUM, TRUE, cause_names)},
    {NAMED(verdict, ENUM, TRUE, verdict_names)},
    {NAMED(expected, ENUM, FALSE, outcome_names)},
    {NAMED(expected_by, OPEN_ENUM, FALSE, expected_by_names)},
    {TOP(why, TEXT)},
    {TOP(unmet_need, TEXT)},
    {NAMED(first_outcome, ENUM, FALSE, outcome_names)},
    {TOP(errors, LIST)},
    {TOP(exit_status, INT)},
    {TOP(expected_errors, LIST)},
    {NAMED(expected_reason, OPEN_ENUM, FALSE, reason_names)},
    {TOP(tests_not_reached, BOOL)},
    {TOP(forced_arch, BOOL)},
    {TOP(over_limit, BOOL)},
    {NAMED(stage, OPEN_ENUM, FALSE, stage_names)},
    {TOP(diagnostic, TEXT)},
    {TOP(add_line, TEXT)},
    {INNER(other_toolkit, OtherToolkit, found, TEXT)},
    {INNER(other_toolkit, OtherToolkit, cuda, TEXT)},
    {INNER(other_toolkit, OtherToolkit, flag, TEXT)},
    {INNER(other_toolkit, OtherToolkit, lacks, TEXT)},
    {INNER(source_line, SourceLine, file, TEXT)},
    {INNER(source_line, SourceLine, line, INT)},
    {INNER(source_line, SourceLine, within, TEXT)},
    {"script", "archs", offsetof(Cell, script.archs), FIELD_OPEN_ENUM, FALSE, arch_source_names},
    {INNER(script, Script, file, TEXT)},
    {INNER(script, Script, line, INT)},
    {INNER(script, Script, text, TEXT)},
    {INNER(script, Script, in_dependency, BOOL)},
    {INNER(script, Script, cmake, BOOL)},
    {INNER(script, Script, find_cuda, BOOL)},
    {TOP(command, TEXT)},
    {NULL, "warning", offsetof(Cell, warnings), FIELD_LINES, FALSE, NULL},
    {TOP(kernel_warnings, LIST)},
    {TOP(own_command, TEXT)},
    {TOP(own_options, LIST)},
    {TOP(not_cached, TEXT)},
    {TOP(log, TEXT)},
    {TOP(program, TEXT)},
    {TOP(cub_version, TEXT)},
    {TOP(thrust_version, TEXT)},
    {TOP(cub_path, TEXT)},
    {BUILD(compile_seconds, REAL)},
    {BUILD(image_bytes, INT64)},
    {BUILD(registers, INT64)},
    {BUILD(spill_bytes, INT64)},
    {BUILD(shared_bytes, INT64)},
    {BUILD(warnings, INT64)},
    {TOP(gpu_arch, INT)},
    {TOP(ran_arch, INT)},
    {TOP(cuda_error, INT)},
    {TOP(libraries, TEXT)},
    {TOP(load_ms, REAL)},
    {TOP(check_can_fail, BOOL)},
    {TOP(launched, LIST)},
    {TOP(not_launched, LIST)},
    {TOP(largest_blocks, NUMBERS)},
    {TIMING(median_ms, REAL)},
    {TIMING(low_ms, REAL)},
    {TIMING(high_ms, REAL)},
    {TIMING(noise, REAL)},
    {TIMING(samples, INT64)},
    {TIMING(processes, INT64)},
    {TIMING(clock_mhz, REAL)},
    {TIMING(gb_per_s, REAL)},
    {TIMING(copy_share, REAL)},
    {TIMING(gflop_per_s, REAL)},
    {TIMING(items_per_s, REAL)},
    {TIMING(wall_ms, REAL)},
    {TIMING(gpu_busy, BOOL)},
    {TIMING(includes_host, BOOL)},
    {"timing", "ended", offsetof(Cell, timing.ended), FIELD_OPEN_ENUM, FALSE, ended_names},
    {0},
};

json_t *cell_key_to_json(const Cell *cell)
{
    json_t *object = json_object();
    FOR_EACH_AXIS (axis, AXES_ALL)
        json_object_set_new_nocheck(object, axis_name(axis), json_text(cell->key[axis]));
    return object;
}

static json_t *record_new(const char *type, const Cell *cell)
{
    json_t *record = json_pack("{ss}", "type", type);
    json_object_update_new(record, cell_key_to_json(cell));
    record_write(record, untried_fields, cell);
    return record;
}

json_t *untried_to_json(const Cell *cell)
{
    return record_new("untried", cell);
}

json_t *cell_to_json(const Cell *cell)
{
    json_t *record = record_new("cell", cell);
    record_write(record, fields, cell);
    /* This is for scripts. It follows from the rest, so it is never read back. */
    json_object_set_new(record, "evidence", json_string(evidence_name(cell_evidence(cell))));
    if (cell->trials)
        json_object_set_new(record, "tried", trials_to_json(cell->trials));
    kernel_record_write(record, cell->build.kernels);
    shipped_write(record, cell->shipped);
    bench_record_write(record, &cell->bench);
    return record;
}

static gboolean read_key(const json_t *record, Cell *cell, GError **error)
{
    *cell = (Cell){0};
    FOR_EACH_AXIS (axis, AXES_ALL) {
        const json_t *value = json_object_get(record, axis_name(axis));
        cell->key[axis] = text_intern(value ? json_string_value(value) : axis_info[axis].usual);
        if (!cell->key[axis] && (axis_info[axis].about != ABOUT_RUN || (value && !json_is_null(value))))
            return record_refuse("cell", axis_name(axis), value, error);
    }
    return record_read(record, untried_fields, cell, "cell", error);
}

gboolean untried_from_json(const json_t *record, Cell *cell, GError **error)
{
    if (!read_key(record, cell, error))
        return FALSE;
    migrate_cell(record, cell);
    cell->reason = cell->reason ?: text_intern("the run was stopped");
    return TRUE;
}

gboolean cell_from_json(const json_t *record, Cell *cell, GError **error)
{
    if (!read_key(record, cell, error) || !record_read(record, fields, cell, "cell", error) ||
        !shipped_read(record, &cell->shipped, error) ||
        !kernel_record_read(record, &cell->build.kernels, error) ||
        !bench_record_read(record, &cell->bench, error))
        return FALSE;
    migrate_cell(record, cell);
    cell->trials = trials_from_json(json_object_get(record, "tried"));
    /* `expected` is optional, and this verdict says what it was. */
    if (cell->verdict == VERDICT_EXPECTED_FAILURE && !cell->expected && outcome_is_failure(cell->outcome))
        cell->expected = cell->outcome;
    cell->expected_cause = cell->expected_by == EXPECTED_BY_LOAD_RULES ? cell->cause : CAUSE_NONE;
    return cell->outcome || record_refuse("cell", "outcome", NULL, error);
}
