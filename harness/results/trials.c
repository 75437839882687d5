#include "results/trials.h"

#include "results/record.h"

static const char *const change_names[] = {NULL,     "toolkit",  "cub",       "host_cxx", "std",
                                           "target", "add-flag", "drop-flag", NULL};

static const Field fields[] = {
    {NULL, "change", offsetof(Trial, change), FIELD_ENUM, TRUE, change_names},
    {NULL, "value", offsetof(Trial, value), FIELD_TEXT, TRUE, NULL},
    {NULL, "host_cxx", offsetof(Trial, host_cxx), FIELD_TEXT, FALSE, NULL},
    {0},
};

const Trial *trials_keep(GArray *trials)
{
    return record_keep(g_array_free(trials, FALSE));
}

json_t *trials_to_json(const Trial *trials)
{
    json_t *list = json_array();
    FOR_EACH_TRIAL (trial, trials) {
        json_t *record = json_object();
        record_write(record, fields, trial);
        json_object_set_new(record, "outcome",
                            json_text(trial->outcome ? outcome_name(trial->outcome) : NULL));
        json_array_append_new(list, record);
    }
    return list;
}

const Trial *trials_from_json(const json_t *list)
{
    if (!json_is_array(list))
        return NULL;
    GArray *trials = g_array_sized_new(TRUE, TRUE, sizeof(Trial), 1);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *record = json_array_get(list, i);
        const char *outcome = json_get_text(record, "outcome");
        Trial trial = {0};
        if (record_read(record, fields, &trial, "trial", NULL) && trial.change && trial.value &&
            (!outcome || outcome_parse(outcome, &trial.outcome)))
            g_array_append_val(trials, trial);
    }
    return trials_keep(trials);
}

Axis trial_axis(const Trial *trial)
{
    static const Axis axes[] = {
        [CHANGE_TOOLKIT] = AXIS_TOOLKIT, [CHANGE_CUB] = AXIS_CUB,       [CHANGE_HOST_CXX] = AXIS_HOST_CXX,
        [CHANGE_STD] = AXIS_STD,         [CHANGE_TARGET] = AXIS_TARGET, [CHANGE_ADD_FLAG] = AXIS_FLAGS,
        [CHANGE_DROP_FLAG] = AXIS_FLAGS,
    };
    return axes[trial->change];
}

gboolean trial_builds(const Trial *trial)
{
    return trial->outcome == OUTCOME_BUILT;
}

Cell trial_as_cell(const Trial *trial, const Cell *cell)
{
    Cell changed = cell_key_on(cell, AXES_BUILD);
    changed.key[trial_axis(trial)] = trial->value;
    if (trial->host_cxx)
        changed.key[AXIS_HOST_CXX] = trial->host_cxx;
    changed.outcome = trial->outcome;
    changed.cause = trial->outcome == OUTCOME_UNSUPPORTED || trial_builds(trial) ? CAUSE_NONE : cell->cause;
    return changed;
}
