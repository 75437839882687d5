/* A comparison for programs: TAP and JSON. */
#include "compare/compare_formats.h"

#include "base/text.h"
#include "compare/compare_wording.h"
#include "compare/shipments.h"
#include "document/tap_writer.h"
#include "report/wording.h"
#include "results/record.h"

static void write_tap(const Comparison *comparison, gboolean colour G_GNUC_UNUSED, FILE *out)
{
    TapWriter tap = tap_begin(out);
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        Cell subject = pair_subject(comparison, pair);
        g_autofree char *name = wording_name(&subject), *change = pair_describe(comparison, pair);
        g_autofree char *test = g_strconcat(name, *change ? ": " : "", change, NULL);
        if (!pair->fails && pair_is_worse(pair))
            tap_skip(&tap, test, "not required");
        else
            tap_test(&tap, !pair->fails, test);
    }
    shipments_write_tap(&tap, comparison->shipped);
    if (comparison->incomplete)
        tap_test(&tap, FALSE, "the results are complete");
    for (guint i = 0; i < comparison->notes->len; i++)
        tap_comment(&tap, comparison->notes->pdata[i]);
    g_autofree char *summary = comparison_summary(comparison);
    tap_comment(&tap, summary);
    tap_end(&tap);
}

static json_t *side_to_json(const Cell *cell)
{
    if (!cell)
        return json_null();
    Cell brief = *cell;
    brief.diagnostic = brief.command = brief.own_command = NULL;
    return cell_to_json(&brief);
}

static json_t *pair_to_json(const Comparison *comparison, const Pair *pair)
{
    static const char *const supports[] = {[SUPPORT_SAME] = "same",
                                           [SUPPORT_LOST] = "lost",
                                           [SUPPORT_GAINED] = "gained",
                                           [SUPPORT_NEW_FAILURE] = "new-failure",
                                           [SUPPORT_REMOVED] = "removed"};
    static const char *const speeds[] = {
        [SPEED_SAME] = "same", [SPEED_SLOWER] = "slower", [SPEED_FASTER] = "faster"};
    Cell subject = pair_subject(comparison, pair);
    json_t *object = cell_key_to_json(&subject);
    gboolean timed = pair->shift.speed != SPEED_UNTIMED;
    json_object_update_new(object,
                           json_pack("{sb ss ss? so? so? so so}", "regression", pair->fails, "support",
                                     supports[pair->support], "speed", speeds[pair->shift.speed],
                                     "change_percent", timed ? record_figure(100 * pair->shift.change) : NULL,
                                     "noise_percent", timed ? record_figure(100 * pair->shift.margin) : NULL,
                                     "old", side_to_json(pair->before), "new", side_to_json(pair->after)));
    g_autoptr(GArray) changes = pair_kernel_changes(pair);
    json_t *kernels = json_array();
    for (guint i = 0; i < changes->len; i++) {
        const KernelChange *change = &g_array_index(changes, KernelChange, i);
        g_autofree char *text = kernel_change_describe(change, "spill bytes");
        json_array_append_new(kernels, json_pack("{so ss sb sb}", "name", json_text(change->after->name),
                                                 "detail", text, "machine_code", change->in_code,
                                                 "regression", pair->fails && change->worse & pair->worse));
    }
    json_object_set_new(object, "kernels", kernels);
    return object;
}

/* Pairs are written one at a time, since a tree of them all would be many times the size of the results. */
static void write_json(const Comparison *comparison, gboolean colour G_GNUC_UNUSED, FILE *out)
{
    const size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(15);
    g_autoptr(json_t) head =
        json_pack("{si si si si so ss? so so}", "status", comparison_status(comparison), "compared",
                  comparison->common, "not_tried", comparison->untried, "regressions", comparison->failing,
                  "threshold_percent", record_figure(100 * comparison->threshold), "across",
                  comparison->base ? axis_name(comparison->across) : NULL, "base",
                  json_text(comparison->base), "notes", json_words(words_strv(comparison->notes)));
    json_object_set_new(head, "shipped", shipments_to_json(comparison->shipped));
    fputc('{', out);
    json_dumpf(head, out, flags | JSON_EMBED);
    fputs(",\"cells\":[", out);
    for (guint i = 0; i < comparison->pairs->len; i++) {
        g_autoptr(json_t) pair = pair_to_json(comparison, &g_array_index(comparison->pairs, Pair, i));
        fputs(i ? ",\n" : "\n", out);
        json_dumpf(pair, out, flags);
    }
    fputs("\n]}\n", out);
}

CompareWriter compare_writer(const char *format, GError **error)
{
    static const struct {
        const char *name;
        CompareWriter write;
    } formats[] = {{"table", compare_write_table},
                   {"markdown", compare_write_markdown},
                   {"json", write_json},
                   {"tap", write_tap}};
    int index = TEXT_CHOOSE("format", format, formats, error);
    return index < 0 ? NULL : formats[index].write;
}
