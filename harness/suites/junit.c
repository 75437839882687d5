#include "suites/junit.h"

#include <expat.h>
#include <string.h>

#include "base/files.h"
#include "base/input.h"
#include "base/text.h"

enum { FILE_LIMIT = 512 << 20, BLOCK = 1 << 16 }; /* bytes */

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(XML_Parser, XML_ParserFree, NULL)

/* A <testsuite> or <testsuites> that is open. */
typedef struct {
    const char *name;
    guint first;                      /* the index of its first test */
    gboolean has_failures, has_skips; /* by its own counts */
    gboolean is_catch2;
} Group;

typedef struct {
    Suite *suite;
    const char *path;
    gboolean is_junit;
    GArray *groups;
    GHashTable *attempts; /* pytest's tests that passed so far: the name, and the index plus 1 */

    const char *closer; /* the element whose end closes the open test; NULL if none is open */
    SuiteOrigin origin;
    Outcome outcome;
    gboolean is_unrun; /* by its status */
    gboolean may_fail; /* Catch2 tolerates its failures */
    GString *detail, *output;
    GString *text; /* the one of those that character data goes to, or NULL */
} Junit;

/* What a child of <testcase> says. The first row that fits decides. */
static const struct {
    const char *element, *message;
    Outcome outcome;
} marks[] = {
    {"skipped", "", OUTCOME_BUILT},           {"error", "", OUTCOME_CRASHED},
    {"failure", "Timeout", OUTCOME_TIMEOUT}, /* these are CTest's */
    {"failure", "SEGFAULT", OUTCOME_CRASHED}, {"failure", "", OUTCOME_WRONG},
};

/* CTest writes a test that it could not start as skipped, and fails for it. */
static const char *const not_started[] = {"Unable to find executable", "Required Files Missing",
                                          "Fixture dependency failed", "Failed to change working directory",
                                          "Failed to start",           "Missing Configuration",
                                          "Insufficient resources",    NULL};

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, name) == 0)
            return attributes[1];
    return "";
}

static const char *kept(const char **attributes, const char *name)
{
    const char *value = attribute(attributes, name);
    return *value ? text_intern(value) : NULL;
}

static gboolean is_positive(const char **attributes, const char *name)
{
    return g_ascii_strtod(attribute(attributes, name), NULL) > 0;
}

static gboolean is_group(const char *element)
{
    return strcmp(element, "testsuite") == 0 || strcmp(element, "testsuites") == 0;
}

/* GoogleTest writes local time, and the start of 1970 for a test that did not run. */
static void read_times(SuiteOrigin *origin, const char **attributes)
{
    enum { LONGEST_SECONDS = 1000000000 };
    double seconds = g_ascii_strtod(attribute(attributes, "time"), NULL);
    origin->duration =
        seconds > 0 && seconds < LONGEST_SECONDS ? (gint64)(seconds * G_USEC_PER_SEC + 0.5) : 0;
    const char *stamp = attribute(attributes, "timestamp");
    g_autoptr(GTimeZone) local = *stamp ? g_time_zone_new_local() : NULL;
    g_autoptr(GDateTime) start = local ? g_date_time_new_from_iso8601(stamp, local) : NULL;
    if (!start || g_date_time_get_year(start) <= 1970)
        return;
    origin->start = g_date_time_to_unix(start) * G_USEC_PER_SEC + g_date_time_get_microsecond(start);
    origin->start_step = G_USEC_PER_SEC;
    for (const char *digit = strchr(stamp, '.');
         digit && g_ascii_isdigit(*++digit) && origin->start_step > 1;)
        origin->start_step /= 10;
}

/* pytest-rerunfailures writes each failed attempt but the last as a pass, so the last takes their place. */
static SuiteTest *add_attempt(Junit *junit, const char *name)
{
    GArray *tests = junit->suite->tests;
    const char *key = g_strcmp0(junit->origin.group, "pytest") == 0 ? text_intern(name) : NULL;
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(junit->attempts, key));
    SuiteTest *test = earlier ? &g_array_index(tests, SuiteTest, earlier - 1) : NULL;
    if (test && test->outcome == OUTCOME_PASSED) {
        test->outcome = junit->outcome;
        g_free(test->detail);
        test->detail = g_strstrip(g_strndup(junit->detail->str, SUITE_DETAIL_LIMIT));
        return test;
    }
    if (key)
        g_hash_table_insert(junit->attempts, (char *)key, GUINT_TO_POINTER(tests->len + 1));
    return suite_add(junit->suite, name, junit->outcome, junit->detail->str);
}

