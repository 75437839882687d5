/* The stopping rule, on seeded synthetic samples and on samples recorded from a GPU. */
#include <math.h>

#include "base/files.h"
#include "run/stopping.h"

#define LAP_OVERHEAD_MS 0.06 /* the flush, the clock and the host's share */

typedef double (*Source)(gpointer data);

static Timing measure(Source source, gpointer data, double *spent_ms)
{
    Samples samples = {0};
    for (*spent_ms = 0; !samples_suffice(&samples, *spent_ms);) {
        double ms = source(data);
        samples_add(&samples, ms);
        *spent_ms += ms + LAP_OVERHEAD_MS;
    }
    return samples_summarise(&samples);
}

typedef struct {
    const char *name;
    double median_ms, spread; /* of a normal distribution, the second as a share of the first */
    double outliers;          /* the share of samples that take three times as long */
    double tolerance;         /* which 95% of measurements must meet */
    double most_samples, most_ms;
} Spread;

static const Spread shapes[] = {
    {"exact", 0.5, 0, 0, 0, 10, 6},
    {"quiet", 0.5, 0.001, 0, 0.001, 13, 8},
    {"noisy", 0.02, 0.02, 0, 0.005, 400, 21},
    {"outliers", 0.3, 0.002, 0.1, 0.005, 30, 13},
    {"hopeless", 0.01, 0.2, 0, 0.04, 500, 21},
    {"long", 2, 0.005, 0, 0.005, 11, 23},
    {"very-long", 900, 0.001, 0, 0.002, 3, 2800},
};

typedef struct {
    const Spread *shape;
    GRand *random;
} Synthetic;

static double draw(gpointer data)
{
    const Synthetic *synthetic = data;
    double radius = sqrt(-2 * log(1 - g_rand_double(synthetic->random)));
    double normal = radius * cos(2 * G_PI * g_rand_double(synthetic->random));
    double factor = g_rand_double(synthetic->random) < synthetic->shape->outliers ? 3 : 1;
    return synthetic->shape->median_ms * (1 + synthetic->shape->spread * normal) * factor;
}

static void test_shape(gconstpointer data)
{
    enum { TRIALS = 200 };
    const Spread *shape = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int close = 0, covered = 0;
    double samples = 0, spent_ms = 0;
    for (int i = 0; i < TRIALS; i++) {
        double ms;
        Timing timing = measure(draw, &(Synthetic){shape, random}, &ms);
        close += fabs(timing.median_ms / shape->median_ms - 1) <= shape->tolerance;
        covered += timing.low_ms <= shape->median_ms && shape->median_ms <= timing.high_ms;
        samples += (double)timing.samples;
        spent_ms += ms;
    }
    g_assert_cmpint(close, >=, TRIALS * 95 / 100);
    g_assert_cmpfloat(samples / TRIALS, <=, shape->most_samples);
    g_assert_cmpfloat(spent_ms / TRIALS, <=, shape->most_ms);
    if (samples / TRIALS >= 6)
        g_assert_cmpint(covered, >=, TRIALS * 95 / 100);
}

typedef struct {
    GStrv microseconds;
    guint next;
} Recording;

static double replay(gpointer data)
{
    Recording *recording = data;
    return g_ascii_strtod(recording->microseconds[recording->next++ % g_strv_length(recording->microseconds)],
                          NULL) /
           1000;
}

/* Wherever a measurement starts after the warm-up, it agrees with the median of the whole recording. */
static void test_recorded(void)
{
    g_autofree char *path = files_resource("tests/recorded/h200-samples.txt"), *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), ==, 8);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        Recording whole = {words + 1, 0};
        Samples all = {0};
        while (whole.microseconds[whole.next])
            samples_add(&all, replay(&whole));
        double median_ms = samples_summarise(&all).median_ms, spent_ms;
        for (guint start = 20; start < 100; start++) {
            Timing timing = measure(replay, &(Recording){words + 1, start}, &spent_ms);
            g_assert_cmpfloat_with_epsilon(timing.median_ms / median_ms, 1, median_ms < 0.1 ? 0.03 : 0.01);
            g_assert_cmpfloat(spent_ms, <, 40);
        }
    }
}

/* The ranks are those of the sign test's tables, at 99%. */
static void test_interval(void)
{
    static const int ranks[][3] = {{1, 1, 1},   {6, 1, 6},     {12, 2, 11},
                                   {20, 4, 17}, {100, 37, 64}, {SAMPLES_LIMIT, 459, 542}};
    for (gsize i = 0; i < G_N_ELEMENTS(ranks); i++) {
        Samples samples = {0};
        for (int value = ranks[i][0]; value > 0; value--)
            samples_add(&samples, value);
        Timing timing = samples_summarise(&samples);
        g_assert_cmpfloat(timing.median_ms, ==, (ranks[i][0] + 1) / 2.0);
        g_assert_cmpfloat(timing.low_ms, ==, ranks[i][1]);
        g_assert_cmpfloat(timing.high_ms, ==, ranks[i][2]);
    }
}

static void test_combine(void)
{
    Timing timings[] = {{.median_ms = 11, .samples = 10, .gpu_busy = TRUE},
                        {.median_ms = 9, .samples = 20},
                        {.median_ms = 10, .low_ms = 9.9, .samples = 30, .clock_mhz = 1980}};
    Timing whole = timings_combine(timings, 3);
    g_assert_true(whole.median_ms == 10 && whole.low_ms == 9.9 && whole.clock_mhz == 1980);
    g_assert_true(whole.samples == 60 && whole.processes == 3 && whole.gpu_busy);
    g_assert_cmpfloat_with_epsilon(whole.noise, 0.1, 1e-9);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (const Spread *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++) {
        g_autofree char *path = g_strconcat("/stopping/synthetic/", shape->name, NULL);
        g_test_add_data_func(path, shape, test_shape);
    }
    g_test_add_func("/stopping/recorded", test_recorded);
    g_test_add_func("/stopping/interval", test_interval);
    g_test_add_func("/stopping/combine", test_combine);
    return g_test_run();
}
