/* Drives the runner on the stand-in driver. A test program that includes this defines `add_tests`, and is its
 * own worker. A habit is the words that tests/standin/kernel.c acts on. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "run/runner.h"
#include "run/worker.h"

static char *standin; /* the folder that it is built in */

typedef struct {
    char *folder;
    GStrv environment;
    Driver *driver;
    RunnerOptions options;
    GArray *jobs;
    GPtrArray *cells; /* in the order of the jobs, once run */
    GString *events;  /* "<" as a cell starts, ">" as one finishes */
    GError *error;
} Rig;

static const char *path_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return text_intern(path);
}

static void note_start(const Cell *cell G_GNUC_UNUSED, gpointer rig)
{
    g_string_append_c(((Rig *)rig)->events, '<');
}

/* A job's number travels in its cell's `std`. */
static void note_finish(Cell *cell, gpointer data)
{
    Rig *rig = data;
    gpointer *place = &rig->cells->pdata[strtol(cell->key[AXIS_STD], NULL, 10)];
    g_assert_null(*place);
    *place = cell_copy(cell);
    g_string_append_c(rig->events, '>');
}

static void set_up(Rig *rig, gconstpointer unused G_GNUC_UNUSED)
{
    rig->environment = g_get_environ();
    rig->folder = g_dir_make_tmp("runner $(x), 'é'-XXXXXX", NULL);
    g_setenv("STANDIN_LOG", path_in(rig->folder, "log"), TRUE);
    g_setenv("STANDIN_GPUS", "H100:90,A100:80,H100:90,MIG 1g:90", TRUE);
    rig->driver = driver_query(NULL);
    rig->options = (RunnerOptions){.work_folder = path_in(rig->folder, "work"),
                                   .timeout = 60,
                                   .timing = TRUE,
                                   .starting = note_start,
                                   .finished = note_finish,
                                   .data = rig};
    files_make_folder(rig->options.work_folder, NULL);
    rig->jobs = g_array_new(FALSE, FALSE, sizeof(RunJob));
    rig->cells = g_ptr_array_new_with_free_func(g_free);
    rig->events = g_string_new(NULL);
}

static void tear_down(Rig *rig, gconstpointer unused G_GNUC_UNUSED)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (!g_environ_getenv(rig->environment, *name))
            g_unsetenv(*name);
    g_strfreev(rig->environment);
    files_remove(rig->folder);
    g_free(rig->folder);
    driver_free(rig->driver);
    g_array_unref(rig->jobs);
    g_ptr_array_unref(rig->cells);
    g_string_free(rig->events, TRUE);
    g_clear_error(&rig->error);
}

/* `kind` is "kernel", "rdc-kernel" or "program". The job can be changed until the next is added. */
static RunJob *add(Rig *rig, const char *kind, const char *habit, const char *target, Outcome expected)
{
    g_autofree char *bytes = NULL, *number = g_strdup_printf("%u", rig->jobs->len);
    gsize size = 0;
    g_assert_true(g_file_get_contents(path_in(standin, kind), &bytes, &size, NULL));
    g_snprintf(memmem(bytes, size, "the habit goes here", 19), 128, " %s ", habit);
    RunJob job = {
        .cell = {.key = {text_intern(habit), "13.0.88", "bundled", "gcc", text_intern(number), "", "", target,
                         "GPU"},
                 .outcome = OUTCOME_BUILT,
                 .expected = expected},
        .platform = {rig->driver, &g_array_index(rig->driver->gpus, Gpu, 0), NULL},
        .binary = path_in(rig->folder, number),
        .program = strcmp(kind, "program") == 0,
        .library_path = path_in(standin, "blas-1"),
    };
    g_assert_true(files_write(job.binary, bytes, size, 0755, NULL));
    g_array_append_val(rig->jobs, job);
    g_ptr_array_add(rig->cells, NULL);
    return &g_array_index(rig->jobs, RunJob, rig->jobs->len - 1);
}

static RunJob *add_kernel(Rig *rig, const char *habit)
{
    return add(rig, "kernel", habit, "sm_90", OUTCOME_NONE);
}

static Cell **run(Rig *rig)
{
    g_autoptr(Pool) pool = pool_new(1);
    g_autoptr(Runner) runner = runner_new(pool, &rig->options);
    for (guint i = 0; i < rig->jobs->len; i++)
        runner_add(runner, &g_array_index(rig->jobs, RunJob, i));
    gboolean ran = runner_run(runner, &rig->error);
    g_clear_pointer(&runner, runner_free);
    if (ran) {
        g_autoptr(GPtrArray) litter = files_list(rig->options.work_folder);
        g_assert_cmpuint(litter->len, ==, 0);
        g_assert_false(g_ptr_array_find(rig->cells, NULL, NULL));
    }
    return (Cell **)rig->cells->pdata;
}

static GStrv read_log(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents(g_getenv("STANDIN_LOG"), &text, NULL, NULL);
    return g_strsplit(text ?: "", "\n", -1);
}

static int logged(const char *line)
{
    g_auto(GStrv) lines = read_log();
    int count = 0;
    for (char **seen = lines; *seen; seen++)
        count += strcmp(*seen, line) == 0;
    return count;
}

#define assert_outcome(got, wanted) g_assert_cmpstr(outcome_name(got), ==, outcome_name(wanted))
#define assert_has(text, part) g_assert_cmpstr(strstr((text) ?: "", part) ? (part) : (text), ==, part)

static void add_test(const char *group, const char *name, gconstpointer data,
                     void (*test)(Rig *, gconstpointer))
{
    g_autofree char *path = g_strdelimit(g_strdup_printf("/runner/%s/%s", group, name), " ", '-');
    g_test_add(path, Rig, data, set_up, test, tear_down);
}

#define ADD(group, test) add_test(group, #test, NULL, test)
#define TEST(name) static void name(Rig *rig, gconstpointer unused G_GNUC_UNUSED)

static void add_tests(void);

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], WORKER_COMMAND) == 0)
        return !worker_serve(NULL);
    if (argc > 1 && strcmp(argv[1], DRIVER_COMMAND) == 0)
        return !driver_answer(NULL);

    /* The loader reads its path once, as a process starts. */
    g_autofree char *folder = g_canonicalize_filename("../../../standin", files_program());
    standin = folder;
    if (g_strcmp0(g_getenv("LD_LIBRARY_PATH"), standin) != 0) {
        g_setenv("LD_LIBRARY_PATH", standin, TRUE);
        return execv(files_program(), argv);
    }
    g_unsetenv("CUDA_VISIBLE_DEVICES");
    g_test_init(&argc, &argv, NULL);
    add_tests();
    return g_test_run();
}
