/* A project's tests, as JUnit and TAP tell them. */
#include "project/suite.h"
#include "check.h"

/* "name:outcome:detail" for each test, and then why the suite is unfinished. Interned. */
static const char *summary_of(const Suite *suite)
{
    g_autoptr(GPtrArray) parts = words_new();
    for (guint i = 0; i < suite->tests->len; i++) {
        const SuiteTest *test = &g_array_index(suite->tests, SuiteTest, i);
        words_printf(parts, "%s:%s:%s", test->name, outcome_name(test->outcome), test->detail);
    }
    words_add(parts, suite->unfinished, NULL);
    return joined(words_strv(parts));
}

/* The text has no terminator, as in a mapped log. */
static Suite *from_tap(const char *text)
{
    Suite *suite = suite_new();
    g_autofree char *bytes = g_memdup2(text, strlen(text));
    suite_read_tap(suite, bytes, strlen(text));
    return suite;
}

static Suite *from_junit(const char *cases)
{
    Suite *suite = suite_new();
    g_autofree char *text = g_strconcat("<testsuite>", cases, "</testsuite>", NULL);
    g_assert_true(suite_read_junit(suite, scratch_write("junit.xml", text), NULL));
    return suite;
}

static void test_tap(void)
{
    static const struct {
        const char *text, *summary;
    } rows[] = {
        {"", ""},
        {"ok 1 - a\nnot ok 2 - b\n", ""},
        {"1..x\nok 1 - a\n", ""},
        {"1..0 # SKIP no GPU\n", ""},
        {"1..1\nok 1 - a", "a:passed:"},
        {"\xef\xbb\xbf"
         "1..1\r\nok 1 a \r\n",
         "a:passed:"},
        {"1..3\nok\nok 2 -\nnot ok 3\n", "1:passed:|2:passed:|3:wrong:not ok 3"},
        {"1..1\nokay\nnote\n ok 7 - a subtest\nok 1 - a\n# said\n", "a:passed:"},
        {"not ok 1 - a\n# got 2\nnot 3\nok 2 - b\nmore\n1..2\n",
         "a:wrong:not ok 1 - a\n# got 2\nnot 3|b:passed:"},
        {"not ok 1 - a\n1..1\nafter the plan\n", "a:wrong:not ok 1 - a"},
        {"1..2\nok 1 a # SKIP old\nok 2 b #skipped\n", "a:built:SKIP old|b:built:skipped"},
        {"1..1\nnot ok 1 a # SKIP\n", "a:wrong:not ok 1 a # SKIP"},
        {"1..2\nnot ok 1 a # TODO soon\n# why\nok 2 b # todo\n", "a:built:TODO soon|b:passed:"},
        {"1..2\nnot ok 1 a \\# TODO\nnot ok 2 b # todos\n",
         "a \\# TODO:wrong:not ok 1 a \\# TODO|b # todos:wrong:not ok 2 b # todos"},
        {"1..1\nok 1 a\n1..2\nok 1 b\nok 2 c\n", "a:passed:|b:passed:|c:passed:"},
        {"1..12\nok 1 a\n", "a:passed:|its TAP plans 12 tests, and has 1"},
        {"1..1\nok 1 a\nok 2 b\n", "a:passed:|b:passed:|its TAP plans 1 tests, and has 2"},
        {"TAP version 13\nok 1 a\n", "a:passed:|its TAP ends without a plan"},
        {"TAP version 13\nok 1 a\n1..1\n", "a:passed:"},
        {"1..1\nok 1 a\nTAP version 14\n", "a:passed:|its TAP ends without a plan"},
        {"TAP version 13\nok 1 a\nBail out! first\nBail out! second\n", "a:passed:|Bail out! first"},
        {"1..2\nok 1 a\nBail out!\n", "a:passed:|Bail out!"},
        {"1..5\nok a\nok a (2)\nok a\nok a\nok a (3)\n",
         "a:passed:|a (2):passed:|a (3):passed:|a (4):passed:|a (3) (2):passed:"},
        {"1..1\nok 1 - a\tb\xff\n", "a b\xef\xbf\xbd:passed:"},
    };
    FOR_EACH_ROW (row, rows) {
        g_autoptr(Suite) suite = from_tap(row->text);
        g_assert_cmpstr(summary_of(suite), ==, row->summary);
    }
}

