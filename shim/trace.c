/* Writes the trace. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "shim.h"

static Table written; /* by the digest of a fact */
static _Atomic pid_t announced;

const void *shim_digest(const void *seed, const void *data, size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is a key for a Table */
    return (const void *)(uintptr_t)XXH3_64bits_withSeed(data, size, (uintptr_t)seed);
}

/* One appending write, so that the records of many processes stay whole, and none is lost in a crash. No
 * descriptor is kept, since programs close those that they do not know. */
static void append(TraceHeader header, const char *strings, size_t size)
{
    char path[PATH_MAX], *record = malloc(sizeof header + size);
    snprintf(path, sizeof path, "%s/" SHIM_TRACE, shim_folder);
    header.magic = TRACE_MAGIC;
    header.size = (uint32_t)(sizeof header + size);
    header.process = getpid();
    if (record) {
        memcpy(mempcpy(record, &header, sizeof header), strings, size);
        header.check =
            XXH32(record + offsetof(TraceHeader, size), header.size - offsetof(TraceHeader, size), 0);
        memcpy(record, &header, sizeof header);
    }
    int file = record ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    /* archproof takes a missing file for a lost record, and gives no verdict. */
    if (file < 0 || write(file, record, header.size) != header.size)
        unlink(path);
    if (file >= 0)
        close(file);
    free(record);
}

typedef struct {
    FILE *stream;
    char *data;
    size_t size;
} Strings;

static void strings_open(Strings *strings)
{
    if (!(strings->stream = open_memstream(&strings->data, &strings->size)))
        abort();
}

static void strings_append(Strings *strings, TraceHeader header)
{
    if (fclose(strings->stream) != 0)
        abort();
    append(header, strings->data, strings->size);
    free(strings->data);
}

/* Threads that race each write the same, and so none gets ahead of it. */
static void announce_process(void)
{
    if (announced == getpid())
        return;
    Strings strings;
    strings_open(&strings);
    fwrite((char[TRACE_STRINGS]){0}, 1, TRACE_STRINGS, strings.stream);
    ctest_describe(strings.stream);
    strings_append(&strings, (TraceHeader){.type = TRACE_PROCESS});
    announced = getpid();
}

void trace_note(Note note, const char *format, ...)
{
    int earlier = errno;
    const Test *test = note.test ?: test_now();
    const Module *module = note.kernel ? note.kernel->module : note.module;
    const char *kernel = note.kernel ? note.kernel->name : "", *file = module ? module->file : "";
    TraceHeader header = {.result = (int32_t)note.result,
                          .type = (uint8_t)note.type,
                          .origin = module ? (uint8_t)module->origin : ORIGIN_OWN,
                          .runner = (uint8_t)test->runner,
                          .threads = (uint16_t)note.threads,
                          .from_runtime = module && module->from_runtime,
                          .lasting = note.lasting || test->setting_up || !*test->name};
    const void *fact = shim_digest(shim_digest(test, &header, sizeof header), kernel, strlen(kernel));
    fact = shim_digest(fact, file, strlen(file));
    bool always = note.type == TRACE_SWAP_STARTED || note.type == TRACE_SWAP_ENDED;
    if (always || !table_find(&written, fact)) {
        announce_process();
        Strings strings;
        strings_open(&strings);
        fprintf(strings.stream, "%s%c%s%c%s%c", test->name, 0, kernel, 0, file, 0);
        va_list arguments;
        va_start(arguments, format);
        if (format)
            vfprintf(strings.stream, format, arguments);
        va_end(arguments);
        fputc(0, strings.stream);
        strings_append(&strings, header);
        table_set(&written, fact, &written);
    }
    errno = earlier;
}
