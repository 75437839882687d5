#include "host/driver.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "base/env.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/pool.h"
#include "base/text.h"
#include "host/driver_api.h"
#include "host/store.h"

/* Without persistence mode, cuInit takes seconds for each GPU. */
#define START_SECONDS 60

/* The spelling that CUDA_VISIBLE_DEVICES takes. */
static char *device_uuid(int device)
{
    CuUuid parent = {{0}};
    cu.device_uuid(&parent, device);
    CuUuid own = parent;
    if (cu.instance_uuid)
        cu.instance_uuid(&own, device);
    GString *text = g_string_new(memcmp(&own, &parent, sizeof own) == 0 ? "GPU" : "MIG");
    for (int i = 0; i < 16; i++)
        g_string_append_printf(text, "%s%02x", i != 2 && i <= 10 && i % 2 == 0 ? "-" : "", own.bytes[i]);
    return g_string_free(text, FALSE);
}

static gboolean describe_devices(json_t *devices, GError **error)
{
    int count = 0;
    CuResult result = cu.device_count(&count);
    for (int i = 0; i < count && !result; i++) {
        char name[256] = "";
        int device, major, minor, mode = 0;
        if ((result = cu.device_get(&device, i)) || (result = cu.device_name(name, sizeof name, device)) ||
            (result = cu.device_attribute(&major, CU_MAJOR, device)) ||
            (result = cu.device_attribute(&minor, CU_MINOR, device)))
            break;
        cu.device_attribute(&mode, CU_COMPUTE_MODE, device);
        g_autofree char *uuid = device_uuid(device);
        json_array_append_new(devices, json_pack("{so ss si sb}", "name", json_text(name), "uuid", uuid,
                                                 "arch", major * 10 + minor, "exclusive", mode));
    }
    return driver_api_check(result, "list its GPUs", error);
}

/* The library's file is named for its release, except under WSL, where it is libcuda.so.1.1. */
static const char *release_of(const char *path)
{
    const char *name = strstr(path, "/libcuda.so.");
    const char *release = name ? name + strlen("/libcuda.so.") : "";
    return strspn(release, "0123456789") >= 3 ? release : NULL;
}

static gboolean describe_driver(json_t *answer, GError **error)
{
    if (!driver_api_load(error))
        return FALSE;
    g_autofree char *path = driver_api_path();
    CuResult started = cu.init(0);
    if (started == CU_STUB_LIBRARY) {
        json_object_set_new(answer, "stub", json_text(path));
        return TRUE;
    }
    void *nvml = dlopen(NVML_LIBRARY, RTLD_LAZY);
    struct link_map *found = NULL;
    g_autofree char *nvml_path =
        nvml && dlinfo(nvml, RTLD_DI_LINKMAP, &found) == 0 ? files_resolve(found->l_name) : NULL;
    json_object_set_new(answer, "nvml", json_text(nvml_path));
    int version = 0;
    cu.version(&version);
    json_t *devices = json_array();
    json_object_update_new(answer,
                           json_pack("{si so so so}", "cuda", version, "release", json_text(release_of(path)),
                                     "library", json_text(path), "devices", devices));
    return started == CU_NO_DEVICE ||
           (driver_api_check(started, "start", error) && describe_devices(devices, error));
}

gboolean driver_answer(GError **error)
{
    g_autoptr(json_t) answer = json_object();
    g_autoptr(GError) fault = NULL;
    if (!describe_driver(answer, &fault))
        json_object_set_new(answer, "fault", json_text(fault->message));
    g_autofree char *line = json_dumps(answer, JSON_COMPACT);
    return dprintf(CHILD_CHANNEL_FD, "%s\n", line) > 0 ||
           error_set(error, STATUS_INPUT,
                     DRIVER_COMMAND " is for archproof's own use; try `archproof doctor`");
}

typedef struct {
    json_t *answer;
    char *ending; /* how the child ended, for when it gave no answer */
} Query;

