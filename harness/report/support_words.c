#include "report/support_words.h"

#include "cuda/facts.h"

const SupportLevel support_levels[EVIDENCE_COUNT] = {
    [EVIDENCE_RAN] = {"ran", "ran", "it ran on that GPU, and its answers were checked", STYLE_GOOD},
    [EVIDENCE_RAN_AS] =
        {"ran as", "ran as",
         "that GPU's code ran on another GPU, within that GPU's limits, and its answers were checked",
         STYLE_PLAIN},
    [EVIDENCE_COMPILES] = {"compiles", "compile", "it builds for that GPU, and was not run on it",
                           STYLE_PLAIN},
    [EVIDENCE_FAILS] = {"fails", "fail", "it does not build for that GPU, or went wrong on it", STYLE_BAD},
    [EVIDENCE_LOADS_IN_PART] = {"loads in part", "load in part",
                                "some of the file's code is not built for that GPU", STYLE_WARN},
    [EVIDENCE_NO_LOAD] = {"does not load", "do not load", "the file has no code that this GPU can load",
                          STYLE_BAD},
    [EVIDENCE_UNSUPPORTED] = {"unsupported", "unsupported", "that version of CUDA cannot build for that GPU",
                              STYLE_DIM},
    [EVIDENCE_NOT_TRIED] = {"not tried", "not tried",
                            "nothing was built for that GPU, or a library was not installed", STYLE_DIM},
};

const char *support_products(int gpu)
{
    return gpu == FACTS_FUTURE_ARCH ? "Future GPUs" : facts_products(gpu);
}

Phrase support_entry(const GpuSupport *support, const char *remark)
{
    g_autoptr(GPtrArray) parts = words_new(), remarks = words_new();
    words_add(remarks, remark, NULL);
    Evidence only = EVIDENCE_NOT_TRIED;
    for (Evidence level = EVIDENCE_COUNT; level-- > 0;) {
        guint count = support->counts[level];
        const char *word = count == 1 ? support_levels[level].word : support_levels[level].plural;
        /* Tests are not counted in files. */
        if (count && only > EVIDENCE_COMPILES &&
            (level == EVIDENCE_NO_LOAD || level == EVIDENCE_LOADS_IN_PART)) {
            words_printf(remarks, "%u file%s %s", count, count == 1 ? "" : "s", word);
        } else if (count) {
            words_printf(parts, "%u %s", count, word);
            only = level;
        }
    }
    if (support->no_verdict)
        words_printf(remarks, "%u test%s with no verdict", support->no_verdict,
                     support->no_verdict == 1 ? "" : "s");
    if (support->jit)
        words_add(remarks, "JIT", NULL);
    if (support->driver)
        words_printf(remarks, "driver %d+", support->driver);
    g_autofree char *mixed = words_join(", ", parts), *brackets = words_join(", ", remarks);
    g_autofree char *text = g_strdup_printf(*brackets ? "%s (%s)" : "%s%s",
                                            parts->len > 1 ? mixed : support_levels[only].word, brackets);
    return (Phrase){text_intern(text), parts->len > 1 ? STYLE_PLAIN : support_levels[only].style};
}
