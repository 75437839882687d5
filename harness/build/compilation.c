#include "build/compilation.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "build/figures.h"
#include "build/plain.h"
#include "build/ptx_store.h"

static const char *const cudafe_outputs[] = {PLAN_HOST_CODE, PLAN_MODULE_ID, NULL};
static const char *const cicc_outputs[] = {PLAN_PTX, PLAN_STUB, NULL};
static const char *const ptxas_outputs[] = {PLAN_CUBIN, NULL};

static void advance(Compilation *compilation);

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
        compilation_start(job, source, alone);
        i += alone->len;
    }
}

static gboolean depends_on_other_archs(const Compilation *compilation)
{
    return !compilation->single && compilation->job->inputs->reads_arch_list;
}

Hash *compilation_key(const Compilation *compilation, GStrv argv)
{
    Hash *key = hash_new();
    hash_text(key, "toolkit", compilation->job->unit->toolchain->toolkit->identity.hex);
    roots_hash_words(&compilation->job->inputs->roots, key, argv);
    return key;
}

void compilation_share(Compilation *compilation, const DevicePass *pass, const char *name)
{
    Job *job = compilation->job;
    GError *error = NULL;
    if (!files_link(job_path(job, pass->folder, name), job_path(job, compilation->folder, name), &error))
        pool_fail(job->context->pool, error);
}

static void ask_for_plan(Compilation *compilation, const TargetSet *targets, StepDone done, gpointer data)
{
    g_autoptr(GPtrArray) argv =
        command_compile(compilation->job->unit, compilation->source, targets, PLAN_OBJECT);
    words_add(argv, "--dryrun", "--keep", NULL);
    /* A lone arch often confirms a failure, so it goes ahead of the plans of other units. */
    int priority =
        job_opening_priority(compilation->job, compilation->targets) + (compilation->single ? 1 : 0);
    ChildSpec child = {.argv = words_strv(argv), .folder = compilation->source->folder, .priority = priority};
    job_step(compilation->job, (Step){.child = child, .home = compilation->folder}, done, data);
}

static void preprocess(Compilation *compilation, GStrv argv, const char *folder, const char *name,
                       int priority, StepDone done, gpointer data)
{
    ChildSpec child = {.argv = argv,
                       .env = compilation->plan->env,
                       .folder = compilation->source->folder,
                       .stdout_path = job_path(compilation->job, folder, name),
                       .priority = priority};
    job_step(compilation->job, (Step){.child = child, .home = folder}, done, data);
}

/* Notes what the preprocessor read. Returns a diagnostic if it failed or read another toolkit's header. */
static const char *note_preprocessed(Compilation *compilation, const StepResult *result, const char *path,
                                     Digest *text)
{
    Inputs *inputs = compilation->job->inputs;
    const char *mismatch = inputs_add_preprocessed(inputs, path, compilation->source->folder, text);
    if (!result->ok && strstr(result->output, "fatal error"))
        inputs_doubt(inputs, "the preprocessor stopped before it had read all the files");
    return job_failure(compilation->job, result, mismatch);
}

static const char *pass_file(const DevicePass *pass, const char *name)
{
    return job_path(pass->compilation->job, pass->folder, name);
}

static void pass_enter(DevicePass *pass, DeviceState state)
{
    pass->state = state;
    advance(pass->compilation);
}

static void run_ptxas(DevicePass *pass, GStrv argv, const char *const *outputs, StepDone done)
{
    g_autoptr(Hash) hash = compilation_key(pass->compilation, argv);
    hash_file(hash, "ptx", pass_file(pass, PLAN_PTX));
    Digest key = hash_digest(hash);
    job_step(
        pass->compilation->job,
        (Step){{.argv = argv, .env = pass->compilation->plan->env}, &key, pass->folder, .outputs = outputs},
        done, pass);
}

/* A failure among other archs is only believed if the kernel's declared needs foretold it. Otherwise the arch
 * is built alone, which costs little: where the arch list made no difference, the failed step is in the
 * cache. */
static gboolean retry_alone(DevicePass *pass)
{
    Compilation *compilation = pass->compilation;
    gboolean foretold = TRUE;
    for (guint i = 0; i < pass->targets->len; i++)
        foretold &= unit_cell(compilation->job->unit, 0, target_set_at(pass->targets, i)).unmet_need != NULL;
    if (compilation->single || (foretold && !depends_on_other_archs(compilation)))
        return FALSE;
    target_set_add_all(compilation->job->first, pass->targets);
    compilation_start(compilation->job, compilation->index, pass->targets);
    g_array_set_size(pass->targets, 0);
    return TRUE;
}