static void take_answer(const char *line, gpointer data)
{
    Query *query = data;
    if (!query->answer)
        query->answer = json_loads(line, 0, NULL);
}

static void take_ending(const ChildResult *result, gpointer data)
{
    Query *query = data;
    if (result->end == CHILD_TIMED_OUT)
        query->ending = g_strdup_printf("it gave no answer in %d s", START_SECONDS);
    else if (result->end == CHILD_SIGNALLED)
        query->ending = g_strdup_printf("it crashed (%s)", g_strsignal(result->code));
    else
        query->ending = g_strstrip(g_strdup(result->output));
}

void driver_add_cubins(const Driver *driver, const TargetSet *only, TargetSet *targets)
{
    for (guint i = 0; driver && i < driver->gpus->len; i++) {
        Target cubin = target_of_arch(g_array_index(driver->gpus, Gpu, i).arch);
        if (!only || target_set_has(only, cubin))
            target_set_add(targets, cubin);
    }
}

static json_t *ask_child(const char *folder, GError **error)
{
    g_auto(GStrv) env = env_add_libraries(g_get_environ(), folder);
    char *argv[] = {(char *)files_program(), DRIVER_COMMAND, NULL};
    g_autoptr(Pool) pool = pool_new(1);
    Query query = {0};
    pool_start(pool, &(ChildSpec){.argv = argv, .env = env, .timeout = START_SECONDS}, take_answer,
               take_ending, &query);
    gboolean finished = pool_run(pool, error);
    g_autoptr(json_t) answer = query.answer;
    g_autofree char *ending = query.ending;
    if (!finished)
        return NULL;
    const char *fault = json_get_text(answer, "fault");
    if (answer && !fault)
        return g_steal_pointer(&answer);
    error_set(
        error, STATUS_ENVIRONMENT, "%s%s; %s",
        fault ? "" : "the CUDA driver failed to start: ", fault ? fault : ending,
        folder ? "another driver works only on a data-centre GPU, and only if it is newer than the system's"
               : "see what `nvidia-smi` says, or use `archproof build`");
    return NULL;
}

static void add_device(GArray *gpus, const json_t *device)
{
    Gpu gpu = {text_intern(json_get_text(device, "name")),
               text_intern(json_get_text(device, "uuid")),
               (int)json_integer_value(json_object_get(device, "arch")),
               1,
               NULL,
               json_is_true(json_object_get(device, "exclusive"))};
    for (guint i = 0; i < gpus->len; i++) {
        Gpu *first = &g_array_index(gpus, Gpu, i);
        if (first->name == gpu.name) {
            g_autofree char *uuids = g_strjoin(",", first->uuids ?: first->uuid, gpu.uuid, NULL);
            first->uuids = text_intern(uuids);
            first->count++;
            first->exclusive |= gpu.exclusive;
            return;
        }
    }
    g_array_append_val(gpus, gpu);
}

static const char *explain_absence(const char *stub)
{
    const char *visible = g_getenv("CUDA_VISIBLE_DEVICES");
    g_autofree char *text = NULL;
    if (stub)
        text = g_strdup_printf("no CUDA driver: %s is a stub, which is only for linking", stub);
    else if (visible)
        text = g_strdup_printf("no GPU is visible with CUDA_VISIBLE_DEVICES='%s'", visible);
    return text ? text_intern(text) : "the CUDA driver found no GPU";
}

/* RTLD_NOLOAD searches for the file and runs none of it. Only a failed search leaves an error. */
static gboolean library_is_absent(void)
{
    return !dlopen(DRIVER_LIBRARY, RTLD_LAZY | RTLD_NOLOAD) &&
           g_str_has_prefix(dlerror() ?: "", DRIVER_LIBRARY);
}

