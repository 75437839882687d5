#include "report/arch_coverage.h"

#include "cuda/dialect.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "report/grid.h"

static void add_verdict(Grid *grid, const TargetSet *targets, int gpu_arch)
{
    Target chosen;
    Load load = load_choose(targets, 0, gpu_arch, 0, &chosen);
    if (load == LOAD_NO_IMAGE) {
        grid_cell(grid, STYLE_BAD, "not at all");
        return;
    }
    grid_cell(grid, load == LOAD_CUBIN ? STYLE_GOOD : STYLE_WARN, "%s", load == LOAD_CUBIN ? "cubin" : "JIT");
    grid_cell(grid, STYLE_PLAIN, "%s", target_name(chosen));
}

void arch_coverage_write(const TargetSet *targets, FILE *out, gboolean colour)
{
    g_autoptr(TargetSet) gpus = arch_list_gpus(targets);
    for (const ArchFacts *facts = facts_archs; facts->arch; facts++)
        if (facts->products && !facts->renamed)
            target_set_add(gpus, (Target){(guint16)facts->arch, 0, 0});

    g_autoptr(Grid) grid = grid_new("rl");
    grid_row(grid, "Arch", "Generation", "GPUs", "Covered by", "Target", NULL);
    for (guint i = 0; i < gpus->len; i++) {
        int arch = target_set_at(gpus, i).arch;
        const ArchFacts *facts = facts_arch(arch);
        grid_row(grid, facts_arch_name(arch), facts && facts->generation ? facts->generation : "",
                 facts && facts->products ? facts->products : "", NULL);
        add_verdict(grid, targets, arch);
    }
    grid_row(grid, "", "", "future GPUs", NULL);
    add_verdict(grid, targets, FACTS_FUTURE_ARCH);
    grid_write(grid, out, "", colour);
}
