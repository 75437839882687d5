/* The progress line, and the counts of tests in it. */
#include "session/progress.h"

#include <glib/gstdio.h>

#include "base/text.h"
#include "suites/tally.h"

/* The lines of a run of that length, whose count rises by one in each `step` seconds. */
static GPtrArray *log_of(guint seconds, guint step)
{
    g_auto(ProgressLines) state = {0};
    GPtrArray *lines = words_new();
    for (guint now = 0; now < seconds; now++) {
        guint done = now / step;
        Progress progress = {"building", done, 1000, 0, done / 1000.0, "cells", G_MAXINT64, NULL};
        g_autofree char *line = progress_next_line(&state, &progress, (gint64)now * G_USEC_PER_SEC, FALSE);
        words_add(lines, line, NULL);
    }
    return lines;
}

static void test_log(void)
{
    g_autoptr(GPtrArray) quick = log_of(29, 1), stuck = log_of(600, 400), hour = log_of(3600, 4);
    g_assert_cmpuint(quick->len, ==, 0);
    g_autofree char *text = words_join("; ", stuck);
    g_assert_cmpstr(text, ==, "building: 0/1000 cells; building: 1/1000 cells");
    g_assert_cmpuint(hour->len, >=, 12);
    g_assert_cmpuint(hour->len, <=, 25);
    g_assert_cmpstr(hour->pdata[3], ==, "building: 30/1000 cells, about 65 min left");
}

static void check_tally(const char *output, guint done, guint total)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    Tally tally = {0};
    /* It is read as it grows, also within a line. */
    for (gsize size = 0; size <= strlen(output); size++) {
        g_assert_true(
            g_file_set_contents_full(path, output, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
        tally_update(&tally, path, (char *[]){NULL});
    }
    g_unlink(path);
    g_assert_cmpuint(tally.done, ==, done);
    g_assert_cmpuint(tally.total, ==, total);
}

static void test_tally(void)
{
    check_tally("      Start  1: a\n 1/12 Test  #1: a ....***Failed    0.01 sec\n1..2\nok 1\nnot ok 2\n"
                " 2/12 Test  #2: b ....   Passed    0.01 sec\nok 1\n",
                2, 12);
    check_tally("1/3 app:a         OK              0.01s\n", 1, 3);
    check_tally("[==========] Running 3 tests from 1 test suite.\n[ RUN      ] A.a\n[       OK ] A.a (0 ms)\n"
                "[  FAILED  ] A.b (1 ms)\n[  FAILED  ] A.b\n",
                2, 3);
    check_tally("1..4\nok 1 - a\nnot ok 2\nokay\n", 2, 4);
    check_tally("running 2 tests\ntest a::b ... ok\n", 1, 2);
    check_tally("3/4 of it is noise\n", 0, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/progress/log", test_log);
    g_test_add_func("/progress/tally", test_tally);
    return g_test_run();
}
