#include "compare/release_formats.h"

#include "base/text.h"
#include "document/file_rows.h"
#include "report/wording.h"

/* Unless asked, a page shows kernels that pass the gate only if they are few, and cuts those that fail. */
enum { FEW_KERNELS = 8, FAILING_KERNELS = 50 };

static const struct {
    const char *name, *words;
} kinds[CHANGE_COUNT] = {
    [CHANGE_GPU_LOST] = {"gpu-lost", "GPU lost"},
    [CHANGE_DRIVER_LOST] = {"driver-lost", "driver lost"},
    [CHANGE_TO_JIT] = {"to-jit", "now by JIT"},
    [CHANGE_GPU_GAINED] = {"gpu-gained", "GPU gained"},
    [CHANGE_DRIVER_GAINED] = {"driver-gained", "driver gained"},
    [CHANGE_TO_CUBIN] = {"to-cubin", "now a cubin"},
    [CHANGE_KERNEL] = {"kernel", "kernel"},
    [CHANGE_SIZE] = {"size", "size"},
};

static const ReleaseChange *change_at(const ReleaseComparison *comparison, guint i)
{
    return comparison->changes->pdata[i];
}

/* "5.0, 5.2 (Maxwell)". The generations are left out where they are many. */
static char *name_gpus(const ReleaseComparison *comparison, const TargetSet *gpus)
{
    g_autoptr(GPtrArray) generations = words_new();
    for (guint i = 0; i < gpus->len; i++) {
        const ArchFacts *facts = facts_arch(target_set_at(gpus, i).arch);
        words_add_once(generations, facts ? facts->generation : NULL);
    }
    g_autofree char *numbers = gpu_names(gpus, comparison->gpus), *names = words_join(", ", generations);
    return *names && generations->len <= 3 ? g_strdup_printf("%s (%s)", numbers, names)
                                           : g_steal_pointer(&numbers);
}

char *release_describe_failures(const ReleaseComparison *comparison)
{
    static const char *const leads[CHANGE_COUNT] = {[CHANGE_GPU_LOST] = "GPUs lost: ",
                                                    [CHANGE_DRIVER_LOST] = "drivers lost on ",
                                                    [CHANGE_KERNEL] = "kernels are worse on ",
                                                    [CHANGE_SIZE] = "the code grew past the threshold"};
    g_autoptr(GPtrArray) parts = words_new();
    for (ChangeKind kind = 0; kind < CHANGE_COUNT; kind++) {
        g_autoptr(TargetSet) gpus = target_set_new();
        gboolean fails = FALSE;
        for (guint i = 0; i < comparison->changes->len; i++) {
            const ReleaseChange *change = change_at(comparison, i);
            if (change->kind == kind && change->fails) {
                target_set_add_all(gpus, change->gpus);
                fails = TRUE;
            }
        }
        g_autofree char *names = name_gpus(comparison, gpus);
        if (fails)
            words_printf(parts, "%s%s", leads[kind], names);
    }
    return words_join("; ", parts);
}

static char *summarize(const ReleaseComparison *comparison)
{
    gboolean excused = FALSE;
    for (guint i = 0; i < comparison->changes->len; i++)
        excused |= change_at(comparison, i)->kind <= CHANGE_DRIVER_LOST ||
                   change_at(comparison, i)->worse & WORSE_EMPTIED;
    g_autofree char *text = release_describe_failures(comparison);
    if (comparison->failing)
        return g_strdup_printf("Regression. %c%s.", g_ascii_toupper(*text), text + 1);
    return g_strdup_printf("No regression: no %sGPU or driver is lost.", excused ? "required " : "");
}

void release_add_gpu_changes(const ReleaseComparison *comparison, Block *page)
{
    g_autoptr(FileRows) rows = file_rows_new();
    for (guint i = 0; i < comparison->changes->len; i++) {
        const ReleaseChange *change = change_at(comparison, i);
        if (change->kind == CHANGE_KERNEL)
            continue;
        g_autofree char *gpus = name_gpus(comparison, change->gpus);
        file_rows_add(rows, change->file, "%s%s\t%s\t%s", kinds[change->kind].words,
                      change->kind <= CHANGE_DRIVER_LOST && !change->fails ? " (not required)" : "", gpus,
                      change->detail);
    }
    if (!rows->len)
        return;
    Table *table = block_table(page, "l");
    table_row(table, "Change", "GPUs", "How", "Files", NULL);
    file_rows_fill(rows, table, STYLE_BOLD);
}

static void add_kernel_changes(const ReleaseComparison *comparison, Block *page, gboolean verbose)
{
    guint total = 0;
    for (guint i = 0; i < comparison->changes->len; i++)
        total += change_at(comparison, i)->kind == CHANGE_KERNEL;
    g_autoptr(FileRows) rows = file_rows_new();
    g_autoptr(GHashTable) hidden = g_hash_table_new(NULL, NULL), failing = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) smaller = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < comparison->changes->len; i++) {
        const ReleaseChange *change = change_at(comparison, i);
        if (change->kind != CHANGE_KERNEL)
            continue;
        if (verbose || total <= FEW_KERNELS || (change->fails && rows->len < FAILING_KERNELS)) {
            g_autofree char *gpus = gpu_names(change->gpus, comparison->gpus);
            file_rows_add(rows, change->file, "%s\t%s\t%s%s", change->kernel, gpus, change->detail,
                          change->fails ? " (fails)" : "");
            continue;
        }
        g_hash_table_add(hidden, (gpointer)change->kernel);
        if (change->fails)
            g_hash_table_add(failing, (gpointer)change->kernel);
        if (change->worse & WORSE_BLOCK)
            g_hash_table_add(smaller, (gpointer)change->kernel);
    }
    if (rows->len) {
        Table *table = block_table(page, "l");
        table_row(table, "Kernel", "GPUs", "How", "Files", NULL);
        file_rows_fill(rows, table, STYLE_PLAIN);
    }
    if (g_hash_table_size(hidden))
        block_item(
            page,
            "Changed kernels that only --verbose lists: %u, of which %u fail and %u allow a smaller block.",
            g_hash_table_size(hidden), g_hash_table_size(failing), g_hash_table_size(smaller));
}

