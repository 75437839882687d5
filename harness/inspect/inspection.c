#include "inspect/inspection.h"

#include "base/error.h"
#include "base/regex.h"
#include "base/text.h"
#include "cuda/dialect.h"
#include "cuda/load.h"

gboolean promise_require(Promise *promise, const char *list, GError **error)
{
    if (!promise->gpus)
        promise->gpus = target_set_new();
    g_autofree char *text = g_strstrip(g_strdup(list));
    if (g_ascii_strcasecmp(text, gpu_name(FACTS_FUTURE_ARCH)) == 0) {
        target_set_add(promise->gpus, target_of_arch(FACTS_FUTURE_ARCH));
        return TRUE;
    }
    gboolean and_later = g_str_has_suffix(text, "+");
    if (and_later)
        text[strlen(text) - 1] = '\0';
    g_autoptr(TargetSet) targets = arch_list_parse_fixed("--require", text, error);
    if (!targets)
        return FALSE;
    int highest = 0;
    for (guint i = 0; i < targets->len; i++) {
        highest = target_set_at(targets, i).arch;
        target_set_add(promise->gpus, target_of_arch(highest));
    }
    if (and_later && (!promise->gpus_from || highest < promise->gpus_from))
        promise->gpus_from = highest;
    return TRUE;
}

gboolean promise_exact(Promise *promise, const char *list, GError **error)
{
    g_autoptr(TargetSet) targets = arch_list_parse_fixed("--exact", list, error);
    if (targets && !promise->exact)
        promise->exact = target_set_new();
    if (targets)
        target_set_add_all(promise->exact, targets);
    return targets != NULL;
}

gboolean promise_driver(Promise *promise, const char *version, GError **error)
{
    g_autofree char *text = g_strstrip(g_ascii_strdown(version, -1));
    int *driver = &promise->conditions.driver;
    *driver = 0;
    if (regex_matches(text, "^r?[1-9][0-9]{2}(\\.[0-9]+){0,2}$"))
        promise->driver_branch = (int)g_ascii_strtoull(text + (*text == 'r'), NULL, 10);
    else if (regex_matches(text, "^[12][0-9](\\.[0-9]+){0,2}$"))
        *driver = load_cuda_number(text);
    if (promise->driver_branch)
        *driver = promise->driver_branch > facts_newest_toolkit()->driver
                      ? CUDA_PAST_TABLE
                      : facts_cuda_of_driver(promise->driver_branch);
    return *driver >= facts_toolkits->cuda ||
           error_set(
               error, STATUS_INPUT,
               "--driver: `%s` is neither a driver from %d on, such as 580, nor the CUDA version that one "
               "knows, such as 13.0",
               version, facts_toolkits->driver);
}

void promise_clear(Promise *promise)
{
    g_clear_pointer(&promise->gpus, g_array_unref);
    g_clear_pointer(&promise->exact, g_array_unref);
    g_strfreev(promise->accept);
    g_strfreev(promise->exclude);
}

/* Takes `name` and `why`. */
static void add_check(Inspection *inspection, const Binary *binary, int gpu, char *name, gboolean met,
                      char *why)
{
    g_array_append_vals(inspection->checks, &(Check){binary, gpu, name, met, why}, 1);
    inspection->unmet += !met;
}

static void check_clear(gpointer check)
{
    g_free(((Check *)check)->name);
    g_free(((Check *)check)->why);
}

static void check_gpus(Inspection *inspection, const Binary *binary)
{
    const Promise *promise = inspection->promise;
    g_autoptr(TargetSet) gpus = coverage_gpus(binary, promise->gpus);
    for (guint i = 0; i < gpus->len; i++) {
        Target gpu = target_set_at(gpus, i);
        if (target_set_has(promise->gpus, gpu) || (promise->gpus_from && gpu.arch >= promise->gpus_from))
            add_check(inspection, binary, gpu.arch,
                      g_strconcat("loads on ", gpu_name(gpu.arch),
                                  gpu.arch == FACTS_FUTURE_ARCH ? " GPUs" : "", NULL),
                      coverage_reach(binary, gpu.arch, promise->conditions) >= REACH_JIT,
                      coverage_reason(binary, gpu.arch, promise->conditions));
    }
}

static void add_difference(GPtrArray *differences, const char *label, const TargetSet *set,
                           const TargetSet *other)
{
    g_autoptr(TargetSet) only = target_set_subtract(set, other);
    g_autofree char *names = arch_list_names(only);
    if (only->len > 0)
        words_printf(differences, "%s %s", label, names);
}

static void check_exact(Inspection *inspection, const Binary *binary)
{
    g_autoptr(TargetSet) targets = binary_targets(binary);
    g_autoptr(GPtrArray) differences = words_new();
    add_difference(differences, "lacks", inspection->promise->exact, targets);
    add_difference(differences, "also has", targets, inspection->promise->exact);
    add_check(inspection, binary, 0, g_strdup("has exactly the listed targets"), differences->len == 0,
              differences->len ? words_join("; ", differences) : arch_list_names(targets));
}

static void check_presence(Inspection *inspection, gboolean count_unknown)
{
    guint count = 0;
    for (guint i = 0; i < inspection->binaries->len; i++) {
        const Binary *binary = inspection->binaries->pdata[i];
        count += binary_has_code(binary) || (count_unknown && binary->unknown);
    }
    add_check(inspection, NULL, 0, g_strdup("there is device code"), count > 0,
              count ? g_strdup_printf("in %u of %u files", count, inspection->binaries->len)
                    : g_strdup("found no CUDA device code to judge"));
}

gboolean promise_accepts(const Promise *promise, const char *word)
{
    return text_list_has(promise->accept, word);
}

