#include "matrix/rewrite.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "matrix/flags.h"
#include "matrix/input.h"
#include "matrix/safety.h"

typedef struct {
    const Rewriter *rewriter;
    const Entry *entry;
    Rewrite *result;
    GString *archs;
    gboolean by_nvcc;
} Job;

static const char *take_interned(char *text)
{
    const char *interned = text_intern(text);
    g_free(text);
    return interned;
}

const char *rewrite_nvcc(const Entry *entry)
{
    const char *name = entry->argv[0];
    if (!entry_uses_nvcc(entry))
        return NULL;
    return take_interned(strchr(name, '/') ? input_path(name, entry->folder) : g_find_program_in_path(name));
}

static const char *compiler_spec(const char *name, const char *folder)
{
    if (!strchr(name, '/'))
        return text_intern(name);
    g_autofree char *path = input_path(name, folder);
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? take_interned(g_build_filename(path, "g++", NULL))
                                                 : text_intern(path);
}

static void set_problem(Job *job, const char *problem)
{
    if (!job->result->problem)
        job->result->problem = text_intern(problem);
}

static const char *general_path(Job *job, const char *path)
{
    g_autofree char *absolute = input_path(path, job->entry->folder);
    const char *nvcc = job->by_nvcc ? job->result->nvcc : job->rewriter->nvcc;
    ToolkitPath found = toolkit_paths_find(job->rewriter->paths, absolute, nvcc);
    if (!job->result->nvcc)
        job->result->nvcc = found.nvcc;
    return found.general ? found.general : path;
}

/* GCC takes a precompiled header, with the toolkit's headers of its day in it, only as the first include. */
static void avoid_precompiled(Job *job, const char *header)
{
    g_autofree char *path = input_path(header, job->entry->folder),
                    *precompiled = g_strconcat(path, ".gch", NULL);
    if (g_file_test(precompiled, G_FILE_TEST_EXISTS))
        words_add(job->result->flags, "-include", "stddef.h", NULL);
}

static void keep_path(Job *job, Flag flag, const char *path)
{
    if (flag.role == FLAG_PRE_INCLUDE && job->entry->kind == ENTRY_HOST)
        avoid_precompiled(job, path);
    if (strlen(flag.name) == 2)
        words_printf(job->result->flags, "%s%s", flag.name, general_path(job, path));
    else
        words_add(job->result->flags, flag.name, general_path(job, path), NULL);
}

static void keep_paths(Job *job, Flag flag)
{
    g_autoptr(GPtrArray) paths = job->by_nvcc ? flag_split(flag.value) : NULL;
    for (guint i = 0; i < (paths ? paths->len : 1); i++)
        keep_path(job, flag, paths ? paths->pdata[i] : flag.value);
}

/* The absolute paths in a value that nvcc passes on. */
static char *general_text(Job *job, const char *text)
{
    GString *general = g_string_new(NULL);
    while (*text) {
        size_t length = strcspn(text, ", \""), before = strcspn(text, "/, \"");
        g_autofree char *path = g_strndup(text + before, length - before);
        g_string_append_len(general, text, (gssize)before);
        g_string_append(general, *path ? general_path(job, path) : "");
        text += length;
        if (*text)
            g_string_append_c(general, *text++);
    }
    return g_string_free(general, FALSE);
}

/* Where nvcc only drives the host compiler, this is what it would pass on. */
static void keep_for_host(Job *job, Flag flag, char *const *words)
{
    if (flag.role == FLAG_MACRO) {
        words_printf(job->result->flags, "%s%s", flag.name, flag.value);
    } else if (flag.role == FLAG_FOR_HOST) {
        g_autofree char *text = g_strdelimit(general_text(job, flag.value), ",", ' ');
        g_auto(GStrv) passed = flags_parse(text, NULL);
        words_add_all(job->result->flags, passed);
    } else if (flag.length == 1 &&
               g_regex_match_simple("^-(O[0-3s]|g|w|pthread|f(PIC|openmp))$", *words, G_REGEX_RAW, 0)) {
        words_add(job->result->flags, *words, NULL);
    }
}

