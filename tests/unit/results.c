/* Cells' records, what merging keeps, and the status that follows. */
#include "check.h"
#include "results/merge.h"
#include "results/status.h"

/* "target gpu outcome" for each cell. Interned. */
static const char *summary_of(const Results *results)
{
    g_autoptr(GPtrArray) parts = words_new();
    for (guint i = 0; i < results->cells->len; i++) {
        const Cell *cell = results->cells->pdata[i];
        g_assert_true(g_hash_table_lookup(results->by_key, cell) == cell);
        words_printf(parts, "%s %s %s", cell->key[AXIS_TARGET], cell->key[AXIS_GPU] ?: "-",
                     outcome_name(cell->outcome));
    }
    g_assert_cmpuint(g_hash_table_size(results->by_key), ==, parts->len);
    return joined(words_strv(parts));
}

static void test_kinds_of_outcome(void)
{
    static const char *const kinds[][2] = {
        {"unsupported", "failure unbuilt"},
        {"build-failed", "failure unbuilt"},
        {"bad-ptx", "failure unbuilt"},
        {"no-load", "failure"},
        {"wrong", "failure"},
        {"crashed", "failure"},
        {"timeout", "failure"},
        {"built", ""},
        {"passed", ""},
    };
    FOR_EACH_ROW (kind, kinds) {
        Outcome outcome;
        g_assert_true(outcome_parse((*kind)[0], &outcome));
        g_assert_cmpint(outcome_is_failure(outcome), ==, strstr((*kind)[1], "failure") != NULL);
        g_assert_cmpint(outcome_is_unbuilt(outcome), ==, strstr((*kind)[1], "unbuilt") != NULL);
    }
    g_assert_false(outcome_is_failure(OUTCOME_NONE) || outcome_is_unbuilt(OUTCOME_NONE));
}

static void test_a_record_keeps_every_field(void)
{
    g_autoptr(json_t) record = record_of(
        "H100 wrong cub=3.0.1 std=17 flags=-G as=7.5 product=T4 driver=580.1 cause=other verdict=flaky "
        "expected=crashed "
        "expected_by=baseline why=a unmet_need=b first_outcome=passed reason=c stage=run diagnostic=d "
        "command=e kind=build evidence=fails reason_code=skipped errors=[\"q\"] expected_errors=[\"r\"] "
        "tests_not_reached=true over_limit=true config=s forced_arch=true "
        "warning=f not_cached=g log=h program=i cub_version=j thrust_version=k cub_path=l "
        "build.compile_seconds=0.5 "
        "build.image_bytes=1 build.registers=2 build.spill_bytes=3 build.shared_bytes=4 build.warnings=5 "
        "build.kernels=[{\"name\":\"m\",\"body\":\"traps\",\"registers\":6,\"launch_bound\":7}] ran_arch=750 "
        "cuda_error=8 libraries=n load_ms=1.5 check_can_fail=true launched=[\"o\"] not_launched=[\"p\"] "
        "timing.median_ms=2.5 timing.low_ms=2.25 timing.high_ms=2.75 timing.noise=0.25 timing.samples=9 "
        "timing.processes=3 timing.clock_mhz=3.5 timing.gb_per_s=4.5 timing.copy_share=0.75 "
        "timing.gflop_per_s=5.5 "
        "timing.items_per_s=6.5 timing.wall_ms=7.5 timing.gpu_busy=true timing.includes_host=true");
    Cell cell = {.among_drivers = TRUE};
    g_assert_true(cell_from_json(record, &cell, NULL));
    g_assert_false(cell.among_drivers || cell.expected_cause);
    g_autoptr(json_t) written = cell_to_json(&cell);
    g_autofree char *got = json_dumps(written, JSON_SORT_KEYS), *wanted = json_dumps(record, JSON_SORT_KEYS);
    g_assert_cmpstr(got, ==, wanted);

    assert_outcome(cell_of("wrong verdict=expected-failure").expected, OUTCOME_WRONG);
    assert_outcome(cell_of("wrong verdict=expected-failure expected=crashed").expected, OUTCOME_CRASHED);
    assert_outcome(cell_of("passed verdict=expected-failure").expected, OUTCOME_NONE);
    g_assert_cmpint(cell_of("no-load cause=no-image expected_by=load-rules").expected_cause, ==,
                    CAUSE_NO_IMAGE);
}

