#include "build/link.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/regex.h"
#include "base/text.h"
#include "build/compilation.h"
#include "build/device_symbols.h"
#include "build/figures.h"
#include "build/source_lines.h"
#include "causes/kernel_warnings.h"
#include "cuda/flags.h"
#include "inspect/elf.h"
#include "inspect/slice.h"

#define ELSEWHERE "not linked: it needs device symbols from another target of the project"

static const char *const link_outputs[] = {"binary", NULL};

/* Targets that share all their objects share a link, unless device code is linked too. */
typedef struct {
    Job *job;
    LinkKind kind;
    TargetSet *targets;
    gboolean whole; /* it is for one target, from objects that hold no other */
    const char *folder, *log;
} Link;

static Built *built_at(Job *job, guint row, Target target)
{
    return &job->built[row * job->unit->targets->len + (guint)target_set_find(job->unit->targets, target)];
}

static void fail(Built *built, Outcome outcome, Stage stage, const char *diagnostic)
{
    built->cell.outcome = outcome;
    built->cell.stage = stage;
    built->cell.diagnostic = diagnostic;
    built->cell.build = (BuildFigures){0};
}

/* What a source comes to: if its own command fails and no target alone does, the fault is the command's. */
static const CompileResult *compile_of(Job *job, guint source, Target target)
{
    const TargetSet *asked = job->asked->targets;
    gboolean blames_command = job->written_failures[source].outcome != OUTCOME_NONE;
    for (guint i = 0; blames_command && i < asked->len; i++)
        blames_command = job_compile_result(job, source, target_set_at(asked, i))->outcome == OUTCOME_BUILT ||
                         job_compile_result(job, source, target_set_at(asked, i))->outcome == OUTCOME_BAD_PTX;
    return blames_command ? &job->written_failures[source] : job_compile_result(job, source, target);
}

static void warn_of_kernels(Job *job, guint source, Target target, Cell *cell)
{
    const TargetSet *targets = job->unit->targets;
    g_autofree const KernelFigures **kernels = g_new(const KernelFigures *, targets->len);
    for (guint i = 0; i < targets->len; i++)
        kernels[i] = job_compile_result(job, source, target_set_at(targets, i))->figures.kernels;
    kernel_warnings_add(targets, kernels, (guint)target_set_find(targets, target), cell);
}

/* Several files that make one cell fail as the first of them does, and bad PTX gives way to a failure of
 * nvcc. TRUE if every source built. */
static gboolean gather(Job *job, Target target)
{
    gboolean all_built = TRUE;
    for (guint row = 0; row < unit_rows(job->unit); row++)
        *built_at(job, row, target) = (Built){.cell = unit_cell(job->unit, row, target)};
    for (guint source = 0; source < job->unit->sources->len; source++) {
        const CompileResult *compile = compile_of(job, source, target);
        Built *built = built_at(job, unit_rows(job->unit) > 1 ? source : 0, target);
        Outcome so_far = built->cell.outcome;
        all_built &= compile->outcome == OUTCOME_BUILT;
        if (compile->outcome == OUTCOME_BUILT && !outcome_is_failure(so_far)) {
            built->cell.outcome = OUTCOME_BUILT;
            figures_add(&built->cell.build, &compile->figures);
            warn_of_kernels(job, source, target, &built->cell);
        } else if (compile->outcome != OUTCOME_BUILT &&
                   (!outcome_is_failure(so_far) ||
                    (so_far == OUTCOME_BAD_PTX && compile->outcome != so_far))) {
            fail(built, compile->outcome, compile->stage, compile->diagnostic);
            built->source = source;
            built->as_written = compile == &job->written_failures[source];
        }
    }
    return all_built;
}

static gboolean is_relocatable(const Unit *unit)
{
    return unit->kind != UNIT_HOST_ENTRY &&
           command_device_code(unit, unit->sources->pdata[0]) != DEVICE_CODE_WHOLE;
}

