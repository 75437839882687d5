#include "pretend/judge.h"

#include <string.h>

#include "causes/cause.h"
#include "inspect/kernel_name.h"

#define PROBE_KERNEL "archproof_probe" /* of the kernel header, which is none of the user's work */
#define WARNINGS_LIMIT 5               /* of one kind */

static const TraceRecord *first(const Judged *judged, TraceType type)
{
    return trace_find(judged->records, type);
}

static gboolean is_launch(const TraceRecord *record, Origin origin)
{
    return record->type == TRACE_LAUNCH && record->origin == origin && !strstr(record->kernel, PROBE_KERNEL);
}

static gboolean launched(const Judged *judged, Origin origin)
{
    for (guint i = 0; i < judged->records->len; i++)
        if (is_launch(judged->records->pdata[i], origin))
            return TRUE;
    return FALSE;
}

/* The first call that was refused, of the project's own code. One for want of an image comes first. */
static const TraceRecord *refusal(const Judged *judged)
{
    static const TraceType types[] = {TRACE_NO_IMAGE, TRACE_REFUSED, TRACE_OVER_LIMIT};
    for (gsize i = 0; i < G_N_ELEMENTS(types); i++) {
        for (guint j = 0; j < judged->records->len; j++) {
            const TraceRecord *record = judged->records->pdata[j];
            if (record->type == types[i] && record->origin == ORIGIN_OWN)
                return record;
        }
    }
    return NULL;
}

/* A program that loads code itself also sees a refusal, and answers for it. */
static const TraceRecord *refused_image(const Judged *judged)
{
    for (guint i = 0; i < judged->records->len; i++) {
        const TraceRecord *record = judged->records->pdata[i];
        if ((record->type == TRACE_NO_IMAGE || record->type == TRACE_UNUSED_IMAGE) && record->from_runtime)
            return record;
    }
    return NULL;
}

static const TraceRecord *unread_fault(const Judged *judged)
{
    return first(judged, TRACE_UNREAD_FAULT)
               ?: first(judged, TRACE_FAULT) ? NULL
                                             : first(judged, TRACE_MET_FAULT);
}

/* Interned. */
static const char *describe(const Judged *judged, const TraceRecord *record)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (record->type == TRACE_OVER_LIMIT)
        g_string_printf(text, "over the limit of %s: ",
                        platform_as_name(judged->platform) ?: judged->platform->gpu->name);
    else if (record->type == TRACE_REFUSED)
        g_string_assign(text, "a launch was refused: ");
    else if (trace_is_fault(record))
        g_string_assign(text, "the GPU faulted: ");
    g_autofree char *kernel =
        *record->text == ' ' || *record->text == ',' ? kernel_name(record->kernel, FALSE) : NULL;
    g_string_append_printf(text, "%s%s", kernel ?: "", record->text);
    return text_intern(text->str);
}

static void fail(const Judged *judged, Outcome outcome, const TraceRecord *record, Cell *cell)
{
    if (cell->outcome == OUTCOME_PASSED)
        cell->diagnostic = text_intern(
            judged->kind == JUDGED_PROGRAM ? "the program exited with status 0"
            : outcome == OUTCOME_CRASHED   ? "the test passed, and never asked how its kernels had ended"
                                         : "the test passed without launching any of the project's kernels");
    cell->outcome = outcome;
    cell->stage = outcome == OUTCOME_NO_LOAD ? STAGE_LOAD : STAGE_RUN;
    cell->cuda_error = outcome == OUTCOME_WRONG ? 0 : record->result;
}

/* The failures that a program or a test did not notice. */
static void find_failure(const Judged *judged, Cell *cell)
{
    gboolean program = judged->kind == JUDGED_PROGRAM;
    const TraceRecord *image = program ? refused_image(judged) : NULL;
    const TraceRecord *fault = unread_fault(judged) ?: program ? first(judged, TRACE_FAULT) : NULL;
    const TraceRecord *refused = program ? first(judged, TRACE_REFUSED)
                                 : judged->launches_natively && !launched(judged, ORIGIN_OWN)
                                     ? refusal(judged)
                                     : NULL;
    if (image)
        fail(judged, OUTCOME_NO_LOAD, image, cell);
    else if (cell->outcome != OUTCOME_PASSED || !(program || judged->kind == JUDGED_TEST))
        return;
    else if (fault)
        fail(judged, OUTCOME_CRASHED, fault, cell);
    else if (refused)
        fail(judged, refused->type == TRACE_NO_IMAGE ? OUTCOME_NO_LOAD : OUTCOME_WRONG, refused, cell);
}

static void explain_failure(const Judged *judged, Cell *cell)
{
    const TraceRecord *image = first(judged, TRACE_NO_IMAGE)
                                   ?: judged->kind == JUDGED_TEST ? NULL
                                                                  : first(judged, TRACE_UNUSED_IMAGE);
    const TraceRecord *causes[] = {unread_fault(judged) ?: first(judged, TRACE_FAULT),
                                   first(judged, TRACE_REFUSED), first(judged, TRACE_OVER_LIMIT), image};
    for (gsize i = 0; i < G_N_ELEMENTS(causes); i++) {
        g_autofree char *text =
            causes[i] ? g_strjoin("\n", describe(judged, causes[i]), cell->diagnostic, NULL) : NULL;
        cell->diagnostic = text_intern(text) ?: cell->diagnostic;
    }
    cell->over_limit = first(judged, TRACE_OVER_LIMIT) && !image;
}

