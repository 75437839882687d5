#include "results/expect.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "cuda/load.h"
#include "results/cause.h"

static gboolean is_equal(const char *value, const char *pattern)
{
    return strcmp(value, pattern) == 0;
}

static gboolean matches_glob(const char *value, const char *pattern)
{
    return is_equal(value, pattern) || fnmatch(pattern, value, 0) == 0;
}

static gboolean matches_compiler(const char *value, const char *pattern)
{
    return version_matches(value, pattern) ||
           (g_str_has_prefix(value, pattern) && value[strlen(pattern)] == '-');
}

static gboolean is_listed(const char *value, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (length == strlen(value) && strncmp(list, value, length) == 0)
            return TRUE;
    }
    return FALSE;
}

gboolean cell_pattern_matches(const CellPattern *pattern, const Cell *cell)
{
    static gboolean (*const matchers[AXIS_COUNT])(const char *value, const char *pattern) = {
        [AXIS_KERNEL] = matches_glob, [AXIS_TOOLKIT] = version_matches,
        [AXIS_CUB] = version_matches, [AXIS_HOST_CXX] = matches_compiler,
        [AXIS_STD] = is_equal,        [AXIS_FLAGS] = is_equal,
        [AXIS_TARGET] = is_listed,    [AXIS_GPU] = matches_glob,
    };
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (pattern->axis[axis] && !(cell->key[axis] && matchers[axis](cell->key[axis], pattern->axis[axis])))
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
        for (Axis axis = 0; axis < AXIS_COUNT; axis++)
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
        for (Axis axis = 0; axis < AXIS_COUNT; axis++)
            rule.pattern.axis[axis] = text_intern(json_get_text(item, axis_name(axis)));
        g_array_append_val(rules, rule);
    }
    return g_steal_pointer(&rules);
}

struct Baseline {
    GHashTable *cells; /* a set of Cell, with only an outcome and a coarse key */
};

Baseline *baseline_load(const char *path, GError **error)
{
    g_autoptr(Results) results = results_load((char *[]){(char *)path, NULL}, error);
    if (!results)
        return NULL;
    Baseline *baseline = g_new(Baseline, 1);
    baseline->cells = g_hash_table_new_full(cell_key_hash, cell_key_equal, g_free, NULL);
    for (guint i = 0; i < results->cells->len; i++) {
        const Cell *cell = results->cells->pdata[i];
        Cell entry = cell_coarse(cell);
        entry.outcome = cell->outcome;
        g_hash_table_add(baseline->cells, cell_copy(&entry));
        if (entry.key[AXIS_GPU]) { /* what ran also built, which is all that it says of other GPUs */
            entry.key[AXIS_GPU] = NULL;
            entry.outcome = OUTCOME_BUILT;
            g_hash_table_add(baseline->cells, cell_copy(&entry));
        }
    }
    return baseline;
}

void baseline_free(Baseline *baseline)
{
    g_hash_table_unref(baseline->cells);
    g_free(baseline);
}

static gboolean expect(Cell *cell, Outcome outcome, const char *by, const char *why)
{
    cell->expected = outcome;
    cell->expected_by = text_intern(by);
    cell->why = text_intern(why);
    return TRUE;
}

static gboolean expect_by_rules(Cell *cell, const GArray *rules)
{
    for (guint i = 0; rules && i < rules->len; i++) {
        const ExpectRule *rule = &g_array_index(rules, ExpectRule, i);
        if (cell_pattern_matches(&rule->pattern, cell))
            return expect(cell, rule->outcome, "expect", rule->why);
    }
    return FALSE;
}

static gboolean expect_by_baseline(Cell *cell, const Baseline *baseline)
{
    if (!baseline)
        return FALSE;
    Cell probe = cell_coarse(cell);
    const Cell *old = g_hash_table_lookup(baseline->cells, &probe);
    probe.key[AXIS_GPU] = NULL;
    if (!old)
        old = g_hash_table_lookup(baseline->cells, &probe);
    return old && expect(cell, old->outcome, "baseline", "as in the baseline");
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
    Load load = load_predict(target, load_cuda_number(cell->key[AXIS_TOOLKIT]), cell->gpu_arch, driver);
    if (load < G_N_ELEMENTS(refusals) && refusals[load])
        expect(cell, OUTCOME_NO_LOAD, "load-rules", cause_summary(refusals[load]));
}

void cell_expect(Cell *cell, const Expectations *expectations)
{
    expect(cell, OUTCOME_NONE, NULL, NULL);
    if (!expect_by_rules(cell, expectations->rules) && !expect_by_baseline(cell, expectations->baseline) &&
        cell->unmet_need)
        expect(cell, OUTCOME_BUILD_FAILED, "needs", cell->unmet_need);
    /* Expecting `built` says nothing of loading. */
    if (cell->expected == OUTCOME_NONE || cell->expected == OUTCOME_BUILT)
        expect_by_load_rules(cell, expectations->driver);
}

Verdict cell_verdict(const Cell *cell)
{
    if (cell->first_outcome && cell->first_outcome != cell->outcome)
        return VERDICT_FLAKY;
    if (outcome_is_failure(cell->outcome))
        return outcome_compared(cell->outcome) == outcome_compared(cell->expected)
                   ? VERDICT_EXPECTED_FAILURE
                   : VERDICT_UNEXPECTED_FAILURE;
    gboolean put_to_the_test = cell->outcome == OUTCOME_PASSED || outcome_is_unbuilt(cell->expected);
    return outcome_is_failure(cell->expected) && put_to_the_test ? VERDICT_UNEXPECTED_PASS : VERDICT_OK;
}
