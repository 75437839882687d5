#include "run/stopping.h"

#include <math.h>
#include <stdlib.h>

#define TIGHT 0.0025    /* half the interval, over the median */
#define TICK_MS 0.00004 /* events count in steps of 32 ns, so no interval need be narrower than one */
#define TRUSTED_COUNT 10

/* Noisy or long work stops at the first of these that it reaches. */
static const struct {
    int count;
    double spent_ms;
} budgets[] = {{SAMPLES_LIMIT, 0}, {6, 20}, {3, 1000}};

void samples_add(Samples *samples, double ms)
{
    if (samples->count == SAMPLES_LIMIT)
        return;
    int place = samples->count++;
    for (; place > 0 && samples->ms[place - 1] > ms; place--)
        samples->ms[place] = samples->ms[place - 1];
    samples->ms[place] = ms;
}

/* How many samples lie outside the interval on each side. The number below the true median is binomial, so
 * this holds for any distribution. Looking after every sample favours intervals that are narrow by luck, so
 * each look asks for 99%, which leaves about 95%. Under 6 samples, even their whole range covers less. */
static int outside_interval(int count)
{
    double chance = pow(0.5, count), tail = chance;
    int outside = 0;
    for (;; outside++) {
        chance *= (double)(count - outside) / (outside + 1);
        tail += chance;
        if (tail > 0.005)
            return outside;
    }
}

Timing samples_summarise(const Samples *samples)
{
    int count = samples->count, outside = outside_interval(count);
    return (Timing){.median_ms = (samples->ms[(count - 1) / 2] + samples->ms[count / 2]) / 2,
                    .low_ms = samples->ms[outside],
                    .high_ms = samples->ms[count - 1 - outside],
                    .samples = count,
                    .processes = 1};
}

gboolean samples_suffice(const Samples *samples, double spent_ms)
{
    for (gsize i = 0; i < G_N_ELEMENTS(budgets); i++)
        if (samples->count >= budgets[i].count && spent_ms >= budgets[i].spent_ms)
            return TRUE;
    if (samples->count < TRUSTED_COUNT)
        return FALSE;
    Timing timing = samples_summarise(samples);
    return timing.high_ms - timing.low_ms <= MAX(2 * TIGHT * timing.median_ms, TICK_MS);
}

static int compare_medians(const void *a, const void *b)
{
    double left = ((const Timing *)a)->median_ms, right = ((const Timing *)b)->median_ms;
    return (left > right) - (left < right);
}

Timing timings_combine(Timing *timings, int count)
{
    qsort(timings, (size_t)count, sizeof *timings, compare_medians);
    Timing whole = timings[count / 2];
    whole.processes = count;
    whole.samples = 0;
    /* The fifth at each end count as their neighbours, so that more processes outweigh a disturbed one. */
    int ends = count / 5;
    double mean = 0, squares = 0;
    for (int i = 0; i < count; i++)
        mean += timings[CLAMP(i, ends, count - 1 - ends)].median_ms / count;
    for (int i = 0; i < count; i++) {
        squares += pow((timings[CLAMP(i, ends, count - 1 - ends)].median_ms - mean) * (count - 1) /
                           MAX(count - 1 - 2 * ends, 1),
                       2);
        whole.samples += timings[i].samples;
        whole.gpu_busy |= timings[i].gpu_busy;
        whole.includes_host |= timings[i].includes_host;
    }
    whole.noise = count > 1 && whole.median_ms > 0 ? sqrt(squares / (count - 1)) / whole.median_ms : 0;
    return whole;
}
