#include "pretend/trace.h"

#include <string.h>
#include <xxhash.h>

static void process_free(gpointer process)
{
    g_strfreev(((TraceProcess *)process)->ctest);
    g_free(process);
}

Trace *trace_new(void)
{
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){.records = g_ptr_array_new_with_free_func(g_free),
                     .processes = g_ptr_array_new_with_free_func(process_free),
                     .by_id = g_hash_table_new(NULL, NULL)};
    return trace;
}

void trace_free(Trace *trace)
{
    g_ptr_array_unref(trace->records);
    g_ptr_array_unref(trace->processes);
    g_hash_table_unref(trace->by_id);
    g_free(trace);
}

static gboolean read_header(const char *data, gsize left, TraceHeader *header)
{
    const gsize unchecked = offsetof(TraceHeader, size);
    if (left < sizeof *header)
        return FALSE;
    memcpy(header, data, sizeof *header);
    return header->magic == TRACE_MAGIC && header->size > sizeof *header && header->size <= left &&
           header->type < TRACE_TYPE_COUNT && !data[header->size - 1] &&
           header->check == XXH32(data + unchecked, header->size - unchecked, 0);
}

static void add_record(Trace *trace, const TraceHeader *header, const char *data)
{
    g_autoptr(GPtrArray) strings = words_new();
    for (const char *at = data + sizeof *header; at < data + header->size; at += strlen(at) + 1)
        words_add(strings, at, NULL);
    if (strings->len < TRACE_STRINGS)
        return;
    char **string = words_strv(strings);
    TraceProcess *process = g_hash_table_lookup(trace->by_id, GINT_TO_POINTER(header->process));
    if (!process || header->type == TRACE_PROCESS) {
        process = g_new(TraceProcess, 1);
        *process = (TraceProcess){header->process, strings->len > TRACE_STRINGS + CTEST_COMMAND
                                                       ? g_strdupv(string + TRACE_STRINGS)
                                                       : NULL};
        g_ptr_array_add(trace->processes, process);
        g_hash_table_insert(trace->by_id, GINT_TO_POINTER(process->id), process);
    }
    trace->denied |= header->type == TRACE_DENIED;
    trace->saw_free_memory |= header->type == TRACE_SAW_FREE_MEMORY;
    if (header->type == TRACE_PROCESS || header->type >= TRACE_DENIED)
        return;
    TraceRecord record = {.type = header->type,
                          .process = process,
                          .runner = header->runner,
                          .test = text_intern(string[TRACE_TEST]),
                          .kernel = text_intern(string[TRACE_KERNEL]),
                          .file = text_intern(string[TRACE_FILE]),
                          .text = text_intern(string[TRACE_TEXT]),
                          .origin = header->origin,
                          .result = header->result,
                          .threads = header->threads,
                          .from_runtime = header->from_runtime,
                          .lasting = header->lasting};
    g_ptr_array_add(trace->records, g_memdup2(&record, sizeof record));
}

void trace_read(Trace *trace, const char *path)
{
    g_ptr_array_set_size(trace->records, 0);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    gsize size = file ? g_mapped_file_get_length(file) : 0;
    trace->lost = !file || size < trace->read;
    for (gsize at = trace->read; at < size;) {
        const char *data = g_mapped_file_get_contents(file) + at;
        TraceHeader header;
        /* What a killed process half wrote is passed over. */
        gboolean whole = read_header(data, size - at, &header);
        if (whole)
            add_record(trace, &header, data);
        at += whole ? header.size : 1;
    }
    trace->read = size;
}

gboolean trace_is_fault(const TraceRecord *record)
{
    return record->type == TRACE_FAULT || record->type == TRACE_MET_FAULT ||
           record->type == TRACE_UNREAD_FAULT;
}

const TraceRecord *trace_find(const GPtrArray *records, TraceType type)
{
    for (guint i = 0; records && i < records->len; i++)
        if (((const TraceRecord *)records->pdata[i])->type == type)
            return records->pdata[i];
    return NULL;
}
