/* The formats for people: the verdict first, and then one file in full or several in brief. */
#include "base/text.h"
#include "cuda/dialect.h"
#include "document/file_rows.h"
#include "report/inspection.h"
#include "report/inspection_file.h"
#include "report/wording.h"

#define NO_VALUE "-"

typedef struct {
    Block *document;
    const Inspection *inspection;
    const Promise *promise;
    gsize shared; /* the length of the package or folder that all paths start with, which is said once */
} InspectionPage;

static const char *short_path(const InspectionPage *page, const Binary *binary)
{
    return binary ? binary->path + page->shared : NO_VALUE;
}

static const Check *check_at(const InspectionPage *page, guint i)
{
    return &g_array_index(page->inspection->checks, Check, i);
}

/* The GPUs that a file fails, from its first check on, for the reason `why` or with NULL for any. */
static TargetSet *failed_gpus(const InspectionPage *page, guint first, const char *why)
{
    TargetSet *gpus = target_set_new();
    for (guint i = first;
         i < page->inspection->checks->len && check_at(page, i)->binary == check_at(page, first)->binary;
         i++) {
        const Check *check = check_at(page, i);
        if (check->gpu && !check->met && (!why || strcmp(check->why, why) == 0))
            target_set_add(gpus, target_of_arch(check->gpu));
    }
    return gpus;
}

static void add_failures(const InspectionPage *page, Block *section)
{
    g_autoptr(FileRows) rows = file_rows_new();
    for (guint i = 0, first = 0; i < page->inspection->checks->len; i++) {
        const Check *check = check_at(page, i);
        first = check->binary == check_at(page, first)->binary ? first : i;
        if (check->met)
            continue;
        g_autoptr(TargetSet) failed = failed_gpus(page, first, check->why);
        if (!check->gpu) {
            file_rows_add(rows, short_path(page, check->binary), "%s\t%s", check->name, check->why);
        } else if (target_set_at(failed, 0).arch == check->gpu) {
            g_autoptr(TargetSet) all = coverage_gpus(check->binary, page->promise->gpus);
            g_autofree char *gpus = gpu_names(failed, all);
            file_rows_add(rows, short_path(page, check->binary), "loads on %s\t%s", gpus, check->why);
        }
    }
    Table *table = block_table(section, "l");
    table_row(table, "Failed check", "Why", "Files", NULL);
    file_rows_fill(rows, table, STYLE_BAD);
}

/* A group's targets accept all of it, which a kernel's name or `arch-specific` may not. */
static void add_failing_holes(const InspectionPage *page, Block *section)
{
    g_autoptr(GPtrArray) options = words_new();
    for (guint i = 1; i < page->inspection->checks->len; i++) {
        const Binary *binary = check_at(page, i)->binary;
        if (binary == check_at(page, i - 1)->binary)
            continue;
        g_autoptr(TargetSet) failed = failed_gpus(page, i, NULL);
        inspection_add_holes(section, binary, short_path(page, binary), page->promise, failed);
        for (guint j = 0; j < binary->groups->len; j++) {
            const FatbinGroup *group = binary->groups->pdata[j];
            g_autofree char *targets = arch_list_names(group->targets);
            if (*targets && inspection_hole_fails(binary, group, failed, page->promise))
                words_printf_once(options, strchr(targets, ' ') ? "--accept '%s'" : "--accept %s", targets);
        }
    }
    g_autofree char *line = words_join(" ", options);
    if (*line)
        block_paragraph(section, STYLE_PLAIN, "If those kernels never launch on those GPUs, add %s", line);
}

static char *describe_conditions(const Promise *promise)
{
    int driver = promise->conditions.driver;
    int branch = promise->driver_branch ? promise->driver_branch : facts_driver_of_cuda(driver);
    GString *text = g_string_new(NULL);
    if (driver == CUDA_PAST_TABLE)
        g_string_printf(text, " for driver %d, which is newer than any that archproof knows", branch);
    else if (branch)
        g_string_printf(text, " for driver %d (CUDA %s)", branch, facts_cuda_name(driver));
    else if (driver)
        g_string_printf(text, " for a CUDA %s driver", facts_cuda_name(driver));
    g_string_append(text, promise->conditions.no_jit ? " without the JIT" : "");
    return g_string_free(text, FALSE);
}

static void add_verdict(InspectionPage *page)
{
    const Inspection *inspection = page->inspection;
    g_autofree char *conditions = describe_conditions(page->promise);
    Block *section = page->document;
    if (inspection->unmet) {
        section = block_section(page->document, STYLE_BAD, "%u of %u checks failed%s", inspection->unmet,
                                inspection->checks->len, conditions);
        add_failures(page, section);
        add_failing_holes(page, section);
    } else if (inspection->checks->len > 1) {
        section = block_section(page->document, STYLE_GOOD, "All %u checks passed%s", inspection->checks->len,
                                conditions);
    } else if (*conditions) {
        section = block_section(page->document, STYLE_BOLD, "Judged%s", conditions);
    }
    for (guint i = 0; i < inspection->unopened->len; i++) {
        const Unopened *file = &g_array_index(inspection->unopened, Unopened, i);
        block_item(block_item(section, "Not opened: %s", file->path), "%s", file->why);
    }
    g_autofree char *excluded = page->promise->exclude ? g_strjoinv(", ", page->promise->exclude) : NULL;
    if (excluded)
        block_paragraph(section, STYLE_PLAIN, "Not checked: files that match %s.", excluded);
}

