/* Each arch's cicc writes a stub: host code that registers its kernels and variables. nvcc compiles only the
 * highest arch's, so a build for several can pass where one alone fails. Here each distinct stub gets an
 * object of its own, which embeds the images of the archs that share it. Mostly that is one object. */
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "build/figures.h"
#include "build/group.h"

static const char *const fatbinary_outputs[] = {PLAN_FATBIN, NULL};
static const char *const compile_outputs[] = {PLAN_OBJECT, NULL};

typedef struct {
    Group *group;
    Digest stub;
    GPtrArray *lanes;
    const Lane *home; /* whose folder and stub serve for all */
} Object;

static void object_free(gpointer data)
{
    g_ptr_array_unref(((Object *)data)->lanes);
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

static const char *image_path(const Lane *lane, Target target)
{
    return job_path(lane->group->job, lane->folder, target.ptx ? PLAN_PTX : PLAN_CUBIN);
}

static void deliver(const Lane *lane, Target target, const char *object, const StepResult *host_compile)
{
    Group *group = lane->group;
    if (lane->bad_ptx) {
        job_fail(group->job, group->index, target, OUTCOME_BAD_PTX, "assemble", lane->bad_ptx);
        return;
    }
    Product *product = job_product(group->job, group->index, target);
    *product = (Product){.outcome = OUTCOME_BUILT, .object = object, .shared = TRUE, .figures = group->host};
    figures_add(&product->figures, &lane->front);
    if (!target.ptx)
        figures_add(&product->figures, &lane->ptxas);
    figures_add_step(&product->figures, host_compile->output, host_compile->cpu_seconds);
    product->figures.image_bytes = figures_file_size(image_path(lane, target));
}

static void compiled(const StepResult *result, gpointer data)
{
    Object *object = data;
    const char *path = job_path(object->group->job, object->home->folder, PLAN_OBJECT);
    for (guint i = 0; i < object->lanes->len; i++) {
        Lane *lane = object->lanes->pdata[i];
        if (!result->ok)
            lane_fail(lane, "compile", result->output);
        for (guint j = 0; j < lane->targets->len; j++)
            deliver(lane, target_set_at(lane->targets, j), path, result);
    }
}

/* The code is preprocessed already, so the CUB axis's -I changes nothing and stays out of the key. */
static Digest compile_key(const Object *object)
{
    Group *group = object->group;
    const Toolchain *toolchain = group->job->unit->toolchain;
    g_autoptr(Hash) hash = group_key(group, NULL);
    hash_text(hash, "host compiler", toolchain->host_cxx->identity.hex);
    for (char **word = group->plan->compile; *word; word++)
        if (!toolchain->cub || !g_str_has_prefix(*word, "-I") ||
            !g_strv_contains((const char *const *)toolchain->cub->include_dirs, *word + strlen("-I")))
            hash_text(hash, "word", *word);
    for (const char *const *name = (const char *[]){PLAN_HOST_CODE, PLAN_STUB, PLAN_FATBIN, NULL}; *name;
         name++)
        hash_file(hash, *name, job_path(group->job, object->home->folder, *name));
    return hash_digest(hash);
}

static void packed(const StepResult *result, gpointer data)
{
    Object *object = data;
    Group *group = object->group;
    const char *folder = object->home->folder;
    if (!result->ok) {
        compiled(result, object);
        return;
    }
    group_share(group, object->home, PLAN_HOST_CODE);
    Digest key = compile_key(object);
    g_autoptr(GPtrArray) argv = words_new();
    words_add_all(argv, group->plan->compile);
    words_add(argv, job_path(group->job, folder, PLAN_HOST_CODE), "-o",
              job_path(group->job, folder, PLAN_OBJECT), NULL);
    ChildSpec child = {.argv = words_strv(argv), .env = group->plan->env, .folder = group->source->folder};
    /* The assembler may embed a file that no key covers. */
    job_step(group->job,
             (Step){child, group->job->inputs->is_volatile ? NULL : &key, folder, compile_outputs}, compiled,
             object);
}

static void pack(Object *object)
{
    const Plan *plan = object->group->plan;
    g_autoptr(GPtrArray) argv = words_new();
    words_add_all(argv, plan->fatbinary);
    for (guint i = 0; i < object->lanes->len; i++) {
        const Lane *lane = object->lanes->pdata[i];
        for (guint j = 0; j < lane->targets->len; j++) {
            Target target = target_set_at(lane->targets, j);
            words_printf(argv, "--image3=kind=%s,sm=%s,file=..%s", target.ptx ? "ptx" : "elf",
                         strchr(target_name(target), '_') + 1,
                         image_path(lane, target) + strlen(object->group->job->folder));
        }
    }
    job_step(
        object->group->job,
        (Step){{.argv = words_strv(argv), .env = plan->env}, NULL, object->home->folder, fatbinary_outputs},
        packed, object);
}

static gboolean has_stub(gconstpointer object, gconstpointer stub)
{
    return strcmp(((const Object *)object)->stub.hex, stub) == 0;
}

void embed_survivors(Group *group)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    for (guint i = 0; i < group->lanes->len; i++) {
        Lane *lane = group->lanes->pdata[i];
        if (!lane->targets->len)
            continue;
        Digest stub = stub_digest(job_path(group->job, lane->folder, PLAN_STUB));
        guint index = objects->len;
        if (!g_ptr_array_find_with_equal_func(objects, stub.hex, has_stub, &index)) {
            Object *object = job_own(group->job, g_new(Object, 1), object_free);
            *object = (Object){group, stub, g_ptr_array_new(), lane};
            g_ptr_array_add(objects, object);
        }
        g_ptr_array_add(((Object *)objects->pdata[index])->lanes, lane);
    }
    for (guint i = 0; i < objects->len; i++)
        pack(objects->pdata[i]);
}
