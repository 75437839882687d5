/* A command is loops of kernels that are launched in step. A shape that both sides launch in a loop tells how
 * many more rounds the later side made, and the rest of that loop is scaled by it. */
#include "results/same_work.h"

#include <math.h>

/* Launches out of step by less are warm-up, or the end of a fixed time. */
#define OUT_OF_STEP 1.25

typedef struct {
    double rounds; /* the fewest launches of any of its shapes */
    gboolean count_varies, has_match;
    /* The rest is of the later side. */
    int earlier;  /* the loop that it stands for */
    double scale; /* its rounds for each of that one's */
    double doubt; /* of that figure, to choose among its shapes' */
} Loop;

typedef struct {
    KernelWork all;
    double before_launches, after_launches;
    Work matched; /* its shapes that both have, at the earlier counts */
    gboolean lost_shape, new_shape;
    double saved_ms; /* by its shapes that are gone, new or out of step */
    int loop;        /* the earlier side's that has most of its time */
    double loop_ms;
} MatchedKernel;

typedef struct {
    const Workload *before, *after;
    GHashTable *kernels; /* a name to its MatchedKernel */
    GHashTable *saved;   /* a loop of the earlier side to the sum of `saved_ms` there */
    Work whole;
    gboolean partial;
    Work left_out; /* for that reason */
} Match;

static guint hash_shape(gconstpointer data)
{
    const Shape *shape = data;
    return g_direct_hash(shape->kernel) ^ 3 * g_direct_hash(shape->grid) ^ 7 * g_direct_hash(shape->block);
}

static gboolean shapes_equal(gconstpointer a, gconstpointer b)
{
    const Shape *left = a, *right = b;
    return left->kernel == right->kernel && left->grid == right->grid && left->block == right->block;
}

static GHashTable *index_shapes(const Workload *workload)
{
    GHashTable *shapes = g_hash_table_new(hash_shape, shapes_equal);
    for (guint i = 0; i < workload->count; i++)
        g_hash_table_add(shapes, (gpointer)&workload->shapes[i]);
    return shapes;
}

/* There are never more loops than shapes. */
static int loop_of(const Workload *workload, const Shape *shape)
{
    return (guint)shape->loop <= workload->count ? shape->loop : 0;
}

static Loop *find_loops(const Workload *workload, GHashTable *others)
{
    Loop *loops = g_new0(Loop, workload->count + 1);
    for (const Shape *shape = workload->shapes; shape < workload->shapes + workload->count; shape++) {
        Loop *loop = &loops[loop_of(workload, shape)];
        loop->rounds = loop->rounds > 0 ? MIN(loop->rounds, shape->launches) : shape->launches;
        loop->count_varies |= shape->count_varies;
        loop->has_match |= g_hash_table_contains(others, shape);
        loop->scale = 1;
        loop->doubt = INFINITY;
    }
    return loops;
}

/* The best witness has the same machine code, and agrees with the loops' rounds. */
static void scale_by_shapes(const Match *match, GHashTable *before, const Loop *old_loops, Loop *loops)
{
    for (const Shape *shape = match->after->shapes; shape < match->after->shapes + match->after->count;
         shape++) {
        const Shape *old = g_hash_table_lookup(before, shape);
        int own = loop_of(match->after, shape), earlier = old ? loop_of(match->before, old) : 0;
        if (!old || !own)
            continue;
        double scale = shape->launches / old->launches;
        double doubt = fabs(log(scale * old_loops[earlier].rounds / loops[own].rounds)) +
                       (shape->code && shape->code == old->code ? 0 : 100);
        if (doubt < loops[own].doubt)
            loops[own] = (Loop){loops[own].rounds, loops[own].count_varies, TRUE, earlier, scale, doubt};
    }
}

static GArray *list_unmatched(const Loop *loops, guint count)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 1; i <= (int)count; i++)
        if (loops[i].rounds > 0 && !loops[i].has_match)
            g_array_append_val(list, i);
    return list;
}

