#include "build/plain.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "build/compilation.h"
#include "build/failure_report.h"
#include "build/figures.h"
#include "build/live_call.h"
#include "build/ptx_store.h"
#include "build/replay.h"
#include "cuda/dialect.h"

typedef struct {
    Job *job;
    guint index;
    const Source *source;
    TargetSet *targets; /* that it answers for; only an entry's own command is given more than the first */
    gboolean written;   /* it is that command */
    LiveCall *live;     /* and a build is waiting for it; or NULL */
    const char *folder;
    const char *outputs[2];
} Call;

/* The assembling of a call's PTX, where nvcc itself made no cubin of it. */
typedef struct {
    Call *call;
    Target target;
} PtxCheck;

static gboolean is_host_code(const Call *call)
{
    return command_is_host_code(call->job->unit, call->source);
}

static Step step_of(const Call *call, GPtrArray *argv, const char *const *outputs)
{
    ChildSpec child = {.argv = words_strv(argv),
                       .env = call->live ? call->live->env : NULL,
                       .folder = call->source->folder,
                       .priority = job_opening_priority(call->job, call->targets)};
    return (Step){.child = child, .home = call->folder, .outputs = outputs};
}

static GPtrArray *compile_command(Call *call, const char *output)
{
    const Unit *unit = call->job->unit;
    const char *path = job_path(call->job, call->folder, output);
    return call->written ? command_written(unit, call->source, path)
                         : command_compile_one(unit, call->source, target_set_at(call->targets, 0), path);
}

/* The file that nvcc kept with this ending, or NULL. */
static const char *kept_file(Call *call, const char *ending)
{
    g_autoptr(GPtrArray) names = files_list(call->folder);
    for (guint i = 0; i < names->len; i++)
        if (g_str_has_suffix(names->pdata[i], ending))
            return job_path(call->job, call->folder, names->pdata[i]);
    return NULL;
}

/* nvcc puts the virtual arch, and the real one, into a file's name only where it must tell files apart. */
static const char *kept_image(Call *call, Target target, gboolean ptx)
{
    g_autoptr(ArchList) list = call->written ? arch_list_from_nvcc(call->source->written, NULL) : NULL;
    Target from = target_as_ptx(target);
    gboolean has_cubin = target_set_has(call->targets, target_as_cubin(target));
    for (guint i = 0; list && i < list->origins->len; i++)
        if (target_compare(g_array_index(list->origins, ArchOrigin, i).target, target) == 0)
            from = g_array_index(list->origins, ArchOrigin, i).from;
    const char *names[] = {target_name(target_as_cubin(target)), target_name(from), NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(names) && (ptx || has_cubin); i++) {
        g_autofree char *ending =
            g_strconcat(names[i] ? "." : "", names[i] ?: "", ptx ? ".ptx" : ".cubin", NULL);
        const char *path = kept_file(call, ending);
        if (path)
            return path;
    }
    return NULL;
}

/* Returns a line on the first file that was another toolkit's, or NULL. */
static const char *note_inputs(Call *call)
{
    Inputs *inputs = call->job->inputs;
    const char *mismatch = NULL;
    for (const char *text; (text = kept_file(call, ".ii")); files_remove(text)) {
        const char *found = inputs_add_preprocessed(inputs, text, call->source->folder, NULL);
        mismatch = mismatch ?: found;
        if (!g_file_test(text, G_FILE_TEST_IS_REGULAR))
            break;
    }
    return mismatch;
}

static void assembled(const StepResult *result, gpointer data)
{
    const PtxCheck *assembly = data;
    if (!result->ok)
        job_fail(assembly->call->job, assembly->call->index, assembly->target, OUTCOME_BAD_PTX,
                 STAGE_ASSEMBLE, result->output);
}

/* A call's output without what ptxas reported of other targets. */
static char *output_for(const Call *call, const char *output, Target target)
{
    g_autofree char *own = g_strdup_printf("' for '%s'", target_name(target));
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    gboolean others = FALSE;
    for (char **line = lines; *line && call->targets->len > 1; line++) {
        others = strstr(*line, "' for 'sm_") ? !strstr(*line, own) : others;
        if (others && (g_str_has_prefix(*line, "ptxas info") || strstr(*line, " bytes stack frame, ")))
            **line = '\0';
    }
    return g_strjoinv("\n", lines);
}

