#include "suites/suite.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "cuda/span.h"
#include "suites/gtest.h"
#include "suites/junit.h"
#include "suites/libtest.h"
#include "suites/tap.h"

enum { NAME_LIMIT = 500 }; /* bytes */

static void test_clear(gpointer test)
{
    g_free(((SuiteTest *)test)->detail);
}

Suite *suite_new(void)
{
    Suite *suite = g_new(Suite, 1);
    *suite =
        (Suite){.tests = g_array_new(FALSE, FALSE, sizeof(SuiteTest)), .names = g_hash_table_new(NULL, NULL)};
    g_array_set_clear_func(suite->tests, test_clear);
    return suite;
}

void suite_free(Suite *suite)
{
    g_array_unref(suite->tests);
    g_hash_table_unref(suite->names);
    g_free(suite->fault);
    g_free(suite);
}

/* Tests of one name are numbered, so that a pass cannot take the place of a failure. */
SuiteTest *suite_add(Suite *suite, const char *name, Outcome outcome, const char *detail)
{
    g_autofree char *valid = g_utf8_make_valid(name, (gssize)MIN(strlen(name), NAME_LIMIT));
    g_strstrip(g_strdelimit(valid, "\n\r\t", ' '));
    const char *plain = text_intern(*valid ? valid : "unnamed"), *unique = plain;
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(suite->names, plain));
    while (g_hash_table_contains(suite->names, unique)) {
        g_autofree char *numbered = g_strdup_printf("%s (%u)", plain, ++count);
        unique = text_intern(numbered);
    }
    g_hash_table_insert(suite->names, (char *)unique, GUINT_TO_POINTER(1));
    g_hash_table_insert(suite->names, (char *)plain, GUINT_TO_POINTER(MAX(count, 1)));
    SuiteTest test = {.name = unique,
                      .outcome = outcome,
                      .detail = g_strstrip(g_strndup(detail, strnlen(detail, SUITE_DETAIL_LIMIT)))};
    g_array_append_val(suite->tests, test);
    return &g_array_index(suite->tests, SuiteTest, suite->tests->len - 1);
}

void suite_fault(Suite *suite, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    suite->fault = suite->fault ?: g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

guint suite_count_failures(const Suite *suite)
{
    guint count = 0;
    for (guint i = 0; i < suite->tests->len; i++)
        count += outcome_is_failure(g_array_index(suite->tests, SuiteTest, i).outcome);
    return count;
}

static gboolean find_should_fail(const char *path, const struct stat *info, gpointer data)
{
    gboolean *found = data;
    gboolean program = !*found && S_ISREG(info->st_mode) && info->st_mode & S_IXUSR;
    g_autoptr(GMappedFile) file = program ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    *found |= file && span_after(span_of_file(file), "[!shouldfail]").data;
    return !*found;
}

/* Catch2 3 fails for a [!shouldfail] test that passed, and its report has no trace of that. */
void suite_doubt_passes(Suite *suite, const char *folder)
{
    g_autoptr(GPtrArray) passes = g_ptr_array_new();
    for (guint i = 0; i < suite->tests->len; i++) {
        SuiteTest *test = &g_array_index(suite->tests, SuiteTest, i);
        if (test->outcome == OUTCOME_PASSED && test->origin.is_catch2)
            g_ptr_array_add(passes, test);
    }
    gboolean doubted = !suite_count_failures(suite);
    if (passes->len && !doubted)
        files_walk(folder, find_should_fail, &doubted);
    for (guint i = 0; doubted && i < passes->len; i++) {
        SuiteTest *test = passes->pdata[i];
        test->outcome = OUTCOME_BUILT;
        test->reason = "the command failed, and Catch2 does not say whether this test did";
    }
}

static void add_tap_failures(Suite *suite, const char *output, gsize size)
{
    g_autoptr(Suite) tap = suite_new();
    tap_read(tap, output, size);
    for (guint i = 0; i < tap->tests->len; i++) {
        const SuiteTest *test = &g_array_index(tap->tests, SuiteTest, i);
        if (outcome_is_failure(test->outcome))
            suite_add(suite, test->name, test->outcome, test->detail);
    }
    if (tap->fault)
        suite_fault(suite, "%s", tap->fault);
}

/* A runner that writes JUnit may also print its tests' TAP, as CTest does for those that fail. So beside
 * JUnit, TAP only keeps a failed run from passing. */
Suite *suite_read(const char *junit, const char *output, gsize size)
{
    Suite *suite = suite_new();
    junit_read(suite, junit);
    if (!suite->tests->len) {
        g_autofree char *unasked = g_strconcat(junit, SUITE_UNASKED, NULL);
        tap_read(suite, output, size);
        if (!suite->tests->len) {
            libtest_read(suite, output, size);
            junit_read(suite, unasked);
        }
        return suite;
    }
    junit_mend_from_meson(suite, output, size);
    gtest_mend(suite, output, size);
    if (!suite_count_failures(suite))
        add_tap_failures(suite, output, size);
    return suite;
}
