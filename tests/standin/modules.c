/* How the stand-in driver picks an image from a fatbin. It shares no code with archproof's load rules. */
#include <stdlib.h>
#include <string.h>

#include "fatbin.h"
#include "standin.h"

static int loaded_arch;

int standin_loaded_arch(void)
{
    return loaded_arch;
}

/* Higher is preferred; 0 does not suit the GPU. */
static unsigned rank(const StandinImage *image)
{
    unsigned gpu = (unsigned)standin_device()->arch;
    if (image->arch > gpu || (image->flags & STANDIN_ARCH_SPECIFIC && image->arch != gpu))
        return 0;
    if (image->kind == STANDIN_PTX)
        return image->arch;
    return image->arch / 10 == gpu / 10 ? 1000 + image->arch : 0;
}

int cuModuleLoadData(void **module, const void *fatbin)
{
    *module = &loaded_arch;
    if (strncmp(fatbin, ".version", 8) == 0)
        return 0;
    StandinFatbin header;
    memcpy(&header, fatbin, sizeof header);
    if (header.magic != STANDIN_MAGIC)
        return 200;
    StandinImage best = {0}, image;
    for (uint64_t place = 0; place < header.size; place += image.header_size + image.size) {
        memcpy(&image, (const char *)fatbin + header.header_size + place, sizeof image);
        if (rank(&image) > rank(&best))
            best = image;
    }
    if (!best.arch || (best.kind == STANDIN_PTX && getenv("CUDA_DISABLE_PTX_JIT")))
        return 209;
    if (best.kind == STANDIN_PTX && best.major >= 9 && standin_number("STANDIN_CUDA", 13000) < 13000)
        return 222;
    if (best.kind == STANDIN_PTX)
        standin_log(strcmp(standin_setting("CUDA_CACHE_DISABLE", "0"), "1") == 0 ? "jit" : "cached jit");
    loaded_arch = (int)best.arch * 10;
    return 0;
}

int cuModuleUnload(const void *module)
{
    return module ? 0 : 400;
}

int cuLinkDestroy(const void *link)
{
    return cuModuleUnload(link);
}

/* NOLINTBEGIN(misc-unused-parameters): the signatures are NVIDIA's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
int cuLinkCreate_v2(unsigned count, const int *options, void **values, void **link)
{
    *link = &loaded_arch;
    return 0;
}

int cuLinkAddData_v2(void *link, int kind, const void *data, size_t size, const char *name, unsigned count,
                     const int *options, void **values)
{
    return kind == 2 ? cuModuleLoadData(&link, data) : 1;
}
/* NOLINTEND(misc-unused-parameters) */