static int oldest_driver(const Binary *binary, const Promise *promise)
{
    g_autoptr(TargetSet) gpus = coverage_gpus(binary, promise->gpus);
    int oldest = 0;
    for (guint i = 0; i < gpus->len; i++) {
        int branch = coverage_oldest_driver(binary, target_set_at(gpus, i).arch, promise->conditions.no_jit);
        if (branch && (!oldest || branch < oldest))
            oldest = branch;
    }
    return oldest;
}

static void add_overview(const InspectionPage *page, Block *section, const GPtrArray *binaries)
{
    g_autoptr(FileRows) rows = file_rows_new();
    for (guint i = 0; i < binaries->len; i++) {
        const Binary *binary = binaries->pdata[i];
        g_autoptr(GString) columns = g_string_new(NULL);
        g_autofree char *doubtful = inspection_name_reached(binary, REACH_UNKNOWN, page->promise);
        for (const Reach *reach = (const Reach[]){REACH_CUBIN, REACH_JIT, REACH_PARTLY, REACH_NONE}; *reach;
             reach++) {
            g_autofree char *gpus = inspection_name_reached(binary, *reach, page->promise);
            g_string_append_printf(columns, "%s\t", *gpus ? gpus : NO_VALUE);
        }
        g_string_append_printf(columns, "%s\t",
                               binary->unknown ? "some code"
                               : *doubtful     ? doubtful
                                               : NO_VALUE);
        int branch = oldest_driver(binary, page->promise);
        file_rows_add(rows, short_path(page, binary), branch ? "%s%d" : "%s" NO_VALUE, columns->str, branch);
    }
    Table *table = block_table(section, "l");
    table_row(table, "Cubin", "JIT", "Partly", "Unknown", "Oldest driver", "Files", NULL);
    file_rows_fill(rows, table, STYLE_PLAIN);
}

static void add_without_code(InspectionPage *page, const GPtrArray *binaries)
{
    g_autoptr(FileRows) rows = file_rows_new();
    for (guint i = 0; i < binaries->len; i++) {
        const Binary *binary = binaries->pdata[i];
        g_autofree char *needs = words_join(", ", binary->needs);
        file_rows_add(rows, short_path(page, binary), "%s", *needs ? needs : "no CUDA library");
    }
    g_autofree char *count = wording_count(binaries->len, "file");
    Block *section = block_section(page->document, STYLE_BOLD, "%s without CUDA device code", count);
    Table *table = block_table(section, "l");
    table_row(table, "Needs", "Files", NULL);
    file_rows_fill(rows, table, STYLE_PLAIN);
}

static Block *page_new(const Inspection *inspection, gboolean verbose)
{
    InspectionPage page = {document_new(), inspection, inspection->promise,
                           binaries_shared_length(inspection->binaries)};
    g_autoptr(GPtrArray) with_code = g_ptr_array_new(), without = g_ptr_array_new();
    for (guint i = 0; i < inspection->binaries->len; i++) {
        Binary *binary = inspection->binaries->pdata[i];
        g_ptr_array_add(binary_may_have_code(binary) ? with_code : without, binary);
    }
    add_verdict(&page);
    Block *overview = NULL;
    if (with_code->len > 1) {
        const char *path = ((const Binary *)with_code->pdata[0])->path;
        overview = block_section(page.document, STYLE_BOLD, "%u files with device code%s%.*s%s",
                                 with_code->len, page.shared > 1 ? " in " : "", (int)MAX(page.shared, 1) - 1,
                                 path, verbose ? "" : " (--verbose shows each)");
        add_overview(&page, overview, with_code);
    }
    for (guint i = 0; i < with_code->len; i++) {
        const Binary *binary = with_code->pdata[i];
        if (verbose || with_code->len == 1)
            inspection_add_file(page.document, binary, verbose ? short_path(&page, binary) : binary->path,
                                page.promise);
        else if (!page.promise->gpus)
            inspection_add_holes(overview, binary, short_path(&page, binary), page.promise, NULL);
    }
    if (without->len > 0)
        add_without_code(&page, without);
    return page.document;
}

void inspection_write_table(const Inspection *inspection, FILE *out, InspectionStyle style)
{
    g_autoptr(Block) page = page_new(inspection, style.verbose);
    document_write_text(page, out, style.colour, 0);
}

void inspection_write_markdown(const Inspection *inspection, FILE *out, InspectionStyle style)
{
    g_autoptr(Block) page = page_new(inspection, style.verbose);
    document_write_markdown(page, out);
}