static LinkKind kind_of(Job *job, Target target)
{
    const Unit *unit = job->unit;
    gboolean entries = unit->kind == UNIT_ENTRIES || unit->kind == UNIT_HOST_ENTRY;
    LinkKind kind = entries && is_relocatable(unit) && !unit->not_linked ? LINK_DEVICE : LINK_NONE;
    for (guint source = 0; source < unit->sources->len; source++) {
        const char *object = job_compile_result(job, source, target)->object;
        if (!object)
            return LINK_NONE;
        if (!entries && (job->linker_finds_main || elf_defines(object, "main")))
            return LINK_PROGRAM;
        kind = !entries && elf_defines(object, "archproof_entry") ? LINK_KERNEL : kind;
    }
    return kind;
}

static const char *keep_binary(Link *link)
{
    const char *path = job_path(link->job, link->folder, link_outputs[0]);
    Digest name = digest_of_file(path);
    inputs_add_binary(link->job->inputs, path);
    const char *kept = job_path(link->job, link->job->context->binaries, name.hex);
    if (rename(path, kept) != 0)
        pool_fail(link->job->context->pool, g_error_new(ARCHPROOF_ERROR, STATUS_ENVIRONMENT,
                                                        "cannot make %s: %s", kept, g_strerror(errno)));
    return text_intern(kept);
}

static Link *link_new(Job *job, LinkKind kind, gboolean whole, Target target)
{
    Link *link = job_own(job, g_new(Link, 1), g_free);
    *link =
        (Link){job, kind, job_own(job, target_set_new(), (GDestroyNotify)g_array_unref), whole, NULL, NULL};
    target_set_add(link->targets, target);
    return link;
}

static void link_run(Link *link);

/* Whether an object of the link was compiled along with other archs, whose list it may have in its names. */
static gboolean is_among_archs(const Link *link, gboolean names_matter)
{
    for (guint source = 0; source < link->job->unit->sources->len; source++) {
        const CompileResult *compile = job_compile_result(link->job, source, target_set_at(link->targets, 0));
        if (compile->among_archs && (!names_matter || inputs_names_hold_archs(compile->object)))
            return TRUE;
    }
    return FALSE;
}

/* Thrust and CUB put the arch list into their namespace, so objects for several archs can link where those
 * for one do not, and the reverse. */
static gboolean must_confirm_alone(const Link *link, gboolean failed)
{
    Job *job = link->job;
    if (failed)
        return !built_at(job, 0, target_set_at(link->targets, 0))->cell.unmet_need &&
               is_among_archs(link, FALSE);
    return job->inputs->links_own && is_among_archs(link, TRUE) && inputs_libraries(job->inputs)->hold_archs;
}

/* The libraries that a program loads are part of it. */
static const char *program_digest(Job *job, const char *binary)
{
    if (job->unit->kind == UNIT_CORPUS && !*job->unit->toolchain->flags)
        return NULL;
    g_autoptr(Hash) hash = hash_new();
    hash_text(hash, "binary", strrchr(binary, '/'));
    hash_text(hash, "libraries", job->inputs->links_own ? inputs_libraries(job->inputs)->content.hex : NULL);
    return text_intern(hash_digest(hash).hex);
}

/* A static library of relocatable device code makes each target's link its own, though the flags do not say
 * so. */
static gboolean takes_up_device_code(const Link *link, const StepResult *result)
{
    static const char registration[] = "__cudaRegisterLinkedBinary_";
    Inputs *inputs = link->job->inputs;
    if (!result->ok)
        return strstr(result->output, registration) || strstr(result->output, "nvlink");
    return inputs->links_own &&
           (inputs_libraries(inputs)->hold_relocatable ||
            inputs_file_holds(job_path(link->job, link->folder, link_outputs[0]), registration));
}