static void test_junit(void)
{
    static const struct {
        const char *cases, *summary;
    } rows[] = {
        {"<properties><property name='a'/></properties><system-out>x</system-out>", ""},
        {"<testcase/><testcase time='1' name='a&#10;b'/>", "unnamed:passed:|a b:passed:"},
        {"<testcase classname='m' name='a'/><testcase classname='b' name='b'/>", "m.a:passed:|b:passed:"},
        {"<testcase name='a' status='run'/><testcase name='b' status='fail'/>", "a:passed:|b:wrong:"},
        {"<testcase name='a' status='notrun'/><testcase name='b' status='disabled'/>"
         "<testcase name='c' status='skipped'/>",
         "a:built:|b:built:|c:built:"},
        {"<testcase name='a'><failure message='no'>at "
         "3</failure>noise<system-err>said</system-err></testcase>"
         "<testcase name='b'><failure/></testcase>",
         "a:wrong:no\nat 3said|b:wrong:"},
        {"<testcase name='a'><system-out>said</system-out></testcase>", "a:passed:"},
        {"<testcase name='a'><error message='no'/></testcase><testcase name='b'/>", "a:crashed:no|b:passed:"},
        {"<testcase name='a'><failure message='Timeout'/></testcase>", "a:timeout:Timeout"},
        {"<testcase name='a'><failure message='SEGFAULT'/></testcase>", "a:crashed:SEGFAULT"},
        {"<testcase name='a'><skipped message='why'>where</skipped><system-out>x</system-out></testcase>",
         "a:built:why"},
        {"<testcase name='a'><skipped>why</skipped></testcase>", "a:built:why"},
        {"<testcase name='a' status='notrun'><skipped message='Unable to find executable'/></testcase>",
         "a:crashed:Unable to find executable"},
        {"<testcase name='a'><failure/><skipped/></testcase><testcase "
         "name='b'><skipped/><failure/></testcase>",
         "a:wrong:|b:wrong:"},
        {"<testcase name='a'><properties><property/></properties><failure/></testcase>", "a:wrong:"},
        {"<testcase name='a'><testcase name='b'/></testcase>", "b:passed:"},
    };
    FOR_EACH_ROW (row, rows) {
        g_autoptr(Suite) suite = from_junit(row->cases);
        g_assert_cmpstr(summary_of(suite), ==, row->summary);
    }
}

static void test_unreadable_junit(void)
{
    g_autoptr(Suite) suite = suite_new();
    g_autoptr(GError) absent = NULL, cut = NULL;
    g_assert_false(suite_read_junit(suite, scratch("absent"), &absent));
    assert_has(absent->message, "No such file");
    g_assert_false(
        suite_read_junit(suite, scratch_write("cut", "<s>\n<testcase name='a'/><testcase>"), &cut));
    assert_has(cut->message, "line 2: ");
    g_assert_cmpstr(summary_of(suite), ==, "a:passed:");
}

static void test_limits(void)
{
    g_autofree char *flood = g_strnfill(100000, 'x');
    g_autofree char *cases = g_strdup_printf(
        "<testcase name='%s'><failure message='%s'>y%s</failure></testcase><testcase name='last'/>", flood,
        flood, flood);
    g_autoptr(Suite) junit = from_junit(cases);
    g_assert_cmpuint(junit->tests->len, ==, 2);
    const SuiteTest *test = &g_array_index(junit->tests, SuiteTest, 0);
    g_assert_cmpuint(strlen(test->name), ==, 500);
    g_assert_cmpuint(strlen(test->detail), ==, 4095);
    g_assert_cmpuint(strcspn(test->detail, "\n"), ==, 2048);

    g_autofree char *text = g_strdup_printf("1..2\nnot ok 1\n%s\ntoo late\nok 2\n", flood);
    g_autoptr(Suite) tap = from_tap(text);
    g_assert_null(tap->unfinished);
    g_assert_cmpuint(strlen(g_array_index(tap->tests, SuiteTest, 0).detail), ==, strlen("not ok 1\n") + 4095);
}

int main(int argc, char **argv)
{
    check_init(&argc, &argv);
    g_test_add_func("/suite/tap", test_tap);
    g_test_add_func("/suite/junit", test_junit);
    g_test_add_func("/suite/unreadable-junit", test_unreadable_junit);
    g_test_add_func("/suite/limits", test_limits);
    return g_test_run();
}