void device_pass_fail(DevicePass *pass, Stage stage, const char *diagnostic)
{
    retry_alone(pass);
    for (guint i = 0; i < pass->targets->len; i++)
        job_fail(pass->compilation->job, pass->compilation->index, target_set_at(pass->targets, i),
                 OUTCOME_BUILD_FAILED, stage, diagnostic);
    g_array_set_size(pass->targets, 0);
    pass_enter(pass, DEVICE_DONE);
}

static void checked(const StepResult *result, gpointer pass)
{
    if (result->ok)
        pass_enter(pass, DEVICE_DONE);
    else
        device_pass_fail(pass, STAGE_ASSEMBLE, result->output);
}

/* Whether bad PTX also fails to build depends on the partial check that nvcc gives PTX alone, if any. */
static void check_planned(const StepResult *result, gpointer data)
{
    DevicePass *pass = data;
    g_autoptr(Plan) plan =
        result->ok ? plan_parse(result->output, pass->compilation->job->context->env) : NULL;
    const PlanArch *arch = plan ? plan_find(plan, pass->arch->target) : NULL;
    if (arch && arch->check)
        run_ptxas(pass, arch->check, NULL, checked);
    else
        checked(result, pass);
}

static void assembled(const StepResult *result, gpointer data)
{
    DevicePass *pass = data;
    Compilation *compilation = pass->compilation;
    if (result->ok) {
        figures_add_step(&pass->ptxas, result->output, result->cpu_seconds);
        compilation->job->seconds.device += pass->front.compile_seconds + result->cpu_seconds;
        pass->ptxas.kernels = kernels_read(pass_file(pass, PLAN_PTX), pass_file(pass, PLAN_CUBIN),
                                           pass->arch->target.arch, result->output);
        const char *store = job_ptx_store(compilation->job);
        GError *error = NULL;
        const Unit *unit = compilation->job->unit;
        g_autoptr(GPtrArray) nvcc = command_compile_one(unit, unit->sources->pdata[compilation->index],
                                                        pass->arch->target, PLAN_OBJECT);
        if (store && !ptx_store_add(store, pass_file(pass, PLAN_CUBIN), pass_file(pass, PLAN_PTX),
                                    words_strv(nvcc), &error))
            pool_fail(compilation->job->context->pool, error);
    } else if (!retry_alone(pass)) {
        Target first = target_set_at(pass->targets, 0);
        if (!first.ptx) {
            job_fail(compilation->job, compilation->index, first, OUTCOME_BUILD_FAILED, STAGE_ASSEMBLE,
                     result->output);
            g_array_remove_index(pass->targets, 0);
        }
        pass->bad_ptx = job_own(compilation->job, g_strdup(result->output), g_free);
    }
    gboolean in_doubt = pass->bad_ptx && pass->targets->len;
    pass_enter(pass, in_doubt ? DEVICE_CHECKING : DEVICE_DONE);
    if (in_doubt)
        ask_for_plan(compilation, pass->targets, check_planned, pass);
}

static void compiled(const StepResult *result, gpointer data)
{
    DevicePass *pass = data;
    Job *job = pass->compilation->job;
    files_remove(pass_file(pass, PLAN_DEVICE_TEXT));
    job->progress += pass->targets->len;
    if (!result->ok) {
        device_pass_fail(pass, STAGE_COMPILE, result->output);
        return;
    }
    figures_add_step(&pass->front, result->output, result->cpu_seconds);
    inputs_add_ptx(job->inputs, pass_file(pass, PLAN_PTX));
    pass->front.kernels = kernels_read(pass_file(pass, PLAN_PTX), NULL, 0, NULL);
    /* Even a target that fails later shows that a kernel can have a body. */
    for (guint i = 0; i < pass->targets->len; i++)
        job_compile_result(job, pass->compilation->index, target_set_at(pass->targets, i))->figures.kernels =
            pass->front.kernels;
    g_autoptr(GPtrArray) argv = words_new();
    words_add_all(argv, pass->arch->ptxas);
    words_add(argv, "-v", NULL);
    pass->state = DEVICE_ASSEMBLING;
    run_ptxas(pass, words_strv(argv), ptxas_outputs, assembled);
}

