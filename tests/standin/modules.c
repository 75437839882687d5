/* How the stand-in driver picks an image from a fatbin. It shares no code with archproof's load rules. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

/* It is logged with the arch of the PTX that it was made from, which CUDA 13 has in a note. */
static int load_cubin(const Elf64_Ehdr *cubin)
{
    const char *start = (const char *)cubin;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(start + cubin->e_shoff);
    char line[32] = "cubin";
    for (int i = 0; i < cubin->e_shnum; i++)
        if (strcmp(start + sections[cubin->e_shstrndx].sh_offset + sections[i].sh_name, ".note.nv.cuinfo") ==
            0)
            snprintf(line, sizeof line, "cubin from compute_%d", (uint8_t)start[sections[i].sh_offset + 26]);
    standin_log(line);
    unsigned arch = cubin->e_flags >> (cubin->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
    return rank(&(StandinImage){.kind = STANDIN_CUBIN, .arch = arch}) ? 0 : 209;
}

/* All PTX for one arch counts as the same. */
static void compile(unsigned arch)
{
    char entry[4096];
    struct stat status;
    snprintf(entry, sizeof entry, "%s/%u", standin_setting("CUDA_CACHE_PATH", "/dev/null"), arch);
    int cached = strcmp(standin_setting("CUDA_CACHE_DISABLE", "0"), "1") != 0;
    standin_log(cached && stat(entry, &status) == 0 ? "cached jit" : "jit");
    if (cached)
        mkdir(entry, 0777);
}

int cuModuleLoadData(void **module, const void *fatbin)
{
    *module = &loaded_arch;
    if (strncmp(fatbin, "\xb1\x43\x62\x46", 4) == 0) /* the runtime's wrapper */
        fatbin = ((const void *const *)fatbin)[1];
    if (strncmp(fatbin, ELFMAG, SELFMAG) == 0)
        return load_cubin(fatbin);
    if (strstr(fatbin, ".version"))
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
        compile(best.arch);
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
int cuLibraryLoadData(void **library, const void *code, void *options, void *values, unsigned count,
                      void *more, void *more_values, unsigned more_count)
{
    return cuModuleLoadData(library, code);
}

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
