#include "cli/listing.h"

#include <stdio.h>

#include "base/text.h"
#include "build/command.h"
#include "report/escape.h"
#include "report/grid.h"
#include "report/wording.h"

#define GITHUB_JOB_LIMIT 256
#define GAP 2

#define row_at(listing, i) (&g_array_index((listing)->rows, ListingRow, i))

static void row_clear(gpointer data)
{
    g_array_unref(((ListingRow *)data)->targets);
}

void listing_init(Listing *listing)
{
    *listing = (Listing){.rows = g_array_new(FALSE, FALSE, sizeof(ListingRow))};
    g_array_set_clear_func(listing->rows, row_clear);
}

void listing_clear(Listing *listing)
{
    g_array_unref(listing->rows);
}

static Cell row_cell(const ListingRow *row, guint i)
{
    Target target = target_set_at(row->targets, i);
    if (row->unit)
        return unit_cell(row->unit, row->index, target);
    Cell cell = {0};
    for (Axis axis = 0; axis < AXIS_TARGET; axis++)
        cell.key[axis] = row->model->key[axis];
    cell.key[AXIS_TARGET] = target_name(target);
    return cell;
}

static guint count_cells(const Listing *listing)
{
    guint count = 0;
    for (guint i = 0; i < listing->rows->len; i++)
        count += row_at(listing, i)->targets->len;
    return count;
}

/* Lines for a shell: one for each source that is linked, and none for an entry that cannot be rebuilt. */
static GPtrArray *cell_commands(const ListingRow *row, guint target)
{
    const Unit *unit = row->unit;
    GPtrArray *lines = words_new();
    for (guint i = row->index; i < (unit->kind == UNIT_ENTRIES ? row->index + 1 : unit->sources->len); i++) {
        const Source *source = unit->sources->pdata[i];
        if (source->problem)
            continue;
        g_autoptr(GPtrArray) words =
            command_compile_one(unit, source, target_set_at(row->targets, target), "/dev/null");
        g_autofree char *enter = text_command((char *[]){"cd", (char *)source->folder, NULL});
        g_autofree char *compile = text_command(words_strv(words));
        words_printf(lines, "%s && %s", enter, compile);
    }
    return lines;
}

static void print_commands(const ListingRow *row)
{
    for (guint i = 0; i < row->targets->len; i++) {
        g_autoptr(GPtrArray) lines = cell_commands(row, i);
        for (guint j = 0; j < lines->len; j++)
            puts(lines->pdata[j]);
    }
}

static int width_of(const char *text)
{
    g_autofree char *safe = escape_text(ESCAPE_TERMINAL, text);
    return grid_text_width(safe);
}

/* A column with nothing in it has no width, and is left out. */
static void print_line(const char *const *texts, const char *targets, const int *widths)
{
    for (Axis axis = 0; axis < AXIS_TARGET; axis++) {
        g_autofree char *safe = escape_text(ESCAPE_TERMINAL, texts[axis]);
        if (widths[axis])
            printf("%s%*s", safe, widths[axis] + GAP - grid_text_width(safe), "");
    }
    puts(targets);
}

/* Not a Grid, which would hold a copy of up to a million rows. */
static void print_rows(const Listing *listing)
{
    const char *names[AXIS_TARGET];
    int widths[AXIS_TARGET] = {0};
    for (Axis axis = 0; axis < AXIS_TARGET; axis++)
        names[axis] = axis_name(axis);
    for (guint i = 0; i < listing->rows->len; i++) {
        Cell cell = row_cell(row_at(listing, i), 0);
        for (Axis axis = 0; axis < AXIS_TARGET; axis++) {
            int width = *cell.key[axis] ? MAX(width_of(cell.key[axis]), width_of(names[axis])) : 0;
            widths[axis] = MAX(widths[axis], width);
        }
    }
    if (listing->rows->len)
        print_line(names, "targets", widths);
    for (guint i = 0; i < listing->rows->len; i++) {
        Cell cell = row_cell(row_at(listing, i), 0);
        g_autofree char *targets = arch_list_names(row_at(listing, i)->targets);
        print_line(cell.key, targets, widths);
    }
}

void listing_print_table(const Listing *listing)
{
    for (guint i = 0; listing->commands && i < listing->rows->len; i++)
        print_commands(row_at(listing, i));
    if (!listing->commands)
        print_rows(listing);
    guint cells = count_cells(listing), left_out = listing->entries_left_out;
    g_autofree char *cell_count = wording_count(cells, "cell"),
                    *unit_count = wording_count(listing->units, "unit");
    printf("%s%s in %s", listing->commands ? "# " : "", cell_count, unit_count);
    if (left_out)
        printf("; %u other entr%s left out", left_out, left_out == 1 ? "y" : "ies");
    putchar('\n');
}

static json_t *cell_record(const ListingRow *row, guint target, gboolean commands)
{
    Cell cell = row_cell(row, target);
    json_t *record = cell_key_to_json(&cell);
    if (!row->unit)
        return record;
    const Source *source = row->unit->sources->pdata[row->index];
    if (cell.unmet_need)
        json_object_set_new(record, "unmet_need", json_text(cell.unmet_need));
    if (source->problem)
        json_object_set_new(record, "problem", json_text(source->problem));
    if (row->unit->not_linked)
        json_object_set_new(record, "not_linked", json_true());
    if (commands) {
        g_autoptr(GPtrArray) lines = cell_commands(row, target);
        json_object_set_new(record, "commands", json_words(words_strv(lines)));
    }
    return record;
}

/* Cell by cell, so that a million of them need no more memory than one. */
void listing_print_json(const Listing *listing)
{
    g_autoptr(json_t) digest = json_text(listing->digest);
    g_autofree char *quoted = json_dumps(digest, JSON_ENCODE_ANY);
    printf("{\"count\":%u,\"units\":%u,\"digest\":%s,\"entries_left_out\":%u,\"cells\":[",
           count_cells(listing), listing->units, quoted, listing->entries_left_out);
    for (guint i = 0; i < listing->rows->len; i++) {
        for (guint j = 0; j < row_at(listing, i)->targets->len; j++) {
            g_autoptr(json_t) record = cell_record(row_at(listing, i), j, listing->commands);
            g_autofree char *text = json_dumps(record, JSON_COMPACT);
            printf("%s\n%s", i || j ? "," : "", text);
        }
    }
    puts("\n]}");
}

/* Jobs are shards, since only shards merge into a report that knows when one is missing. */
void listing_print_github_matrix(const Listing *listing)
{
    guint most = MIN(listing->units, GITHUB_JOB_LIMIT);
    guint count = MIN(listing->shards ? listing->shards : listing->toolchains, most);
    printf("{\"include\":[");
    for (guint i = 1; i <= count; i++)
        printf("%s{\"shard\":\"%u/%u\",\"index\":%u}", i > 1 ? "," : "", i, count, i);
    puts("]}");
}