/* Loops with no shape in common go together in their order. A steady count that has changed by a plain
 * factor, such as 2 or 1.5, is the same work in other parts. Any other is that of a loop that runs for a
 * fixed time. */
static void scale_by_rounds(const Match *match, const Loop *old_loops, Loop *loops)
{
    g_autoptr(GArray) old = list_unmatched(old_loops, match->before->count),
                      own = list_unmatched(loops, match->after->count);
    for (guint i = 0; old->len == own->len && i < own->len; i++) {
        Loop *loop = &loops[g_array_index(own, int, i)];
        loop->earlier = g_array_index(old, int, i);
        double scale = loop->rounds / old_loops[loop->earlier].rounds, halves = 2 * fmax(scale, 1 / scale);
        gboolean plain = halves > 2.5 && fabs(halves / round(halves) - 1) < 0.02;
        if (!plain || loop->count_varies || old_loops[loop->earlier].count_varies)
            loop->scale = scale;
    }
}

static gpointer entry(GHashTable *table, gconstpointer key, gsize size)
{
    if (!g_hash_table_contains(table, key))
        g_hash_table_insert(table, (gpointer)key, g_malloc0(size));
    return g_hash_table_lookup(table, key);
}

/* Either shape may be NULL. `launches` are the later one's, scaled. */
static void add(Match *match, const Shape *before, const Shape *after, double launches, int loop)
{
    if (match->partial && (!before || !after)) {
        match->left_out.before_ms += before ? before->launches * before->mean_ms : 0;
        match->left_out.after_ms += after ? launches * after->mean_ms : 0;
        return;
    }
    const char *name = before ? before->kernel : after->kernel;
    MatchedKernel *kernel = entry(match->kernels, name, sizeof *kernel);
    double was = before ? before->launches : 0;
    gboolean in_step = before && after &&
                       (match->partial || fmax(launches / was, was / launches) < OUT_OF_STEP ||
                        (fmin(launches, was) > 2 && fabs(launches - was) <= 1));
    launches = in_step ? was : launches;
    double before_ms = before ? was * before->mean_ms : 0, after_ms = after ? launches * after->mean_ms : 0;
    kernel->all.kernel = name;
    kernel->all.work.before_ms += before_ms;
    kernel->all.work.after_ms += after_ms;
    kernel->before_launches += was;
    kernel->after_launches += launches;
    kernel->all.work.launches =
        kernel->before_launches > 0 ? kernel->after_launches / kernel->before_launches : 0;
    kernel->lost_shape |= !after;
    kernel->new_shape |= !before;
    if (before && after) {
        kernel->matched.before_ms += before_ms;
        kernel->matched.after_ms += was * after->mean_ms;
        kernel->matched.launches += was;
    }
    if (!in_step) {
        kernel->saved_ms += before_ms - after_ms;
        *(double *)entry(match->saved, GINT_TO_POINTER(loop), sizeof(double)) += before_ms - after_ms;
    }
    kernel->loop = before_ms > kernel->loop_ms ? loop : kernel->loop;
    kernel->loop_ms = MAX(before_ms, kernel->loop_ms);
    match->whole.before_ms += before_ms;
    match->whole.after_ms += after_ms;
}

static void fill(Match *match)
{
    g_autoptr(GHashTable) before = index_shapes(match->before), after = index_shapes(match->after);
    g_autofree Loop *old_loops = find_loops(match->before, after), *loops = find_loops(match->after, before);
    scale_by_shapes(match, before, old_loops, loops);
    scale_by_rounds(match, old_loops, loops);
    g_autofree gboolean *goes_on = g_new0(gboolean, match->before->count + 1);
    for (const Shape *shape = match->after->shapes; shape < match->after->shapes + match->after->count;
         shape++) {
        const Loop *loop = &loops[loop_of(match->after, shape)];
        goes_on[loop->earlier] = TRUE;
        add(match, g_hash_table_lookup(before, shape), shape, shape->launches / loop->scale, loop->earlier);
    }
    for (const Shape *shape = match->before->shapes; shape < match->before->shapes + match->before->count;
         shape++) {
        int loop = loop_of(match->before, shape);
        if (!g_hash_table_contains(after, shape))
            add(match, shape, NULL, 0, goes_on[loop] ? loop : 0);
    }
}

