/* A worker's own decisions, in one process: the steps that it asks of a kernel, and what errors stand for. */
#include "check.h"
#include "run/kernel.h"

static struct {
    int failing_call, calls; /* of the driver, from 1 */
    gboolean forgets;        /* what is written to the GPU */
    size_t free_bytes;
    guint8 canary;

    enum ArchproofStep failing_step;
    int status, status_when_spoiled;
    gboolean spoiled;
    char steps[16];
} fake;

static CuResult answer(void)
{
    return ++fake.calls == fake.failing_call ? 700 : CU_SUCCESS;
}

static CuResult set_context(void *context G_GNUC_UNUSED)
{
    return answer();
}

static CuResult fill(CuPointer to G_GNUC_UNUSED, unsigned char byte, size_t size, void *stream G_GNUC_UNUSED)
{
    g_assert_cmpuint(size, ==, 1);
    fake.canary = fake.forgets ? fake.canary : byte;
    return answer();
}

static CuResult download(void *to, CuPointer from G_GNUC_UNUSED, size_t size)
{
    g_assert_cmpuint(size, ==, 1);
    *(guint8 *)to = fake.canary;
    return answer();
}

static CuResult memory_info(size_t *available, size_t *total G_GNUC_UNUSED)
{
    *available = fake.free_bytes;
    return fake.free_bytes ? CU_SUCCESS : 700;
}

static int entry(int step, struct ArchproofCall *call G_GNUC_UNUSED)
{
    fake.steps[strlen(fake.steps)] = "?PURLCSF"[step];
    fake.spoiled |= step == ARCHPROOF_SPOIL;
    if (step == (int)fake.failing_step)
        return fake.status;
    return step == ARCHPROOF_CHECK && fake.spoiled ? fake.status_when_spoiled : ARCHPROOF_OK;
}

static void reset(void)
{
    cu = (DriverApi){.context_set = set_context,
                     .context_wait = answer,
                     .fill = fill,
                     .download = download,
                     .memory_info = memory_info};
    fake = (__typeof__(fake)){.free_bytes = 256 << 20, .canary = fake.canary};
}

static void test_a_sound_context(void)
{
    for (int call = 1; call <= 6; call++) {
        reset();
        fake.failing_call = call;
        g_assert_cmpint(context_is_sound(&(Context){0}), ==, call == 6);
    }
    fake.forgets = TRUE;
    g_assert_false(context_is_sound(&(Context){0}));
}

static void test_errors(void)
{
    enum { ROOMY = 256 << 20, CROWDED = ROOMY - 1, UNKNOWN = 0 };
    static const struct {
        int cuda_error;
        AttemptStage stage;
        gboolean lost;
        size_t free_bytes;
        Outcome outcome;
        gboolean fault, disturbed;
    } rows[] = {
        {0, ATTEMPT_RUN, FALSE, ROOMY, OUTCOME_WRONG, FALSE, FALSE},
        {0, ATTEMPT_LOAD, FALSE, UNKNOWN, OUTCOME_WRONG, FALSE, FALSE},
        {1, ATTEMPT_RUN, FALSE, ROOMY, OUTCOME_WRONG, FALSE, FALSE},
        {1, ATTEMPT_LOAD, FALSE, ROOMY, OUTCOME_NO_LOAD, FALSE, FALSE},
        {222, ATTEMPT_RUN, FALSE, CROWDED, OUTCOME_NO_LOAD, FALSE, FALSE},
        {222, ATTEMPT_RUN, TRUE, ROOMY, OUTCOME_CRASHED, FALSE, FALSE},
        {CU_OUT_OF_MEMORY, ATTEMPT_RUN, TRUE, CROWDED, OUTCOME_CRASHED, FALSE, FALSE},
        {CU_OUT_OF_MEMORY, ATTEMPT_LOAD, FALSE, ROOMY, OUTCOME_BUILT, FALSE, TRUE},
        {0, ATTEMPT_RUN, FALSE, CROWDED, OUTCOME_BUILT, FALSE, TRUE},
        {214, ATTEMPT_RUN, TRUE, ROOMY, OUTCOME_BUILT, TRUE, FALSE},
        {804, ATTEMPT_LOAD, FALSE, ROOMY, OUTCOME_BUILT, TRUE, FALSE},
    };
    FOR_EACH_ROW (row, rows) {
        reset();
        fake.failing_call = row->lost;
        fake.free_bytes = row->free_bytes;
        Attempt attempt = {.stage = row->stage};
        g_assert_false(context_fail(&(Context){0}, &attempt, row->cuda_error, "words"));
        assert_outcome(attempt.outcome, row->outcome);
        assert_has(attempt.message, "words");
        g_assert_cmpint(attempt.cuda_error, ==, row->cuda_error);
        g_assert_cmpint(attempt.fault, ==, row->fault);
        g_assert_cmpint(attempt.disturbed, ==, row->disturbed);
    }
}

