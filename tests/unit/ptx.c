#include "cuda/ptx.h"

#include <string.h>

typedef struct {
    const char *name, *text;
    PtxBody body;
} Case;

#define KERNEL(body)                                                                                         \
    ".visible .entry k(.param .u64 k_param_0) .maxntid 64, 1, 1\n{\n.reg .b64 %rd<3>;\n" body "\n}\n"
#define CALL(name) "{ // callseq 0\n.param .b32 retval0;\ncall.uni (retval0),\n" name ",\n(param0);\n}\n"

/* The shapes that cicc writes, with and without -G and -lineinfo. */
static const Case cases[] = {
    {"empty", KERNEL("ret;"), PTX_BODY_EMPTY},
    {"store", KERNEL("st.global.u32 [%rd1], %r1; ret;"), PTX_BODY_WORKS},
    {"store-after-location", KERNEL(".loc 1 3 0\n$L__tmp0:\n@!%p1 st.u32 [%rd1], %r1;"), PTX_BODY_WORKS},
    {"unknown-instruction", KERNEL("tcgen05.alloc.cta_group::1 [%r1], 32; ret;"), PTX_BODY_WORKS},
    {"comment", KERNEL("/* st.u32 [%rd1], 1; */ // trap; }\nret;"), PTX_BODY_EMPTY},
    {"debug-empty", KERNEL("ld.param.u64 %rd1, [k_param_0]; st.u32 [%SP+0], %r1; @%p1 bra $L1; $L1: ret;"),
     PTX_BODY_EMPTY},
    {"trap", KERNEL("trap;"), PTX_BODY_TRAPS},
    {"assertion", KERNEL(CALL("__assertfail") "ret;"), PTX_BODY_TRAPS},
    {"print", KERNEL(CALL("vprintf") "ret;"), PTX_BODY_WORKS},
    {"print-and-trap", KERNEL("st.local.u32 [%rd1], 3;" CALL("vprintf") "trap;"), PTX_BODY_TRAPS},
    {"assertion-on-memory", KERNEL("ld.global.u32 %r1, [%rd1];" CALL("__assertfail")), PTX_BODY_WORKS},
    {"trap-in-later-function", ".func f();\n" KERNEL(CALL("f")) ".func (.param .b32 r) f() { trap; }",
     PTX_BODY_TRAPS},
    {"empty-recursion", ".func f() {" CALL("f") "}" KERNEL(CALL("f")), PTX_BODY_EMPTY},
    {"external-function", ".extern .func f();\n" KERNEL(CALL("f")), PTX_BODY_WORKS},
    {"pragma", ".entry k() .pragma \"nounroll\"; { ret; }", PTX_BODY_EMPTY},
    {"cut", ".entry k() { mov.u32 %r1, 1;", PTX_BODY_WORKS},
};

static void record(const char *name, PtxBody body, gpointer seen)
{
    g_string_append_printf(seen, "%s=%d ", name, body);
}

static void test_case(gconstpointer data)
{
    const Case *tried = data;
    g_autoptr(GString) seen = g_string_new(NULL);
    g_autofree char *wanted = g_strdup_printf("k=%d ", tried->body);
    ptx_visit_kernels(tried->text, strlen(tried->text), record, seen);
    g_assert_cmpstr(seen->str, ==, wanted);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/ptx/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    return g_test_run();
}
