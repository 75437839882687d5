#include "report/arch_coverage.h"

#include "cuda/dialect.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "document/document.h"

static void add_verdict(Table *table, const TargetSet *targets, int gpu_arch)
{
    Target chosen;
    Load load = load_choose(targets, 0, gpu_arch, 0, &chosen);
    if (load == LOAD_NO_IMAGE) {
        table_cell(table, STYLE_BAD, "not at all");
        return;
    }
    table_cell(table, load == LOAD_CUBIN ? STYLE_GOOD : STYLE_WARN, "%s",
               load == LOAD_CUBIN ? "cubin" : "JIT");
    table_cell(table, STYLE_PLAIN, "%s", target_name(chosen));
}

void arch_coverage_write(const TargetSet *targets, FILE *out, gboolean colour)
{
    g_autoptr(TargetSet) gpus = arch_list_gpus(targets);
    for (const ArchFacts *facts = facts_archs; facts->arch; facts++)
        if (facts->products && !facts->renamed)
            target_set_add(gpus, target_of_arch(facts->arch));

    g_autoptr(Block) page = document_new();
    Table *table = block_table(page, "rl");
    table_row(table, "Arch", "Generation", "GPUs", "Covered by", "Target", NULL);
    for (guint i = 0; i < gpus->len; i++) {
        int arch = target_set_at(gpus, i).arch;
        table_row(table, facts_arch_name(arch), facts_generation(arch), facts_products(arch), NULL);
        add_verdict(table, targets, arch);
    }
    table_row(table, "", "", facts_products(FACTS_FUTURE_ARCH), NULL);
    add_verdict(table, targets, FACTS_FUTURE_ARCH);
    document_write_text(page, out, colour, 0);
}
