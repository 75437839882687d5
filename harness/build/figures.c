#include "build/figures.h"

#include <string.h>
#include <sys/stat.h>

#include "causes/symptom.h"
#include "inspect/kernels.h"

static gboolean is_warning(const char *line)
{
    return !g_ascii_isspace(*line) && (strstr(line, ": warning") || g_str_has_prefix(line, "ptxas warning") ||
                                       strstr(line, "; warning"));
}

void figures_add_step(BuildFigures *figures, const char *output, double cpu_seconds)
{
    figures->compile_seconds += cpu_seconds;
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    gboolean scaffolding = FALSE;
    for (char **line = lines; *line; line++) {
        if (strstr(*line, "Function properties for "))
            scaffolding = kernel_is_scaffolding(*line);
        BuildFigures part = {
            .warnings = is_warning(*line),
            .spill_bytes = ptxas_number_before(*line, " bytes spill stores") +
                           ptxas_number_before(*line, " bytes spill loads"),
        };
        if (part.warnings && symptom_is_serious_warning(*line))
            text_list_add(&part.serious_warnings, *line);
        if (g_str_has_prefix(*line, "ptxas info") && !scaffolding) {
            part.registers = ptxas_number_before(*line, " registers");
            part.shared_bytes = ptxas_number_before(*line, " bytes smem");
        }
        figures_add(figures, &part);
    }
}

void figures_add(BuildFigures *figures, const BuildFigures *part)
{
    figures->compile_seconds += part->compile_seconds;
    figures->image_bytes += part->image_bytes;
    figures->registers = MAX(figures->registers, part->registers);
    figures->spill_bytes += part->spill_bytes;
    figures->shared_bytes = MAX(figures->shared_bytes, part->shared_bytes);
    figures->warnings += part->warnings;
    symptom_add_serious_warnings(&figures->serious_warnings, part->serious_warnings);
    figures->kernels = kernels_merge(figures->kernels, part->kernels);
}

Outcome figures_failure(const char *output)
{
    const char *fatal = strstr(output, "nvcc fatal");
    return fatal && strstr(fatal, "Unsupported gpu architecture") ? OUTCOME_UNSUPPORTED
                                                                  : OUTCOME_BUILD_FAILED;
}

gint64 figures_file_size(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_size : 0;
}