/* A case with no name is a failure outside any test, or a test during which pytest was told to stop. */
static void close_test(Junit *junit)
{
    if (!g_steal_pointer(&junit->closer))
        return;
    const SuiteOrigin *origin = &junit->origin;
    if (outcome_is_failure(junit->outcome))
        g_string_append(junit->detail, junit->output->str);
    g_autofree char *name = origin->class && origin->name && origin->class != origin->name
                                ? g_strjoin(".", origin->class, origin->name, NULL)
                                : g_strdup(origin->name ?: origin->class ?: origin->group ?: "");
    SuiteTest *test = add_attempt(junit, name);
    test->origin = *origin;
    if (test->outcome == OUTCOME_PASSED && !origin->name && !origin->class) {
        test->outcome = OUTCOME_BUILT;
        test->reason = "the test did not finish";
    }
}

/* CTest and GoogleTest mark a disabled test by its status alone, and GoogleTest 1.10 a skip by its result. */
static void open_test(Junit *junit, const char *closer, const char **attributes)
{
    static const char *const unrun[] = {"notrun",     "disabled", "skipped", "skip",
                                        "suppressed", "ignored",  NULL};
    close_test(junit);
    const GArray *groups = junit->groups;
    const char *status = attribute(attributes, "status");
    junit->closer = closer;
    junit->origin =
        (SuiteOrigin){.report = junit->path,
                      .group = groups->len ? g_array_index(groups, Group, groups->len - 1).name : NULL,
                      .class = kept(attributes, "classname"),
                      .name = kept(attributes, "name"),
                      .file = kept(attributes, "file")};
    junit->origin.is_catch2 = groups->len && g_array_index(groups, Group, groups->len - 1).is_catch2;
    read_times(&junit->origin, attributes);
    junit->is_unrun =
        g_strv_contains(unrun, status) || g_strv_contains(unrun, attribute(attributes, "result"));
    junit->outcome = g_str_has_prefix(status, "fail")    ? OUTCOME_WRONG
                     : g_str_has_prefix(status, "error") ? OUTCOME_CRASHED
                     : junit->is_unrun                   ? OUTCOME_BUILT
                                                         : OUTCOME_PASSED;
    junit->may_fail = FALSE;
    g_string_truncate(junit->detail, 0);
    g_string_truncate(junit->output, 0);
}

/* A mark outside any case, as for a failed set-up, is a test under its group's name. */
static void mark_test(Junit *junit, const char *element, Outcome outcome, const char *message)
{
    if (!junit->closer)
        open_test(junit, element, (const char *[]){NULL});
    if (outcome == OUTCOME_BUILT && junit->is_unrun && g_strv_contains(not_started, message))
        outcome = OUTCOME_CRASHED;
    junit->may_fail |= outcome == OUTCOME_BUILT && g_str_has_prefix(message, "TEST_CASE tagged with !");
    outcome = junit->may_fail ? OUTCOME_BUILT : outcome;
    if (outcome != OUTCOME_BUILT || junit->outcome == OUTCOME_PASSED)
        junit->outcome = outcome;
    if (junit->detail->len < SUITE_DETAIL_LIMIT)
        g_string_append_printf(junit->detail, "\n%.*s\n", SUITE_DETAIL_LIMIT / 2, message);
    junit->text = outcome == OUTCOME_BUILT && *message ? NULL : junit->detail;
}

static void open_group(Junit *junit, const char **attributes)
{
    Group group = {kept(attributes, "name"), junit->suite->tests->len,
                   is_positive(attributes, "failures") || is_positive(attributes, "errors"),
                   is_positive(attributes, "skipped"), strcmp(attribute(attributes, "hostname"), "tbd") == 0};
    g_array_append_val(junit->groups, group);
}

/* Catch2 counts assertions and pytest subtests, so a count need not match the cases. But where one tells of a
 * failure or a skip that no case shows, any of them may be the one. Catch2 2 writes a [!shouldfail] test
 * that passed in that way. */
