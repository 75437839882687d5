#include "compare/timing_change.h"

#include <math.h>

#include "results/same_work.h"

/* A few processes can agree by luck, so the margin is never under what launches are known to wander by: a
 * share of the time, and a fixed part that matters for kernels of some microseconds. */
#define FLOOR_SHARE 0.005
#define FLOOR_MS 0.001
/* A round trip to the host drifts for seconds at a time, which moves all of a run's processes together. */
#define HOST_FLOOR_MS 0.02
/* CUPTI leaves out the launch itself, which is most of what wanders. */
#define CUPTI_FLOOR_MS 0.0002
#define WHOLE_FLOOR_MS 0.00005 /* for each launch; many kernels do not wander together */

/* The chance of a false alarm. A command's kernels divide COMMAND_CHANCE by their shares, since it may have
 * thousands. */
#define CHANCE 0.001
#define COMMAND_CHANCE 0.01
#define LEAST_CHANCE 1e-6

/* Student's t for this chance on one side, by Abramowitz and Stegun 26.7.3 and 26.7.4. A spread from three
 * processes is itself a rough figure, and the normal quantile would cry wolf. */
static double t_quantile(gint64 freedom, double chance)
{
    int count = (int)CLAMP(freedom, 2, 200), odd = count % 2;
    double low = 0, high = G_PI / 2;
    for (int step = 0; step < 30; step++) {
        double angle = (low + high) / 2, cosine = cos(angle), term = sin(angle) * (odd ? cosine : 1), sum = 0;
        for (int i = 2 + odd; i <= count; i += 2) {
            sum += term;
            term *= cosine * cosine * (i - 1) / i;
        }
        *((odd ? 2 / G_PI * (angle + sum) : sum) < 1 - 2 * chance ? &low : &high) = angle;
    }
    return sqrt(count) * tan(low);
}

static double variance_of_median(const Timing *timing)
{
    return timing->noise * timing->noise / (double)MAX(timing->processes, 1);
}

static double half_interval(const Timing *timing)
{
    return MAX(timing->high_ms - timing->low_ms, 0) / 2 / timing->median_ms;
}

static Shift judge(const Timing *before, const Timing *after, double floor_ms, double chance,
                   double threshold)
{
    if (before->median_ms <= 0 || after->median_ms <= 0)
        return (Shift){.speed = SPEED_UNTIMED};
    gint64 freedom = MAX(before->processes - 1, 0) + MAX(after->processes - 1, 0);
    double between =
        t_quantile(freedom, chance) * sqrt(variance_of_median(before) + variance_of_median(after));
    double within = hypot(half_interval(before), half_interval(after));
    double least = fmax(within, fmax(FLOOR_SHARE, floor_ms / before->median_ms));
    Shift shift = {
        .speed = SPEED_SAME,
        .change = after->median_ms / before->median_ms - 1,
        .margin = fmax(between, least),
        .before_ms = before->median_ms,
        .after_ms = after->median_ms,
    };
    double size = fmax(shift.change, before->median_ms / after->median_ms - 1);
    shift.clear = between <= least || fabs(size - threshold) > between;
    /* As a ratio, so that swapping the two swaps slower and faster. */
    double bar = 1 + fmax(threshold, shift.margin);
    if (after->median_ms > before->median_ms * bar)
        shift.speed = SPEED_SLOWER;
    else if (before->median_ms > after->median_ms * bar)
        shift.speed = SPEED_FASTER;
    return shift;
}

Shift shift_of_timings(const Timing *before, const Timing *after, double threshold)
{
    return judge(before, after, before->includes_host || after->includes_host ? HOST_FLOOR_MS : FLOOR_MS,
                 CHANCE, threshold);
}

Shift shift_of_cells(const Cell *before, const Cell *after, double threshold)
{
    if (!cell_is_bench(before) || !cell_is_bench(after))
        return shift_of_timings(&before->timing, &after->timing, threshold);
    Work work = same_work(before, after);
    Timing was = {work.before_ms, .noise = before->timing.noise, .processes = before->timing.processes},
           is = {work.after_ms, .noise = after->timing.noise, .processes = after->timing.processes};
    return judge(&was, &is,
                 before->kind == KIND_BENCH ? WHOLE_FLOOR_MS * before->bench.launches : CUPTI_FLOOR_MS,
                 CLAMP(COMMAND_CHANCE * fmax(before->bench.share, after->bench.share), LEAST_CHANCE, CHANCE),
                 threshold);
}
