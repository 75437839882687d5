#include "run/timer.h"

#include <math.h>
#include <stdint.h>

#include "base/carry.h"
#include "base/env.h"
#include "base/files.h"
#include "base/text.h"
#include "run/stopping.h"
#include "run/timer_format.h"

/* Built by mk/shim.mk. */
CARRY(timer_library, SHIM_FOLDER "/libarchproof-timer.so");

#define LEAST_ROUNDS 8
#define WARM_UP_FACTOR 1.05 /* over nine in ten of the later launches */

char *timer_install(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "libarchproof-timer.so", NULL);
    return files_write(path, timer_library, CARRIED_SIZE(timer_library), 0777, error) ? g_steal_pointer(&path)
                                                                                      : NULL;
}

GStrv timer_environment(const TimerSpec *spec, GStrv env)
{
    env = g_environ_setenv(env, "CUDA_INJECTION64_PATH", spec->library, TRUE);
    env = g_environ_setenv(env, TIMER_CUPTI, spec->cuptis, TRUE);
    env = g_environ_setenv(env, TIMER_FOLDER, spec->records, TRUE);
    env = spec->cubins ? g_environ_setenv(env, TIMER_CUBINS, spec->cubins, TRUE)
                       : g_environ_unsetenv(env, TIMER_CUBINS);
    /* The loader would split such a path. */
    if (!strpbrk(spec->library, " :"))
        env = env_preload(env, spec->library);
    /* Triton then tunes in the first run alone. */
    return g_environ_setenv(env, "TRITON_CACHE_AUTOTUNING", "1", TRUE);
}

static double number(const char *text)
{
    return (double)g_ascii_strtoull(text, NULL, 10);
}

/* Warm-up is the launches at the start, up to a quarter of all, that are slower than the later ones. */
static void take_durations(Series *series, const char *text, double total_ms)
{
    double ms[TIMER_LEADING + TIMER_SAMPLED] = {0};
    int kept = 0;
    for (char *end; *text && kept < (int)G_N_ELEMENTS(ms); text = end + (*end != 0))
        ms[kept++] = (double)g_ascii_strtoull(text, &end, 10) / 1e6;
    int leading = (int)MIN(MIN(series->launches / 4, TIMER_LEADING), kept - 1), warm = 0;
    Samples later = {0};
    for (int i = MAX(leading, 0); i < kept; i++)
        samples_add(&later, ms[i]);
    for (; warm < leading && ms[warm] > WARM_UP_FACTOR * later.ms[later.count * 9 / 10]; warm++)
        total_ms -= ms[warm];
    /* Past what is kept, the leading ones would be too many in the sample. */
    for (int i = warm; i < leading && series->launches <= kept; i++)
        samples_add(&later, ms[i]);
    series->warm_up = warm;
    series->launches -= warm;
    series->mean_ms = total_ms / series->launches;
    series->median_ms = later.count ? samples_summarise(&later).median_ms : series->mean_ms;
}

/* A kernel is also warmed up by a burst of its own, before a loop launches it in turn with others. */
static void leave_out_opening(Series *series, char **fields)
{
    double all = series->launches + series->warm_up, rounds = number(fields[TIMER_BURSTS]) - 1;
    double opening = number(fields[TIMER_OPENING_COUNT]), later = all - opening;
    if (rounds < LEAST_ROUNDS || later < fmax(rounds, opening / 2))
        return;
    double extra = opening - round(later / rounds);
    if (extra <= series->warm_up || opening < 2 * later / rounds)
        return;
    series->warm_up = extra;
    series->launches = all - extra;
    series->mean_ms = (number(fields[TIMER_TOTAL]) - number(fields[TIMER_OPENING_TOTAL])) / 1e6 / later;
}

static void read_series(GArray *list, char **fields)
{
    gboolean other = g_str_equal(fields[TIMER_GRID], "0x0x0");
    Series series = {.name = text_intern(fields[TIMER_NAME]),
                     .grid = text_intern(other ? SHAPE_OTHER : fields[TIMER_GRID]),
                     .block = text_intern(other ? SHAPE_OTHER : fields[TIMER_BLOCK]),
                     .shared_bytes = (int)MIN(number(fields[TIMER_SHARED]), G_MAXINT / 2),
                     .registers = (int)MIN(number(fields[TIMER_REGISTERS]), G_MAXUINT16),
                     .launches = MAX(number(fields[TIMER_COUNT]), 1),
                     .first = number(fields[TIMER_FIRST]),
                     .last = number(fields[TIMER_LAST])};
    take_durations(&series, fields[TIMER_DURATIONS], number(fields[TIMER_TOTAL]) / 1e6);
    leave_out_opening(&series, fields);
    g_array_append_val(list, series);
}