gboolean same_work_is_partial(const Cell *before, const Cell *after)
{
    const Workload *was = before->bench.workload, *is = after->bench.workload;
    return was && is && was->tests && is->tests && was->tests != is->tests;
}

/* Workloads last as long as the process, and each of their kernels asks for the same match. */
static const Match *match_of(const Cell *before, const Cell *after)
{
    static GHashTable *known;
    const Workload *both[] = {before->bench.workload, after->bench.workload};
    if (!both[0] || !both[1] || !both[0]->count || !both[1]->count)
        return NULL;
    known = known ?: g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GBytes) key = g_bytes_new(both, sizeof both);
    Match *match = g_hash_table_lookup(known, key);
    if (!match) {
        match = g_new(Match, 1);
        *match = (Match){both[0],
                         both[1],
                         g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL),
                         {0, 0, 1},
                         .partial = same_work_is_partial(before, after)};
        fill(match);
        g_hash_table_insert(known, g_steal_pointer(&key), match);
    }
    return match;
}

gboolean same_work_may_hide(const Cell *before, const Cell *after, double threshold)
{
    const Match *match = match_of(before, after);
    if (!match || !match->partial)
        return FALSE;
    double kept = match->whole.before_ms, gone = match->left_out.before_ms;
    return kept <= 0 || (gone > 0 && match->left_out.after_ms - gone > threshold * (kept + gone));
}

/* Of two ratios, the one nearer to 1; or 1 if they point different ways. */
static double lesser_change(double a, double b)
{
    return a > 1 && b > 1 ? fmin(a, b) : a < 1 && b < 1 ? fmax(a, b) : 1;
}

Work same_work(const Cell *before, const Cell *after)
{
    const Match *match = match_of(before, after);
    if (!match || before->kind == KIND_BENCH)
        return match ? match->whole : (Work){0};
    const MatchedKernel *kernel = g_hash_table_lookup(match->kernels, before->key[AXIS_KERNEL]);
    if (!kernel || kernel->all.work.before_ms <= 0 || kernel->all.work.after_ms <= 0)
        return (Work){0};
    Work all = kernel->all.work;
    double ratio = all.after_ms / all.before_ms, each_ms = all.before_ms / kernel->before_launches;
    /* A size that is only added or dropped says nothing of the others. Fewer launches that each do more are
     * no slower, and more of the same count through the whole. */
    if (!(kernel->lost_shape && kernel->new_shape) && kernel->matched.before_ms > 0) {
        double matched = kernel->matched.after_ms / kernel->matched.before_ms;
        ratio = kernel->lost_shape || kernel->new_shape ? matched : lesser_change(matched, ratio);
        each_ms = kernel->matched.before_ms / kernel->matched.launches;
    }
    const double *saved = g_hash_table_lookup(match->saved, GINT_TO_POINTER(kernel->loop));
    double taken_over = saved ? fmax(*saved - kernel->saved_ms, 0) / all.before_ms : 0;
    return (Work){each_ms, each_ms * (ratio > 1 ? fmax(ratio - taken_over, 1) : ratio), all.launches};
}

static int compare_differences(gconstpointer a, gconstpointer b)
{
    const KernelWork *left = a, *right = b;
    double more =
        fabs(right->work.after_ms - right->work.before_ms) - fabs(left->work.after_ms - left->work.before_ms);
    return more > 0 ? 1 : more < 0 ? -1 : strcmp(left->kernel, right->kernel);
}

GArray *same_work_by_kernel(const Cell *before, const Cell *after)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(KernelWork));
    const Match *match = match_of(before, after);
    g_autoptr(GList) kernels = match ? g_hash_table_get_values(match->kernels) : NULL;
    for (const GList *at = kernels; at; at = at->next)
        g_array_append_val(list, ((const MatchedKernel *)at->data)->all);
    g_array_sort(list, compare_differences);
    return list;
}
