#include "results/expect.h"

#include "base/hash.h"
#include "base/text.h"
#include "cuda/load.h"
#include "results/groups.h"
#include "results/merge.h"
#include "results/untried.h"

#include <string.h>

gboolean cell_pattern_matches(const CellPattern *pattern, const Cell *cell)
{
    FOR_EACH_AXIS (axis, AXES_ALL)
        if (!axis_value_matches(axis, cell->key[axis], pattern->axis[axis]))
            return FALSE;
    return TRUE;
}

json_t *expect_rules_to_json(const GArray *rules)
{
    json_t *array = json_array();
    for (guint i = 0; rules && i < rules->len; i++) {
        const ExpectRule *rule = &g_array_index(rules, ExpectRule, i);
        json_t *item = json_pack("{soso}", "outcome", json_text(outcome_name(rule->outcome)), "why",
                                 json_text(rule->why));
        FOR_EACH_AXIS (axis, AXES_ALL)
            if (rule->pattern.axis[axis])
                json_object_set_new(item, axis_name(axis), json_text(rule->pattern.axis[axis]));
        json_array_append_new(array, item);
    }
    return array;
}

GArray *expect_rules_from_json(const json_t *array, GError **error)
{
    g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(ExpectRule));
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        ExpectRule rule = {.why = text_intern(json_get_text(item, "why"))};
        if (!outcome_parse(json_get_text(item, "outcome"), &rule.outcome)) {
            error_set(error, STATUS_INPUT, "expectation %zu has no known outcome", i + 1);
            return NULL;
        }
        FOR_EACH_AXIS (axis, AXES_ALL)
            rule.pattern.axis[axis] = text_intern(json_get_text(item, axis_name(axis)));
        g_array_append_val(rules, rule);
    }
    return g_steal_pointer(&rules);
}

typedef struct {
    const char *key[AXIS_COUNT]; /* coarse */
    CellKind kind;
    Outcome outcome;
    Reason reason;
    TextList errors;
    gboolean seen;
    gboolean excused; /* from running: it is another shard's, or no longer builds */
} Known;

struct Baseline {
    GHashTable *cells; /* a set of Known: each cell, and what it implies on any driver and for building */
    GPtrArray *order;  /* those of them that count once for each cell */
    const char *digest;
    guint untried;
    gboolean incomplete; /* a shard or an end record is missing */
};

/* A failure stays, so that it is not expected to pass for the sake of another cell with its key. */
static Known *remember(Baseline *baseline, Cell key, const Cell *cell)
{
    Known *known = g_hash_table_lookup(baseline->cells, &key);
    if (!known) {
        known = g_new0(Known, 1);
        memcpy(known->key, key.key, sizeof key.key);
        known->kind = key.kind;
        g_hash_table_add(baseline->cells, known);
    }
    text_list_add_all(&known->errors, cell_known_errors(cell));
    known->reason = cell->reason_code == REASON_FAILED_IN_DOUBT ? cell->reason_code : known->reason;
    known->outcome = outcome_is_failure(known->outcome) ? known->outcome : cell->outcome;
    return known;
}

Baseline *baseline_load(const char *path, GError **error)
{
    g_autoptr(Results) results = results_load((char *[]){(char *)path, NULL}, error);
    if (!results)
        return NULL;
    Baseline *baseline = g_new(Baseline, 1);
    *baseline =
        (Baseline){keys_new(NULL), g_ptr_array_new(), NULL, results->untried->len, results->missing->len > 0};
    g_autoptr(Hash) hash = hash_new();
    for (guint i = 0; i < results->cells->len; i++) {
        const Cell *cell = results->cells->pdata[i];
        Cell key = cell_coarse(cell);
        FOR_EACH_AXIS (axis, AXES_ALL)
            hash_text(hash, outcome_name(cell->outcome), key.key[axis]);
        for (TextList line = cell->errors; line && *line; line++)
            hash_text(hash, "error", *line);
        Known *exact = remember(baseline, key, cell);
        g_ptr_array_add(
            baseline->order,
            cell->among_drivers ? exact : remember(baseline, cell_key_on(&key, ~AXES(AXIS_DRIVER)), cell));
        /* What ran also built, which is all that it says of other GPUs. */
        if (key.key[AXIS_GPU])
            remember(baseline, cell_key_on(&key, AXES_BUILD), &(Cell){.outcome = OUTCOME_BUILT});
    }
    baseline->digest = text_intern(hash_digest(hash).hex);
    return baseline;
}

const char *baseline_digest(const Baseline *baseline)
{
    return baseline->digest;
}

static Known *find_known(const Baseline *baseline, const Cell *cell, Axes axes)
{
    Cell coarse = cell_coarse(cell), key = cell_key_on(&coarse, axes);
    return g_hash_table_lookup(baseline->cells, &key);
}

void baseline_see(Baseline *baseline, const Cell *cell, gboolean in_other_shard)
{
    const Axes views[] = {AXES_BUILD, AXES_ALL, ~AXES(AXIS_DRIVER), ~AXES(AXIS_PRODUCT),
                          ~AXES(AXIS_PRODUCT) & ~AXES(AXIS_DRIVER)};
    /* A cell that stayed `built` has not run, whatever its key says. */
    for (gsize i = 0; i < (cell->outcome == OUTCOME_BUILT ? 1 : G_N_ELEMENTS(views)); i++) {
        Known *known = find_known(baseline, cell, views[i]);
        if (known) {
            known->seen = TRUE;
            known->excused = in_other_shard || outcome_is_unbuilt(cell->outcome);
        }
    }
}