/* The CUDA that a wheel's name claims: 12010 for x-1.0+cu121-... or +torch2.4cu121, and 12 for +cu12.
 * `*length` gets that of the wheel's own path. 0 if the file is in no wheel that claims one. */
static int wheel_tag(const char *path, int *length)
{
    const GRegex *regex =
        regex_of("(?i)(?:\\+|%2B)[^-/!]*?cu(?:da)?(1[0-9])\\.?([0-9])?(?![0-9])[^/!]*\\.whl(?=!)");
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, path, 0, &match))
        return 0;
    g_autofree char *major = g_match_info_fetch(match, 1), *minor = g_match_info_fetch(match, 2);
    g_match_info_fetch_pos(match, 0, NULL, length);
    return minor && *minor ? load_cuda_number(major) + 10 * (*minor - '0') : load_cuda_number(major) / 1000;
}

/* Code with PTX shows the first toolkit that writes its ISA, and a file with no code only a major version. */
static gboolean fits_tag(const Binary *binary, int tag)
{
    const ToolkitFacts *claimed = facts_toolkit(tag);
    if (tag < 1000 || !binary_has_code(binary))
        return binary->toolkit / 1000 == (tag < 1000 ? tag : tag / 1000);
    return binary->toolkit == tag || (claimed && binary->toolkit == facts_cuda_of_ptx_isa(claimed->ptx_isa));
}

static gboolean needs_other_runtime(const Binary *binary, int tag)
{
    gboolean shared = FALSE;
    for (guint i = 0; i < binary->needs->len; i++)
        shared |= g_str_has_prefix(binary->needs->pdata[i], "libcudart.so.");
    return shared && binary->toolkit / 1000 != (tag < 1000 ? tag : tag / 1000);
}

/* A wheel is held to its newest file, since it may carry libraries that others built earlier, unless one of
 * those needs another CUDA's runtime. */
static void check_tags(Inspection *inspection)
{
    const GPtrArray *binaries = inspection->binaries;
    for (guint i = 0; i < binaries->len;) {
        const Binary *newest = binaries->pdata[i++];
        int length = 0, tag = wheel_tag(newest->path, &length);
        for (; tag && i < binaries->len; i++) {
            const Binary *binary = binaries->pdata[i];
            if (strncmp(binary->path, newest->path, (gsize)length + 1) != 0)
                break;
            if (!needs_other_runtime(newest, tag) &&
                (binary->toolkit > newest->toolkit || needs_other_runtime(binary, tag)))
                newest = binary;
        }
        if (!tag || !newest->toolkit)
            continue;
        g_autofree char *claim = tag < 1000 ? g_strdup_printf("%d", tag) : g_strdup(facts_cuda_name(tag));
        g_autofree char *seen = binary_has_code(newest) ? g_strdup(facts_cuda_name(newest->toolkit))
                                                        : g_strdup_printf("%d", newest->toolkit / 1000);
        gboolean fits = fits_tag(newest, tag);
        add_check(inspection, newest, 0, g_strdup("agrees with its wheel's CUDA tag"), fits,
                  g_strdup_printf("the wheel's name says CUDA %s, and it was built with %s%s", claim, seen,
                                  fits ? "" : "; `--accept " ACCEPT_TAG "` passes over it"));
    }
}

Inventory *promise_walk(const Promise *promise, char *const *paths, gboolean kernels, GError **error)
{
    return walk_paths(
        paths, &(WalkOptions){{promise->conditions, promise->accept, kernels}, promise->exclude}, error);
}

Inspection *inspection_new(char *const *paths, const Promise *promise, GError **error)
{
    g_autoptr(Inventory) inventory = promise_walk(promise, paths, FALSE, error);
    if (!inventory)
        return NULL;
    GPtrArray *binaries = g_ptr_array_ref(inventory->binaries);
    Inspection *inspection = g_new(Inspection, 1);
    *inspection = (Inspection){binaries, g_array_ref(inventory->unopened), promise,
                               g_array_new(FALSE, FALSE, sizeof(Check)), 0};
    g_array_set_clear_func(inspection->checks, check_clear);

    gboolean gate = promise->gpus || promise->exact;
    gboolean accept_unknown = promise_accepts(promise, ACCEPT_UNKNOWN);
    /* Accepted or not, code that is unknown cannot be all that a gate passes on. */
    check_presence(inspection, !gate || !accept_unknown);
    if (gate && inventory->unopened->len && !promise_accepts(promise, ACCEPT_UNOPENED))
        add_check(inspection, NULL, 0, g_strdup("every file was opened"), FALSE,
                  g_strdup_printf("not %s%s; `--exclude` or `--accept " ACCEPT_UNOPENED "` passes over that",
                                  g_array_index(inventory->unopened, Unopened, 0).path,
                                  inventory->unopened->len > 1 ? " and others" : ""));
    for (guint i = 0; i < binaries->len; i++) {
        const Binary *binary = binaries->pdata[i];
        if (promise->gpus && binary_has_code(binary))
            check_gpus(inspection, binary);
        if (promise->exact && binary_has_code(binary))
            check_exact(inspection, binary);
        if (gate && binary->unknown && !accept_unknown)
            add_check(inspection, binary, 0, g_strdup("shows all of its device code"), FALSE,
                      g_strconcat("unknown: ", binary->unknown,
                                  "; `--accept " ACCEPT_UNKNOWN "` passes over it", NULL));
    }
    if (!promise_accepts(promise, ACCEPT_TAG))
        check_tags(inspection);
    return inspection;
}

void inspection_free(Inspection *inspection)
{
    g_ptr_array_unref(inspection->binaries);
    g_array_unref(inspection->unopened);
    g_array_unref(inspection->checks);
    g_free(inspection);
}
