#include "suites/gtest.h"

#include "base/text.h"

enum { SUITE_STARTS = 1, SUITE_ENDS, TEST_STARTS, TEST_ENDS, FAILURE };

/* A group for each of those. A test's own output may lack its last newline. */
#define EVENTS                                                                                               \
    "\\[-{10}\\] \\d+ tests? from ([^\\s,]+)(?:, where .*)?$|(\\[-{10}\\] )|(\\[ RUN      \\] )|"            \
    "(\\[ +(?:OK|FAILED|SKIPPED) +\\] )|^((?:.+:\\d+|unknown file): Failure\\n(?:[^[\\n].*\\n){0,9})"

static void fail_suite(Suite *suite, const char *name, gboolean in_set_up, const char *detail)
{
    const SuiteTest *member = NULL;
    for (guint i = 0; i < suite->tests->len; i++) {
        SuiteTest *test = &g_array_index(suite->tests, SuiteTest, i);
        if (test->origin.group != name)
            continue;
        if (in_set_up && test->outcome == OUTCOME_PASSED) {
            test->outcome = OUTCOME_BUILT;
            test->reason = "its suite's set-up failed";
        }
        member = test;
    }
    /* With no member, the report is not GoogleTest's own, but that of a runner which quotes it. */
    if (member && !g_hash_table_contains(suite->names, name))
        suite_add(suite, name, OUTCOME_WRONG, detail);
}

void gtest_mend(Suite *suite, const char *output, gsize size)
{
    g_autoptr(GRegex) regex =
        g_regex_new(EVENTS, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *name = NULL;
    guint started = 0, running = 0; /* several, if programs run side by side */
    g_regex_match_full(regex, output ?: "", (gssize)size, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int event = g_match_info_get_match_count(match) - 1;
        g_autofree char *text = g_match_info_fetch(match, event);
        if (event == SUITE_STARTS || event == SUITE_ENDS) {
            name = event == SUITE_STARTS ? text_intern(text) : NULL;
            started = 0;
        } else if (event == TEST_STARTS) {
            started++;
            running++;
        } else if (event == TEST_ENDS) {
            running -= running > 0;
        } else if (name && !running) {
            fail_suite(suite, name, !started, text);
        }
    }
}
