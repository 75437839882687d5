#include "host/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/pool.h"
#include "base/text.h"
#include "host/driver_api.h"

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
        int device, major, minor;
        if ((result = cu.device_get(&device, i)) || (result = cu.device_name(name, sizeof name, device)) ||
            (result = cu.device_attribute(&major, CU_MAJOR, device)) ||
            (result = cu.device_attribute(&minor, CU_MINOR, device)))
            break;
        g_autofree char *uuid = device_uuid(device);
        json_array_append_new(devices, json_pack("{so ss si}", "name", json_text(name), "uuid", uuid, "arch",
                                                 major * 10 + minor));
    }
    return driver_api_check(result, "list its GPUs", error);
}

/* The library's file is named for its release, except under WSL, where it is libcuda.so.1.1. */
static json_t *release_of(const char *path)
{
    const char *name = strstr(path, "/libcuda.so.");
    const char *release = name ? name + strlen("/libcuda.so.") : "";
    return strspn(release, "0123456789") >= 3 ? json_text(release) : json_null();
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
    int version = 0;
    cu.version(&version);
    json_t *devices = json_array();
    json_object_update_new(
        answer, json_pack("{si so so}", "cuda", version, "release", release_of(path), "devices", devices));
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

static json_t *ask_child(GError **error)
{
    char *argv[] = {(char *)files_program(), DRIVER_COMMAND, NULL};
    g_autoptr(Pool) pool = pool_new(1);
    Query query = {0};
    pool_start(pool, &(ChildSpec){.argv = argv, .timeout = START_SECONDS}, take_answer, take_ending, &query);
    gboolean finished = pool_run(pool, error);
    g_autoptr(json_t) answer = query.answer;
    g_autofree char *ending = query.ending;
    if (!finished)
        return NULL;
    const char *fault = json_get_text(answer, "fault");
    if (answer && !fault)
        return g_steal_pointer(&answer);
    error_set(error, STATUS_ENVIRONMENT, "%s%s; see what `nvidia-smi` says, or use `archproof build`",
              fault ? "" : "the CUDA driver failed to start: ", fault ? fault : ending);
    return NULL;
}

static void add_device(GArray *gpus, const json_t *device)
{
    Gpu gpu = {text_intern(json_get_text(device, "name")), text_intern(json_get_text(device, "uuid")),
               (int)json_integer_value(json_object_get(device, "arch")), 1};
    for (guint i = 0; i < gpus->len; i++) {
        if (g_array_index(gpus, Gpu, i).name == gpu.name) {
            g_array_index(gpus, Gpu, i).count++;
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

Driver *driver_query(GError **error)
{
    g_autoptr(Driver) driver = g_new0(Driver, 1);
    driver->gpus = g_array_new(FALSE, FALSE, sizeof(Gpu));
    if (library_is_absent()) {
        driver->absence = "no CUDA driver is installed (" DRIVER_LIBRARY " was not found)";
        return g_steal_pointer(&driver);
    }
    g_autoptr(json_t) answer = ask_child(error);
    if (!answer)
        return NULL;
    driver->cuda = (int)json_integer_value(json_object_get(answer, "cuda"));
    driver->release = text_intern(json_get_text(answer, "release"));
    const json_t *devices = json_object_get(answer, "devices");
    for (gsize i = 0; i < json_array_size(devices); i++)
        add_device(driver->gpus, json_array_get(devices, i));
    if (driver->gpus->len == 0)
        driver->absence = explain_absence(json_get_text(answer, "stub"));
    return g_steal_pointer(&driver);
}

void driver_free(Driver *driver)
{
    g_array_unref(driver->gpus);
    g_free(driver);
}
