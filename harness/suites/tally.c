#include "suites/tally.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/regex.h"
#include "suites/fixtures.h"

enum { BLOCK_BYTES = 1 << 20 };

/* CTest and Meson; then the plans, and the ends of tests, of GoogleTest, TAP and Rust. */
#define LINES                                                                                                \
    "^(?: *(?<done>\\d+)/(?<total>\\d+) (?:Test +#|.* (?:OK|SKIP|\\w*FAIL|\\w*PASS|ERROR|TIMEOUT) )|"        \
    "(?:\\[=+\\] Running |running |1\\.\\.)(?<plan>\\d+)(?: tests?\\b|\\r?$)|"                               \
    "\\[ +(?:OK|FAILED|SKIPPED) +\\] .*\\(\\d+ ms\\)|(?:not )?ok\\b|test .* \\.\\.\\. "                      \
    "(?:ok|FAILED|ignored))"

static guint number(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text ? (guint)g_ascii_strtoull(text, NULL, 10) : 0;
}

static void count_lines(Tally *tally, const char *text, gssize size)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(regex_of("(?m)" LINES), text, size, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        if (number(match, "total"))
            *tally = (Tally){number(match, "done"), number(match, "total"), TRUE, tally->read};
        else if (!tally->numbered && number(match, "plan"))
            tally->total += number(match, "plan");
        else if (!tally->numbered)
            tally->done++;
    }
}

void tally_update(Tally *tally, const char *log, char *const *env)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    int file = open(log, O_RDONLY | O_CLOEXEC);
    gssize size = file < 0 ? 0 : pread(file, block, BLOCK_BYTES, (off_t)tally->read);
    if (file >= 0)
        close(file);
    const char *last = size > 0 ? memrchr(block, '\n', (gsize)size) : NULL;
    if (last)
        count_lines(tally, block, last + 1 - block);
    tally->read += last ? (gsize)(last + 1 - block) : size == BLOCK_BYTES ? BLOCK_BYTES : 0;
    if (!tally->numbered)
        fixtures_count_tests(env, &tally->done, &tally->total);
}
