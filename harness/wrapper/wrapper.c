#include "wrapper/wrapper.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "causes/own_words.h"
#include "cuda/dialect.h"
#include "cuda/flags.h"
#include "pretend/shim_protocol.h"
#include "wrapper/at_hand.h"
#include "wrapper/calls.h"
#include "wrapper/forcing.h"
#include "wrapper/preload/variables.h"
#include "wrapper/split.h"
#include "wrapper/tree_parts.h"
#include "wrapper/wrapped_compile.h"

/* Where CMake, Meson, autoconf and Rust's cc try the compiler out. Such a call is meant to be able to fail.
 */
#define TRYOUTS                                                                                              \
    "@(*/CMakeFiles/@(CMakeTmp|CMakeScratch|*/CompilerIdCUDA)?(/*)|*/meson-private?(/*)|*/conftest.*|"       \
    "*/out/flag_check*|/dev/@(null|std*|fd/*))"

#define CMAKES_OWN "*CMakeCUDACompiler*.cu"

gboolean wrapper_write_settings(const char *tree, const WrapperSettings *settings, GError **error)
{
    g_autoptr(GPtrArray) widened = at_hand_flags(settings->widened);
    g_autoptr(json_t) record =
        json_pack("{sososososbsoso}", "nvcc", json_text(settings->toolchain->toolkit->nvcc), "cxx",
                  json_text(settings->toolchain->host_cxx->path), "cache", json_text(settings->cache),
                  "before", json_words(settings->before), "isolate", settings->isolate, "after",
                  json_words(settings->after), "widened", json_words(words_strv(widened)));
    g_autofree char *forced = settings->forced ? arch_list_names(settings->forced) : NULL;
    json_object_set_new(record, "forced", json_text(forced));
    g_autofree char *path = g_build_filename(tree, BUILD_TREE_SETTINGS, NULL), *text = json_dumps(record, 0);
    return files_write_text(path, text, error);
}

static gboolean is_tryout(const char *name, const char *folder)
{
    g_autofree char *path = name ? g_canonicalize_filename(name, folder) : NULL;
    return path && (fnmatch(TRYOUTS, path, FNM_EXTMATCH) == 0 || strcmp(name, "-") == 0);
}

static int become_nvcc(const WrappedCall *wrapper, char *const *words, GError **error)
{
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, wrapper->called, NULL);
    words_add_all(argv, words);
    /* What a link compiles has temporary names in it, so ccache would never see it again. */
    gboolean has_source = FALSE;
    for (char *const *word = words; *word; word++)
        has_source |= input_is_host_source(*word);
    if (has_source && wrapper->ccache)
        g_setenv(PRELOAD_CCACHE, wrapper->ccache, TRUE);
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_DFL);
    execv(wrapper->called, words_strv(argv));
    return error_set(error, STATUS_ENVIRONMENT, "cannot run %s: %s", wrapper->called, g_strerror(errno));
}

/* nvcc stops at the first source that fails. Here each gets its verdict. */
static int compile_each(const WrappedCall *wrapper, char *const *words, GError **error)
{
    g_autoptr(GArray) sources = split_find_sources(words);
    g_autoptr(GPtrArray) objects = words_new();
    gboolean links = split_links(words);
    int status = 0;
    for (guint i = 0; i < sources->len; i++) {
        guint index = g_array_index(sources, guint, i);
        g_autofree char *name = g_path_get_basename(words[index]),
                        *folder = g_strdup_printf("%s/%u", wrapper->scratch, i);
        words_printf(objects, "%s/%s.o", folder, name);
        g_autoptr(GPtrArray) part =
            split_compile(words, index, links ? objects->pdata[i] : NULL, !wrapper->tryout);
        if (!files_make_folder(folder, error))
            return STATUS_ENVIRONMENT;
        int own = wrapped_compile(wrapper, words_strv(part), links, error);
        status = status ?: own;
        if (*error)
            return STATUS_ENVIRONMENT;
    }
    g_ptr_array_set_size(objects, links ? (int)objects->len : 0);
    g_autoptr(GPtrArray) rest = status ? NULL : split_rest(words, sources, objects);
    return rest ? become_nvcc(wrapper, words_strv(rest), error) : status;
}

/* And not to /dev/null, as a Makefile's trial of the compiler does. */
static gboolean prints_ptx(char *const *typed)
{
    struct stat info;
    const char *output = flags_last(typed, FLAG_OUTPUT) ?: "";
    return flags_have(typed, "-ptx") && !flags_have(typed, "-MD") && !flags_have(typed, "-MMD") &&
           (strcmp(output, "-") == 0 || strcmp(output, CALLS_PRINTED) == 0) &&
           fstat(STDOUT_FILENO, &info) == 0 && !S_ISCHR(info.st_mode);
}

/* The PTX goes through a file, so that it can be cached and followed. */
static int compile_and_print(WrappedCall *wrapper, char *const *typed, GError **error)
{
    g_autofree char *path = g_build_filename(wrapper->scratch, "printed.ptx", NULL), *text = NULL;
    g_autoptr(GPtrArray) words = words_new();
    for (; *typed; typed += flag_read(typed).length)
        if (flag_read(typed).role != FLAG_OUTPUT)
            flag_copy(words, typed, flag_read(typed));
    words_add(words, "-o", path, NULL);
    wrapper->output = CALLS_PRINTED;
    int status = wrapped_compile(wrapper, words_strv(words), TRUE, error);
    if (status || !g_file_get_contents(path, &text, NULL, NULL))
        return status ?: STATUS_ENVIRONMENT;
    return fputs(text, stdout) < 0 || fflush(stdout) != 0;
}

