#include "host/driver_api.h"

#include <dlfcn.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

DriverApi cu;

gboolean driver_api_load(GError **error)
{
    static const struct {
        const char *symbol;
        void **member;
    } functions[] = {
#define DRIVER_ROW(member, symbol, ...) {symbol, (void **)&cu.member},
        DRIVER_FUNCTIONS(DRIVER_ROW)
#undef DRIVER_ROW
    };
    void *library = dlopen(DRIVER_LIBRARY, RTLD_NOW);
    if (!library)
        return error_set(error, STATUS_ENVIRONMENT, "the CUDA driver does not load: %s", dlerror());
    for (gsize i = 0; i < G_N_ELEMENTS(functions); i++) {
        *functions[i].member = dlsym(library, functions[i].symbol);
        if (!*functions[i].member)
            return error_set(error, STATUS_ENVIRONMENT,
                             "the CUDA driver is too old (%s); install release 450 or later", dlerror());
    }
    *(void **)&cu.instance_uuid = dlsym(library, "cuDeviceGetUuid_v2");
    return TRUE;
}

char *driver_api_path(void)
{
    Dl_info info;
    return files_resolve(dladdr((void *)cu.init, &info) ? info.dli_fname : DRIVER_LIBRARY);
}

const char *driver_api_describe(CuResult result)
{
    const char *name = NULL, *text = NULL;
    cu.error_name(result, &name);
    cu.error_text(result, &text);
    g_autofree char *description = name && text ? g_strdup_printf("%s (%d): %s", name, result, text)
                                                : g_strdup_printf("CUDA error %d", result);
    return text_intern(description);
}

gboolean driver_api_check(CuResult result, const char *action, GError **error)
{
    return result == CU_SUCCESS || error_set(error, STATUS_ENVIRONMENT, "the CUDA driver failed to %s: %s",
                                             action, driver_api_describe(result));
}