static void close_group(Junit *junit)
{
    Group group = g_array_index(junit->groups, Group, junit->groups->len - 1);
    g_array_set_size(junit->groups, junit->groups->len - 1);
    GArray *tests = junit->suite->tests;
    for (guint i = group.first; i < tests->len; i++) {
        Outcome outcome = g_array_index(tests, SuiteTest, i).outcome;
        group.has_failures &= !outcome_is_failure(outcome);
        group.has_skips &= outcome == OUTCOME_PASSED;
    }
    if (group.has_failures)
        suite_fault(junit->suite, "its JUnit counts a failure in %s, and does not say which test it was",
                    group.name ?: "the suite");
    for (guint i = group.first; (group.has_failures || group.has_skips) && i < tests->len; i++) {
        SuiteTest *test = &g_array_index(tests, SuiteTest, i);
        if (test->outcome != OUTCOME_PASSED)
            continue;
        test->outcome = OUTCOME_BUILT;
        test->reason = group.has_failures ? "the suite counts a failure, and does not say which test it was"
                                          : "the suite counts a skip, and does not say which test it was";
    }
    for (guint i = 0; group.has_failures && i < junit->groups->len; i++)
        g_array_index(junit->groups, Group, i).has_failures = FALSE;
}

static void start_element(void *data, const char *element, const char **attributes)
{
    Junit *junit = data;
    const char *message = attribute(attributes, "message");
    if (is_group(element)) {
        junit->is_junit = TRUE;
        open_group(junit, attributes);
    } else if (strcmp(element, "testcase") == 0) {
        junit->is_junit = TRUE;
        open_test(junit, "testcase", attributes);
    } else if (g_str_has_prefix(element, "system-")) {
        junit->text = junit->output;
    }
    for (gsize i = 0; junit->is_junit && i < G_N_ELEMENTS(marks); i++)
        if (strcmp(element, marks[i].element) == 0 &&
            (!*marks[i].message || strcmp(message, marks[i].message) == 0)) {
            mark_test(junit, marks[i].element, marks[i].outcome, message);
            break;
        }
}

static void character_data(void *data, const char *text, int length)
{
    Junit *junit = data;
    if (junit->text && junit->text->len < SUITE_DETAIL_LIMIT)
        g_string_append_len(junit->text, text, MIN(length, SUITE_DETAIL_LIMIT));
}

static void end_element(void *data, const char *element)
{
    Junit *junit = data;
    junit->text = NULL;
    if (g_strcmp0(element, junit->closer) == 0)
        close_test(junit);
    else if (is_group(element))
        close_group(junit);
}

/* expat knows few encodings, and not Python's label "utf8". Meson copies a test's colour codes into its file,
 * though XML allows no such characters. */
static char *decode(const GString *bytes)
{
    g_autofree char *head = g_strndup(bytes->str, 100);
    g_auto(GStrv) label = g_regex_split_simple("^\\s*<\\?xml[^>]*encoding=.([\\w-]+)", head, G_REGEX_RAW, 0);
    gboolean is_wide = g_str_has_prefix(head, "\xff\xfe") || g_str_has_prefix(head, "\xfe\xff");
    const char *encoding = is_wide ? "UTF-16" : g_strv_length(label) > 1 ? label[1] : "UTF-8";
    gsize size = 0;
    g_autofree char *converted =
        g_convert(bytes->str, (gssize)bytes->len, "UTF-8", encoding, NULL, &size, NULL);
    char *text = g_utf8_make_valid(converted ?: bytes->str, (gssize)(converted ? size : bytes->len));
    for (char *at = text; *at; at++)
        if ((guchar)*at < ' ' && !strchr("\t\n\r", *at))
            *at = ' ';
    return g_strchug(text);
}

static gboolean parse(Junit *junit, const char *text, GError **error)
{
    g_auto(XML_Parser) parser = XML_ParserCreate("UTF-8");
    XML_SetUserData(parser, junit);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, character_data);
    gboolean sound = TRUE;
    for (size_t count = 1; sound && count; text += count) {
        count = strnlen(text, BLOCK);
        sound = XML_Parse(parser, text, (int)count, count == 0) == XML_STATUS_OK;
    }
    if (outcome_is_failure(junit->outcome))
        close_test(junit);
    return sound || error_set(error, STATUS_INPUT, "line %lu: %s", XML_GetCurrentLineNumber(parser),
                              XML_ErrorString(XML_GetErrorCode(parser)));
}

