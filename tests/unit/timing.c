/* Timing, on the simulated clock of the stand-in driver. */
#include "runner_rig.h"

#define assert_near(got, wanted) g_assert_cmpfloat_with_epsilon(got, wanted, (wanted)*1e-4)

static void assert_log(const char *wanted)
{
    g_auto(GStrv) lines = read_log();
    g_autofree char *log = g_strjoinv(",", lines);
    g_assert_cmpstr(log, ==, wanted);
}

/* The stand-in adds the host's delay unless the stream is held, and halves the time unless L2 is flushed. */
TEST(a_timing_spans_three_processes)
{
    g_setenv("STANDIN_NEIGHBOURS", "1", TRUE);
    add(rig, "kernel", "work drift=10", "compute_90", OUTCOME_NONE);
    Timing timing = run(rig)[0]->timing;
    assert_near(timing.median_ms, 1.1);
    assert_near(timing.noise, 0.1 / 1.1);
    assert_near(timing.gb_per_s, 1500 / 1.1);
    assert_near(timing.gflop_per_s, 1500 / 1.1);
    assert_near(timing.items_per_s, 1.5e12 / 1.1);
    assert_near(timing.copy_share, 0.5 / 1.1);
    assert_near(timing.clock_mhz, 2000);
    g_assert_false(timing.includes_host);
    g_assert_true(timing.processes == 3 && timing.samples >= 9 && timing.wall_ms > 0 && timing.gpu_busy);
    g_assert_cmpint(logged("context"), ==, 3);
}

/* The cells have the same PTX, and each check must still pay for it, or `load_ms` would be untrue. */
TEST(ptx_is_compiled_for_each_check_and_for_no_timing)
{
    for (int i = 0; i < 3; i++)
        add(rig, "kernel", i ? "work" : "", "compute_90", OUTCOME_NONE);
    run(rig);
    g_assert_cmpint(logged("jit"), ==, 3);
    g_assert_cmpint(logged("cached jit"), ==, 6);
}

TEST(a_repeated_check_compiles_again)
{
    add(rig, "kernel", "error=-1 once", "compute_90", OUTCOME_NONE);
    assert_outcome(run(rig)[0]->outcome, OUTCOME_PASSED);
    g_assert_cmpint(logged("jit"), ==, 2);
}

TEST(a_later_worker_loads_the_libraries_first_and_waits_for_the_gpu)
{
    g_setenv("STANDIN_EXCLUSIVE", path_in(rig->folder, "lock"), TRUE);
    g_setenv("STANDIN_LOG_BLAS", g_getenv("STANDIN_LOG"), TRUE);
    add_kernel(rig, "work");
    g_assert_cmpint(run(rig)[0]->timing.processes, ==, 3);
    assert_log("context,blas,timed,blas,context,timed,blas,context,timed,");
}

/* "once" logs a check's habit. */
TEST(relocatable_code_is_checked_after_the_others_are_timed)
{
    add(rig, "rdc-kernel", "once", "sm_90", OUTCOME_NONE);
    add_kernel(rig, "work");
    run(rig);
    assert_log("context,timed,context,timed,context,timed, once ,");
}

TEST(a_worker_that_checked_relocatable_code_times_nothing)
{
    add(rig, "rdc-kernel", "work", "sm_90", OUTCOME_NONE);
    g_assert_cmpint(run(rig)[0]->timing.processes, ==, 3);
    assert_log("context,context,timed,context,timed,context,timed,");
}

TEST(work_that_waits_is_timed_unheld)
{
    add_kernel(rig, "work waits declares");
    add_kernel(rig, "work waits");
    Cell **cells = run(rig);
    assert_near(cells[0]->timing.high_ms, 1.005);
    assert_near(cells[1]->timing.high_ms, 1.005);
    g_assert_true(cells[0]->timing.includes_host && cells[1]->timing.includes_host);
    g_assert_null(cells[0]->warnings);
    g_assert_false(cells[0]->timing.gpu_busy);
    assert_has(cells[1]->warnings[0], "does not declare");
}

TEST(throttled_samples_are_discarded)
{
    g_setenv("STANDIN_THROTTLED", "4", TRUE);
    add_kernel(rig, "work");
    const Cell *cell = run(rig)[0];
    assert_near(cell->timing.clock_mhz, 2000);
    g_assert_null(cell->warnings);
}

TEST(a_gpu_that_stays_throttled_is_timed_with_a_warning)
{
    g_setenv("STANDIN_THROTTLED", "1", TRUE);
    add_kernel(rig, "work");
    const Cell *cell = run(rig)[0];
    assert_near(cell->timing.clock_mhz, 1000);
    assert_has(cell->warnings[0], "throttled");
}

TEST(work_too_large_for_the_gpu_still_passes)
{
    add_kernel(rig, "work large error=2");
    const Cell *cell = run(rig)[0];
    assert_outcome(cell->outcome, OUTCOME_PASSED);
    g_assert_cmpint(cell->timing.samples, ==, 0);
    assert_has(cell->warnings[0], "not timed: the GPU has too little free memory");
}

TEST(work_that_does_not_fit_after_the_checks_gets_a_new_worker)
{
    add_kernel(rig, "work large error=2 once");
    const Cell *cell = run(rig)[0];
    g_assert_true(cell->timing.processes == 3 && !cell->warnings && !cell->first_outcome);
    g_assert_cmpint(logged("context"), ==, 4);
}

TEST(library_work_is_timed_once_a_version)
{
    for (int i = 0; i < 70; i++)
        add(rig, "kernel", "work library", i % 2 ? "sm_90" : "compute_75", OUTCOME_NONE);
    add_kernel(rig, "work library")->library_path = path_in(standin, "blas-2");
    Cell **cells = run(rig);
    assert_near(cells[69]->timing.median_ms, 1);
    g_assert_cmpint(logged("timed"), ==, 6);
}

TEST(batches_share_workers_and_finish_as_they_go)
{
    for (int i = 0; i < 70; i++)
        add_kernel(rig, "work");
    run(rig);
    g_assert_cmpint(logged("timed"), ==, 210);
    g_assert_cmpint(logged("context"), ==, 5);
    assert_has(rig->events->str, "><");
}

static void add_tests(void)
{
    ADD("timing", a_timing_spans_three_processes);
    ADD("timing", ptx_is_compiled_for_each_check_and_for_no_timing);
    ADD("timing", a_repeated_check_compiles_again);
    ADD("timing", a_later_worker_loads_the_libraries_first_and_waits_for_the_gpu);
    ADD("timing", relocatable_code_is_checked_after_the_others_are_timed);
    ADD("timing", a_worker_that_checked_relocatable_code_times_nothing);
    ADD("timing", work_that_waits_is_timed_unheld);
    ADD("timing", throttled_samples_are_discarded);
    ADD("timing", a_gpu_that_stays_throttled_is_timed_with_a_warning);
    ADD("timing", work_too_large_for_the_gpu_still_passes);
    ADD("timing", work_that_does_not_fit_after_the_checks_gets_a_new_worker);
    ADD("timing", library_work_is_timed_once_a_version);
    ADD("timing", batches_share_workers_and_finish_as_they_go);
}
