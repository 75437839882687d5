#include "advice/arch_source.h"

#include "cuda/facts.h"

#define BEFORE_PROJECT "set(CMAKE_CUDA_ARCHITECTURES {number}) before project()"
#define MOVE_UP                                                                                              \
    "Move it above project() and enable_language(CUDA), under if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES), "    \
    "and "                                                                                                   \
    "configure in a new build folder."
#define TOO_LATE                                                                                             \
    "CMAKE_CUDA_ARCHITECTURES gets its default only after CUDA is enabled. By then CMake has cached nvcc's " \
    "default, {target}, "

/* {target} is the target that was built. {better}, {number} and {dotted} spell one that the code suits. */
static const struct {
    const char *why, *fix;
    const char *cmake; /* the fix for a CMake project, if that differs */
    gboolean warns;    /* even where the target builds */
} sources[ARCHS_COUNT] = {
    [ARCHS_LISTED] = {NULL, "Take {target} off that list, or keep it only for the toolkits and files that "
                            "build it. To try other archs with no edit, use --arch LIST --force-arch."},
    [ARCHS_SETTING] = {"{target} comes from outside the build scripts.",
                       "Take {target} out of that setting."},
    [ARCHS_ALL] = {"`all` and `all-major` leave the list to the toolkit, and this one includes {target}.",
                   "Name the archs in place of that word, from {better} up."},
    [ARCHS_DEFAULT] = {"The project names no arch, so it got nvcc's default, {target}.",
                       "Add -arch={better}, or a -gencode flag for each arch, to every nvcc call.",
                       "Write " BEFORE_PROJECT ", or a list of the archs that it is for."},
    [ARCHS_NATIVE] =
        {"The arch is `native`, which means the build host's GPU, or nvcc's default if there is none. "
         "Here that is {target}.",
         "Name the archs in place of -arch=native, as in -arch={better}.",
         "Name the archs in place of `native`, as in " BEFORE_PROJECT ".", TRUE},
    [ARCHS_DETECTED] =
        {"The script asks the GPU for its arch, or else takes a list of its own. Here that gives {target}.",
         "Drop that call, and give nvcc the archs yourself, as in -arch={better}.",
         "Drop that call and the flags that it makes, and write " BEFORE_PROJECT "."},
    [ARCHS_TORCH] =
        {"PyTorch chose {target}: it ignores CMAKE_CUDA_ARCHITECTURES, and without TORCH_CUDA_ARCH_LIST "
         "it asks the GPU or takes a list of its own.",
         "Set TORCH_CUDA_ARCH_LIST=\"{dotted}+PTX\" for the build, or a list of the archs that it is for.",
         "Write set(TORCH_CUDA_ARCH_LIST \"{dotted}+PTX\") before find_package(Torch), or a list of the "
         "archs that it is for."},
    [ARCHS_SET_LATE] = {TOO_LATE "so the project's list has no effect.", MOVE_UP, NULL, TRUE},
    [ARCHS_MASKED] = {TOO_LATE
                      "so the project's own list has no effect. --arch hides that, by setting CUDAARCHS.",
                      MOVE_UP, NULL, TRUE},
    [ARCHS_AFTER_TARGET] =
        {"CMAKE_CUDA_ARCHITECTURES is set after a target is made, which keeps nvcc's default, {target}.",
         "Move it above project(), or at least above add_library, add_executable and add_subdirectory.", NULL,
         TRUE},
    [ARCHS_FIND_CUDA] =
        {"cuda_add_library and cuda_add_executable ignore CMAKE_CUDA_ARCHITECTURES, so they got nvcc's "
         "default, {target}.",
         "Add -gencode=arch=compute_{number},code={better} to CUDA_NVCC_FLAGS for each arch, or move to "
         "enable_language(CUDA) and add_library.",
         NULL, TRUE},
    [ARCHS_UNREAD] =
        {"Nothing takes this target's archs from that variable, so it got nvcc's default, {target}.",
         "Pass its archs to nvcc, as in -arch={better}.",
         "The variable that CMake reads is CMAKE_CUDA_ARCHITECTURES: write " BEFORE_PROJECT
         ", with all the archs."},
    [ARCHS_UNUSED] =
        {"The project names archs, but they do not reach this nvcc call, which got the default, {target}.",
         "Pass those flags to every nvcc call, the one that compiles this file too. Check that the "
         "variable's name is the same in the rule, and that nothing replaces it.",
         "That line is skipped, or is in another scope or another target's flags. Write " BEFORE_PROJECT
         " in the top CMakeLists.txt, with all the archs."},
    [ARCHS_CONDITIONAL] =
        {"The project names archs under a condition, and this nvcc call got the default, {target}.",
         "The arch flags depend on that test. Check that each variable in it is set, under that very name, "
         "and give nvcc -arch={better} where no branch names an arch."},
    [ARCHS_BESIDE_FLAGS] =
        {"The project writes its own arch flags, but CMake adds nvcc's default, {target}, since "
         "CMAKE_CUDA_ARCHITECTURES is not set.",
         "List the archs in CMAKE_CUDA_ARCHITECTURES, before project(), and drop the flags; or keep "
         "them, and set it to OFF."},
    [ARCHS_SHORTHAND] =
        {"With the suffix a or f, -arch also builds the plain {target}, which lacks that arch's own "
         "features.",
         "Write -gencode=arch=compute_{own}a,code=sm_{own}a in its place, or the same with f."},
    [ARCHS_LOWER_PTX] =
        {"A flag compiles {target} from an older arch's PTX, so the code sees that older arch.",
         "Make the two numbers agree: -gencode=arch=compute_{own},code=sm_{own}."},
};

