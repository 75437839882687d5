#include "base/files.h"
#include "base/text.h"
#include "build/figures.h"
#include "build/group.h"
#include "build/hollow.h"

static const char *const cicc_outputs[] = {PLAN_PTX, PLAN_STUB, NULL};
static const char *const ptxas_outputs[] = {PLAN_CUBIN, NULL};

static const char *lane_file(const Lane *lane, const char *name)
{
    return job_path(lane->group->job, lane->folder, name);
}

static void run_tool(Lane *lane, GStrv argv, Hash *inputs, const char *const *outputs, int priority,
                     StepDone done)
{
    Digest key = hash_digest(inputs);
    job_step(
        lane->group->job,
        (Step){
            {.argv = argv, .env = lane->group->plan->env, .priority = priority}, &key, lane->folder, outputs},
        done, lane);
}

static void run_ptxas(Lane *lane, GStrv argv, const char *const *outputs, StepDone done)
{
    g_autoptr(Hash) hash = group_key(lane->group, argv);
    hash_file(hash, "ptx", lane_file(lane, PLAN_PTX));
    run_tool(lane, argv, hash, outputs, PRIORITY_URGENT, done);
}

/* A failure among other archs is only believed if the kernel's declared needs foretold it. Otherwise the arch
 * is built alone, which costs little: where the arch list made no difference, the failed step is in the
 * cache. */
static gboolean leave_group(Lane *lane)
{
    Group *group = lane->group;
    gboolean foretold = TRUE;
    for (guint i = 0; i < lane->targets->len; i++)
        foretold &= unit_cell(group->job->unit, 0, target_set_at(lane->targets, i)).unmet_need != NULL;
    if (group->single || (foretold && !group->job->inputs->reads_arch_list))
        return FALSE;
    group_compile(group->job, group->index, lane->targets);
    g_array_set_size(lane->targets, 0);
    return TRUE;
}

void lane_fail(Lane *lane, const char *stage, const char *diagnostic)
{
    leave_group(lane);
    for (guint i = 0; i < lane->targets->len; i++)
        job_fail(lane->group->job, lane->group->index, target_set_at(lane->targets, i), OUTCOME_BUILD_FAILED,
                 stage, diagnostic);
    g_array_set_size(lane->targets, 0);
}

static void checked(const StepResult *result, gpointer data)
{
    Lane *lane = data;
    if (!result->ok)
        lane_fail(lane, "assemble", result->output);
    group_close_lane(lane->group);
}

/* Whether bad PTX also fails to build depends on the partial check that nvcc gives PTX alone, if it gives
 * any. */
static void check_planned(const StepResult *result, gpointer data)
{
    Lane *lane = data;
    g_autoptr(Plan) plan = result->ok ? plan_parse(result->output, lane->group->job->shop->env) : NULL;
    const PlanArch *arch = plan ? plan_find(plan, lane->arch->target) : NULL;
    if (arch && arch->check)
        run_ptxas(lane, arch->check, NULL, checked);
    else
        checked(result, lane);
}

static void assembled(const StepResult *result, gpointer data)
{
    Lane *lane = data;
    Group *group = lane->group;
    if (result->ok) {
        figures_add_step(&lane->ptxas, result->output, result->cpu_seconds);
    } else if (!leave_group(lane)) {
        Target first = target_set_at(lane->targets, 0);
        if (!first.ptx) {
            job_fail(group->job, group->index, first, OUTCOME_BUILD_FAILED, "assemble", result->output);
            g_array_remove_index(lane->targets, 0);
        }
        lane->bad_ptx = job_own(group->job, g_strdup(result->output), g_free);
    }
    if (lane->bad_ptx && lane->targets->len)
        group_plan(group, lane->targets, check_planned, lane);
    else
        group_close_lane(group);
}

static void compiled(const StepResult *result, gpointer data)
{
    Lane *lane = data;
    Group *group = lane->group;
    files_remove(lane_file(lane, PLAN_DEVICE_TEXT));
    group->job->progress += lane->targets->len;
    if (!result->ok) {
        lane_fail(lane, "compile", result->output);
        group_close_lane(group);
        return;
    }
    figures_add_step(&lane->front, result->output, result->cpu_seconds);
    for (guint i = 0; i < lane->targets->len; i++)
        hollow_note(group->job, group->index, target_set_at(lane->targets, i), lane_file(lane, PLAN_PTX));
    g_autoptr(GPtrArray) argv = words_new();
    words_add_all(argv, lane->arch->ptxas);
    words_add(argv, "-v", NULL);
    run_ptxas(lane, words_strv(argv), ptxas_outputs, assembled);
}

void lane_proceed(Lane *lane)
{
    if (--lane->waits > 0)
        return;
    Group *group = lane->group;
    if (!lane->targets->len) {
        group_close_lane(group);
        return;
    }
    group_share(group, lane, PLAN_MODULE_ID);
    g_autoptr(Hash) hash = group_key(group, lane->arch->cicc);
    hash_text(hash, "text", lane->text.hex);
    /* It names the file's static symbols, and is random for a file with only those. */
    hash_file(hash, "module id", lane_file(lane, PLAN_MODULE_ID));
    run_tool(lane, lane->arch->cicc, hash, cicc_outputs, PRIORITY_COMPILE, compiled);
}

static void preprocessed(const StepResult *result, gpointer data)
{
    Lane *lane = data;
    const char *text = lane_file(lane, PLAN_DEVICE_TEXT);
    if (lane->group->abandoned) {
        files_remove(text);
        return;
    }
    const char *failure = group_preprocessed(lane->group, result, text);
    if (failure) {
        files_remove(text);
        lane_fail(lane, "compile", failure);
    }
    figures_add_step(&lane->front, result->output, result->cpu_seconds);
    lane->text = digest_of_file(text);
    lane_proceed(lane);
}

void lane_start(Lane *lane)
{
    lane->folder = job_make_folder(lane->group->job);
    group_preprocess(lane->group, lane->arch->preprocess, lane->folder, PLAN_DEVICE_TEXT, PRIORITY_PREPROCESS,
                     preprocessed, lane);
}
