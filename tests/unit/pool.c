/* The pool, with children that misbehave. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/pool.h"

static ChildResult *run_script(const char *script, double timeout)
{
    return child_run(&(ChildSpec){.argv = (char *[]){"sh", "-c", (char *)script, NULL}, .timeout = timeout});
}

/* A zombie counts as gone: a container's first process may never reap it. */
static void assert_ends(int pid)
{
    g_assert_cmpint(pid, >, 1);
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    for (int tries = 0; tries < 3000; tries++) {
        g_autofree char *state = NULL;
        if (!g_file_get_contents(path, &state, NULL, NULL) || strstr(state, ") Z"))
            return;
        g_usleep(10000);
    }
    g_assert_not_reached();
}

static void test_endings(void)
{
    g_autoptr(ChildResult) exited = run_script("echo out; printf 'e\\0r' >&2; exit 7", 0);
    g_assert_cmpint(exited->end, ==, CHILD_EXITED);
    g_assert_cmpint(exited->code, ==, 7);
    g_assert_cmpstr(exited->output, ==, "out\ne r");

    g_autoptr(ChildResult) killed = run_script("kill -9 $$", 0);
    g_assert_cmpint(killed->end, ==, CHILD_SIGNALLED);
    g_assert_cmpint(killed->code, ==, SIGKILL);

    g_autoptr(ChildResult) absent = child_run(&(ChildSpec){.argv = (char *[]){"no-such-tool", NULL}});
    g_assert_cmpint(absent->end, ==, CHILD_NOT_STARTED);
    g_assert_nonnull(strstr(absent->output, "no-such-tool"));
}

static void test_hang_that_ignores_term(void)
{
    g_autoptr(ChildResult) result = run_script("trap '' TERM; while :; do sleep 1; done", 0.2);
    g_assert_cmpint(result->end, ==, CHILD_TIMED_OUT);
}

static void test_suspension_is_no_hang(void)
{
    g_autoptr(ChildResult) result =
        run_script("sleep 0.1; kill -STOP $PPID; sleep 3.1; kill -CONT $PPID; sleep 0.1", 3);
    g_assert_true(child_succeeded(result));
}

static void test_flood(void)
{
    g_autoptr(ChildResult) result = run_script("yes | head -c 5000000", 0);
    g_assert_true(child_succeeded(result));
    g_assert_cmpuint(strlen(result->output), <, CHILD_OUTPUT_LIMIT + 100);
    g_assert_true(g_str_has_suffix(result->output, "[output cut at 1 MiB]\n"));

    g_autoptr(ChildResult) endless = run_script("yes", 0.1);
    g_assert_cmpint(endless->end, ==, CHILD_TIMED_OUT);
}

static void test_grandchild_is_killed(void)
{
    g_autoptr(ChildResult) result = run_script("sleep 1000 & echo $!", 0);
    g_assert_true(child_succeeded(result));
    assert_ends((int)strtol(result->output, NULL, 10));
}

static void append_output(const ChildResult *result, gpointer data)
{
    g_string_append(data, result->output);
}

static void test_priorities(void)
{
    g_autoptr(Pool) pool = pool_new(1);
    g_autoptr(GString) order = g_string_new(NULL);
    const double priorities[] = {1, 5, 1, 9};
    for (int i = 0; i < 4; i++) {
        char name[] = {(char)('a' + i), '\0'};
        pool_submit(pool, &(ChildSpec){.argv = (char *[]){"printf", name, NULL}, .priority = priorities[i]},
                    append_output, order);
    }
    g_assert_true(pool_run(pool, NULL));
    g_assert_cmpstr(order->str, ==, "dbac");
}

static void append_line(const char *line, gpointer data)
{
    g_string_append_printf(data, "[%s]", line);
}

static void test_channel(void)
{
    g_autoptr(Pool) pool = pool_new(0);
    g_autoptr(GString) heard = g_string_new(NULL);
    char *argv[] = {"sh", "-c", "while read -r word <&3; do echo \"$word!\" >&3; done; printf end", NULL};
    Child *child = pool_start(pool, &(ChildSpec){.argv = argv}, append_line, append_output, heard);
    child_send(child, "one");
    child_send(child, "two");
    child_hang_up(child);
    g_assert_true(pool_run(pool, NULL));
    g_assert_cmpstr(heard->str, ==, "[one!][two!]end");
}

static void fail_pool(const ChildResult *result G_GNUC_UNUSED, gpointer pool)
{
    pool_fail(pool, g_error_new_literal(ARCHPROOF_ERROR, STATUS_ENVIRONMENT, "disk full"));
}

static void test_failure_stops_the_rest(void)
{
    g_autoptr(Pool) pool = pool_new(2);
    g_autoptr(GError) error = NULL;
    pool_submit(pool, &(ChildSpec){.argv = (char *[]){"sleep", "1000", NULL}}, NULL, NULL);
    pool_submit(pool, &(ChildSpec){.argv = (char *[]){"true", NULL}}, fail_pool, pool);
    g_assert_false(pool_run(pool, &error));
    g_assert_error(error, ARCHPROOF_ERROR, STATUS_ENVIRONMENT);
}

/* The script kills the program that started it, which is this one in its other role. */
static void test_children_die_with_the_harness(void)
{
    g_autofree char *said = NULL;
    int status;
    g_assert_true(g_spawn_command_line_sync("/proc/self/exe --be-killed", &said, NULL, &status, NULL));
    g_assert_true(WIFSIGNALED(status));
    assert_ends((int)strtol(said, NULL, 10));
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--be-killed") == 0)
        child_result_free(run_script("sleep 1000 & echo $! >/proc/$PPID/fd/1; kill -9 $PPID; wait", 0));
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pool/endings", test_endings);
    g_test_add_func("/pool/hang-that-ignores-term", test_hang_that_ignores_term);
    g_test_add_func("/pool/suspension-is-no-hang", test_suspension_is_no_hang);
    g_test_add_func("/pool/flood", test_flood);
    g_test_add_func("/pool/grandchild-is-killed", test_grandchild_is_killed);
    g_test_add_func("/pool/priorities", test_priorities);
    g_test_add_func("/pool/channel", test_channel);
    g_test_add_func("/pool/failure-stops-the-rest", test_failure_stops_the_rest);
    g_test_add_func("/pool/children-die-with-the-harness", test_children_die_with_the_harness);
    return g_test_run();
}