/* The steps are set-Up, Reset, Launch, Check and Spoil. */
static void test_a_check(void)
{
    static const struct {
        enum ArchproofStep failing_step;
        int status, status_when_spoiled;
        Outcome outcome;
        const char *steps;
        gboolean check_can_fail, warns;
    } rows[] = {
        {0, 0, ARCHPROOF_WRONG, OUTCOME_NONE, "URLCSC", TRUE, FALSE},
        {0, 0, ARCHPROOF_OK, OUTCOME_NONE, "URLCSC", FALSE, TRUE},
        {0, 0, ARCHPROOF_CUDA_ERROR, OUTCOME_NONE, "URLCSC", FALSE, FALSE},
        {ARCHPROOF_SPOIL, ARCHPROOF_UNKNOWN_STEP, 0, OUTCOME_NONE, "URLCS", FALSE, FALSE},
        {ARCHPROOF_SET_UP, ARCHPROOF_SKIPPED, 0, OUTCOME_BUILT, "U", FALSE, FALSE},
        {ARCHPROOF_RESET, ARCHPROOF_CUDA_ERROR, 0, OUTCOME_NO_LOAD, "UR", FALSE, FALSE},
        {ARCHPROOF_LAUNCH, ARCHPROOF_UNKNOWN_STEP, 0, OUTCOME_WRONG, "URL", FALSE, FALSE},
        {ARCHPROOF_CHECK, ARCHPROOF_WRONG, 0, OUTCOME_WRONG, "URLC", FALSE, FALSE},
    };
    FOR_EACH_ROW (row, rows) {
        reset();
        fake.failing_step = row->failing_step;
        fake.status = row->status;
        fake.status_when_spoiled = row->status_when_spoiled;
        Attempt attempt = {.stage = ATTEMPT_RUN};
        Kernel kernel = {
            .context = &(Context){0}, .attempt = &attempt, .entry = entry, .call.cuda_error = 209};
        memset(kernel.call.message, 'm', sizeof kernel.call.message);
        memset(kernel.call.libraries, 'l', sizeof kernel.call.libraries);
        g_assert_cmpint(kernel_check(&kernel), ==, row->outcome == OUTCOME_NONE);
        g_assert_cmpstr(fake.steps, ==, row->steps);
        assert_outcome(attempt.outcome, row->outcome);
        g_assert_cmpint(attempt.cuda_error, ==, row->status == ARCHPROOF_CUDA_ERROR ? 209 : 0);
        g_assert_cmpuint(strlen(attempt.message), ==, row->outcome ? sizeof kernel.call.message - 1 : 0);
        g_assert_cmpint(attempt.check_can_fail, ==, row->check_can_fail);
        g_assert_cmpint(*attempt.warning != '\0', ==, row->warns);
        g_assert_true(kernel.set_up);
    }
}

static void test_what_is_worth_timing(void)
{
    static const struct ArchproofCall calls[] = {{.traits = ARCHPROOF_SYNCHRONISES},
                                                 {.bytes = 1},
                                                 {.flops = 1},
                                                 {.items = 1, .traits = ARCHPROOF_LIBRARY_WORK}};
    FOR_EACH_ROW (call, calls) {
        reset();
        Attempt attempt = {0};
        g_assert_true(kernel_check(&(Kernel){.attempt = &attempt, .entry = entry, .call = *call}));
        g_assert_cmpint(attempt.worth_timing, ==, call != calls);
        g_assert_cmpint(attempt.library_work, ==, call->items > 0);
    }
}

static void test_loading_and_closing(void)
{
    reset();
    Attempt attempt = {0};
    Kernel absent = {.context = &(Context){0}, .attempt = &attempt, .path = "/no/such/kernel"};
    g_assert_false(kernel_open(&absent, (Target){90, 0, FALSE}));
    kernel_close(&absent);
    assert_outcome(attempt.outcome, OUTCOME_NO_LOAD);
    g_assert_true(g_str_has_prefix(attempt.message, "cannot open shared object file"));
    g_assert_cmpuint(absent.call.size, ==, sizeof absent.call);
    g_assert_false(attempt.spent || attempt.fault);

    /* A library with no entry point, which this program keeps loaded. */
    for (gboolean set_up = FALSE; set_up <= TRUE; set_up++) {
        attempt = (Attempt){0};
        Kernel library = {
            .context = &(Context){0}, .attempt = &attempt, .path = "libc.so.6", .set_up = set_up};
        g_assert_false(kernel_open(&library, (Target){90, 0, FALSE}));
        assert_has(attempt.message, "undefined symbol: " ARCHPROOF_ENTRY);
        library.entry = entry;
        kernel_close(&library);
        g_assert_cmpstr(fake.steps, ==, set_up ? "F" : "");
        g_assert_true(attempt.spent);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/context/a-sound-context", test_a_sound_context);
    g_test_add_func("/context/errors", test_errors);
    g_test_add_func("/kernel/a-check", test_a_check);
    g_test_add_func("/kernel/what-is-worth-timing", test_what_is_worth_timing);
    g_test_add_func("/kernel/loading-and-closing", test_loading_and_closing);
    return g_test_run();
}