static char *describe_sizes(const char *what, const guint64 bytes[2])
{
    g_autofree char *before = wording_size(bytes[0]), *after = wording_size(bytes[1]);
    return g_strdup_printf("%s: %s -> %s (%+.0f%%).", what, before, after,
                           100 * ((double)bytes[1] / (double)MAX(bytes[0], 1) - 1));
}

static Block *page_new(const ReleaseComparison *comparison, gboolean verbose)
{
    Block *page = document_new();
    g_autofree char *summary = summarize(comparison);
    Block *section = block_section(page, comparison->failing ? STYLE_BAD : STYLE_GOOD, "%s", summary);
    release_add_gpu_changes(comparison, section);
    add_kernel_changes(comparison, section, verbose);
    g_autofree char *code = describe_sizes("Device code", comparison->code_bytes),
                    *file = describe_sizes("File", comparison->file_bytes);
    g_autofree char *sizes =
        g_strjoin(" ", code, comparison->file_bytes[0] && comparison->file_bytes[1] ? file : NULL, NULL);
    block_item(section, "%s", sizes);
    block_items(section, comparison->notes);
    return page;
}

static void write_table(const ReleaseComparison *comparison, FILE *out, InspectionStyle style)
{
    g_autoptr(Block) page = page_new(comparison, style.verbose);
    document_write_text(page, out, style.colour, 0);
}

static void write_markdown(const ReleaseComparison *comparison, FILE *out, InspectionStyle style)
{
    g_autoptr(Block) page = page_new(comparison, style.verbose);
    document_write_markdown(page, out);
}

void release_write_tap_changes(const ReleaseComparison *comparison, TapWriter *tap, const char *lead)
{
    for (guint i = 0; i < comparison->changes->len; i++) {
        const ReleaseChange *change = change_at(comparison, i);
        g_autofree char *gpus = gpu_names(change->gpus, comparison->gpus);
        g_autofree char *text = g_strdup_printf("%s%s: %s%s%s: %s", lead, change->file,
                                                change->kernel ? change->kernel : kinds[change->kind].words,
                                                *gpus ? " on " : "", gpus, change->detail);
        if (!change->fails && (change->kind <= CHANGE_DRIVER_LOST || change->worse))
            tap_skip(tap, text, "not required");
        else
            tap_test(tap, !change->fails, text);
    }
}

static void write_tap(const ReleaseComparison *comparison, FILE *out, InspectionStyle style G_GNUC_UNUSED)
{
    TapWriter tap = tap_begin(out);
    g_autofree char *summary = summarize(comparison);
    tap_test(&tap, !comparison->failing, summary);
    release_write_tap_changes(comparison, &tap, "");
    for (guint i = 0; i < comparison->notes->len; i++)
        tap_comment(&tap, comparison->notes->pdata[i]);
    tap_end(&tap);
}

static json_t *sizes_json(const guint64 bytes[2])
{
    return json_pack("{sI sI}", "old", (json_int_t)bytes[0], "new", (json_int_t)bytes[1]);
}

json_t *release_change_to_json(const ReleaseChange *change)
{
    json_t *gpus = json_array();
    for (guint i = 0; i < change->gpus->len; i++)
        json_array_append_new(gpus, json_text(gpu_name(target_set_at(change->gpus, i).arch)));
    return json_pack("{ss sb so so so so}", "change", kinds[change->kind].name, "regression", change->fails,
                     "file", json_text(change->file), "kernel", json_text(change->kernel), "gpus", gpus,
                     "detail", json_text(change->detail));
}

static void write_json(const ReleaseComparison *comparison, FILE *out, InspectionStyle style G_GNUC_UNUSED)
{
    g_autoptr(json_t) head =
        json_pack("{si si so so so}", "status", comparison->failing > 0, "regressions", comparison->failing,
                  "code_bytes", sizes_json(comparison->code_bytes), "file_bytes",
                  sizes_json(comparison->file_bytes), "notes", json_words(words_strv(comparison->notes)));
    fputc('{', out);
    json_dumpf(head, out, JSON_COMPACT | JSON_EMBED);
    fputs(",\"changes\":[", out);
    for (guint i = 0; i < comparison->changes->len; i++) {
        g_autoptr(json_t) record = release_change_to_json(change_at(comparison, i));
        fputs(i ? ",\n" : "\n", out);
        json_dumpf(record, out, JSON_COMPACT);
    }
    fputs("\n]}\n", out);
}

ReleasesWriter releases_writer(const char *format, GError **error)
{
    static const struct {
        const char *name;
        ReleasesWriter write;
    } formats[] = {
        {"table", write_table}, {"markdown", write_markdown}, {"json", write_json}, {"tap", write_tap}};
    int index = TEXT_CHOOSE("format", format, formats, error);
    return index < 0 ? NULL : formats[index].write;
}