static void linked(const StepResult *result, gpointer data)
{
    Link *link = data;
    Job *job = link->job;
    const char *failure =
        job_failure(job, result, link->log ? inputs_add_linker_log(job->inputs, link->log) : NULL);
    if (!link->whole && takes_up_device_code(link, result)) {
        for (guint i = 0; i < link->targets->len; i++)
            link_run(link_new(job, link->kind, TRUE, target_set_at(link->targets, i)));
        return;
    }
    gboolean excused = failure && link->kind == LINK_DEVICE &&
                       device_symbols_in_project(failure, job->unit, job->context->relocatable_files);
    if (failure)
        inputs_doubt(job->inputs, "a link failed");
    else if (link->log && job->inputs->links_own)
        inputs_doubt(job->inputs,
                     "its flags bring files to the linker, which does not report all that it reads");
    if (!excused && must_confirm_alone(link, failure != NULL)) {
        target_set_add_all(job->open, link->targets);
        return;
    }
    const char *binary = failure || link->kind == LINK_DEVICE ? NULL : keep_binary(link);
    for (guint i = 0; i < link->targets->len * unit_rows(job->unit); i++) {
        Built *built =
            built_at(job, i / link->targets->len, target_set_at(link->targets, i % link->targets->len));
        built->link = link->kind;
        built->whole = link->whole;
        built->binary = binary;
        built->ptx_store = binary ? text_intern(job_path(job, job->context->folder, PTX_STORE)) : NULL;
        built->cell.program = binary ? program_digest(job, binary) : NULL;
        if (excused)
            cell_warn(&built->cell, ELSEWHERE);
        else if (failure)
            fail(built, OUTCOME_BUILD_FAILED, STAGE_LINK, failure);
    }
}

/* For a device link, an object must offer nothing but the target: nvlink and the driver take any image that
 * fits. */
static const char *object_for(Link *link, guint source)
{
    Job *job = link->job;
    Target target = target_set_at(link->targets, 0);
    const char *object = job_compile_result(job, source, target)->object;
    if (!link->whole || !job_compile_result(job, source, target)->shared)
        return object;
    const char *slice = job_own(job, g_strdup_printf("%s/%u.o", link->folder, source), g_free);
    GError *error = NULL;
    if (slice_write(object, target, slice, &error) < 0)
        pool_fail(job->context->pool, error);
    return slice;
}

static void link_run(Link *link)
{
    Job *job = link->job;
    link->folder = job_make_folder(job);
    g_autoptr(GPtrArray) objects = words_new();
    for (guint source = 0; source < job->unit->sources->len; source++)
        words_add(objects, object_for(link, source), NULL);
    g_autoptr(GPtrArray) argv =
        command_link(job->unit, link->kind, words_strv(objects),
                     link->whole || job->unit->kind != UNIT_CORPUS ? link->targets : NULL,
                     job_path(job, link->folder, link_outputs[0]));
    if (link->kind != LINK_DEVICE) {
        link->log = job_path(job, link->folder, "log");
        words_add(argv, "-Xlinker", "--verbose", NULL);
    }
    const Source *first = job->unit->sources->pdata[0];
    ChildSpec child = {.argv = words_strv(argv), .folder = first->folder, .stdout_path = link->log};
    job_step(job, (Step){.child = child, .home = link->folder, .outputs = link_outputs}, linked, link);
}

static Link *find_sharer(const GPtrArray *links, Target target)
{
    for (guint i = 0; i < links->len; i++) {
        Link *link = links->pdata[i];
        gboolean same = !link->whole;
        for (guint source = 0; same && source < link->job->unit->sources->len; source++)
            same = job_compile_result(link->job, source, target)->object ==
                   job_compile_result(link->job, source, target_set_at(link->targets, 0))->object;
        if (same)
            return link;
    }
    return NULL;
}

static void start_links(Job *job)
{
    const Unit *unit = job->unit;
    g_autoptr(GPtrArray) links = g_ptr_array_new();
    g_autoptr(TargetSet) targets = g_array_copy(job->open);
    g_array_set_size(job->open, 0);
    for (guint i = 0; i < targets->len; i++) {
        Target target = target_set_at(targets, i);
        gboolean all_built = gather(job, target);
        Link *sharer = all_built ? find_sharer(links, target) : NULL;
        LinkKind kind = all_built && !sharer ? kind_of(job, target) : LINK_NONE;
        /* A project's own device link passes PTX by, and its cubin's link speaks for it. */
        if (kind == LINK_DEVICE && target.ptx && job->ptx_has_cubin &&
            ((const Source *)unit->sources->pdata[0])->written)
            continue;
        if (sharer)
            target_set_add(sharer->targets, target);
        else if (kind != LINK_NONE)
            g_ptr_array_add(links, link_new(job, kind, is_relocatable(unit), target));
        const char *unchecked = kind != LINK_NONE || sharer ? NULL
                                : unit->linked              ? "not linked: the linker finds no main"
                                : is_relocatable(unit) && !job_live_call(job)
                                    ? "not linked: faults that only nvlink finds would not show"
                                    : NULL;
        for (guint row = 0; row < unit_rows(unit); row++)
            if (built_at(job, row, target)->cell.outcome == OUTCOME_BUILT)
                cell_warn(&built_at(job, row, target)->cell, unchecked);
    }
    for (guint i = 0; i < links->len; i++)
        link_run(links->pdata[i]);
}

