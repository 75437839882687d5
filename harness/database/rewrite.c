#include "database/rewrite.h"

#include <fnmatch.h>
#include <string.h>

#include "base/input.h"
#include "base/regex.h"
#include "base/text.h"
#include "cuda/flags.h"
#include "matrix/safety.h"

typedef struct {
    const Rewriter *rewriter;
    const DatabaseEntry *entry;
    Rewrite *result;
    GString *archs;
    gboolean by_nvcc;
} Rewriting;

static const char *take_interned(char *text)
{
    const char *interned = text_intern(text);
    g_free(text);
    return interned;
}

const char *rewrite_nvcc(const DatabaseEntry *entry)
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

static void set_problem(Rewriting *rewriting, const char *problem)
{
    if (!rewriting->result->problem)
        rewriting->result->problem = text_intern(problem);
}

static const char *general_path(Rewriting *rewriting, const char *path)
{
    g_autofree char *absolute = input_path(path, rewriting->entry->folder);
    const char *nvcc = rewriting->by_nvcc ? rewriting->result->nvcc : rewriting->rewriter->nvcc;
    ToolkitPath found = toolkit_paths_find(rewriting->rewriter->paths, absolute, nvcc);
    if (!rewriting->result->nvcc)
        rewriting->result->nvcc = found.nvcc;
    return found.general && !rewriting->rewriter->keep_paths ? found.general : path;
}

/* GCC takes a precompiled header, with the toolkit's headers of its day in it, only as the first include. */
static void avoid_precompiled(Rewriting *rewriting, const char *header)
{
    g_autofree char *path = input_path(header, rewriting->entry->folder),
                    *precompiled = g_strconcat(path, ".gch", NULL);
    if (g_file_test(precompiled, G_FILE_TEST_EXISTS))
        words_add(rewriting->result->flags, "-include", "stddef.h", NULL);
}

static void keep_path(Rewriting *rewriting, Flag flag, const char *path)
{
    if (flag.role == FLAG_PRE_INCLUDE && rewriting->entry->kind == ENTRY_HOST)
        avoid_precompiled(rewriting, path);
    if (strlen(flag.name) == 2)
        words_printf(rewriting->result->flags, "%s%s", flag.name, general_path(rewriting, path));
    else
        words_add(rewriting->result->flags, flag.name, general_path(rewriting, path), NULL);
}

static void keep_paths(Rewriting *rewriting, Flag flag)
{
    g_autoptr(GPtrArray) paths = rewriting->by_nvcc ? flag_split(flag.value) : NULL;
    for (guint i = 0; i < (paths ? paths->len : 1); i++)
        keep_path(rewriting, flag, paths ? paths->pdata[i] : flag.value);
}

/* The absolute paths in a value that nvcc passes on. */
static char *general_text(Rewriting *rewriting, const char *text)
{
    GString *general = g_string_new(NULL);
    while (*text) {
        size_t length = strcspn(text, ", \""), before = strcspn(text, "/, \"");
        g_autofree char *path = g_strndup(text + before, length - before);
        g_string_append_len(general, text, (gssize)before);
        g_string_append(general, *path ? general_path(rewriting, path) : "");
        text += length;
        if (*text)
            g_string_append_c(general, *text++);
    }
    return g_string_free(general, FALSE);
}

/* Where nvcc only drives the host compiler, this is what it would pass on. */
static void keep_for_host(Rewriting *rewriting, Flag flag, char *const *words)
{
    if (flag.role == FLAG_MACRO) {
        words_printf(rewriting->result->flags, "%s%s", flag.name, flag.value);
    } else if (flag.role == FLAG_FOR_HOST) {
        g_autofree char *text = g_strdelimit(general_text(rewriting, flag.value), ",", ' ');
        g_auto(GStrv) passed = flags_parse(text, NULL);
        words_add_all(rewriting->result->flags, passed);
    } else if (flag.length == 1 && regex_matches(*words, "^-(O[0-3s]|g|w|pthread|f(PIC|openmp))$")) {
        words_add(rewriting->result->flags, *words, NULL);
    }
}