void judge_withdraw(Cell *cell, Reason reason, const char *sentence)
{
    cell->outcome = OUTCOME_BUILT;
    cell_set_reason(cell, reason, sentence);
    cell->diagnostic = NULL;
    cell->errors = NULL;
    cell->stage = STAGE_NONE;
    cell->cuda_error = cell->ran_arch = 0;
    cell->check_can_fail = cell->over_limit = FALSE;
}

/* Returns TRUE. */
static gboolean doubt(Cell *cell, const char *sentence)
{
    judge_withdraw(cell, outcome_is_failure(cell->outcome) ? REASON_FAILED_IN_DOUBT : REASON_PASSED_IN_DOUBT,
                   sentence);
    return TRUE;
}

/* Whether it has lost its verdict to a flaw in the pretence or in the trace. */
static gboolean weigh_doubts(const Judged *judged, Cell *cell)
{
    gboolean failed = outcome_is_failure(cell->outcome),
             idle = !launched(judged, ORIGIN_OWN) && !refusal(judged);
    int waiting = 0;
    for (guint i = 0; i < judged->records->len; i++) {
        TraceType type = ((const TraceRecord *)judged->records->pdata[i])->type;
        waiting += (type == TRACE_SWAP_STARTED) - (type == TRACE_SWAP_ENDED);
    }
    if (judged->lost && (judged->platform->as || !failed))
        return doubt(cell, "the record of its launches could not be written");
    const TraceRecord *flaw = first(judged, TRACE_GPU_LACKS)
                                  ?: first(judged, TRACE_INCOMPLETE)
                                  ?: failed || !first(judged, TRACE_LAUNCH) ? first(judged, TRACE_DOUBT) : NULL;
    flaw = flaw ?: failed && idle ? judged->legacy : NULL;
    if (flaw && flaw->type == TRACE_GPU_LACKS) {
        judge_withdraw(cell, REASON_REAL_GPU_LACKS, describe(judged, flaw));
        return TRUE;
    }
    /* Its check never began, so there is no failure to be in doubt of. */
    if (flaw && judged->kind == JUDGED_KERNEL && cell->outcome == OUTCOME_NO_LOAD) {
        judge_withdraw(cell, REASON_OTHER, describe(judged, flaw));
        return TRUE;
    }
    if (flaw)
        return doubt(cell, describe(judged, flaw));
    return failed && waiting > 0 &&
           doubt(cell,
                 "it ended while its code was being assembled for the real GPU; try a longer --timeout");
}

/* One that runs within a test refuses before any launch. */
static gboolean was_refused_by_compiler(const Cell *cell)
{
    Cause cause = cause_provisional(cell);
    return cause == CAUSE_NEEDS_ARCH || cause == CAUSE_RESOURCE_LIMIT;
}

/* A library that is no framework's has left a doubt, which says how it could get a verdict. Interned. */
static const char *why_native(const Judged *judged)
{
    const char *advice = NULL;
    for (guint i = 0; i < judged->records->len; i++) {
        const TraceRecord *record = judged->records->pdata[i];
        advice = record->type == TRACE_DOUBT && record->origin == ORIGIN_THIRD_PARTY ? record->text : advice;
    }
    g_autofree char *text =
        g_strjoin(": ", "its work was all in other people's code, which runs natively", advice, NULL);
    return text_intern(text);
}

/* An outcome stands only on the project's own kernels, or natively on anyone's. */
static void weigh_launches(const Judged *judged, Cell *cell)
{
    gboolean failed = outcome_is_failure(cell->outcome), other = platform_is_other_gpu(judged->platform);
    const TraceRecord *earlier = first(judged, TRACE_EARLIER_FAULT);
    if (launched(judged, ORIGIN_OWN) || (judged->kind == JUDGED_KERNEL && !other))
        return;
    if (failed && (refusal(judged) || first(judged, TRACE_REFUSED) || refused_image(judged)) && !earlier)
        return;
    if (earlier) {
        judge_withdraw(cell, REASON_EARLIER_FAULT, describe(judged, earlier));
    } else if (launched(judged, ORIGIN_THIRD_PARTY)) {
        if (other && !failed)
            judge_withdraw(cell, REASON_NATIVE_CODE, why_native(judged));
    } else if (launched(judged, ORIGIN_LIBRARY)) {
        if (other && !(failed && was_refused_by_compiler(cell)))
            judge_withdraw(cell, failed ? REASON_FAILED_IN_DOUBT : REASON_NATIVE_CODE,
                           reason_sentence(REASON_NATIVE_CODE));
    } else if (!failed) {
        judge_withdraw(cell, REASON_NO_LAUNCH, NULL);
    }
}