static void tell_lost(TextList *sentences, const GPtrArray *lost, const char *what)
{
    if (!lost->len)
        return;
    const Known *first = lost->pdata[0];
    const char *config = first->key[AXIS_CONFIG] ?: "";
    g_autofree char *sentence =
        g_strdup_printf("Cells of the baseline that %s: %u, such as %s for %s with CUDA %s%s%s.", what,
                        lost->len, first->key[AXIS_KERNEL], first->key[AXIS_TARGET], first->key[AXIS_TOOLKIT],
                        *config ? ", config " : "", config);
    text_list_add(sentences, sentence);
}

TextList baseline_unchecked(const Baseline *baseline, gboolean partial, const GPtrArray *untried)
{
    g_autoptr(UntriedIndex) left = untried_index_new(untried, 0);
    g_autoptr(GPtrArray) gone = g_ptr_array_new(), idle = g_ptr_array_new();
    for (guint i = 0; i < baseline->order->len; i++) {
        Known *known = baseline->order->pdata[i];
        Cell cell = {.kind = known->kind};
        memcpy(cell.key, known->key, sizeof cell.key);
        const Known *built = find_known(baseline, &cell, AXES_BUILD);
        if (untried_covers(left, &cell) || cell.kind == KIND_BENCH_KERNEL)
            continue;
        if (!built->seen && !partial)
            g_ptr_array_add(gone, known);
        else if (built->seen && !built->excused && !known->seen && known->outcome == OUTCOME_PASSED)
            g_ptr_array_add(idle, known);
    }
    TextList sentences = NULL;
    tell_lost(&sentences, gone, "this run does not have");
    tell_lost(&sentences, idle, "passed there and did not run here");
    g_autofree char *sentence = g_strdup_printf(
        "Cells that the baseline did not try, and so says nothing of: %u.", baseline->untried);
    text_list_add(&sentences, baseline->untried ? sentence : NULL);
    if (baseline->incomplete)
        text_list_add(&sentences,
                      "The baseline is incomplete, so the cells that it lacks are expected to succeed.");
    return sentences;
}

void baseline_free(Baseline *baseline)
{
    g_ptr_array_unref(baseline->order);
    g_hash_table_unref(baseline->cells);
    g_free(baseline);
}

static gboolean expect(Cell *cell, Outcome outcome, ExpectedBy by, const char *why)
{
    cell->expected = outcome;
    cell->expected_by = by;
    cell->why = text_intern(why);
    return TRUE;
}

static gboolean expect_by_rules(Cell *cell, const GArray *rules)
{
    for (guint i = 0; rules && i < rules->len; i++) {
        const ExpectRule *rule = &g_array_index(rules, ExpectRule, i);
        if (cell_pattern_matches(&rule->pattern, cell))
            return expect(cell, rule->outcome, EXPECTED_BY_RULE, rule->why);
    }
    return FALSE;
}

/* A cell of format 2 has no product, and speaks for every one of its capability. */
static const Known *find_any_product(const Baseline *baseline, const Cell *cell, Axes axes)
{
    return find_known(baseline, cell, axes) ?: find_known(baseline, cell, axes & ~AXES(AXIS_PRODUCT));
}

static gboolean expect_by_baseline(Cell *cell, const Expectations *expectations)
{
    const Baseline *baseline = expectations->baseline;
    if (!baseline)
        return FALSE;
    const Known *old = find_any_product(baseline, cell, AXES_ALL);
    if (!old && !expectations->several_drivers)
        old = find_any_product(baseline, cell, ~AXES(AXIS_DRIVER));
    old = old ?: find_known(baseline, cell, AXES_BUILD);
    cell->expected_errors = old ? old->errors : NULL;
    cell->expected_reason = old ? old->reason : REASON_OTHER;
    return old && expect(cell, old->outcome, EXPECTED_BY_BASELINE, "as in the baseline");
}

static void expect_by_load_rules(Cell *cell, int driver)
{
    static const Cause refusals[] = {
        [LOAD_NO_IMAGE] = CAUSE_NO_IMAGE,
        [LOAD_PTX_TOO_NEW] = CAUSE_PTX_TOO_NEW,
        [LOAD_DRIVER_TOO_OLD] = CAUSE_DRIVER_TOO_OLD,
    };
    Target target = cell_target(cell);
    if (!cell->gpu_arch || !target.arch)
        return;
    Load load = load_predict(target, cell_cuda(cell), cell->gpu_arch, driver);
    if ((cell->expected_cause = refusals[load]))
        expect(cell, OUTCOME_NO_LOAD, EXPECTED_BY_LOAD_RULES, cause_summary(refusals[load]));
}

void cell_expect(Cell *cell, const Expectations *expectations)
{
    expect(cell, OUTCOME_NONE, EXPECTED_BY_DEFAULT, NULL);
    cell->expected_errors = NULL;
    cell->expected_reason = REASON_OTHER;
    if (!expect_by_rules(cell, expectations->rules) && !expect_by_baseline(cell, expectations) &&
        cell->unmet_need)
        expect(cell, OUTCOME_BUILD_FAILED, EXPECTED_BY_NEEDS, cell->unmet_need);
    /* Expecting `built` says nothing of loading. */
    if (cell->expected == OUTCOME_NONE || cell->expected == OUTCOME_BUILT)
        expect_by_load_rules(cell, expectations->driver);
}