static void deliver(Call *call, Target target, const StepResult *result)
{
    Job *job = call->job;
    CompileResult *compile = job_compile_result(job, call->index, target);
    gboolean is_object = !call->written || g_str_has_suffix(call->outputs[0], ".o");
    *compile = (CompileResult){.outcome = OUTCOME_BUILT,
                               .object = is_object ? job_path(job, call->folder, call->outputs[0]) : NULL,
                               .among_archs = !call->written && call->targets->len > 1};
    g_autofree char *output = output_for(call, result->output, target);
    figures_add_step(&compile->figures, output, result->cpu_seconds / call->targets->len);
    const char *ptx = kept_image(call, target, TRUE), *cubin = kept_image(call, target, FALSE);
    const char *image = target.ptx ? ptx : cubin;
    if (ptx)
        inputs_add_ptx(job->inputs, ptx);
    compile->figures.kernels = kernels_read(ptx, target.ptx ? NULL : cubin, target.arch, output);
    compile->figures.image_bytes = image ? figures_file_size(image) : 0;
    /* -Xptxas -v would show in a cubin's notes, so only the cubin itself tells a live call's figures. */
    for (const KernelFigures *kernel = compile->figures.kernels; call->live && kernel && kernel->name;
         kernel++) {
        compile->figures.registers = MAX(compile->figures.registers, kernel->registers);
        compile->figures.shared_bytes = MAX(compile->figures.shared_bytes, kernel->shared_bytes);
    }
    if (call->live && ptx && cubin && g_str_has_suffix(call->outputs[0], ".cubin"))
        ptx_store_add(job_ptx_store(job), cubin, ptx, call->live->words, NULL);
    if (!call->live && ptx && !cubin && (target.ptx || !is_object)) {
        g_autoptr(GPtrArray) argv = command_assemble(job->unit, call->source, target, ptx,
                                                     job_path(job, call->folder, target_name(target)));
        job_step(job, step_of(call, argv, NULL), assembled,
                 job_own(job, g_memdup2(&(PtxCheck){call, target}, sizeof(PtxCheck)), g_free));
    }
}

static void fail(Call *call, const StepResult *result, const char *failure, gboolean read_all)
{
    Job *job = call->job;
    Outcome outcome = figures_failure(result->output);
    gboolean assembling = !result->ok && kept_file(call, ".ptx") && !kept_file(call, ".fatbin.c");
    Stage stage = outcome == OUTCOME_UNSUPPORTED ? STAGE_PLAN : assembling ? STAGE_ASSEMBLE : STAGE_COMPILE;
    if (!read_all && outcome != OUTCOME_UNSUPPORTED)
        inputs_doubt(job->inputs, "the compiler stopped before it had read all the files");
    if (call->written)
        job->written_failures[call->index] =
            (CompileResult){.outcome = OUTCOME_BUILD_FAILED, .stage = stage, .diagnostic = failure};
    gboolean blames = call->written && !is_host_code(call) && (!call->live || call->live->blames);
    outcome = blames || target_set_at(call->targets, 0).arch ? outcome : OUTCOME_BUILD_FAILED;
    if (blames)
        compilation_dispatch(job, call->index, call->targets);
    for (guint i = 0; !blames && i < call->targets->len; i++)
        job_fail(job, call->index, target_set_at(call->targets, i), outcome, stage, failure);
}