static void run_cicc(DevicePass *pass)
{
    Compilation *compilation = pass->compilation;
    pass->state = DEVICE_COMPILING;
    compilation_share(compilation, pass, PLAN_MODULE_ID);
    g_autoptr(Hash) hash = compilation_key(compilation, pass->arch->cicc);
    hash_text(hash, "text", pass->text.hex);
    /* It names the file's static symbols, and is random for a file with only those. */
    hash_file(hash, "module id", pass_file(pass, PLAN_MODULE_ID));
    Digest key = hash_digest(hash);
    ChildSpec child = {.argv = pass->arch->cicc, .env = compilation->plan->env, .priority = PRIORITY_COMPILE};
    job_step(compilation->job,
             (Step){child, &key, pass->folder, cicc_outputs, .roots = &compilation->job->inputs->roots},
             compiled, pass);
}

static void device_preprocessed(const StepResult *result, gpointer data)
{
    DevicePass *pass = data;
    const char *text = pass_file(pass, PLAN_DEVICE_TEXT);
    gboolean wanted = pass->compilation->state != HOST_CLOSED;
    const char *failure = wanted ? note_preprocessed(pass->compilation, result, text, &pass->text) : NULL;
    if (failure || !wanted)
        files_remove(text);
    figures_add_step(&pass->front, result->output, result->cpu_seconds);
    pass->refusal = failure;
    pass_enter(pass, DEVICE_PREPROCESSED);
}

/* Starts whatever the states allow. A step that the cache answers comes back here at once. */
static void advance(Compilation *compilation)
{
    /* A lone arch is often the retry of a failure, so it waits to see whether the host pass succeeds. */
    HostState start_from = compilation->single ? HOST_DONE : HOST_SPLITTING;
    guint done = 0;
    for (guint i = 0; i < compilation->passes->len && compilation->state != HOST_CLOSED; i++) {
        DevicePass *pass = compilation->passes->pdata[i];
        if (pass->state == DEVICE_WAITING && compilation->state >= start_from) {
            pass->state = DEVICE_PREPROCESSING;
            pass->folder = job_make_folder(compilation->job);
            /* It goes ahead of the plans of compilations that have not begun. */
            preprocess(compilation, pass->arch->preprocess, pass->folder, PLAN_DEVICE_TEXT,
                       job_opening_priority(compilation->job, pass->targets) + 1, device_preprocessed, pass);
        } else if (pass->state == DEVICE_PREPROCESSED && compilation->state == HOST_DONE) {
            if (pass->refusal)
                device_pass_fail(pass, STAGE_COMPILE, pass->refusal);
            else
                run_cicc(pass);
        }
        done += pass->state == DEVICE_DONE;
    }
    if (compilation->state != HOST_DONE || done < compilation->passes->len)
        return;
    compilation->state = HOST_CLOSED;
    if (!depends_on_other_archs(compilation))
        compilation_embed(compilation);
    else
        for (guint i = 0; i < compilation->passes->len; i++)
            compilation_start(compilation->job, compilation->index,
                              ((DevicePass *)compilation->passes->pdata[i])->targets);
}

/* A shared step sees the whole arch list, so its failure says nothing of any one target. */
static void fail_all(Compilation *compilation, Outcome outcome, Stage stage, const char *diagnostic)
{
    compilation->state = HOST_CLOSED;
    if (diagnostic)
        target_set_add(compilation->job->first, target_set_at(compilation->targets, 0));
    if (!compilation->single)
        compile_each_alone(compilation->job, compilation->index, compilation->targets);
    for (guint i = 0; compilation->single && i < compilation->targets->len; i++)
        job_fail(compilation->job, compilation->index, target_set_at(compilation->targets, i), outcome, stage,
                 diagnostic);
}

static void host_code_made(const StepResult *result, gpointer data)
{
    Compilation *compilation = data;
    files_remove(job_path(compilation->job, compilation->folder, PLAN_HOST_TEXT));
    figures_add_step(&compilation->host, result->output, result->cpu_seconds);
    compilation->state = HOST_DONE;
    if (!result->ok)
        fail_all(compilation, OUTCOME_BUILD_FAILED, STAGE_COMPILE, result->output);
    advance(compilation);
}

