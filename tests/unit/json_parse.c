/* The quick JSON reader against Jansson's own, on every cut and many one-byte changes of some records. */
#include "base/json_parse.h"

#include <string.h>

static void check(const char *text, gsize size)
{
    json_error_t problem, wanted_problem;
    g_autoptr(json_t) value = json_parse(text, size, &problem),
                      wanted = json_loadb(text, size, 0, &wanted_problem);
    if (wanted)
        g_assert_true(json_equal(value, wanted));
    else
        g_assert_true(!value && strcmp(problem.text, wanted_problem.text) == 0);
}

static void test_agreement(void)
{
    static const char *const records[] = {
        "{\"type\":\"cell\",\"a\":\"x\\n\\\"é\\\\\",\"b\":[1,20.5,3e2,1.5e-7,null,true,false],\"a\":{\"c\":{}"
        ",\"d\":[]}}\n",
        "{ \"big\" : 123456789012345678 , \"huge\" : 1e308, \"\":0, \"u\":\"\\u00e9\" }\r\n",
        "{\"big\":923456789012345678,\"huge\":1e308,\"zero\":0.0}",
    };
    static const char bytes[] = "\"\\{}[],:.-+eE019 \tnu\x7f\xc3\xff";
    for (gsize i = 0; i < G_N_ELEMENTS(records); i++) {
        gsize size = strlen(records[i]);
        for (gsize at = 0; at <= size; at++) {
            g_autofree char *cut = g_strndup(records[i], at);
            check(cut, at);
            for (gsize j = 0; j < sizeof bytes; j++) {
                g_autoptr(GString) text = g_string_insert_c(g_string_new(records[i]), (gssize)at, bytes[j]);
                check(text->str, text->len);
                check(g_string_erase(text, (gssize)at + 1, at < size)->str, MAX(size, at + 1));
            }
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json-parse/agreement", test_agreement);
    return g_test_run();
}