static void compiled(const StepResult *result, gpointer data)
{
    Call *call = data;
    Job *job = call->job;
    gboolean read_all = kept_file(call, ".cpp4.ii") &&
                        (is_host_code(call) || (kept_file(call, ".cpp1.ii") && !call->written));
    const char *mismatch = note_inputs(call);
    if (call->live) {
        live_call_end(job, call->live, result, job_path(job, call->folder, call->outputs[0]));
        call->live->other_toolkit = failure_report_other_toolkit(job->inputs, mismatch);
        if (mismatch)
            inputs_doubt(job->inputs, "it read another toolkit's file");
    }
    /* A command as written stands or falls by itself. */
    if (call->written && result->ok)
        job->mismatch = g_steal_pointer(&mismatch);
    const char *failure = job_failure(job, result, mismatch);
    job->progress += call->targets->len;
    gboolean each_alone =
        is_host_code(call) && (failure || job->inputs->reads_arch_list ||
                               inputs_names_hold_archs(job_path(job, call->folder, call->outputs[0])));
    for (; each_alone && call->targets->len > 1; g_array_remove_index(call->targets, 1))
        plain_compile(job, call->index, target_set_at(call->targets, 1));
    GError *error = NULL;
    g_autoptr(GPtrArray) command = compile_command(call, call->outputs[0]);
    if (failure)
        fail(call, result, failure, read_all);
    else if (job_ptx_store(job) &&
             !ptx_store_add_kept(job_ptx_store(job), call->folder,
                                 call->live ? call->live->words : words_strv(command), &error))
        pool_fail(job->context->pool, error);
    for (guint i = 0; !failure && i < call->targets->len; i++)
        deliver(call, target_set_at(call->targets, i), result);
}

/* --keep changes nothing in the output. */
static void compile_live(Call *call)
{
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, call->live->argv[0], call->live->keeps_own ? NULL : "--keep", "--keep-dir", call->folder,
              NULL);
    words_add_all(argv, call->live->argv + 1);
    const char *name = call->live->temporary_output ? NULL : call->live->output;
    replay_call(call->job, step_of(call, argv, NULL), name, compiled, call);
}

static void compile(Call *call)
{
    g_autoptr(GPtrArray) argv = compile_command(call, call->outputs[0]);
    /* --resource-usage would add a warning for relocatable code, which -Werror makes a failure. */
    if (!is_host_code(call))
        words_add(argv, "--keep", "--keep-dir", call->folder, "-Xptxas", "-v", NULL);
    Step step = step_of(call, argv, strchr(call->outputs[0], '.') ? call->outputs : NULL);
    g_autofree char *name = g_strdup_printf("entry %u", call->index);
    if (call->written && !is_host_code(call))
        replay_call(call->job, step, name, compiled, call);
    else
        job_step(call->job, step, compiled, call);
}

static void host_code_preprocessed(const StepResult *result, gpointer data)
{
    Call *call = data;
    if (!result->ok)
        inputs_doubt(call->job->inputs, "the preprocessor stopped before it had read all the files");
    compile(call);
}

static void start(Job *job, guint index, const TargetSet *targets, gboolean written)
{
    const Source *source = job->unit->sources->pdata[index];
    Call *call = job_own(job, g_new(Call, 1), g_free);
    *call = (Call){job,
                   index,
                   source,
                   job_own(job, g_array_copy((TargetSet *)targets), (GDestroyNotify)g_array_unref),
                   written,
                   written ? source->live : NULL,
                   job_make_folder(job),
                   {written ? command_written_output(source) : "plain.o", NULL}};
    if (!is_host_code(call)) {
        (call->live ? compile_live : compile)(call);
        return;
    }
    /* A host compiler keeps no preprocessed text without changing its warnings, so that text gets a call of
     * its own. */
    g_autoptr(GPtrArray) argv = compile_command(call, "plain.cpp4.ii");
    command_only_preprocess(argv);
    job_step(job, step_of(call, argv, NULL), host_code_preprocessed, call);
}

void plain_compile(Job *job, guint source, Target target)
{
    g_autoptr(TargetSet) one = target_set_new();
    target_set_add(one, target);
    start(job, source, one, FALSE);
}

void plain_compile_host(Job *job, guint source, const TargetSet *targets)
{
    if (targets->len)
        start(job, source, targets, FALSE);
}

void plain_compile_written(Job *job, guint source, const TargetSet *targets)
{
    start(job, source, targets, TRUE);
}
