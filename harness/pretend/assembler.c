#include "pretend/assembler.h"

#include <string.h>

#include "base/files.h"
#include "base/pool.h"
#include "base/regex.h"
#include "base/text.h"
#include "build/step.h"
#include "cuda/span.h"

#define OUTPUT "out.cubin"
#define LACKS_INSTRUCTION "requires \\.target|not supported on|cannot be compiled for architecture"

static const char *const outputs[] = {OUTPUT, NULL};
/* The tool is too old for the GPU or for the PTX. */
static const char *const inabilities[] = {"is not defined for option", "Unsupported .version"};

struct Assembler {
    char *tools, *scratch;
    Pool *pool;
    Steps *steps;
    GHashTable *calls; /* a key's text to ToolCall */
};

typedef struct {
    Assembly assembly;
    Digest key;
    char *folder;
    gboolean keep, ended;
} ToolCall;

static void call_free(ToolCall *call)
{
    g_bytes_unref(call->assembly.cubin);
    g_free(call->assembly.failure);
    g_clear_pointer(&call->assembly.lacking, g_array_unref);
    g_free(call->folder);
    g_free(call);
}

Assembler *assembler_new(const char *tools, const char *scratch, Cache *cache)
{
    Assembler *assembler = g_new(Assembler, 1);
    Pool *pool = pool_new(machine_jobs());
    *assembler = (Assembler){g_strdup(tools), g_build_filename(scratch, "assembler-XXXXXX", NULL), pool,
                             steps_new(pool, cache),
                             g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)call_free)};
    g_mkdtemp(assembler->scratch);
    return assembler;
}

void assembler_free(Assembler *assembler)
{
    pool_free(assembler->pool);
    steps_free(assembler->steps);
    files_remove(assembler->scratch);
    g_hash_table_unref(assembler->calls);
    g_free(assembler->scratch);
    g_free(assembler->tools);
    g_free(assembler);
}

static int compare_lines(gconstpointer a, gconstpointer b)
{
    return *(const int *)a - *(const int *)b;
}

static GArray *lacking_lines(const char *output)
{
    if (!regex_matches(output, LACKS_INSTRUCTION))
        return NULL;
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(int));
    for (const char *at = output; (at = strstr(at, ", line "));) {
        char *end;
        at += strlen(", line ");
        int line = (int)g_ascii_strtoull(at, &end, 10);
        if (g_str_has_prefix(end, "; error"))
            g_array_append_val(lines, line);
    }
    g_array_sort(lines, compare_lines);
    return lines;
}

static void ended(const StepResult *result, gpointer data)
{
    ToolCall *call = data;
    Assembly *assembly = &call->assembly;
    const char *error = strstr(result->output, "error   : "), *fatal = strstr(result->output, "fatal   : ");
    const char *words = error || fatal ? strchr(error ?: fatal, ':') + 2 : "the tool gave no result";
    g_autofree char *path = g_build_filename(call->folder, OUTPUT, NULL), *cubin = NULL;
    gsize size;
    gboolean unable = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(inabilities); i++)
        unable |= strstr(result->output, inabilities[i]) != NULL;
    if (result->ok && call->keep && g_file_get_contents(path, &cubin, &size, NULL))
        assembly->cubin = g_bytes_new_take(g_steal_pointer(&cubin), size);
    if (!result->ok && !unable) {
        assembly->failure = g_strndup(words, strcspn(words, "\n"));
        assembly->lacking = lacking_lines(result->output);
    }
    call->ended = TRUE;
    files_remove(call->folder);
}