/* `name` is its path in the folder, which may hold other files too; or "" if it stands alone. */
static void read_file(Suite *suite, const char *path, const char *name)
{
    g_autoptr(GString) detail = g_string_new(NULL), output = g_string_new(NULL);
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_autoptr(GHashTable) attempts = g_hash_table_new(NULL, NULL);
    Junit junit = {
        suite, text_intern(path), .groups = groups, .attempts = attempts, .detail = detail, .output = output};
    g_autoptr(GError) failure = NULL;
    g_autoptr(GString) bytes = input_read(path, "file", FILE_LIMIT, &failure);
    g_autofree char *text = bytes ? decode(bytes) : NULL;
    gboolean sound = text && parse(&junit, text, &failure);
    suite->reported |= junit.is_junit;
    if (!sound && (junit.is_junit || !*name || g_str_has_suffix(name, ".xml")))
        suite_fault(suite, "its JUnit file %s%scannot be read: %s", name, *name ? " " : "", failure->message);
    else if (!junit.is_junit && !*name)
        suite_fault(suite, "its JUnit file has no <testsuite> or <testcase>, so it is another kind of XML");
}

static void read_tree(Suite *suite, const char *top, const char *name, GHashTable *seen)
{
    g_autofree char *path = g_build_filename(top, name, NULL);
    if (!g_hash_table_add(seen, files_resolve(path)))
        return;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        read_file(suite, path, name);
    g_autoptr(GPtrArray) names = files_list(path);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(name, names->pdata[i], NULL);
        read_tree(suite, top, inner, seen);
    }
}

void junit_read(Suite *suite, const char *path)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    read_tree(suite, path, "", seen);
}

static const struct {
    const char *word;
    Outcome outcome;
} meson_results[] = {
    {"EXPECTEDFAIL", OUTCOME_BUILT}, {"UNEXPECTEDPASS", OUTCOME_WRONG}, {"FAIL", OUTCOME_WRONG},
    {"ERROR", OUTCOME_CRASHED},      {"INTERRUPT", OUTCOME_CRASHED},    {"TIMEOUT", OUTCOME_TIMEOUT},
};

/* A program that speaks TAP or GoogleTest has no case of its own, but groups named PROJECT.NAME[.SUITE]. */
static gboolean is_part_of(const SuiteTest *test, const char *program)
{
    const char *dot = test->origin.group ? strchr(test->origin.group, '.') : NULL;
    return dot && g_str_has_prefix(dot + 1, program) && strchr(".", dot[1 + strlen(program)]);
}

static void mend(Suite *suite, const char *name, Outcome outcome, const char *line)
{
    SuiteTest *passed = NULL;
    gboolean has_parts = FALSE;
    for (guint i = 0; i < suite->tests->len; i++) {
        SuiteTest *test = &g_array_index(suite->tests, SuiteTest, i);
        gboolean is_it = g_strcmp0(test->origin.name, name) == 0, is_part = is_part_of(test, name);
        if ((is_it || is_part) && outcome_is_failure(test->outcome))
            return;
        passed = is_it && test->outcome == OUTCOME_PASSED ? test : passed;
        has_parts |= is_part;
    }
    if (passed) {
        passed->outcome = outcome;
        g_free(passed->detail);
        passed->detail = g_strdup(line);
    } else if (has_parts && outcome_is_failure(outcome)) {
        suite_add(suite, name, outcome, line);
    }
}

void junit_mend_from_meson(Suite *suite, const char *output, gsize size)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^ *\\d+/\\d+ (\\S.{0,500}?) +([A-Z]{4,}) +\\d+\\.\\d\\ds\\b.{0,500}",
                    G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(regex, output ?: "", (gssize)size, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        for (gsize i = 0; i < G_N_ELEMENTS(meson_results); i++)
            if (strcmp(parts[2], meson_results[i].word) == 0)
                mend(suite, parts[1], meson_results[i].outcome, g_strstrip(parts[0]));
    }
}
