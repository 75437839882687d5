/* The text of `nvcc --dryrun`. A plan that is accepted has every step that the engine starts unasked. */
#include "build/plan.h"
#include "fuzz.h"

static void check_step(char *const *argv)
{
    g_assert_true(argv && argv[0]);
}

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(Plan) plan = plan_parse(text, (char *[]){"PATH=/usr/bin", NULL});
    if (!plan)
        return 0;
    check_step(plan->preprocess);
    check_step(plan->cudafe);
    check_step(plan->fatbinary);
    check_step(plan->compile);
    for (guint i = 0; i < plan->archs->len; i++) {
        const PlanArch *arch = plan->archs->pdata[i];
        check_step(arch->preprocess);
        check_step(arch->cicc);
    }
    return 0;
}