static char *fill(const char *words, Target target, Target better)
{
    if (!words)
        return NULL;
    g_autofree char *own = g_strdup_printf("%d", target.arch);
    const char *name = target_name(target_as_cubin(better));
    const char *const slots[][2] = {{"{target}", target_name(target)},
                                    {"{own}", own},
                                    {"{better}", name},
                                    {"{number}", name + sizeof "sm_" - 1},
                                    {"{dotted}", facts_arch_name(better.arch)}};
    GString *text = g_string_new(words);
    for (gsize i = 0; i < G_N_ELEMENTS(slots); i++)
        g_string_replace(text, slots[i][0], slots[i][1], 0);
    return g_string_free(text, FALSE);
}

char *arch_source_why(const Script *script, Target target)
{
    return fill(script->in_dependency && script->archs == ARCHS_LISTED
                    ? "A dependency adds {target} to the arch list."
                    : sources[script->archs].why,
                target, target);
}

char *arch_source_in_dialect(const Script *script, const char *plain, const char *cmake)
{
    if (!script->cmake || !cmake)
        return g_strdup(plain);
    return script->find_cuda ? g_strconcat(plain,
                                           " With cuda_add_library and its like, arch flags go in "
                                           "CUDA_NVCC_FLAGS: CMAKE_CUDA_ARCHITECTURES has no effect.",
                                           NULL)
                             : g_strdup(cmake);
}

char *arch_source_fix(const Script *script, Target target, Target better)
{
    g_autofree char *usual =
        arch_source_in_dialect(script, sources[script->archs].fix, sources[script->archs].cmake);
    const char *fix = usual;
    if (script->in_dependency && script->archs == ARCHS_LISTED)
        fix = "Set the variable or option that it reads there before it is added, to archs from {number} up, "
              "or use a "
              "version of it without {target}.";
    return fill(fix, target, better);
}

char *arch_source_warning(const Script *script, Target target)
{
    if (!sources[script->archs].warns)
        return NULL;
    g_autofree char *why = arch_source_why(script, target), *fix = arch_source_fix(script, target, target);
    return script->file ? g_strdup_printf("%s:%d: %s %s", script->file, script->line, why, fix)
                        : g_strjoin(" ", why, fix, NULL);
}