/* nvcc says only that it has too many inputs. */
static void name_stray_word(char *const *words)
{
    for (; *words; words += flag_read(words).length)
        if (flag_read(words).role == FLAG_INPUT && !g_file_test(*words, G_FILE_TEST_IS_REGULAR))
            (void)fprintf(stderr, SAYS_STRAY_WORD("%s") "\n", *words);
}

/* `typed` has response files as they are, and `words` has them expanded. */
static int dispatch(WrappedCall *wrapper, char *const *typed, char *const *words, GError **error)
{
    g_autoptr(GArray) sources = split_find_sources(words), visible = split_find_sources(typed);
    const char *output = flags_last(words, FLAG_OUTPUT), *folder = wrapper->folder;
    wrapper->tryout = is_tryout(".", folder);
    gboolean own_tryout =
        sources->len &&
        (is_tryout(words[g_array_index(sources, guint, 0)], folder) ||
         (is_tryout(output, folder) && strcmp(output, CALLS_NO_OUTPUT) != 0 && !prints_ptx(typed)));
    /* CMake makes the same tryouts in each run, and they take most of its time. */
    gboolean repeats = wrapper->tryout && sources->len &&
                       fnmatch(CMAKES_OWN, words[g_array_index(sources, guint, 0)], 0) == 0;
    if (sources->len && split_is_impossible(words))
        name_stray_word(words);
    if (!sources->len || split_is_impossible(words) || ((wrapper->tryout || own_tryout) && !repeats))
        return become_nvcc(wrapper, typed, error);

    g_autofree char *scratch = g_build_filename(wrapper->tree, BUILD_TREE_SCRATCH, "XXXXXX", NULL);
    g_autofree char *whole = g_canonicalize_filename(output ?: ".", folder);
    if (!g_mkdtemp(scratch))
        return error_set(error, STATUS_ENVIRONMENT, "cannot make %s: %s", scratch, g_strerror(errno));
    wrapper->scratch = scratch;
    wrapper->output = whole;
    if (prints_ptx(typed))
        return compile_and_print(wrapper, typed, error);
    if (!split_is_needless(words)) {
        gboolean all_visible = visible->len == sources->len && split_links(typed) == split_links(words) &&
                               !flags_last(typed, FLAG_OUTPUT) == !output;
        return compile_each(wrapper, all_visible ? typed : words, error);
    }
    int status = wrapped_compile(wrapper, typed, FALSE, error);
    rmdir(scratch);
    return status;
}

/* In a test that runs as another GPU, the auditor would give ptxas this option unseen by the cache. */
static void ask_for_ptx(GPtrArray *typed, char *const *spelled)
{
    const char *const *words = (const char *const *)spelled;
    if (strstr(g_getenv("LD_AUDIT") ?: "", SHIM_AUDITOR) && !g_strv_contains(words, "-G") &&
        !g_strv_contains(words, "--device-debug"))
        words_add(typed, "-Xptxas=-lineinfo", NULL);
}

int wrapper_run(char **argv, GError **error)
{
    g_autofree char *path = g_build_filename(argv[0], BUILD_TREE_SETTINGS, NULL),
                    *folder = files_resolve(".");
    g_autoptr(json_t) settings = json_load_file(path, 0, NULL);
    if (!json_get_text(settings, "nvcc"))
        return error_set(error, STATUS_ENVIRONMENT, "cannot read %s; run archproof on the project again",
                         path);
    g_autofree char *called = g_strdup(g_getenv(PRELOAD_NVCC) ?: json_get_text(settings, "nvcc"));
    g_autofree char *ccache = g_strdup(g_getenv(PRELOAD_CCACHE));
    g_unsetenv(PRELOAD_CCACHE);
    g_unsetenv(PRELOAD_NVCC);
    g_unsetenv(PRELOAD_WRAPPER);
    WrappedCall wrapper = {.tree = argv[0],
                           .nvcc = json_get_text(settings, "nvcc"),
                           .cxx = json_get_text(settings, "cxx"),
                           .cache = json_get_text(settings, "cache"),
                           .isolate = json_is_true(json_object_get(settings, "isolate")),
                           .called = called,
                           .ccache = ccache,
                           .folder = folder};

    g_autoptr(GPtrArray) typed = json_get_words(settings, "before");
    words_add_all(typed, argv + 1);
    g_ptr_array_extend_and_steal(typed, json_get_words(settings, "after"));
    g_autoptr(GPtrArray) widened = json_get_words(settings, "widened");
    /* What a test compiles is for the GPU that the test sees. */
    if (!g_getenv(JUNIT_VARIABLE) && !is_tryout(".", folder))
        at_hand_widen(typed, words_strv(widened), folder);
    if (json_get_text(settings, "forced"))
        forcing_rewrite(typed, json_get_text(settings, "forced"), folder, is_tryout(".", folder));
    g_auto(GStrv) spelled = wrapped_spell_out(words_strv(typed), folder);
    if (!flags_last(spelled, FLAG_CCBIN)) {
        g_ptr_array_insert(typed, 0, g_strdup("-ccbin"));
        g_ptr_array_insert(typed, 1, g_strdup(wrapper.cxx));
    }
    ask_for_ptx(typed, spelled);
    g_auto(GStrv) words = flags_expand(words_strv(typed), folder, NULL);
    return dispatch(&wrapper, words_strv(typed), words ?: words_strv(typed), error);
}