static void host_preprocessed(const StepResult *result, gpointer data)
{
    Compilation *compilation = data;
    const char *text = job_path(compilation->job, compilation->folder, PLAN_HOST_TEXT);
    Digest digest;
    const char *failure = note_preprocessed(compilation, result, text, &digest);
    if (failure || depends_on_other_archs(compilation)) {
        files_remove(text);
        fail_all(compilation, OUTCOME_BUILD_FAILED, STAGE_COMPILE, failure);
        return;
    }
    figures_add_step(&compilation->host, result->output, result->cpu_seconds);
    g_autoptr(Hash) hash = compilation_key(compilation, compilation->plan->cudafe);
    hash_text(hash, "text", digest.hex);
    Digest key = hash_digest(hash);
    ChildSpec child = {.argv = compilation->plan->cudafe, .env = compilation->plan->env};
    compilation->state = HOST_SPLITTING;
    job_step(
        compilation->job,
        (Step){child, &key, compilation->folder, cudafe_outputs, .roots = &compilation->job->inputs->roots},
        host_code_made, compilation);
    advance(compilation);
}

/* FALSE if the plan lacks a step that some target needs. */
static gboolean make_passes(Compilation *compilation)
{
    for (guint i = 0; i < compilation->targets->len;) {
        Target first = target_set_at(compilation->targets, i);
        DevicePass pass = {.compilation = compilation,
                           .arch = plan_find(compilation->plan, first),
                           .targets = targets_of_arch(compilation->job, compilation->targets, first)};
        if (!pass.arch || !pass.arch->ptxas)
            return FALSE;
        g_ptr_array_add(compilation->passes, g_memdup2(&pass, sizeof pass));
        i += pass.targets->len;
    }
    return TRUE;
}

static void planned(const StepResult *result, gpointer data)
{
    Compilation *compilation = data;
    Job *job = compilation->job;
    if (!result->ok) {
        if (compilation->single && figures_failure(result->output) != OUTCOME_UNSUPPORTED)
            inputs_doubt(job->inputs, "nvcc refused the command, perhaps over a file");
        fail_all(compilation, figures_failure(result->output), STAGE_PLAN, result->output);
        return;
    }
    compilation->plan =
        job_own(job, plan_parse(result->output, job->context->env), (GDestroyNotify)plan_free);
    if (compilation->plan && make_passes(compilation))
        preprocess(compilation, compilation->plan->preprocess, compilation->folder, PLAN_HOST_TEXT,
                   PRIORITY_URGENT, host_preprocessed, compilation);
    else
        for (guint i = 0; i < compilation->targets->len; i++)
            plain_compile(job, compilation->index, target_set_at(compilation->targets, i));
}

void compilation_start(Job *job, guint source, const TargetSet *targets)
{
    if (!targets->len)
        return;
    /* PTX is assembled too, to tell whether it is sound, so the plan is for cubins. */
    g_autoptr(TargetSet) cubins = target_set_new();
    for (guint i = 0; i < targets->len; i++)
        target_set_add(cubins, target_as_cubin(target_set_at(targets, i)));
    Compilation *compilation = job_own(job, g_new(Compilation, 1), g_free);
    *compilation = (Compilation){
        .job = job,
        .index = source,
        .source = job->unit->sources->pdata[source],
        .targets = job_own(job, g_array_copy((TargetSet *)targets), (GDestroyNotify)g_array_unref),
        .single = cubins->len == 1,
        .folder = job_make_folder(job),
        .passes = job_own(job, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref),
    };
    ask_for_plan(compilation, cubins, planned, compilation);
}

/* nvcc refuses sm_100 and sm_100f in one call. */
static gboolean clashes(const TargetSet *targets, Target target)
{
    return target.suffix == 'f' && (target_set_has(targets, (Target){target.arch, 0, FALSE}) ||
                                    target_set_has(targets, (Target){target.arch, 0, TRUE}));
}

void compilation_dispatch(Job *job, guint index, const TargetSet *targets)
{
    const Unit *unit = job->unit;
    const Source *source = unit->sources->pdata[index];
    gboolean alone = job->state == JOB_COMPILING_ALONE, host_code = command_is_host_code(unit, source);
    gboolean plain = !job->context->cache || job->inputs->hidden || job->inputs->host_lto ||
                     (host_code && alone) || command_device_code(unit, source) == DEVICE_CODE_LTO;
    g_autoptr(TargetSet) most = target_set_new(), families = target_set_new();
    for (guint i = 0; i < targets->len; i++) {
        Target target = target_set_at(targets, i);
        /* A target that the toolkit does not list would sink the others' plan, but nvcc is still asked. */
        if (plain || !target_set_has(unit->toolchain->toolkit->targets, target))
            plain_compile(job, index, target);
        else
            target_set_add(clashes(targets, target) && !host_code ? families : most, target);
    }
    void (*start)(Job *, guint, const TargetSet *) = host_code ? plain_compile_host
                                                     : alone   ? compile_each_alone
                                                               : compilation_start;
    start(job, index, most);
    start(job, index, families);
}