static Driver *query(const char *folder, GError **error)
{
    g_autoptr(Driver) driver = g_new0(Driver, 1);
    driver->gpus = g_array_new(FALSE, FALSE, sizeof(Gpu));
    if (!folder && library_is_absent()) {
        driver->absence = "no CUDA driver is installed (" DRIVER_LIBRARY " was not found)";
        return g_steal_pointer(&driver);
    }
    g_autoptr(json_t) answer = ask_child(folder, error);
    if (!answer)
        return NULL;
    driver->cuda = (int)json_integer_value(json_object_get(answer, "cuda"));
    driver->release = text_intern(json_get_text(answer, "release"));
    driver->library = text_intern(json_get_text(answer, "library"));
    driver->nvml = text_intern(json_get_text(answer, "nvml"));
    driver->folder = text_intern(folder);
    driver->name = driver->release ?: text_intern(folder ?: "system");
    const json_t *devices = json_object_get(answer, "devices");
    for (gsize i = 0; i < json_array_size(devices); i++)
        add_device(driver->gpus, json_array_get(devices, i));
    if (driver->gpus->len == 0)
        driver->absence = explain_absence(json_get_text(answer, "stub"));
    return g_steal_pointer(&driver);
}

Driver *driver_query(GError **error)
{
    return query(NULL, error);
}

/* The driver's own file, with links resolved, or NULL. Packages keep it in a folder of their own. */
static char *library_under(const char *prefix, char **folder)
{
    for (const char *const *inner = (const char *[]){"", "cuda-compat", "compat", NULL}; *inner; inner++) {
        g_autofree char *path = g_build_filename(prefix, *inner, DRIVER_LIBRARY, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            g_autofree char *parent = g_path_get_dirname(path);
            *folder = files_resolve(parent);
            return files_resolve(path);
        }
    }
    return NULL;
}

/* The newest that matches. */
static char *added_prefix(const char *version)
{
    g_autoptr(GPtrArray) prefixes = store_prefixes("driver");
    const char *best = NULL, *best_release = "0";
    for (guint i = 0; i < prefixes->len; i++) {
        g_autofree char *folder = NULL, *library = library_under(prefixes->pdata[i], &folder);
        const char *release = library ? text_intern(release_of(library)) : NULL;
        if (release && version_matches(release, version) && version_compare(release, best_release) > 0) {
            best = prefixes->pdata[i];
            best_release = release;
        }
    }
    return g_strdup(best);
}

static Driver *open_folder(const char *prefix, GError **error)
{
    g_autofree char *folder = NULL, *library = library_under(prefix, &folder);
    if (!library || strpbrk(folder, ":;")) {
        error_set(error, STATUS_INPUT,
                  library
                      ? "the loader's path cannot hold a folder with ':' or ';' in its name"
                      : "it is neither `system`, a version such as 595, nor a folder with " DRIVER_LIBRARY);
        return NULL;
    }
    g_autoptr(Driver) driver = query(folder, error);
    if (!driver || g_strcmp0(driver->library, library) == 0)
        return g_steal_pointer(&driver);
    /* The loader passes over a file that is for another processor. */
    error_set(error, STATUS_ENVIRONMENT, "%s is no driver for this machine", library);
    return NULL;
}

static Driver *open_version(const char *version, GError **error)
{
    g_autofree char *prefix = added_prefix(version);
    g_autoptr(Driver) system = driver_query(NULL);
    if (system && system->release && version_matches(system->release, version))
        return g_steal_pointer(&system);
    if (prefix)
        return open_folder(prefix, error);
    error_set(error, STATUS_ENVIRONMENT, "it is not installed; run `archproof add driver=%s`", version);
    return NULL;
}

Driver *driver_open(const char *spec, GError **error)
{
    if (g_ascii_strcasecmp(spec, "system") == 0)
        return driver_query(error);
    Driver *driver = (store_is_version(spec) ? open_version : open_folder)(spec, error);
    if (!driver)
        g_prefix_error(error, "driver %s: ", spec);
    return driver;
}

void driver_free(Driver *driver)
{
    g_array_unref(driver->gpus);
    g_free(driver);
}
