/* Times every kernel of a process through CUPTI. The driver starts it, by CUDA_INJECTION64_PATH. It is also
 * preloaded, which lets it see a process leave by _exit, or turn to CUPTI itself. */
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "run/timer_format.h"
#include "series.h"

#define EXPORTED __attribute__((visibility("default")))

enum { BUFFER_BYTES = 1 << 20 };

#define MEMBER(name, ...) int (*name)(__VA_ARGS__);
static struct {
    CUPTI_CALLS(MEMBER)
} cupti;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner; /* of the records, until they are written; a forked child has only a copy */
static char *folder, *cubins;
static char path[PATH_MAX]; /* empty until there is something to say */
static uint64_t dropped, unfinished, began;
static int buffers_out;

__attribute__((constructor)) static void read_settings(void)
{
    const char *own = getenv(TIMER_FOLDER), *code = getenv(TIMER_CUBINS);
    folder = own ? strdup(own) : NULL;
    cubins = code ? strdup(code) : NULL;
}

/* The file is not kept open, since programs close descriptors that they do not know. */
static FILE *open_file(void)
{
    if (*path || !folder)
        return *path ? fopen(path, "ae") : NULL;
    snprintf(path, sizeof path, "%s/XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    return fd < 0 ? NULL : fdopen(fd, "a");
}

static void say(const char *kind, const char *text)
{
    FILE *out = open_file();
    if (!out)
        return;
    fprintf(out, "%s\t%s\n", kind, text);
    fclose(out);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
    pthread_mutex_lock(&lock);
    buffers_out += *buffer != NULL;
    if (!*path)
        say(TIMER_BEGUN, "");
    pthread_mutex_unlock(&lock);
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)size;
    size_t lost = 0;
    cupti.ActivityGetNumDroppedRecords(context, stream, &lost);
    pthread_mutex_lock(&lock);
    dropped += lost;
    for (KernelRecord *record = NULL; used && !cupti.ActivityGetNextRecord(buffer, used, &record);) {
        if (record->kind != KIND_CONCURRENT_KERNEL)
            continue;
        if (!record->start || record->end < record->start)
            unfinished++;
        else
            dropped += !series_add(record);
        began = began ?: record->start;
    }
    buffers_out -= buffer != NULL;
    pthread_mutex_unlock(&lock);
    free(buffer);
}

/* Named by its content, since the processes of a command mostly load the same ones. */
static void keep_cubin(void *data, int domain, uint32_t id, const Resource *resource)
{
    (void)data;
    if (domain != DOMAIN_RESOURCE || id != RESOURCE_MODULE_LOADED || !resource->module->cubin)
        return;
    const ModuleResource *module = resource->module;
    uint64_t hash = 0, word;
    for (size_t at = 0; at + sizeof word <= module->size; at += sizeof word) {
        memcpy(&word, module->cubin + at, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15U;
    }
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/%zu-%" PRIx64, cubins, module->size, hash);
    FILE *out = fopen(name, "wxe");
    if (!out)
        return;
    bool whole = fwrite(module->cubin, 1, module->size, out) == module->size;
    if (fclose(out) != 0 || !whole)
        unlink(name);
}

static void finish(void)
{
    pid_t self = getpid();
    if (!__atomic_compare_exchange_n(&owner, &self, 0, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        return;
    size_t lost = 0;
    cupti.ActivityFlushAll(FLUSH_FORCED);
    cupti.ActivityGetNumDroppedRecords(NULL, 0, &lost);
    pthread_mutex_lock(&lock);
    FILE *out = *path || lost ? open_file() : NULL;
    if (out) {
        series_write(out);
        /* A client that registers later gets the buffers that were given before. */
        if (buffers_out > 0)
            fputs(TIMER_OTHER_CLIENT "\t\n", out);
        if (dropped + lost)
            fprintf(out, TIMER_DROPPED "\t%" PRIu64 "\n", dropped + lost);
        fprintf(out, TIMER_DONE "\t%" PRIu64 "\t%" PRIu64 "\n", began, unfinished);
        fclose(out);
    }
    pthread_mutex_unlock(&lock);
}

/* NULL if it now records. */
static const char *start(const char *file, int *result)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL), *subscriber = NULL;
    if (!library)
        return dlerror();
#define FIND(name, ...)                                                                                      \
    if (!(*(void **)&cupti.name = dlsym(library, "cupti" #name)))                                            \
        return "it lacks cupti" #name;
    CUPTI_CALLS(FIND)
    *result = cupti.Subscribe(&subscriber, keep_cubin, NULL)
                  ?: cupti.ActivityRegisterCallbacks(give_buffer, take_buffer)
                  ?: cupti.ActivityEnable(KIND_CONCURRENT_KERNEL);
    if (!*result) {
        if (cubins)
            cupti.EnableCallback(1, subscriber, DOMAIN_RESOURCE, RESOURCE_MODULE_LOADED);
        return NULL;
    }
    if (subscriber)
        cupti.Unsubscribe(subscriber);
    const char *text = NULL;
    return cupti.GetResultString(*result, &text) == 0 && text ? text : "an unknown error";
}

EXPORTED int InitializeInjection(void)
{
    const char *list = getenv(TIMER_CUPTI);
    char *files = folder && list && !owner ? strdup(list) : NULL, why[PATH_MAX] = "";
    int result = 0;
    for (char *rest = files, *file;
         !owner && result != ERROR_MULTIPLE_SUBSCRIBERS && (file = strsep(&rest, ":"));) {
        const char *failure = start(file, &result);
        owner = failure ? 0 : getpid();
        if (failure && !*why)
            snprintf(why, sizeof why, "%s: %s", file, failure);
    }
    if (files && owner)
        atexit(finish);
    else if (files)
        say(result == ERROR_MULTIPLE_SUBSCRIBERS ? TIMER_OTHER_CLIENT : TIMER_NO_CUPTI, why);
    free(files);
    return 1;
}

/* The timer's own calls go to the library's handle, so only the program's come to the two below. */
static int refuse_client(void)
{
    pthread_mutex_lock(&lock);
    say(TIMER_OTHER_CLIENT, "");
    pthread_mutex_unlock(&lock);
    return ERROR_MULTIPLE_SUBSCRIBERS;
}

EXPORTED int cuptiSubscribe(void **subscriber, ResourceCallback callback, void *data)
{
    (void)subscriber, (void)callback, (void)data;
    return refuse_client();
}

EXPORTED int cuptiActivityRegisterCallbacks(BufferWanted wanted, BufferFilled filled)
{
    (void)wanted, (void)filled;
    return refuse_client();
}

/* Python's multiprocessing ends its workers so. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORTED void _exit(int status)
{
    finish();
    for (;;)
        syscall(SYS_exit_group, status);
}
