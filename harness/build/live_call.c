#include "build/live_call.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/input.h"
#include "cuda/flags.h"

#define OUTPUT "output"
#define DEPENDENCIES "dependencies"

/* Host compilers' flags that write files beside the object. */
#define WRITES_MORE                                                                                          \
    "-@(gsplit-dwarf*|?(-)coverage|ftest-coverage|fprofile-@(arcs|generate*)|fstack-usage|fdump-*|"          \
    "ftime-trace*|fcallgraph-info*|fsave-optimization-record*|fopt-info*=*|Wa,-a*)"

static gboolean is_about_dependencies(Flag flag)
{
    return flag.role == FLAG_BYPRODUCT && fnmatch("-M@(D|MD|P|F|T)", flag.name, FNM_EXTMATCH) == 0;
}

void live_call_check(Job *job, const LiveCall *call)
{
    if (call->not_cached || !call->output)
        inputs_doubt(job->inputs, "%s", call->not_cached ?: "its call names no output");
    for (char *const *word = call->words; *word; word += flag_read(word).length) {
        Flag own = flag_read(word);
        if (own.role != FLAG_FOR_LINKER && (strpbrk(*word, "$`") || strpbrk(own.value, "$`")))
            inputs_doubt(job->inputs, "nvcc gives %s to a shell, which expands it", *word);
        g_autoptr(GArray) flags =
            flags_read((char *[]){word[0], own.length == 2 ? word[1] : NULL, NULL}, NULL);
        for (guint i = 0; !is_about_dependencies(own) && i < flags->len; i++) {
            Flag flag = g_array_index(flags, Flag, i);
            if (flag.role == FLAG_BYPRODUCT ? strcmp(flag.name, "-v") != 0
                                            : fnmatch(WRITES_MORE, flag.value, FNM_EXTMATCH) == 0)
                inputs_doubt(job->inputs, "%s writes more files", flag.name ?: flag.value);
        }
    }
}

/* The source is in the key, so that the cache holds each version of it, as for two branches. */
void live_call_hash(const Source *source, Hash *hash)
{
    const LiveCall *call = source->live;
    hash_text(hash, "folder", call->temporary_folder ? NULL : source->folder);
    hash_file(hash, "source", source->path);
    for (char *const *word = call->words; *word; word += flag_read(word).length) {
        Flag flag = flag_read(word);
        gboolean is_name =
            call->temporary_output && (flag.role == FLAG_OUTPUT || is_about_dependencies(flag));
        hash_text(hash, is_name ? flag.name ?: "" : *word, is_name ? NULL : flag.value);
    }
    /* nvcc reads the quotes of a response file by rules of its own. */
    for (char *const *word = call->argv + 1; *word; word += flag_read(word).length) {
        Flag flag = flag_read(word);
        g_autofree char *path =
            flag.role == FLAG_OPTIONS_FILE ? input_path(flag.value, source->folder) : NULL;
        if (path)
            hash_file(hash, "response file", path);
    }
    hash_words(hash, "variables", call->variables);
}

void live_call_end(Job *job, LiveCall *call, const StepResult *result, const char *output)
{
    call->succeeded = result->ok;
    call->status = result->status;
    call->said = text_intern(result->output);
    g_autoptr(GList) headers = g_hash_table_get_keys(job->inputs->read);
    for (GList *header = headers; header; header = header->next)
        if (input_is_cuda(((Header *)header->data)->path))
            text_list_add(&call->cuda_files, ((Header *)header->data)->path);
    const char *kept = job_path(job, job->folder, OUTPUT);
    if (!(result->ok && call->output && files_copy(call->output, kept, NULL) && link(kept, output) == 0 &&
          (!call->dependencies ||
           files_copy(call->dependencies, job_path(job, job->folder, DEPENDENCIES), NULL))))
        inputs_doubt(job->inputs, "its call left no output");
}

json_t *live_call_store(Job *job, const LiveCall *call)
{
    const char *names[] = {OUTPUT, call->dependencies ? DEPENDENCIES : NULL, NULL};
    g_autoptr(Hash) hash = hash_new();
    for (const char **name = names; *name; name++)
        hash_file(hash, *name, job_path(job, job->folder, *name));
    Digest key = hash_digest(hash);
    cache_store(job->context->cache, &key, json_true(), job->folder, names);
    return json_pack("{sssososo}", "files", key.hex, "said", json_text(call->said), "target",
                     json_text(call->target), "cuda_files", json_words(call->cuda_files));
}

/* In place, as nvcc does, and so through a link too. */
static gboolean write_file(const char *path, const char *data, gsize size)
{
    return g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

/* The file starts with the rule's target, which a temporary output changes. */
static gboolean restore_dependencies(const LiveCall *call, const char *stored, const char *old_target)
{
    g_autofree char *text = NULL;
    if (!old_target || !g_file_get_contents(stored, &text, NULL, NULL) ||
        (strcmp(old_target, call->target) != 0 && !g_str_has_prefix(text, old_target)))
        return FALSE;
    g_autofree char *rules = strcmp(old_target, call->target) == 0
                                 ? g_strdup(text)
                                 : g_strconcat(call->target, text + strlen(old_target), NULL);
    return write_file(call->dependencies, rules, strlen(rules));
}

gboolean live_call_restore(Job *job, LiveCall *call, const json_t *record)
{
    Digest key;
    g_strlcpy(key.hex, json_get_text(record, "files") ?: "", sizeof key.hex);
    const char *folder = job_make_folder(job);
    g_autoptr(json_t) fetched = cache_fetch(job->context->cache, &key, folder);
    g_autofree char *output = NULL;
    gsize size;
    if (!fetched || !g_file_get_contents(job_path(job, folder, OUTPUT), &output, &size, NULL) ||
        (call->dependencies &&
         !restore_dependencies(call, job_path(job, folder, DEPENDENCIES), json_get_text(record, "target"))) ||
        !write_file(call->output, output, size))
        return FALSE;
    g_autoptr(GPtrArray) cuda_files = json_get_words(record, "cuda_files");
    call->succeeded = call->from_cache = TRUE;
    call->said = text_intern(json_get_text(record, "said"));
    call->cuda_files = text_list_of(words_strv(cuda_files));
    return TRUE;
}
