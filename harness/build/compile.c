#include "build/compile.h"

#include "build/group.h"
#include "build/plain.h"

/* nvcc refuses sm_100 and sm_100f in one call. */
static gboolean clashes(const TargetSet *targets, Target target)
{
    return target.suffix == 'f' && (target_set_has(targets, (Target){target.arch, 0, FALSE}) ||
                                    target_set_has(targets, (Target){target.arch, 0, TRUE}));
}

static void compile_source(Job *job, guint index)
{
    const Unit *unit = job->unit;
    const Source *source = unit->sources->pdata[index];
    gboolean plain = !job->shop->cache || unit->kind == UNIT_HOST_ENTRY || inputs_are_hidden(unit) ||
                     command_device_code(unit, source) == DEVICE_CODE_LTO;
    g_autoptr(TargetSet) most = target_set_new();
    g_autoptr(TargetSet) families = target_set_new();
    for (guint i = 0; i < unit->targets->len; i++) {
        Target target = target_set_at(unit->targets, i);
        /* A target that the toolkit does not list would sink the others' plan, but nvcc is still asked. */
        if (source->problem)
            job_fail(job, index, target, OUTCOME_BUILD_FAILED, "plan", source->problem);
        else if (plain || !target_set_has(unit->toolchain->toolkit->targets, target))
            plain_compile(job, index, target);
        else
            target_set_add(clashes(unit->targets, target) ? families : most, target);
    }
    job->inputs->is_volatile |= source->problem != NULL;
    if (most->len)
        group_compile(job, index, most);
    if (families->len)
        group_compile(job, index, families);
}

void compile_start(Job *job)
{
    for (guint i = 0; i < job->unit->sources->len; i++)
        compile_source(job, i);
}
