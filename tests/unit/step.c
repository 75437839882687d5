/* Steps and their cache, with shell scripts for tools. */
#include <signal.h>
#include <sys/resource.h>

#include "build/step.h"
#include "check.h"

typedef struct {
    char *folder;
    Cache *cache;
    guint succeeded, failed;
    double timeout;
    StepResult last; /* with its output interned */
    GError *error;
} Fixture;

static void set_up(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    fixture->folder = g_dir_make_tmp("step-XXXXXX", NULL);
    fixture->cache = cache_new(fixture->folder, CACHE_DEFAULT_LIMIT);
}

static void tear_down(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    cache_free(fixture->cache);
    files_remove(fixture->folder);
    g_free(fixture->folder);
    g_clear_error(&fixture->error);
}

static void count(const StepResult *result, gpointer data)
{
    Fixture *fixture = data;
    *(result->ok ? &fixture->succeeded : &fixture->failed) += 1;
    fixture->last = *result;
    fixture->last.output = text_intern(result->output);
}

static char *read_file(const Fixture *fixture, const char *name)
{
    g_autofree char *path = g_build_filename(fixture->folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Asks for the same step `askers` times at once, and returns how often the tool has run in all. */
static gsize run_step(Fixture *fixture, const char *script, const char *output, int askers)
{
    g_autoptr(Pool) pool = pool_new(2);
    Steps *steps = steps_new(pool, fixture->cache);
    g_autofree char *counted = g_strconcat("printf x >>runs; ", script, NULL);
    Digest key = digest_of(script, strlen(script));
    const char *outputs[] = {output, NULL};
    Step step = {{.argv = (char *[]){"sh", "-c", counted, NULL},
                  .folder = fixture->folder,
                  .timeout = fixture->timeout},
                 &key,
                 fixture->folder,
                 .outputs = outputs};
    for (int i = 0; i < askers; i++)
        step_run(steps, &step, count, fixture);
    g_clear_error(&fixture->error);
    pool_run(pool, &fixture->error);
    steps_free(steps);
    g_autofree char *runs = read_file(fixture, "runs");
    return strlen(runs);
}

static void test_runs_once(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    g_assert_cmpuint(run_step(fixture, "echo made >out", "out", 3), ==, 1);
    g_autofree char *path = g_build_filename(fixture->folder, "out", NULL);
    files_remove(path);
    g_assert_cmpuint(run_step(fixture, "echo made >out", "out", 1), ==, 1);
    g_autofree char *restored = read_file(fixture, "out");
    g_assert_cmpstr(restored, ==, "made\n");
    g_assert_cmpuint(fixture->succeeded, ==, 4);
}

static void test_failures(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    const char *diagnosed = "echo 'a.cu(1): error: static assertion failed with \"File too large\"';"
                            "echo '  puts(\"No space left on device\");'; exit 1";
    g_assert_cmpuint(run_step(fixture, diagnosed, NULL, 1), ==, 1);
    g_assert_cmpuint(run_step(fixture, diagnosed, NULL, 1), ==, 1);
    /* A crash is believed the second time. */
    g_assert_cmpuint(run_step(fixture, "kill -SEGV $$", NULL, 1), ==, 3);
    /* But it is not kept, even where nvcc reports it as an error. */
    g_assert_cmpuint(run_step(fixture, "kill -SEGV $$", NULL, 1), ==, 5);
    const char *reported = "echo 'nvcc error   : cicc died due to signal 11'; exit 11";
    g_assert_cmpuint(run_step(fixture, reported, NULL, 1), ==, 7);
    g_assert_cmpuint(run_step(fixture, reported, NULL, 1), ==, 9);
    g_assert_cmpuint(fixture->failed, ==, 6);
}

static void test_machine_faults(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    static const struct {
        const char *script, *output;
    } faults[] = {
        {"head -c 200 /bin/sh >unit.cubin", "unit.cubin"},
        {"echo '.quad 0x00' >unit.fatbin.c", "unit.fatbin.c"},
        {"printf 'static void' >unit.stub.c", "unit.stub.c"},
        {"head -c 200 /bin/sh >unit.o", "unit.o"},
        {"echo text >unit.cubin", "unit.cubin"},
        {"seq 200 >unit.fatbin.c", "unit.fatbin.c"},
        {"{ echo 'fatbinData, '; seq 200; } >unit.fatbin.c", "unit.fatbin.c"},
        {": >empty", "empty"},
        {"true", "absent"},
        {"echo 'Catastrophic error: out of memory'; exit 1", NULL},
        {"kill -9 $$", NULL},
        {"no-such-tool", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_assert_cmpuint(run_step(fixture, faults[i].script, faults[i].output, 1), ==, 2 * (i + 1));
        g_assert_error(fixture->error, ARCHPROOF_ERROR, STATUS_ENVIRONMENT);
    }
    g_assert_cmpuint(fixture->succeeded + fixture->failed, ==, 0);
    g_assert_cmpuint(cache_trim(fixture->cache, G_MAXUINT64).entries, ==, 0);
}

static void test_whole_outputs(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    static const char *const made[][2] = {
        {"cat /bin/sh >a.cubin", "a.cubin"},
        {"printf BC >bitcode.o", "bitcode.o"},
        {"echo 'static void f();' >a.stub.c", "a.stub.c"},
        {"{ seq 200; echo 'fatbinData, 0 };'; } >a.fatbin.c", "a.fatbin.c"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(made); i++)
        g_assert_cmpuint(run_step(fixture, made[i][0], made[i][1], 1), ==, i + 1);
    g_assert_cmpuint(fixture->succeeded, ==, G_N_ELEMENTS(made));
    g_autofree char *probe = g_build_filename(fixture->folder, "probe", NULL);
    g_assert_false(g_file_test(probe, G_FILE_TEST_EXISTS));
}

/* Each is asked for twice. What is in doubt is never kept, and unless it hung, it takes two tries. */
static void test_what_is_believed(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    static const struct {
        const char *script, *output;
        gboolean ok;
        gsize runs;
    } rows[] = {
        {"echo warning", "warning\n", TRUE, 1},
        {"true", "", TRUE, 1},
        {"echo 'ptxas fatal : no'; exit 255", "ptxas fatal : no\n", FALSE, 1},
        {"echo 'Internal error'; exit 1", "Internal error\n", FALSE, 4},
        {"echo 'error: Segmentation fault'; exit 1", "error: Segmentation fault\n", FALSE, 4},
        {"echo hm; exit 1", "hm\n", FALSE, 4},
        {"exit 3", "'sh' exited with status 3\n", FALSE, 4},
        {"echo error; kill -ALRM $$", "error\n'sh' died due to signal 14 (Alarm clock)\n", FALSE, 4},
    };
    gsize runs = 0;
    FOR_EACH_ROW (row, rows) {
        run_step(fixture, row->script, NULL, 1);
        StepResult first = fixture->last;
        runs += row->runs;
        g_assert_cmpuint(run_step(fixture, row->script, NULL, 1), ==, runs);
        g_assert_cmpstr(first.output, ==, row->output);
        g_assert_cmpstr(fixture->last.output, ==, row->output);
        g_assert_true(first.ok == row->ok && fixture->last.ok == row->ok);
        g_assert_true(first.doubtful == (row->runs > 1) && fixture->last.doubtful == first.doubtful);
    }
    /* Nor is it passed on to those that waited for it. */
    g_assert_cmpuint(run_step(fixture, "exit 3", NULL, 2), ==, runs + 4);

    fixture->timeout = 0.5;
    g_assert_cmpuint(run_step(fixture, "exec sleep 100", NULL, 1), <=, runs + 5);
    assert_has(fixture->last.output, "'sh' did not finish in 0.5 s");
    g_assert_true(fixture->last.doubtful);
}

static void test_a_fault_quotes_the_tool(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    run_step(fixture, "echo 'Too many open files'; exit 1", NULL, 1);
    g_assert_true(g_str_has_prefix(fixture->error->message, "sh failed twice in "));
    g_assert_true(
        g_str_has_suffix(fixture->error->message, ": a tool could not be started\nToo many open files"));
}

static void test_whose_fault(void)
{
    static const struct {
        ChildEnd end;
        int code;
        const char *output, *fault;
    } rows[] = {
        {CHILD_NOT_STARTED, 0, "", "could not be started"},
        {CHILD_EXITED, 126, "", "could not be started"},
        {CHILD_EXITED, 127, "", "could not be started"},
        {CHILD_EXITED, 128 + SIGKILL, "", "killed"},
        {CHILD_EXITED, SIGKILL, "", NULL},
        {CHILD_SIGNALLED, SIGTERM, "", "killed"},
        {CHILD_SIGNALLED, SIGINT, "", "killed"},
        {CHILD_SIGNALLED, SIGHUP, "", "killed"},
        {CHILD_SIGNALLED, SIGXCPU, "", "killed"},
        {CHILD_SIGNALLED, SIGXFSZ, "", "disk"},
        {CHILD_SIGNALLED, SIGSEGV, "", NULL},
        {CHILD_TIMED_OUT, 127, "", NULL},
        {CHILD_TIMED_OUT, 128 + SIGKILL, "", NULL},
        {CHILD_EXITED, 1, "as: No space left on device", "disk"},
        {CHILD_EXITED, 1, " puts(\"File too large\");\n#error x\nas: File too large", "disk"},
        {CHILD_EXITED, 1, "a.cu: error\n  puts(\"File too large\");", NULL},
        {CHILD_EXITED, 1, "a.cu: error: #error File too large", NULL},
        {CHILD_EXITED, 1, "a.cu: #warning File too large", NULL},
        {CHILD_EXITED, 1, "a.cu: static assertion failed: File too large", NULL},
    };
    FOR_EACH_ROW (row, rows) {
        const char *fault = fault_of_machine(
            &(ChildResult){.end = row->end, .code = row->code, .output = (char *)row->output});
        if (row->fault)
            assert_has(fault, row->fault);
        else
            g_assert_null(fault);
    }
    /* /proc counts neither blocks nor files. */
    g_assert_false(fault_disk_is_full("/proc") || fault_disk_is_full("/no/such/folder"));
}

static void test_a_crash_under_a_limit(void)
{
#ifdef __SANITIZE_ADDRESS__
    g_test_skip("a sanitizer reserves more than any such limit");
#else
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    const ChildResult crash = {.end = CHILD_SIGNALLED, .code = SIGSEGV, .output = ""};
    FOR_EACH_ROW (resource, resources) {
        struct rlimit usual;
        g_assert_cmpint(getrlimit(*resource, &usual), ==, 0);
        setrlimit(*resource, &(struct rlimit){(rlim_t)2 << 30, usual.rlim_max});
        g_assert_null(fault_of_machine(&crash));
        setrlimit(*resource, &(struct rlimit){((rlim_t)2 << 30) - 1, usual.rlim_max});
        assert_has(fault_of_machine(&crash), "raise `ulimit");
        g_assert_null(fault_of_machine(&(ChildResult){.code = 1, .output = "error"}));
        setrlimit(*resource, &usual);
    }
#endif
}

static char *entry_path(const Fixture *fixture, const Digest *key)
{
    return g_strdup_printf("%s/entries/%.2s/%s", fixture->folder, key->hex, key->hex + 2);
}

static void test_any_damage_is_a_miss(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    const char *script = "echo made >out";
    run_step(fixture, script, "out", 1);
    Digest key = digest_of(script, strlen(script));
    g_autofree char *path = entry_path(fixture, &key), *entry = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(path, &entry, &size, NULL));
    for (gsize i = 0; i < size; i++) {
        for (int cut = 0; cut < 2; cut++) {
            entry[i] ^= 1;
            files_remove(path);
            g_assert_true(files_write(path, entry, cut ? i : size, 0666, NULL));
            entry[i] ^= 1;
            g_assert_null(cache_fetch(fixture->cache, &key, fixture->folder));
        }
    }
}

static void test_trim_keeps_the_recently_used(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    Digest used = digest_of("a", 1), idle = digest_of("b", 1);
    cache_store(fixture->cache, &used, json_true(), NULL, NULL);
    cache_store(fixture->cache, &idle, json_true(), NULL, NULL);
    g_autoptr(ChildResult) aged = child_run(&(ChildSpec){
        .argv = (char *[]){"sh", "-c", "touch -d yesterday entries/*/*", NULL}, .folder = fixture->folder});
    g_assert_true(child_succeeded(aged));
    g_assert_true(json_is_true(cache_fetch(fixture->cache, &used, NULL)));
    CacheUsage all = cache_trim(fixture->cache, G_MAXUINT64);
    g_assert_cmpuint(cache_trim(fixture->cache, all.bytes - 1).entries, ==, 1);
    g_assert_nonnull(cache_fetch(fixture->cache, &used, NULL));
    g_assert_null(cache_fetch(fixture->cache, &idle, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/step/runs-once", Fixture, NULL, set_up, test_runs_once, tear_down);
    g_test_add("/step/failures", Fixture, NULL, set_up, test_failures, tear_down);
    g_test_add("/step/machine-faults", Fixture, NULL, set_up, test_machine_faults, tear_down);
    g_test_add("/step/whole-outputs", Fixture, NULL, set_up, test_whole_outputs, tear_down);
    g_test_add("/step/what-is-believed", Fixture, NULL, set_up, test_what_is_believed, tear_down);
    g_test_add("/step/a-fault-quotes-the-tool", Fixture, NULL, set_up, test_a_fault_quotes_the_tool,
               tear_down);
    g_test_add_func("/step/whose-fault", test_whose_fault);
    g_test_add_func("/step/a-crash-under-a-limit", test_a_crash_under_a_limit);
    g_test_add("/cache/any-damage-is-a-miss", Fixture, NULL, set_up, test_any_damage_is_a_miss, tear_down);
    g_test_add("/cache/trim", Fixture, NULL, set_up, test_trim_keeps_the_recently_used, tear_down);
    return g_test_run();
}