/* `inputs` are GBytes, which the tool gets as files after `options`. */
static const Assembly *call_tool(Assembler *assembler, const char *tool, char *const *options,
                                 const GPtrArray *inputs, const char *suffix, gboolean keep)
{
    static const Assembly none;
    g_autofree char *path = assembler->tools ? g_build_filename(assembler->tools, tool, NULL) : NULL;
    if (!path || !g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
        return &none;
    g_autoptr(Hash) hash = hash_new();
    hash_text(hash, "output", OUTPUT);
    hash_stamp(hash, path);
    hash_words(hash, "options", options);
    for (guint i = 0; i < inputs->len; i++)
        hash_bytes(hash, "input", g_bytes_get_data(inputs->pdata[i], NULL),
                   g_bytes_get_size(inputs->pdata[i]));
    Digest key = hash_digest(hash);
    ToolCall *call = g_hash_table_lookup(assembler->calls, key.hex);
    if (call)
        return &call->assembly;
    call = g_new(ToolCall, 1);
    *call = (ToolCall){{0}, key, g_build_filename(assembler->scratch, key.hex, NULL), keep, FALSE};
    g_hash_table_insert(assembler->calls, call->key.hex, call);

    g_autoptr(GError) error = NULL;
    files_make_folder(call->folder, &error);
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, path, "-o", OUTPUT, NULL);
    words_add_all(argv, options);
    gsize size = 0;
    for (guint i = 0; i < inputs->len && !error; i++) {
        g_autofree char *input = g_strdup_printf("%s/%u.%s", call->folder, i, suffix);
        const void *content = g_bytes_get_data(inputs->pdata[i], &size);
        files_write(input, content, size, 0666, &error);
        words_add(argv, strrchr(input, '/') + 1, NULL);
    }
    Step step = {.child = {.argv = words_strv(argv), .folder = call->folder, .priority = (double)size},
                 .key = &key,
                 .home = call->folder,
                 .outputs = outputs};
    if (error)
        call->assembly.failure = g_strdup(error->message);
    else
        step_run(assembler->steps, &step, ended, call);
    return &call->assembly;
}

/* ptxas looks up each source that a line table names. Where runs go side by side, that would pass for a
 * test's use of the folder that the project was built in. Relative names lead nowhere, and change no
 * instruction. */
static GBytes *without_absolute_sources(GBytes *ptx)
{
    Span text = span_of_bytes(ptx);
    if (!span_after(text, ".file").data)
        return g_bytes_ref(ptx);
    char *changed = g_regex_replace_literal(regex_of("\\.file\\s+\\d+\\s+\"\\K/"), (const char *)text.data,
                                            (gssize)text.size, 0, "./", 0, NULL);
    return changed ? g_bytes_new_take(changed, strlen(changed)) : g_bytes_ref(ptx);
}

const Assembly *assembler_assemble(Assembler *assembler, GBytes *ptx, Target target, gboolean relocatable,
                                   char *const *options, gboolean keep)
{
    g_autoptr(GBytes) text = without_absolute_sources(ptx);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, text);
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "-arch", target_name(target), relocatable ? "--compile-only" : NULL, NULL);
    words_add_all(words, options);
    return call_tool(assembler, "ptxas", words_strv(words), inputs, "ptx", keep);
}

const Assembly *assembler_link(Assembler *assembler, const GPtrArray *cubins, Target target,
                               gboolean with_runtime)
{
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "-arch", target_name(target), with_runtime ? "-lcudadevrt" : NULL, NULL);
    for (const char *const *folder = (const char *[]){"lib64", "lib", NULL}; with_runtime && *folder;
         folder++)
        words_printf(words, "-L%s/../%s", assembler->tools ?: ".", *folder);
    return call_tool(assembler, "nvlink", words_strv(words), cubins, "cubin", TRUE);
}

void assembler_wait(Assembler *assembler)
{
    g_autoptr(GError) error = NULL;
    if (pool_run(assembler->pool, &error))
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, assembler->calls);
    for (ToolCall *call; g_hash_table_iter_next(&each, NULL, (gpointer *)&call);)
        if (!call->ended && !call->assembly.failure)
            call->assembly.failure = g_strndup(error->message, strcspn(error->message, "\n"));
}
