/* The gate on seeded synthetic samples, summed up as the runner does it. */
#include <math.h>

#include "check.h"
#include "compare/timing_change.h"
#include "run/stopping.h"

#define THRESHOLD 0.05
#define PROCESSES 3
#define COMPARISONS 20
#define SEEDS 50

/* Each kernel's time, and how its median spreads between processes. Short ones wander most. */
static const struct {
    double ms, spread;
} kernels[] = {
    {0.005, 0.05}, {0.01, 0.03}, {0.02, 0.015}, {0.05, 0.008}, {0.1, 0.005}, {0.34, 0.002},
    {0.7, 0.002},  {1, 0.004},   {2, 0.015},    {6, 0.003},    {9, 0.01},    {40, 0.001},
};

static double normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

static Timing measure(GRand *random, size_t kernel, double slowdown)
{
    Timing timings[PROCESSES];
    for (int i = 0; i < PROCESSES; i++) {
        double centre = kernels[kernel].ms * (1 + slowdown) * (1 + kernels[kernel].spread * normal(random));
        Samples samples = {0};
        while (samples.count < 12)
            samples_add(&samples, centre * (1 + 0.002 * normal(random)));
        timings[i] = samples_summarise(&samples);
    }
    return timings_combine(timings, PROCESSES);
}

/* In how many of the comparisons some kernel from `first` up to `end` is called slower. */
static guint count_alarms(guint32 seed, size_t first, size_t end, double slowdown, gboolean heed_noise)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    guint alarms = 0;
    for (int i = 0; i < COMPARISONS; i++) {
        gboolean alarm = FALSE;
        for (size_t kernel = first; kernel < end; kernel++) {
            Timing before = measure(random, kernel, 0), after = measure(random, kernel, slowdown);
            Shift shift = shift_of_timings(&before, &after, THRESHOLD);
            alarm |= heed_noise ? shift.speed == SPEED_SLOWER : shift.change > THRESHOLD;
        }
        alarms += (guint)alarm;
    }
    return alarms;
}

/* Over many seeds, so that no lucky one carries it. */
static void test_repeats_raise_no_alarm(void)
{
    guint alarms = 0, naive = 0;
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        alarms += count_alarms(seed, 0, G_N_ELEMENTS(kernels), 0, TRUE);
        naive += count_alarms(seed, 0, G_N_ELEMENTS(kernels), 0, FALSE);
    }
    g_test_message("false alarms in %d comparisons: %u; by the threshold alone: %u", SEEDS * COMPARISONS,
                   alarms, naive);
    g_assert_cmpuint(alarms, <=, 1);
    g_assert_cmpuint(naive, >, 100);
}

static void test_seven_percent_is_caught(void)
{
    for (size_t kernel = 0; kernel < G_N_ELEMENTS(kernels); kernel++) {
        guint caught = 0;
        for (guint32 seed = 1; seed <= SEEDS; seed++)
            caught += count_alarms(seed, kernel, kernel + 1, 0.07, TRUE);
        g_test_message("%g ms with %g%% of noise: caught %u of %d", kernels[kernel].ms,
                       100 * kernels[kernel].spread, caught, SEEDS * COMPARISONS);
        if (kernels[kernel].spread <= 0.005)
            g_assert_cmpuint(caught, ==, (guint64)SEEDS * COMPARISONS);
    }
}

static Speed speed_of(Timing before, Timing after)
{
    return shift_of_timings(&before, &after, THRESHOLD).speed;
}

static void test_edges(void)
{
    Timing steady = {.median_ms = 1, .processes = 3};
    g_assert_cmpint(speed_of(steady, (Timing){.median_ms = 1.049}), ==, SPEED_SAME);
    g_assert_cmpint(speed_of(steady, (Timing){.median_ms = 1.051}), ==, SPEED_SLOWER);
    g_assert_cmpint(speed_of((Timing){.median_ms = 1.051}, steady), ==, SPEED_FASTER);
    g_assert_cmpint(speed_of(steady, (Timing){0}), ==, SPEED_UNTIMED);
    g_assert_cmpint(speed_of(steady, (Timing){.median_ms = 1.07, .noise = 0.03, .processes = 3}), ==,
                    SPEED_SAME);
    g_assert_cmpint(speed_of(steady, (Timing){.median_ms = 1.5, .noise = 0.03, .processes = 3}), ==,
                    SPEED_SLOWER);
    /* Processes that happen to agree on a kernel of 10 microseconds prove nothing about 8%. */
    g_assert_cmpint(speed_of((Timing){.median_ms = 0.01}, (Timing){.median_ms = 0.0108}), ==, SPEED_SAME);
}

/* Student's t for 0.001 on one side is 22.33, 10.21, 7.17, 4.14, 4.02 and 3.55 at 2, 3, 4, 10, 11 and 20
 * degrees of freedom. */
static void test_margins(void)
{
    static const struct {
        Timing before, after;
        double margin;
    } rows[] = {
        {{.median_ms = 1}, {.median_ms = 1}, 0.005},
        {{.median_ms = 0.01}, {.median_ms = 1}, 0.1},
        {{.median_ms = 0.1, .includes_host = TRUE}, {.median_ms = 1}, 0.2},
        {{.median_ms = 0.1}, {.median_ms = 1, .includes_host = TRUE}, 0.2},
        {{.median_ms = 1, .low_ms = 0.97, .high_ms = 1.03},
         {.median_ms = 2, .low_ms = 1.92, .high_ms = 2.08},
         0.05},
        {{.median_ms = 1, .noise = 0.01}, {.median_ms = 1}, 0.2233},
        {{.median_ms = 1, .noise = 0.02, .processes = 4}, {.median_ms = 1}, 0.1021},
        {{.median_ms = 1}, {.median_ms = 1, .noise = 0.02, .processes = 4}, 0.1021},
        {{.median_ms = 1, .noise = 0.03, .processes = 3},
         {.median_ms = 1, .noise = 0.04, .processes = 3},
         0.2070},
        {{.median_ms = 1, .noise = 0.03, .processes = 9}, {.median_ms = 1, .processes = 3}, 0.0414},
        {{.median_ms = 1, .noise = 0.03, .processes = 9}, {.median_ms = 1, .processes = 4}, 0.0402},
        {{.median_ms = 1, .noise = 0.04, .processes = 16}, {.median_ms = 1, .processes = 6}, 0.0355},
    };
    FOR_EACH_ROW (row, rows) {
        Shift shift = shift_of_timings(&row->before, &row->after, THRESHOLD);
        g_assert_cmpfloat_with_epsilon(shift.margin / row->margin, 1, 0.02);
        g_assert_cmpfloat_with_epsilon(row->before.median_ms * (1 + shift.change), row->after.median_ms,
                                       1e-9);
    }
    Shift untimed = shift_of_timings(&(Timing){0}, &rows[0].after, THRESHOLD);
    g_assert_true(untimed.speed == SPEED_UNTIMED && untimed.change == 0 && untimed.margin == 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gate/repeats-raise-no-alarm", test_repeats_raise_no_alarm);
    g_test_add_func("/gate/seven-percent-is-caught", test_seven_percent_is_caught);
    g_test_add_func("/gate/edges", test_edges);
    g_test_add_func("/gate/margins", test_margins);
    return g_test_run();
}
