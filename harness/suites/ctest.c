#include "suites/ctest.h"

#include <string.h>

#include "base/files.h"
#include "base/pool.h"
#include "base/text.h"

enum { LISTING_SECONDS = 60 };

/* How the variables start that CTest itself gives a test. */
static const char *const own_settings[] = {
    "CTEST_", "DART_TEST_FROM_DART=", "DASHBOARD_TEST_FROM_CTEST=", "CMAKE_CONFIG_TYPE="};

json_t *ctest_list(char *const *argv, char *const *env, const char *folder)
{
    g_autofree char *scratch = g_dir_make_tmp("archproof-XXXXXX", NULL);
    if (!scratch)
        return NULL;
    g_autofree char *answer = g_build_filename(scratch, "tests.json", NULL);
    /* The shell looks on the PATH of `env`. */
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "/bin/sh", "-c", "exec \"$0\" \"$@\" --show-only=json-v1", NULL);
    words_add_all(words, argv);
    child_result_free(child_run(&(ChildSpec){.argv = words_strv(words),
                                             .env = env,
                                             .folder = folder,
                                             .stdout_path = answer,
                                             .timeout = LISTING_SECONDS}));
    g_autoptr(json_t) listing = json_load_file(answer, 0, NULL);
    files_remove(scratch);
    return json_incref(json_object_get(listing, "tests"));
}

/* Listing tests in their own folder would empty CTest's log of them. */
static json_t *list_from_outside(char *const *ctest, char *const *env)
{
    g_autofree char *scratch = g_dir_make_tmp("archproof-XXXXXX", NULL);
    if (!scratch)
        return NULL;
    static const char text[] = "subdirs(\"$ENV{ARCHPROOF_CTEST_FOLDER}\")\n";
    g_autofree char *file = g_build_filename(scratch, "CTestTestfile.cmake", NULL);
    g_auto(GStrv) with_folder =
        g_environ_setenv(g_strdupv((char **)env), "ARCHPROOF_CTEST_FOLDER", ctest[CTEST_BUILD_FOLDER], TRUE);
    char *argv[] = {ctest[CTEST_PROGRAM], *ctest[CTEST_CONFIGURATION] ? "-C" : NULL,
                    ctest[CTEST_CONFIGURATION], NULL};
    json_t *listed = files_write_text(file, text, NULL) ? ctest_list(argv, with_folder, scratch) : NULL;
    files_remove(scratch);
    return listed;
}

/* How a test is started: as CTest lists it, or as a process saw it. */
typedef struct {
    gconstpointer owner; /* the test's name, or the TraceProcess */
    GString *command;    /* a space before each word */
    char *folder;
    GPtrArray *settings; /* NAME=VALUE, beyond the test command's own */
    gboolean matched;    /* in every part */
} Invocation;

static void invocation_clear(gpointer data)
{
    Invocation *invocation = data;
    g_string_free(invocation->command, TRUE);
    g_free(invocation->folder);
    g_ptr_array_unref(invocation->settings);
}

static GArray *invocations_new(void)
{
    GArray *invocations = g_array_new(FALSE, FALSE, sizeof(Invocation));
    g_array_set_clear_func(invocations, invocation_clear);
    return invocations;
}

static void add_invocation(GArray *invocations, gconstpointer owner, char *const *command, const char *folder,
                           char *const *settings, char *const *env)
{
    Invocation invocation = {owner, g_string_new(NULL), files_resolve(folder), words_new(), FALSE};
    for (; *command; command++)
        g_string_append_printf(invocation.command, " %s", *command);
    for (; *settings; settings++) {
        gboolean usual = !**settings || text_list_has(env, *settings);
        for (gsize i = 0; i < G_N_ELEMENTS(own_settings); i++)
            usual |= g_str_has_prefix(*settings, own_settings[i]);
        words_add_once(invocation.settings, usual ? NULL : *settings);
    }
    g_array_append_val(invocations, invocation);
}

static void add_test(GArray *tests, const json_t *test, char *const *env)
{
    g_autoptr(GPtrArray) command = json_get_words(test, "command"), settings = words_new();
    const json_t *properties = json_object_get(test, "properties");
    const char *folder = "/";
    for (gsize i = 0; i < json_array_size(properties); i++) {
        const json_t *property = json_array_get(properties, i);
        const char *name = json_get_text(property, "name") ?: "";
        g_autoptr(GPtrArray) values = json_get_words(property, "value");
        if (strcmp(name, "WORKING_DIRECTORY") == 0)
            folder = json_get_text(property, "value") ?: folder;
        if (strcmp(name, "ENVIRONMENT") == 0)
            words_add_all(settings, words_strv(values));
        for (guint j = 0; strcmp(name, "ENVIRONMENT_MODIFICATION") == 0 && j < values->len; j++) {
            g_auto(GStrv) halves = g_strsplit(values->pdata[j], "=set:", 2);
            if (g_strv_length(halves) == 2)
                words_printf(settings, "%s=%s", halves[0], halves[1]);
        }
    }
    if (command->len)
        add_invocation(tests, text_intern(json_get_text(test, "name") ?: ""), words_strv(command), folder,
                       words_strv(settings), env);
}

