#include "matrix/shard.h"

#include <stdlib.h>

#include "matrix/subject.h"
#include "results/expect.h"

/* Something to deal out or to fill: a unit and its cost, or a shard and its load. */
typedef struct {
    guint index;
    gint64 size;
} Lot;

static int compare_lots(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    const Lot *left = a, *right = b;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return left->index < right->index ? -1 : left->index > right->index;
}

/* The dearest unit left goes to the shard with the least so far. */
void shard_keep(Selection *selection, guint index, guint count)
{
    GPtrArray *units = selection->units;
    gsize total = 0;
    g_autofree Unit **all = (Unit **)g_ptr_array_steal(units, &total);
    g_autofree Lot *costs = g_new(Lot, total + 1), *shards = g_new(Lot, total + 1);
    g_autofree gboolean *kept = g_new0(gboolean, total + 1);
    g_autoptr(GSequence) loads = g_sequence_new(NULL);
    for (guint i = 0; i < total; i++) {
        costs[i] = (Lot){i, -unit_cost(all[i])};
        shards[i] = (Lot){i + 1, 0};
        if (i < count)
            g_sequence_append(loads, &shards[i]);
    }
    qsort_r(costs, total, sizeof(Lot), compare_lots, NULL);
    for (guint i = 0; i < total; i++) {
        GSequenceIter *lightest = g_sequence_get_begin_iter(loads);
        Lot *shard = g_sequence_get(lightest);
        kept[costs[i].index] = shard->index == index;
        shard->size -= costs[i].size;
        g_sequence_sort_changed(lightest, compare_lots, NULL);
    }
    for (guint i = 0; i < total; i++)
        g_ptr_array_add(kept[i] ? units : selection->other_shards, all[i]);
}

typedef struct {
    Hash *hash;
    const char *root;
    GRegex *outside; /* the folders of an absolute path */
    Includes *includes;
    GHashTable *seen; /* subjects */
} Digesting;

/* Paths count by their place under the root, or else by their last name. */
static void hash_flags(const Digesting *digesting, char *const *flags)
{
    for (; *flags; flags++) {
        g_autoptr(GString) word = g_string_new(*flags);
        g_string_replace(word, digesting->root, ".", 0);
        g_autofree char *portable =
            g_regex_replace_literal(digesting->outside, word->str, -1, 0, "", 0, NULL);
        hash_text(digesting->hash, "flag", portable);
    }
}

static void hash_subject(const Digesting *digesting, const Subject *subject)
{
    for (guint i = 0; i < subject->sources->len; i++) {
        const Source *source = subject->sources->pdata[i];
        hash_text(digesting->hash, "source", source->name);
        hash_flags(digesting, source->flags);
    }
}

/* What is not given adds nothing, so that runs of earlier formats can be resumed. */
static void hash_project(Hash *hash, const Project *project)
{
    hash_text(hash, "build", project->build);
    hash_text(hash, "test", project->test);
    if (!(project->bench || project->preset || project->cmake || project->env || project->ships ||
          project->force_arch))
        return;
    hash_text(hash, "bench", project->bench);
    hash_text(hash, "preset", project->preset);
    hash_text(hash, "cmake", project->cmake);
    hash_words(hash, "env", project->env);
    hash_words(hash, "ships", project->ships);
    hash_text(hash, "forced", project->force_arch ? "arch" : NULL);
}

static void hash_unit(const Digesting *digesting, const Unit *unit)
{
    Cell cell = {.key[AXIS_KERNEL] = unit->name};
    toolchain_key(unit->toolchain, &cell);
    FOR_EACH_AXIS (axis, AXES_UNIT & ~AXES(AXIS_FLAGS) & ~(unit->toolchain->config ? 0 : AXES(AXIS_CONFIG)))
        hash_text(digesting->hash, "key", cell.key[axis]);
    hash_bytes(digesting->hash, "targets", unit->targets->data, unit->targets->len * sizeof(Target));
    hash_flags(digesting, unit->toolchain->flag_words);
    if (unit->project)
        hash_project(digesting->hash, unit->project);
    if (g_hash_table_add(digesting->seen, (gpointer)unit->subject))
        hash_subject(digesting, unit->subject);
    for (guint i = 0; i < unit->subject->sources->len; i++)
        includes_hash(digesting->includes, unit->subject->sources->pdata[i], unit->toolchain->flag_words,
                      digesting->root, digesting->hash);
}

Digest shard_digest(const Selection *selection, Includes *includes, const char *root)
{
    g_autoptr(Hash) hash = hash_new();
    g_autoptr(GRegex) outside = g_regex_new("(?:^(?:-[IL])?|[=,\"])\\K/[^,\"]*/", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Digesting digesting = {hash, root, outside, includes, seen};
    for (guint i = 0; i < selection->units->len; i++)
        hash_unit(&digesting, selection->units->pdata[i]);
    for (guint i = 0; i < selection->rules->len; i++) {
        const ExpectRule *rule = &g_array_index(selection->rules, ExpectRule, i);
        FOR_EACH_AXIS (axis, AXES_ALL) {
            gboolean in_format_1 = axis <= AXIS_GPU && axis != AXIS_CONFIG; /* whose runs can be resumed */
            if (in_format_1 || rule->pattern.axis[axis])
                hash_text(hash, in_format_1 ? "pattern" : axis_name(axis), rule->pattern.axis[axis]);
        }
        hash_text(hash, "outcome", outcome_name(rule->outcome));
    }
    if (selection->as || selection->drivers) {
        hash_words(hash, "as", selection->as);
        hash_words(hash, "drivers", selection->drivers);
    }
    if (selection->skip_statuses)
        hash_words(hash, "skip statuses", selection->skip_statuses);
    return hash_digest(hash);
}
