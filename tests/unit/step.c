/* Steps and their cache, with shell scripts for tools. */
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "build/step.h"

typedef struct {
    char *folder;
    Cache *cache;
    guint succeeded, failed;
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
    Step step = {{.argv = (char *[]){"sh", "-c", counted, NULL}, .folder = fixture->folder},
                 &key,
                 fixture->folder,
                 outputs};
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
    g_test_add("/cache/any-damage-is-a-miss", Fixture, NULL, set_up, test_any_damage_is_a_miss, tear_down);
    g_test_add("/cache/trim", Fixture, NULL, set_up, test_trim_keeps_the_recently_used, tear_down);
    return g_test_run();
}