gboolean judge_doubted(const Cell *cell)
{
    return cell->outcome == OUTCOME_BUILT &&
           (cell->reason_code == REASON_REAL_GPU_LACKS || cell->reason_code == REASON_PASSED_IN_DOUBT ||
            cell->reason_code == REASON_FAILED_IN_DOUBT);
}

gboolean judge_is_unsure(const Judged *judged, const Cell *cell)
{
    if (!outcome_is_failure(cell->outcome) || cell->outcome == OUTCOME_TIMEOUT)
        return cell->outcome == OUTCOME_TIMEOUT || cell->reason_code == REASON_FAILED_IN_DOUBT ||
               (cell->reason_code == REASON_NO_LAUNCH && judged->launches_natively);
    gboolean by_compiler = !cell->over_limit && was_refused_by_compiler(cell), by_archproof = FALSE;
    for (guint i = 0; i < judged->records->len; i++) {
        const TraceRecord *record = judged->records->pdata[i];
        if (record->origin == ORIGIN_OWN &&
            (record->type == TRACE_OVER_LIMIT || record->type == TRACE_NO_IMAGE))
            by_archproof = TRUE;
        else if (is_launch(record, ORIGIN_OWN))
            by_archproof = FALSE;
    }
    return !by_compiler && !by_archproof;
}

static void warn(const Judged *judged, Cell *cell)
{
    static const TraceType types[] = {TRACE_NO_IMAGE, TRACE_UNUSED_IMAGE, TRACE_OVER_LIMIT, TRACE_REFUSED,
                                      TRACE_FAULT,    TRACE_UNREAD_FAULT, TRACE_UNFINISHED, TRACE_CAVEAT};
    for (gsize i = 0; i < G_N_ELEMENTS(types); i++) {
        g_autoptr(GPtrArray) told = words_new();
        for (guint j = 0; j < judged->records->len && told->len < WARNINGS_LIMIT; j++) {
            const TraceRecord *record = judged->records->pdata[j];
            /* The runtime brings an image in whichever test first needs the runtime. */
            if (record->type == types[i] && (record->type != TRACE_UNUSED_IMAGE || cell->kind != KIND_TEST))
                words_add_once(told, describe(judged, record));
        }
        for (guint j = 0; j < told->len; j++)
            if (!cell->diagnostic || !strstr(cell->diagnostic, told->pdata[j]))
                cell_warn(cell, told->pdata[j]);
    }
}

void judge_cell(const Judged *judged, Cell *cell)
{
    if (cell->outcome != OUTCOME_BUILT) {
        find_failure(judged, cell);
        if (outcome_is_failure(cell->outcome))
            explain_failure(judged, cell);
        if (judged->kind != JUDGED_LIBRARY_KERNEL && !weigh_doubts(judged, cell))
            weigh_launches(judged, cell);
        else if (judged->kind == JUDGED_LIBRARY_KERNEL && platform_is_other_gpu(judged->platform))
            judge_withdraw(cell, REASON_NATIVE_CODE, NULL);
    }
    /* What was seen of half a pretence is of no GPU. */
    if (!judge_doubted(cell))
        warn(judged, cell);
}

static void warn_of_origin(const Judged *judged, Origin origin, const char *whose, Cell *cell)
{
    g_autoptr(GPtrArray) files = words_new();
    for (guint i = 0; i < judged->records->len; i++) {
        const TraceRecord *record = judged->records->pdata[i];
        if (is_launch(record, origin))
            words_add_once(files, basename(record->file));
    }
    words_sort(files);
    g_autofree char *list = words_join(", ", files);
    g_autofree char *warning = g_strdup_printf("%s ran natively, not as the other GPU: %s", whose, list);
    cell_warn(cell, files->len ? warning : NULL);
}

void judge_warn_of_native_code(const Judged *judged, Cell *cell)
{
    if (!platform_is_other_gpu(judged->platform))
        return;
    warn_of_origin(judged, ORIGIN_LIBRARY, "NVIDIA's libraries", cell);
    warn_of_origin(judged, ORIGIN_THIRD_PARTY, "other people's code", cell);
}

TextList judge_launched(const GPtrArray *records)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) kernels = words_new();
    for (guint i = 0; i < records->len; i++) {
        const TraceRecord *record = records->pdata[i];
        if (is_launch(record, ORIGIN_OWN) && g_hash_table_add(seen, (char *)record->kernel))
            words_add(kernels, record->kernel, NULL);
    }
    words_sort(kernels);
    return text_list_of(words_strv(kernels));
}

TextList judge_largest_blocks(const GPtrArray *records, TextList launched)
{
    g_autoptr(GHashTable) largest = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < records->len; i++) {
        const TraceRecord *record = records->pdata[i];
        if (is_launch(record, ORIGIN_OWN) &&
            record->threads > GPOINTER_TO_INT(g_hash_table_lookup(largest, record->kernel)))
            g_hash_table_insert(largest, (char *)record->kernel, GINT_TO_POINTER(record->threads));
    }
    g_autoptr(GPtrArray) blocks = words_new();
    for (; launched && *launched; launched++)
        words_printf(blocks, "%d", GPOINTER_TO_INT(g_hash_table_lookup(largest, *launched)));
    return text_list_of(words_strv(blocks));
}