static gboolean ends_with(const GString *text, const GString *end)
{
    return text->len >= end->len && memcmp(text->str + text->len - end->len, end->str, end->len) == 0;
}

static guint count_common_settings(const Invocation *test, const Invocation *process)
{
    guint count = 0;
    for (guint i = 0; i < test->settings->len; i++)
        count += words_have(process->settings, test->settings->pdata[i]);
    return count;
}

/* These two give 0 if the process is not the test's, and otherwise more for the likelier. */
static int rate_exactly(const Invocation *test, const Invocation *process)
{
    return g_string_equal(test->command, process->command) && strcmp(test->folder, process->folder) == 0 &&
           test->settings->len == process->settings->len &&
           count_common_settings(test, process) == test->settings->len;
}

/* A script has its interpreter before it, and `env A=1 program` or `sh -c program` becomes the program. */
static int rate_loosely(const Invocation *test, const Invocation *process)
{
    enum { BASE = 1 << 20 };
    if (test->matched ||
        !(ends_with(test->command, process->command) || ends_with(process->command, test->command)))
        return 0;
    int signs = 2 * (int)count_common_settings(test, process) - (int)test->settings->len;
    for (guint i = 0; i < process->settings->len; i++) {
        g_autofree char *word = g_strconcat(" ", process->settings->pdata[i], " ", NULL);
        signs += strstr(test->command->str, word) != NULL;
    }
    return BASE + 2 * signs + (strcmp(test->folder, process->folder) == 0);
}

static void name_processes(GHashTable *names, const GArray *processes, GArray *tests,
                           int (*rate)(const Invocation *, const Invocation *))
{
    for (guint i = 0; i < processes->len; i++) {
        const Invocation *process = &g_array_index(processes, Invocation, i);
        if (g_hash_table_contains(names, process->owner))
            continue;
        g_autoptr(GPtrArray) likeliest = g_ptr_array_new();
        int best = 1;
        for (guint j = 0; j < tests->len; j++) {
            Invocation *test = &g_array_index(tests, Invocation, j);
            int rating = rate(test, process);
            if (rating > best)
                g_ptr_array_set_size(likeliest, 0);
            if (rating >= best)
                g_ptr_array_add(likeliest, (gpointer)test->owner);
            best = MAX(best, rating);
            test->matched |= rating && rate == rate_exactly;
        }
        if (likeliest->len)
            g_hash_table_insert(names, (gpointer)process->owner, g_steal_pointer(&likeliest));
    }
}

static gboolean have_same_tests(char *const *a, char *const *b)
{
    return strcmp(a[CTEST_BUILD_FOLDER], b[CTEST_BUILD_FOLDER]) == 0 &&
           strcmp(a[CTEST_CONFIGURATION], b[CTEST_CONFIGURATION]) == 0;
}

GHashTable *ctest_name_processes(const Trace *trace, char *const *env)
{
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autofree gboolean *taken = g_new0(gboolean, trace->processes->len);
    for (guint first = 0; first < trace->processes->len; first++) {
        char *const *ctest = ((const TraceProcess *)trace->processes->pdata[first])->ctest;
        if (!ctest || taken[first])
            continue;
        g_autoptr(GArray) processes = invocations_new(), tests = invocations_new();
        for (guint i = first; i < trace->processes->len; i++) {
            const TraceProcess *process = trace->processes->pdata[i];
            if (!process->ctest || !have_same_tests(process->ctest, ctest))
                continue;
            g_auto(GStrv) settings = g_strsplit(process->ctest[CTEST_SETTINGS], "\n", -1);
            add_invocation(processes, process, process->ctest + CTEST_COMMAND,
                           process->ctest[CTEST_WORKING_FOLDER], settings, env);
            taken[i] = TRUE;
        }
        g_autoptr(json_t) listed = list_from_outside(ctest, env);
        for (gsize i = 0; i < json_array_size(listed); i++)
            add_test(tests, json_array_get(listed, i), env);
        name_processes(names, processes, tests, rate_exactly);
        name_processes(names, processes, tests, rate_loosely);
    }
    return names;
}
