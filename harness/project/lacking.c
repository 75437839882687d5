#include "project/lacking.h"

#include <string.h>

#include "base/files.h"
#include "base/input.h"
#include "base/regex.h"
#include "host/loader.h"
#include "suites/ctest.h"

enum { NOT_FOUND_STATUS = 127, QUESTION_SECONDS = 60 };

/* The first program that a command line starts. */
typedef struct {
    GStrv argv, env;
    char *folder;
} Start;

static void start_clear(Start *start)
{
    g_strfreev(start->argv);
    g_strfreev(start->env);
    g_free(start->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Start, start_clear)

static gboolean is_literal(const char *word)
{
    return !strpbrk(word, "$*?[~<>");
}

static void set_variable(Start *start, const char *assignment)
{
    g_auto(GStrv) halves = g_strsplit(assignment, "=", 2);
    if (g_strv_length(halves) == 2 && *halves[0])
        start->env = g_environ_setenv(start->env, halves[0], halves[1], TRUE);
}

static void change_folder(Start *start, const char *folder)
{
    g_autofree char *before = start->folder;
    start->folder = input_path(folder, before);
}

/* Only in a chain such as `cd build && A=1 ctest && more` does nothing else run once the first program fails.
 */
static gboolean find_start(const Shell *shell, Start *start)
{
    g_autofree char *command = g_strstrip(g_strdup(shell->command));
    if (regex_matches(command, "[;|\\n`(]|(?<![&>])&(?!&)"))
        return FALSE;
    start->env = g_strdupv(shell->env);
    start->folder = g_strdup(shell->folder);
    g_auto(GStrv) links = g_strsplit(command, "&&", -1);
    for (char **link = links; *link; link++) {
        g_auto(GStrv) words = NULL;
        if (!g_shell_parse_argv(*link, NULL, &words, NULL))
            return FALSE;
        if (strcmp(words[0], "cd") == 0 && g_strv_length(words) == 2 && is_literal(words[1])) {
            change_folder(start, words[1]);
            continue;
        }
        char **word = words;
        for (; *word && is_literal(*word) && regex_matches(*word, "^\\w+="); word++)
            set_variable(start, *word);
        start->argv = g_strdupv(word);
        return *word && is_literal(*word) && g_file_test(start->folder, G_FILE_TEST_IS_DIR);
    }
    return FALSE;
}

static ChildResult *ask(const Start *start, char *const *argv)
{
    return child_run(
        &(ChildSpec){.argv = argv, .env = start->env, .folder = start->folder, .timeout = QUESTION_SECONDS});
}

/* A library that the tree holds is the project's to find. */
static const char *lacking_library(const Start *start, const char *program, const char *tree)
{
    g_autoptr(GPtrArray) lacking = loader_lacks(program, start->env, start->folder);
    for (guint i = 0; i < lacking->len; i++) {
        g_autofree char *pattern = g_strconcat("**/", lacking->pdata[i], NULL);
        g_autoptr(GPtrArray) own = input_glob(pattern, tree);
        if (own->len || strchr(lacking->pdata[i], '/'))
            return NULL;
    }
    return lacking->len ? text_intern(lacking->pdata[0]) : NULL;
}

/* So is a program that should be in it. */
static const char *lacking_for_command(const Shell *shell, const Start *start)
{
    const char *program = start->argv[0];
    g_autoptr(ChildResult) found =
        ask(start, (char *[]){"/bin/sh", "-c", "command -v -- \"$0\" || echo", (char *)program, NULL});
    if (!child_succeeded(found))
        return NULL;
    if (*g_strchomp(found->output))
        return strchr(found->output, '/') ? lacking_library(start, found->output, shell->folder) : NULL;
    gboolean is_hosts =
        !strchr(program, '/') || (*program == '/' && !files_is_inside(program, shell->folder));
    return is_hosts && shell->result.code == NOT_FOUND_STATUS ? text_intern(program) : NULL;
}

/* The "tests" of `ctest --show-only`, or NULL. */
static json_t *list_ctest(const Start *start)
{
    static const char *const choosing[] = {"--test-dir", "--preset", "-C", "--build-config", NULL};
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, start->argv[0], NULL);
    for (char **word = start->argv; *word; word++)
        if (g_strv_contains(choosing, *word))
            words_add(argv, word[0], word[1], NULL);
        else if (g_str_has_prefix(*word, "--preset="))
            words_add(argv, *word, NULL);
    return ctest_list(words_strv(argv), start->env, start->folder);
}

/* NULL if two have the name. */
static const json_t *find_listed(const json_t *listed, const char *name)
{
    const json_t *found = NULL;
    guint count = 0;
    for (gsize i = 0; name && i < json_array_size(listed); i++)
        if (g_strcmp0(json_get_text(json_array_get(listed, i), "name"), name) == 0 && ++count)
            found = json_array_get(listed, i);
    return count == 1 ? found : NULL;
}

static const char *lacking_for_test(const json_t *test, const Start *ctest, const char *tree)
{
    const char *program = json_string_value(json_array_get(json_object_get(test, "command"), 0));
    g_auto(Start) start = {.env = g_strdupv(ctest->env), .folder = g_strdup(ctest->folder)};
    const json_t *properties = json_object_get(test, "properties");
    for (gsize i = 0; i < json_array_size(properties); i++) {
        const json_t *property = json_array_get(properties, i);
        const char *name = json_get_text(property, "name") ?: "";
        g_autoptr(GPtrArray) values = json_get_words(property, "value");
        if (strcmp(name, "ENVIRONMENT_MODIFICATION") == 0)
            return NULL;
        if (strcmp(name, "WORKING_DIRECTORY") == 0)
            change_folder(&start, json_get_text(property, "value") ?: ".");
        for (guint j = 0; strcmp(name, "ENVIRONMENT") == 0 && j < values->len; j++)
            set_variable(&start, values->pdata[j]);
    }
    return program ? lacking_library(&start, program, tree) : NULL;
}

/* Of the runners, only CTest says which program each test is. */
static const char *lacking_for_tests(const Shell *shell, const Start *start, const Suite *suite,
                                     const char **of_tests)
{
    g_autofree char *runner = g_path_get_basename(start->argv[0]);
    g_autoptr(json_t) listed = strcmp(runner, "ctest") == 0 ? list_ctest(start) : NULL;
    const char *lacking = NULL;
    for (guint i = 0; i < suite->tests->len; i++) {
        const SuiteTest *test = &g_array_index(suite->tests, SuiteTest, i);
        if (!outcome_is_failure(test->outcome))
            continue;
        lacking = of_tests[i] =
            lacking_for_test(find_listed(listed, test->origin.name), start, shell->folder);
        if (!lacking)
            break;
    }
    return lacking;
}

const char *lacking_explains(const Shell *shell, const Suite *suite, const char **of_tests)
{
    g_auto(Start) start = {0};
    if (shell->stopped || shell->result.end != CHILD_EXITED || !shell->result.code || suite->fault ||
        !find_start(shell, &start))
        return NULL;
    return suite->reported ? lacking_for_tests(shell, &start, suite, of_tests)
                           : lacking_for_command(shell, &start);
}