/* Of mangled names: a template's argument 128 is `Li128E`. */
static gboolean differ_only_in_numbers(const char *a, const char *b)
{
    for (int same = 0; *a && *a == *b; same++) {
        gboolean is_number = same >= 1 && a[-1] == 'L' && g_ascii_islower(*a);
        a += 1 + (is_number ? strspn(a + 1, "0123456789") : 0);
        b += 1 + (is_number ? strspn(b + 1, "0123456789") : 0);
    }
    return !*a && !*b;
}

/* Whether two shapes of one kernel, or of one template, divide the same work into blocks of other sizes. */
static gboolean are_rivals(const Series *a, const Series *b)
{
    double block = shape_size(a->block), other = shape_size(b->block);
    if (block == other)
        return FALSE;
    gboolean same_threads =
        ABS(shape_size(a->grid) * block - shape_size(b->grid) * other) < MAX(block, other);
    if (a->name == b->name)
        return block > 0 && other > 0 &&
               (same_threads || (a->grid == b->grid && a->registers == b->registers));
    return same_threads && differ_only_in_numbers(a->name, b->name);
}

/* Tuning is a burst of launches that a rival outlasts, with more launches that are no slower. */
static gboolean was_tuning(const Series *series, const GArray *all)
{
    double count = series->launches + series->warm_up;
    for (guint i = 0; series->last - series->first < 3 * count && i < all->len; i++) {
        const Series *rival = &g_array_index(all, Series, i);
        if (rival->last > series->last && rival->launches >= 2 * count &&
            rival->median_ms <= WARM_UP_FACTOR * series->median_ms && are_rivals(series, rival))
            return TRUE;
    }
    return FALSE;
}

typedef struct {
    GArray *series;
    double began;
} Process;

static void refuse(TimedRun *run, const char *before, const char *detail, const char *after)
{
    run->problem = run->problem ?: g_strconcat(before, detail, after, NULL);
}

static Process read_process(TimedRun *run, const char *path)
{
    Process process = {g_array_new(FALSE, FALSE, sizeof(Series)), 0};
    g_autofree char *text = NULL;
    gboolean done = FALSE;
    g_file_get_contents(path, &text, NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
        g_auto(GStrv) fields = g_strsplit(line, "\t", TIMER_FIELDS);
        guint count = g_strv_length(fields);
        if (count == TIMER_FIELDS && g_str_equal(fields[0], TIMER_SERIES)) {
            read_series(process.series, fields);
        } else if (count == 3 && g_str_equal(fields[0], TIMER_DONE)) {
            done = TRUE;
            process.began = number(fields[1]);
            run->unfinished += number(fields[2]);
        } else if (count == 2 && g_str_equal(fields[0], TIMER_NO_CUPTI)) {
            refuse(
                run, "CUPTI did not start (", fields[1],
                "); `archproof add cupti=VERSION` fetches another, which must know this GPU and be no newer "
                "than the driver");
        } else if (count == 2 && g_str_equal(fields[0], TIMER_OTHER_CLIENT)) {
            g_clear_pointer(&run->problem, g_free);
            run->caused_by_timer = TRUE;
            refuse(
                run, "the program profiles itself, and CUPTI serves one client in a process", "",
                "; turn off its profiler, such as torch.profiler or nsys, or give --bench a command without");
        } else if (count == 2 && g_str_equal(fields[0], TIMER_DROPPED)) {
            refuse(run, "the records of ", fields[1],
                   " launches were dropped; have the command synchronise now and then, or time less of it");
        }
    }
    if (!done)
        refuse(run, "a process that launched kernels ended without its records", "",
               "; it must exit by itself before the command does, and not be killed or replaced by exec");
    return process;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    double left = ((const Process *)a)->began, right = ((const Process *)b)->began;
    return (left > right) - (left < right);
}

TimedRun *timer_read(const char *records)
{
    TimedRun *run = g_new0(TimedRun, 1);
    run->series = g_array_new(FALSE, FALSE, sizeof(Series));
    g_autoptr(GPtrArray) names = files_list(records);
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(Process));
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(records, names->pdata[i], NULL);
        Process process = read_process(run, path);
        g_array_append_val(processes, process);
    }
    g_array_sort(processes, compare_starts);
    double all = 0;
    for (guint i = 0; i < processes->len; i++) {
        double earlier = all;
        g_autoptr(GArray) list = g_array_index(processes, Process, i).series;
        for (guint j = 0; j < list->len; j++) {
            Series series = g_array_index(list, Series, j);
            all += series.launches + series.warm_up;
            if (was_tuning(&series, list)) {
                series.tuning = series.launches + series.warm_up;
                series.launches = series.warm_up = 0;
            }
            series.first += earlier;
            series.last += earlier;
            g_array_append_val(run->series, series);
        }
    }
    if (!run->series->len)
        refuse(run,
               run->unfinished ? "no kernel had ended when its process did; have it synchronise first"
                               : "the command launched no kernel; give --bench one that does",
               "", run->unfinished ? "" : ", and that keeps its environment and uses no profiler of its own");
    return run;
}

void timed_run_free(TimedRun *run)
{
    g_array_unref(run->series);
    g_free(run->problem);
    g_free(run);
}
