/* Each arch's cicc writes a stub: host code that registers its kernels and variables. nvcc compiles only the
 * highest arch's, so a build for several can pass where one alone fails. Here each distinct stub gets an
 * object of its own, which embeds the images of the archs that share it. Mostly that is one object. */
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "build/compilation.h"
#include "build/figures.h"

static const char *const fatbinary_outputs[] = {PLAN_FATBIN, NULL};
static const char *const compile_outputs[] = {PLAN_OBJECT, NULL};

typedef struct {
    Compilation *compilation;
    Digest stub;
    GPtrArray *passes;
    const DevicePass *home; /* whose folder and stub serve for all */
} Object;

static void object_free(gpointer data)
{
    g_ptr_array_unref(((Object *)data)->passes);
    g_free(data);
}

/* Temporaries are numbered on from the device code's, so their numbers differ between stubs that mean the
 * same. */
static Digest stub_digest(const char *path)
{
    g_autoptr(Hash) hash = hash_new();
    g_autofree char *text = NULL;
    const char *rest = g_file_get_contents(path, &text, NULL, NULL) ? text : path;
    for (const char *name; (name = strstr(rest, "__T"));) {
        name += strlen("__T");
        hash_bytes(hash, "text", rest, (gsize)(name - rest));
        rest = name + strspn(name, G_CSET_DIGITS);
    }
    hash_text(hash, "text", rest);
    return hash_digest(hash);
}

static const char *image_path(const DevicePass *pass, Target target)
{
    return job_path(pass->compilation->job, pass->folder, target.ptx ? PLAN_PTX : PLAN_CUBIN);
}

static void deliver(const DevicePass *pass, Target target, const char *object, const StepResult *host_compile)
{
    Compilation *compilation = pass->compilation;
    if (pass->bad_ptx) {
        job_fail(compilation->job, compilation->index, target, OUTCOME_BAD_PTX, STAGE_ASSEMBLE,
                 pass->bad_ptx);
        return;
    }
    CompileResult *compile = job_compile_result(compilation->job, compilation->index, target);
    *compile = (CompileResult){.outcome = OUTCOME_BUILT,
                               .object = object,
                               .shared = TRUE,
                               .among_archs = !compilation->single,
                               .figures = compilation->host};
    figures_add(&compile->figures, &pass->front);
    if (!target.ptx)
        figures_add(&compile->figures, &pass->ptxas);
    figures_add_step(&compile->figures, host_compile->output, host_compile->cpu_seconds);
    compile->figures.image_bytes = figures_file_size(image_path(pass, target));
}

static void compiled(const StepResult *result, gpointer data)
{
    Object *object = data;
    const char *path = job_path(object->compilation->job, object->home->folder, PLAN_OBJECT);
    for (guint i = 0; i < object->passes->len; i++) {
        DevicePass *pass = object->passes->pdata[i];
        if (!result->ok)
            device_pass_fail(pass, STAGE_COMPILE, result->output);
        for (guint j = 0; j < pass->targets->len; j++)
            deliver(pass, target_set_at(pass->targets, j), path, result);
    }
}

/* The code is preprocessed already, so the CUB axis's -I changes nothing and stays out of the key. */
static Digest compile_key(const Object *object)
{
    Compilation *compilation = object->compilation;
    const Toolchain *toolchain = compilation->job->unit->toolchain;
    g_autoptr(Hash) hash = compilation_key(compilation, NULL);
    hash_text(hash, "host compiler", toolchain->host_cxx->identity.hex);
    for (char **word = compilation->plan->compile; *word; word++)
        if (!toolchain->cub || !g_str_has_prefix(*word, "-I") ||
            !text_list_has(toolchain->cub->include_dirs, *word + strlen("-I")))
            hash_text(hash, "word", *word);
    for (const char *const *name = (const char *[]){PLAN_HOST_CODE, PLAN_STUB, PLAN_FATBIN, NULL}; *name;
         name++)
        hash_file(hash, *name, job_path(compilation->job, object->home->folder, *name));
    return hash_digest(hash);
}

static void packed(const StepResult *result, gpointer data)
{
    Object *object = data;
    Compilation *compilation = object->compilation;
    const char *folder = object->home->folder;
    if (!result->ok) {
        compiled(result, object);
        return;
    }
    compilation_share(compilation, object->home, PLAN_HOST_CODE);
    Digest key = compile_key(object);
    g_autoptr(GPtrArray) argv = words_new();
    words_add_all(argv, compilation->plan->compile);
    words_add(argv, job_path(compilation->job, folder, PLAN_HOST_CODE), "-o",
              job_path(compilation->job, folder, PLAN_OBJECT), NULL);
    ChildSpec child = {
        .argv = words_strv(argv), .env = compilation->plan->env, .folder = compilation->source->folder};
    /* The assembler may embed a file that no key covers. */
    job_step(
        compilation->job,
        (Step){child, compilation->job->inputs->not_cached ? NULL : &key, folder, .outputs = compile_outputs},
        compiled, object);
}

static void pack(Object *object)
{
    const Plan *plan = object->compilation->plan;
    g_autoptr(GPtrArray) argv = words_new();
    words_add_all(argv, plan->fatbinary);
    for (guint i = 0; i < object->passes->len; i++) {
        const DevicePass *pass = object->passes->pdata[i];
        for (guint j = 0; j < pass->targets->len; j++) {
            Target target = target_set_at(pass->targets, j);
            words_printf(argv, "--image3=kind=%s,sm=%s,file=..%s", target.ptx ? "ptx" : "elf",
                         strchr(target_name(target), '_') + 1,
                         image_path(pass, target) + strlen(object->compilation->job->folder));
        }
    }
    job_step(object->compilation->job,
             (Step){{.argv = words_strv(argv), .env = plan->env},
                    NULL,
                    object->home->folder,
                    .outputs = fatbinary_outputs},
             packed, object);
}

static gboolean has_stub(gconstpointer object, gconstpointer stub)
{
    return strcmp(((const Object *)object)->stub.hex, stub) == 0;
}

void compilation_embed(Compilation *compilation)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    for (guint i = 0; i < compilation->passes->len; i++) {
        DevicePass *pass = compilation->passes->pdata[i];
        if (!pass->targets->len)
            continue;
        Digest stub = stub_digest(job_path(compilation->job, pass->folder, PLAN_STUB));
        guint index = objects->len;
        if (!g_ptr_array_find_with_equal_func(objects, stub.hex, has_stub, &index)) {
            Object *object = job_own(compilation->job, g_new(Object, 1), object_free);
            *object = (Object){compilation, stub, g_ptr_array_new(), pass};
            g_ptr_array_add(objects, object);
        }
        g_ptr_array_add(((Object *)objects->pdata[index])->passes, pass);
    }
    for (guint i = 0; i < objects->len; i++)
        pack(objects->pdata[i]);
}