static void keep(Job *job, Flag flag, char *const *words)
{
    g_autoptr(GError) failure = NULL;
    if (job->entry->kind == ENTRY_CUDA && !safety_check_flags(words, &failure))
        set_problem(job, failure->message);
    if (flag_role_is_path(flag.role)) {
        keep_paths(job, flag);
    } else if (job->by_nvcc && job->entry->kind == ENTRY_HOST) {
        keep_for_host(job, flag, words);
    } else {
        for (; *words; words++)
            g_ptr_array_add(job->result->flags,
                            flag.role == FLAG_FOR_HOST ? general_text(job, *words) : g_strdup(*words));
    }
}

static gboolean is_dropped(const Rewriter *rewriter, char *const *words)
{
    gboolean dropped = FALSE;
    for (guint i = 0; i < rewriter->drops->len; i++) {
        const char *glob = values_at(rewriter->drops, i)->text;
        g_autofree char *spaced = g_strjoinv(" ", (char **)words), *equated = g_strjoinv("=", (char **)words);
        if (fnmatch(glob, words[0], 0) == 0 || fnmatch(glob, spaced, 0) == 0 ||
            fnmatch(glob, equated, 0) == 0)
            dropped = rewriter->drop_used[i] = TRUE;
    }
    return dropped;
}

static void take_flag(Job *job, Flag flag, char *const *words)
{
    Rewrite *result = job->result;
    switch (flag.role) {
    case FLAG_ARCH:
        for (; *words; words++)
            g_string_append_printf(job->archs, "%s%s", job->archs->len ? " " : "", *words);
        return;
    case FLAG_CCBIN:
        result->host_cxx = compiler_spec(flag.value, job->entry->folder);
        return;
    case FLAG_STD:
        result->std = text_intern(flag_standard(flag.value));
        result->gnu = g_str_has_prefix(flag.value, "gnu++");
        if (!result->std || !strstr(flag.value, "++")) { /* a standard of C */
            result->std = NULL;
            keep(job, flag, words);
        }
        return;
    case FLAG_DEVICE_C:
        keep(job, flag, (char *[]){"-rdc=true", NULL});
        return;
    case FLAG_PHASE:
        if (strcmp(flag.name, "-optix-ir") == 0)
            set_problem(job, "it compiles to OptiX IR, which is no target");
        return;
    case FLAG_INPUT:
    case FLAG_LANGUAGE:
    case FLAG_THREADS:
    case FLAG_OUTPUT:
    case FLAG_BYPRODUCT:
        return;
    default:
        /* Clang names its precompiled header beside the header itself. */
        if (strcmp(flag.value, "-include-pch") != 0 && !g_str_has_suffix(flag.value, ".pch"))
            keep(job, flag, words);
    }
}

/* A source of any name may follow a flag that takes no value. */
static Flag read_flag(const Entry *entry, char *const *argv)
{
    Flag flag = flag_read(argv);
    g_autofree char *path =
        flag.role == FLAG_OTHER && flag.length == 2 ? input_path(flag.value, entry->folder) : NULL;
    return g_strcmp0(path, entry->file) == 0 ? (Flag){FLAG_OTHER, NULL, "", 1} : flag;
}

Rewrite rewrite_entry(const Rewriter *rewriter, const Entry *entry)
{
    g_autoptr(GString) archs = g_string_new(NULL);
    Rewrite result = {
        .flags = words_new(), .nvcc = rewrite_nvcc(entry), .problem = text_intern(entry->problem)};
    Job job = {rewriter, entry, &result, archs, entry_uses_nvcc(entry)};
    if (entry->kind == ENTRY_HOST && !job.by_nvcc)
        result.host_cxx = compiler_spec(entry->argv[0], entry->folder);
    Flag flag;
    for (char **argv = entry->argv + 1; *argv; argv += flag.length) {
        flag = read_flag(entry, argv);
        char *words[] = {argv[0], flag.length == 2 ? argv[1] : NULL, NULL};
        if (!is_dropped(rewriter, words))
            take_flag(&job, flag, words);
    }
    if (entry->kind == ENTRY_CUDA && strstr(archs->str, "lto_"))
        words_add(result.flags, "-dlto", NULL);
    result.archs = text_intern(archs->str);
    return result;
}

void rewrite_clear(Rewrite *rewrite)
{
    g_ptr_array_unref(rewrite->flags);
}
