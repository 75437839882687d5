#include "build/group.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "build/figures.h"
#include "build/plain.h"

static const char *const cudafe_outputs[] = {PLAN_HOST_CODE, PLAN_MODULE_ID, NULL};

static TargetSet *targets_of_arch(Job *job, const TargetSet *targets, Target arch)
{
    TargetSet *found = job_own(job, target_set_new(), (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < targets->len; i++)
        if (target_compare(target_as_ptx(target_set_at(targets, i)), target_as_ptx(arch)) == 0)
            target_set_add(found, target_set_at(targets, i));
    return found;
}

static void compile_each_alone(Job *job, guint source, const TargetSet *targets)
{
    for (guint i = 0; i < targets->len;) {
        const TargetSet *alone = targets_of_arch(job, targets, target_set_at(targets, i));
        group_compile(job, source, alone);
        i += alone->len;
    }
}

/* A shared step sees the whole arch list, so its failure says nothing of any one target. */
static void fail_all(Group *group, Outcome outcome, const char *stage, const char *diagnostic)
{
    group->abandoned = TRUE;
    if (!group->single)
        compile_each_alone(group->job, group->index, group->targets);
    for (guint i = 0; group->single && i < group->targets->len; i++)
        job_fail(group->job, group->index, target_set_at(group->targets, i), outcome, stage, diagnostic);
}

static gboolean depends_on_company(const Group *group)
{
    return !group->single && group->job->inputs->reads_arch_list;
}

void group_close_lane(Group *group)
{
    if (--group->open_lanes > 0)
        return;
    if (!depends_on_company(group)) {
        embed_survivors(group);
        return;
    }
    for (guint i = 0; i < group->lanes->len; i++)
        compile_each_alone(group->job, group->index, ((Lane *)group->lanes->pdata[i])->targets);
}

Hash *group_key(const Group *group, GStrv argv)
{
    Hash *key = hash_new();
    hash_text(key, "toolkit", group->job->unit->toolchain->toolkit->identity.hex);
    hash_words(key, "command", argv);
    return key;
}

void group_share(Group *group, const Lane *lane, const char *name)
{
    const char *link = job_path(group->job, lane->folder, name);
    if (symlink(job_path(group->job, group->folder, name), link) != 0)
        pool_fail(group->job->shop->pool, g_error_new(ARCHPROOF_ERROR, STATUS_ENVIRONMENT,
                                                      "cannot make %s: %s", link, g_strerror(errno)));
}

void group_preprocess(Group *group, GStrv argv, const char *folder, const char *name, int priority,
                      StepDone done, gpointer data)
{
    ChildSpec child = {.argv = argv,
                       .env = group->plan->env,
                       .folder = group->source->folder,
                       .stdout_path = job_path(group->job, folder, name),
                       .priority = priority};
    job_step(group->job, (Step){.child = child, .home = folder}, done, data);
}

const char *group_preprocessed(Group *group, const StepResult *result, const char *path)
{
    const char *foreign = inputs_add_preprocessed(group->job->inputs, path, group->source->folder);
    /* A fatal error, such as a missing header, ends the list of files early. */
    group->job->inputs->is_volatile |= !result->ok && strstr(result->output, "fatal error");
    return foreign ? foreign : result->ok ? NULL : result->output;
}

static void for_each_lane(Group *group, void (*act)(Lane *lane))
{
    for (guint i = 0; i < group->lanes->len; i++)
        act(group->lanes->pdata[i]);
}

static void host_code_made(const StepResult *result, gpointer data)
{
    Group *group = data;
    files_remove(job_path(group->job, group->folder, PLAN_HOST_TEXT));
    if (!result->ok) {
        fail_all(group, OUTCOME_BUILD_FAILED, "compile", result->output);
        return;
    }
    figures_add_step(&group->host, result->output, result->cpu_seconds);
    if (group->single)
        for_each_lane(group, lane_start);
    for_each_lane(group, lane_proceed);
}

static void host_preprocessed(const StepResult *result, gpointer data)
{
    Group *group = data;
    const char *text = job_path(group->job, group->folder, PLAN_HOST_TEXT);
    const char *failure = group_preprocessed(group, result, text);
    if (failure || depends_on_company(group)) {
        files_remove(text);
        fail_all(group, OUTCOME_BUILD_FAILED, "compile", failure);
        return;
    }
    figures_add_step(&group->host, result->output, result->cpu_seconds);
    g_autoptr(Hash) hash = group_key(group, group->plan->cudafe);
    hash_file(hash, "text", text);
    Digest key = hash_digest(hash);
    job_step(
        group->job,
        (Step){{.argv = group->plan->cudafe, .env = group->plan->env}, &key, group->folder, cudafe_outputs},
        host_code_made, group);
    /* A lone arch is often the retry of a failure, so it waits to see whether the host pass succeeds. */
    if (!group->single && !group->abandoned)
        for_each_lane(group, lane_start);
}

/* FALSE if the plan lacks a step that some target needs. */
static gboolean make_lanes(Group *group)
{
    for (guint i = 0; i < group->targets->len;) {
        Target first = target_set_at(group->targets, i);
        Lane *lane = g_new(Lane, 1);
        *lane = (Lane){.group = group,
                       .arch = plan_find(group->plan, first),
                       .targets = targets_of_arch(group->job, group->targets, first),
                       .waits = 2};
        g_ptr_array_add(group->lanes, lane);
        if (!lane->arch || !lane->arch->ptxas)
            return FALSE;
        i += lane->targets->len;
    }
    group->open_lanes = group->lanes->len;
    return TRUE;
}

static void planned(const StepResult *result, gpointer data)
{
    Group *group = data;
    Job *job = group->job;
    if (!result->ok) {
        /* nvcc may have refused over something that no list of files shows. */
        job->inputs->is_volatile |= group->single && figures_failure(result->output) != OUTCOME_UNSUPPORTED;
        fail_all(group, figures_failure(result->output), "plan", result->output);
        return;
    }
    group->plan = job_own(job, plan_parse(result->output, job->shop->env), (GDestroyNotify)plan_free);
    if (group->plan && make_lanes(group)) {
        group_preprocess(group, group->plan->preprocess, group->folder, PLAN_HOST_TEXT, PRIORITY_URGENT,
                         host_preprocessed, group);
        return;
    }
    for (guint i = 0; i < group->targets->len; i++)
        plain_compile(job, group->index, target_set_at(group->targets, i));
}

void group_plan(Group *group, const TargetSet *targets, StepDone done, gpointer data)
{
    g_autoptr(GPtrArray) argv = command_compile(group->job->unit, group->source, targets, PLAN_OBJECT);
    words_add(argv, "--dryrun", "--keep", NULL);
    job_step(
        group->job,
        (Step){.child = {.argv = words_strv(argv), .folder = group->source->folder}, .home = group->folder},
        done, data);
}

void group_compile(Job *job, guint source, const TargetSet *targets)
{
    Group *group = job_own(job, g_new(Group, 1), g_free);
    *group = (Group){
        .job = job,
        .index = source,
        .source = job->unit->sources->pdata[source],
        .targets = job_own(job, target_set_new(), (GDestroyNotify)g_array_unref),
        .folder = job_make_folder(job),
        .lanes = job_own(job, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref),
    };
    target_set_add_all(group->targets, targets);
    /* PTX is assembled too, to tell whether it is sound, so the plan is for cubins. */
    g_autoptr(TargetSet) planned_targets = target_set_new();
    for (guint i = 0; i < targets->len; i++)
        target_set_add(planned_targets, target_as_cubin(target_set_at(targets, i)));
    group->single = planned_targets->len == 1;
    group_plan(group, planned_targets, planned, group);
}