static void probed(const StepResult *result, gpointer data)
{
    Job *job = data;
    job->linker_finds_main =
        result->ok ||
        !regex_matches(result->output, "(?m)undefined (reference to [`'\"]main['\"]|symbol: main$)");
    if (job->inputs->links_own)
        inputs_doubt(job->inputs, "a library may supply its main");
}

/* `main` may be in a library, or in an object that only the linker can read. A link without nvlink cannot
 * stop before it has missed it. */
static void probe_for_main(Job *job)
{
    const Unit *unit = job->unit;
    for (guint i = 0;
         unit->kind == UNIT_SOURCES && (unit->linked || job->inputs->host_lto) && i < unit->targets->len;
         i++) {
        Target target = target_set_at(unit->targets, i);
        if (!gather(job, target))
            continue;
        if (kind_of(job, target) != LINK_NONE)
            return;
        g_autoptr(GPtrArray) objects = words_new();
        for (guint source = 0; source < unit->sources->len; source++)
            words_add(objects, job_compile_result(job, source, target)->object, NULL);
        const char *folder = job_make_folder(job);
        g_autoptr(GPtrArray) argv = command_link(unit, LINK_PROGRAM, words_strv(objects), NULL,
                                                 job_path(job, folder, link_outputs[0]));
        ChildSpec child = {.argv = words_strv(argv),
                           .folder = ((const Source *)unit->sources->pdata[0])->folder};
        job_step(job, (Step){.child = child, .home = folder}, probed, job);
        return;
    }
}

/* Only a driver links relocatable PTX, so nvlink's word on the same arch's cubin stands in for that. */
static void judge_relocatable_ptx(Job *job)
{
    for (guint i = 0; i < job_cell_count(job); i++) {
        Built *built = &job->built[i];
        Target cubin = target_as_cubin(cell_target(&built->cell));
        if (built->cell.outcome != OUTCOME_BUILT || !job->ptx_has_cubin ||
            !target_set_has(job->unit->targets, cubin))
            continue;
        const Built *its_cubin = built_at(job, i / job->unit->targets->len, cubin);
        if (its_cubin->cell.stage == STAGE_LINK && strstr(its_cubin->cell.diagnostic, "nvlink")) {
            *built = (Built){.cell = built->cell, .link = its_cubin->link, .whole = TRUE};
            built->cell.program = NULL;
            fail(built, OUTCOME_BAD_PTX, STAGE_LINK, its_cubin->cell.diagnostic);
        } else if (its_cubin->cell.warnings && text_list_has(its_cubin->cell.warnings, ELSEWHERE)) {
            cell_warn(&built->cell, ELSEWHERE);
        }
    }
}

void link_advance(Job *job)
{
    if (job->state == JOB_COMPILING) {
        job->state = JOB_PROBING;
        probe_for_main(job);
    } else if (job->state == JOB_FINDING_LINES) {
        job->state = JOB_DONE;
        for (guint i = 0; i < job_cell_count(job); i++)
            source_line_add(job, &job->built[i]);
    } else if (job->state != JOB_LINKING) {
        job->state = JOB_LINKING;
        start_links(job);
    } else if (job->open->len) {
        job->state = JOB_COMPILING_ALONE;
        for (guint source = 0; source < job->unit->sources->len; source++)
            compilation_dispatch(job, source, job->open);
    } else {
        job->state = JOB_FINDING_LINES;
        judge_relocatable_ptx(job);
        for (guint i = 0; i < job_cell_count(job); i++)
            source_line_find(job, &job->built[i]);
    }
}