static void test_bad_records(void)
{
    static const char *const changes[][2] = {
        {"kernel", NULL},
        {"outcome", NULL},
        {"target", "null"},
        {"gpu", "90"},
        {"verdict", "\"fine\""},
        {"gpu_arch", "\"9.0\""},
        {"build", "{\"kernels\":[{\"registers\":1}]}"},
    };
    FOR_EACH_ROW (change, changes) {
        g_autoptr(json_t) record = record_of("");
        json_object_del(record, (*change)[0]);
        json_object_set_new(record, (*change)[0],
                            (*change)[1] ? json_loads((*change)[1], JSON_DECODE_ANY, NULL) : NULL);
        g_autoptr(GError) error = NULL;
        g_assert_false(cell_from_json(record, &(Cell){0}, &error));
        g_assert_error(error, ARCHPROOF_ERROR, STATUS_INPUT);
    }
}

static void test_the_worse_cell_stays(void)
{
    static const char *const best_first[] = {
        "passed",
        "built",
        "no-load expected=no-load",
        "wrong expected=wrong",
        "passed verdict=flaky",
        "no-load",
        "unsupported",
        "bad-ptx",
        "build-failed",
        "timeout",
        "crashed",
        "wrong",
    };
    for (gsize a = 0; a < G_N_ELEMENTS(best_first); a++) {
        for (gsize b = 0; b < G_N_ELEMENTS(best_first); b++) {
            g_autoptr(Results) results = results_new(), other = results_new();
            Cell first = cell_of(best_first[a]), second = cell_of(best_first[b]);
            first.why = best_first[a];
            second.why = best_first[b];
            results_add(results, &first);
            results_add(other, &second);
            results_merge(results, other);
            g_assert_cmpuint(results->cells->len, ==, 1);
            g_assert_cmpstr(((Cell *)results->cells->pdata[0])->why, ==, best_first[MAX(a, b)]);
            g_assert_cmpstr(summary_of(other), ==, "");
        }
    }
}

static void test_finishing(void)
{
    static const struct {
        const char *cells, *summary;
        gboolean among_drivers;
    } rows[] = {
        {"sm_100; H100 passed; built; sm_80", "sm_80 - built|sm_90 H100 passed|sm_100 - built", FALSE},
        {"built; H100 passed as=7.5", "sm_90 - built|sm_90 H100 passed", FALSE},
        {"build-failed; H100 passed", "sm_90 - build-failed|sm_90 H100 passed", FALSE},
        {"A100 built; H100 passed", "sm_90 A100 built|sm_90 H100 passed", FALSE},
        {"A100 passed driver=575; H100 passed driver=580", "sm_90 A100 passed|sm_90 H100 passed", FALSE},
        {"sm_80 H100 passed driver=580; H100 passed driver=580; sm_86 H100 passed",
         "sm_80 H100 passed|sm_86 H100 passed|sm_90 H100 passed", FALSE},
        {"sm_75 H100 passed driver=575; sm_80 H100 passed; H100 passed driver=580; sm_100",
         "sm_75 H100 passed|sm_80 H100 passed|sm_90 H100 passed|sm_100 - built", TRUE},
    };
    FOR_EACH_ROW (row, rows) {
        g_autoptr(Results) results = results_of(row->cells);
        g_assert_cmpstr(summary_of(results), ==, row->summary);
        for (guint i = 0; i < results->cells->len; i++)
            g_assert_cmpint(((Cell *)results->cells->pdata[i])->among_drivers, ==, row->among_drivers);
    }
}

static void test_retraction(void)
{
    g_autoptr(Results) results = results_of("sm_80 A100 passed; sm_80 H100 wrong; built");
    Cell cell = cell_of("sm_80");
    results_retract(results, &cell);
    g_assert_cmpstr(summary_of(results), ==, "sm_90 - built");
}