static void keep(Rewriting *rewriting, Flag flag, char *const *words)
{
    g_autoptr(GError) failure = NULL;
    if (rewriting->entry->kind == ENTRY_CUDA && !safety_check_flags(words, &failure))
        set_problem(rewriting, failure->message);
    if (flag_role_is_path(flag.role)) {
        keep_paths(rewriting, flag);
    } else if (rewriting->by_nvcc && rewriting->entry->kind == ENTRY_HOST) {
        keep_for_host(rewriting, flag, words);
    } else {
        for (; *words; words++)
            g_ptr_array_add(rewriting->result->flags,
                            flag.role == FLAG_FOR_HOST ? general_text(rewriting, *words) : g_strdup(*words));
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

static void take_flag(Rewriting *rewriting, Flag flag, char *const *words)
{
    Rewrite *result = rewriting->result;
    switch (flag.role) {
    case FLAG_ARCH:
        for (; *words; words++)
            g_string_append_printf(rewriting->archs, "%s%s", rewriting->archs->len ? " " : "", *words);
        return;
    case FLAG_CCBIN:
        result->host_cxx = compiler_spec(flag.value, rewriting->entry->folder);
        return;
    case FLAG_STD:
        result->std = text_intern(flag_standard(flag.value));
        result->gnu = g_str_has_prefix(flag.value, "gnu++");
        if (!result->std || !strstr(flag.value, "++")) { /* a standard of C */
            result->std = NULL;
            keep(rewriting, flag, words);
        }
        return;
    case FLAG_DEVICE_C:
        keep(rewriting, flag, (char *[]){"-rdc=true", NULL});
        return;
    case FLAG_PHASE:
        if (strcmp(flag.name, "-optix-ir") == 0)
            set_problem(rewriting, "it compiles to OptiX IR, which is no target");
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
            keep(rewriting, flag, words);
    }
}

/* A source of any name may follow a flag that takes no value. */
static Flag read_flag(const DatabaseEntry *entry, char *const *argv)
{
    Flag flag = flag_read(argv);
    g_autofree char *path =
        flag.role == FLAG_OTHER && flag.length == 2 ? input_path(flag.value, entry->folder) : NULL;
    return g_strcmp0(path, entry->file) == 0 ? (Flag){FLAG_OTHER, NULL, "", 1} : flag;
}

Rewrite rewrite_entry(const Rewriter *rewriter, const DatabaseEntry *entry)
{
    g_autoptr(GString) archs = g_string_new(NULL);
    Rewrite result = {
        .flags = words_new(), .nvcc = rewrite_nvcc(entry), .problem = text_intern(entry->problem)};
    Rewriting rewriting = {rewriter, entry, &result, archs, entry_uses_nvcc(entry)};
    if (entry->kind == ENTRY_HOST && !rewriting.by_nvcc)
        result.host_cxx = compiler_spec(entry->argv[0], entry->folder);
    Flag flag;
    for (char *const *argv = entry->argv + 1; *argv; argv += flag.length) {
        flag = read_flag(entry, argv);
        char **words = FLAG_WORDS(argv, flag);
        if (!is_dropped(rewriter, words))
            take_flag(&rewriting, flag, words);
    }
    if (entry->kind == ENTRY_CUDA && strstr(archs->str, "lto_"))
        words_add(result.flags, "-dlto", NULL);
    result.archs = text_intern(archs->str);
    return result;
}

static gboolean writes_more(Flag flag)
{
    static const char *const linking[] = {"-link", "-lib", "-shared", "-run", NULL};
    return flag.role == FLAG_OUTPUT || flag.role == FLAG_BYPRODUCT || flag.role == FLAG_THREADS ||
           (flag.role == FLAG_PHASE && g_strv_contains(linking, flag.name));
}

/* A response file is left for the compiler to read, unless something in it must go. */
static void add_written(GPtrArray *words, const DatabaseEntry *entry, char *const *argv, gboolean *has_phase)
{
    for (Flag flag; *argv; argv += flag.length) {
        flag = read_flag(entry, argv);
        char **own = FLAG_WORDS(argv, flag);
        g_auto(GStrv) inner = flag.role == FLAG_OPTIONS_FILE ? flags_expand(own, entry->folder, NULL) : NULL;
        g_autoptr(GPtrArray) kept = words_new();
        if (inner)
            add_written(kept, entry, inner, has_phase);
        g_autofree char *input = flag.role == FLAG_INPUT ? input_path(flag.value, entry->folder) : NULL;
        if (writes_more(flag) ||
            (input && strcmp(input, entry->file) != 0 && g_file_test(input, G_FILE_TEST_EXISTS)))
            continue;
        *has_phase |= flag.role == FLAG_PHASE || flag.role == FLAG_DEVICE_C;
        words_add_all(words, inner && kept->len < g_strv_length(inner) ? words_strv(kept) : own);
    }
}

TextList rewrite_written(const DatabaseEntry *entry)
{
    g_autoptr(GPtrArray) words = words_new();
    TextList argv = entry->written;
    do
        words_add(words, *argv, NULL);
    while (*argv++ != entry->argv[0]);
    gboolean has_phase = FALSE;
    add_written(words, entry, argv, &has_phase);
    words_add(words, has_phase ? NULL : "-c", NULL);
    return text_list_of(words_strv(words));
}

void rewrite_clear(Rewrite *rewrite)
{
    g_ptr_array_unref(rewrite->flags);
}
