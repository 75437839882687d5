/* Starts the injected library as the driver does, and has the stand-in CUPTI report what its input says:
 *
 *   KERNEL GRID BLOCK MICROSECONDS [REGISTERS [TIMES]]   a launch; one of 0 microseconds never ends
 *   load CUBIN, drop, _exit, kill
 *   subscribe, profile, profile-by-handle                          it registers with CUPTI itself */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../shim/timer/cupti.h"

static void *cupti;

static void launch(const char *name)
{
    static uint64_t now = 1;
    double words[] = {1, 1, 1, 16, 1};
    const char *word;
    for (size_t i = 0; i < sizeof words / sizeof *words && (word = strtok(NULL, " \n")); i++)
        words[i] = strtod(word, NULL);
    static char *names[1000];
    size_t at = 0;
    while (names[at] && strcmp(names[at], name) != 0)
        at++;
    names[at] = names[at] ?: strdup(name);
    void (*record)(const KernelRecord *) = dlsym(cupti, "standin_record");
    for (int i = 0; i < words[4]; i++, now += (uint64_t)(words[2] * 1000))
        record(&(KernelRecord){.kind = KIND_CONCURRENT_KERNEL,
                               .registers = (uint16_t)words[3],
                               .start = now,
                               .end = words[2] > 0 ? now + (uint64_t)(words[2] * 1000) : 0,
                               .grid = {(int)words[0], 1, 1},
                               .block = {(int)words[1], 1, 1},
                               .name = names[at]});
}

static void load(const char *path)
{
    static char cubin[1 << 20];
    FILE *file = fopen(path, "r");
    if (!file)
        exit(2);
    ModuleResource module = {1, fread(cubin, 1, sizeof cubin, file), cubin};
    fclose(file);
    ((void (*)(const ModuleResource *))dlsym(cupti, "standin_load"))(&module);
}

static void give(uint8_t **buffer, size_t *size, size_t *most)
{
    *buffer = NULL;
    *size = *most = 0;
}

static void take(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

int main(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *injected = path ? dlopen(path, RTLD_NOW) : NULL;
    if (injected)
        ((int (*)(void))dlsym(injected, "InitializeInjection"))();
    cupti = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    for (char line[4096], *word; fgets(line, sizeof line, stdin) && (word = strtok(line, " \n"));) {
        if (!cupti || !dlsym(cupti, "standin_record"))
            continue;
        if (strcmp(word, "load") == 0)
            load(strtok(NULL, " \n"));
        else if (strcmp(word, "drop") == 0)
            ((void (*)(const KernelRecord *))dlsym(cupti, "standin_record"))(NULL);
        else if (strcmp(word, "_exit") == 0)
            _exit(0);
        else if (strcmp(word, "kill") == 0)
            raise(SIGKILL);
        else if (strcmp(word, "subscribe") == 0)
            ((int (*)(void **, ResourceCallback, void *))dlsym(RTLD_DEFAULT, "cuptiSubscribe"))(NULL, NULL,
                                                                                                NULL);
        else if (strncmp(word, "profile", strlen("profile")) == 0)
            ((int (*)(BufferWanted, BufferFilled))dlsym(strchr(word, '-') ? cupti : RTLD_DEFAULT,
                                                        "cuptiActivityRegisterCallbacks"))(give, take);
        else
            launch(word);
    }
    return 0;
}
