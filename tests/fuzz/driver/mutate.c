/* Stands in for libFuzzer where there is only gcc: `PROGRAM RUNS SEED_FILE...` gives the target each seed,
 * and then the same RUNS mutations of them every time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../fuzz.h"

static gsize below(GRand *rand, gsize limit)
{
    return limit ? g_rand_int(rand) % limit : 0;
}

static void mutate(GRand *rand, GString *input, const GString *other)
{
    static const char edges[] = "\x00\x01\x7f\x80\xff\n\r\"'\\,;:=[]{}$*9 -";
    /* Headers and openings decide most of what a reader does. */
    gsize at = below(rand, g_rand_boolean(rand) ? input->len : MIN(input->len, 128));
    gsize rest = input->len - at, length = 1 + below(rand, 16), from = below(rand, other->len);
    switch (rest ? below(rand, 6) : 0) {
    case 0:
        g_string_insert_len(input, (gssize)at, other->str + from, (gssize)MIN(length * 4, other->len - from));
        break;
    case 1:
        g_string_erase(input, (gssize)at, (gssize)MIN(length, rest));
        break;
    case 2:
        g_string_truncate(input, at);
        break;
    case 3:
        memset(input->str + at, g_rand_boolean(rand) ? 0xff : 0, MIN(length, rest));
        break;
    case 4:
        input->str[at] = edges[below(rand, sizeof edges - 1)];
        break;
    default:
        input->str[at] = (char)(input->str[at] ^ 1 << below(rand, 8));
    }
}

/* A copy of the exact size, so that ASan sees a read past its end. */
static void try_input(const GString *input)
{
    g_autofree guint8 *copy = memcpy(g_malloc(MAX(input->len, 1)), input->str, input->len);
    LLVMFuzzerTestOneInput(copy, input->len);
}

static void free_string(gpointer string)
{
    g_string_free(string, TRUE);
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, >, 2);
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func(free_string);
    for (int i = 2; i < argc; i++) {
        g_autofree char *text = NULL;
        gsize size = 0;
        g_assert_true(g_file_get_contents(argv[i], &text, &size, NULL));
        g_ptr_array_add(seeds, g_string_new_len(text, (gssize)size));
        try_input(seeds->pdata[seeds->len - 1]);
    }
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    long runs = 0;
    for (; runs < strtol(argv[1], NULL, 10); runs++) {
        const GString *seed = seeds->pdata[below(rand, seeds->len)];
        g_autoptr(GString) input = g_string_new_len(seed->str, (gssize)seed->len);
        for (gsize edits = 1 + below(rand, 4); edits > 0; edits--)
            mutate(rand, input, seeds->pdata[below(rand, seeds->len)]);
        try_input(input);
    }
    printf("%ld runs\n", runs);
    return 0;
}