static void test_status(void)
{
    static const struct {
        const char *members, *cells;
        Status status;
    } rows[] = {
        {"", "built; sm_80 wrong expected=wrong", STATUS_OK},
        {"", "sm_80; wrong", STATUS_UNEXPECTED},
        {"", "passed verdict=unexpected-pass", STATUS_UNEXPECTED},
        {"", "built expected=unsupported", STATUS_UNEXPECTED},
        {"\"require_gpu\":true", "sm_80 H100 passed; built", STATUS_OK},
        {"\"require_gpu\":true", "H100 wrong expected=wrong", STATUS_UNEXPECTED},
        {"\"shard\":{\"index\":1,\"count\":2}", "wrong", STATUS_ENVIRONMENT},
    };
    FOR_EACH_ROW (row, rows) {
        g_autoptr(Results) results =
            results_load((char *[]){(char *)results_file("r", row->members, row->cells), NULL}, NULL);
        g_assert_cmpint(results_status(results), ==, row->status);
    }
}

/* Each file is "INDEX/COUNT GPU DIGEST", and an index of 0 is a whole run. Returns what is missing, or the
 * error. */
static const char *merge(const char *files)
{
    g_auto(GStrv) specs = g_strsplit(files, ",", -1);
    g_autoptr(GPtrArray) paths = words_new();
    for (char **spec = specs; *spec; spec++) {
        g_auto(GStrv) parts = g_strsplit_set(*spec, "/ ", -1);
        g_autofree char *shard = g_strdup_printf("{\"index\":%s,\"count\":%s}", parts[0], parts[1]);
        g_autofree char *members =
            g_strdup_printf("\"shard\":%s,\"gpus\":[{\"name\":\"%s\"}],\"digest\":\"%s\"",
                            **spec == '0' ? "null" : shard, parts[2], parts[3]);
        words_add(paths, results_file((char[]){(char)('a' + paths->len), '\0'}, members, ""), NULL);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Results) results = results_load(words_strv(paths), &error);
    if (results)
        return joined(words_strv(results->missing));
    g_autofree char *message = text_without_home(error->message);
    return text_intern(message);
}

static void test_shards(void)
{
    g_assert_cmpstr(merge("2/4 A x"), ==, "shard 1/4|shard 3/4|shard 4/4");
    g_assert_cmpstr(merge("0/0 A y,2/2 A x,0/0 A z,1/2 B x,1/2 B x"), ==, "");
    g_assert_cmpstr(merge("1/2 A x,1/2 B x,2/2 A x"), ==, "shard 2/2 on B");
    g_assert_cmpstr(merge("1/2 A x,1/2 B x"), ==, "shard 2/2");
    g_assert_true(g_str_has_suffix(merge("1/101 A x"), "|shard 101/101"));
    g_assert_true(g_str_has_suffix(merge("1/1000 A x"), "|shard 101/1000|899 more shards"));
    assert_has(merge("0/0 A y,1/3 A x,2/3 A x,3/3 A y"), "~/b and ~/d are shards of different runs");
    assert_has(merge("1/2 A x,1/3 A x"), "~/a is one of 2 shards and ~/b is one of 3");
}

static void test_files_without_a_run(void)
{
    static const struct {
        const char *text, *says;
        int status;
    } rows[] = {{"", "is empty", STATUS_INPUT},
                {"{\"type\":\"run\",\"form", "is cut off", STATUS_ENVIRONMENT}};
    FOR_EACH_ROW (row, rows) {
        g_autoptr(GError) error = NULL;
        char *paths[] = {(char *)results_file("good", "", "built"), (char *)scratch_write("bad", row->text),
                         NULL};
        g_assert_null(results_load(paths, &error));
        g_assert_error(error, ARCHPROOF_ERROR, row->status);
        assert_has(error->message, row->says);
    }
}

int main(int argc, char **argv)
{
    check_init(&argc, &argv);
    g_test_add_func("/cell/kinds-of-outcome", test_kinds_of_outcome);
    g_test_add_func("/cell/a-record-keeps-every-field", test_a_record_keeps_every_field);
    g_test_add_func("/cell/bad-records", test_bad_records);
    g_test_add_func("/results/the-worse-cell-stays", test_the_worse_cell_stays);
    g_test_add_func("/results/finishing", test_finishing);
    g_test_add_func("/results/retraction", test_retraction);
    g_test_add_func("/results/status", test_status);
    g_test_add_func("/results/shards", test_shards);
    g_test_add_func("/results/files-without-a-run", test_files_without_a_run);
    return g_test_run();
}
