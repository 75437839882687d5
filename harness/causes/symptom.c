#include "causes/symptom.h"

#include <string.h>

#include "base/regex.h"
#include "causes/phrases.h"

#define CUDA_NAME                                                                                            \
    CUDA_FUNCTION "|(?:CU|CUDA|CUDART|CUB|CUBLAS|CUBLASLT|CUFFT|CUSOLVER|CUSPARSE|CURAND|THRUST)_\\w+|"      \
                  "CU[a-z]\\w+|__nv_\\w+|__[a-z]\\w+_(?:sync|r[nzud])"
#define CUDA_SCOPE "(?:cub|thrust|cuda|nvcuda|cooperative_groups)(?:::[^\"']+)?|" CUDA_FUNCTION "|CU\\w+"
/* Headers that come with the compiler, so that only its version decides whether they exist. */
#define CORE_HEADER                                                                                          \
    "(?:cub|thrust|cuda|cooperative_groups)/"                                                                \
    "[^\\s']+|cuda_(?:fp|bf)\\d+\\.h|\\w+_functions\\.h|cuda_tile\\.h"
#define NEWER_KEYWORD "concept|requires|consteval|constinit|char8_t|co_await|co_return|co_yield"

#define SERIOUS_WARNINGS_LIMIT 3
#define OUT_OF_BOUNDS "for entry \\S+ is out of range"
#define TOOLS (TOOL_NVCC | COMPILERS | TOOL_PTXAS | TOOL_LINKER)
/* The text of an assertion is all in quotes. */
#define ASSERTS "^.*"
#define NEWER_STANDARD                                                                                       \
    "(?i:(?:requires?|needs?|only (?:available|supported) (?:in|with)|at least)[^\"'\\n]{0,60}c\\+\\+ "      \
    "?(?:20)?[12]\\d|"                                                                                       \
    "c\\+\\+ ?[12]\\d[^\"'\\n]{0,30}(?:required|feature|extension))"
#define OTHER_ARCH                                                                                           \
    "(?i:(?:only (?:supported|available|allowed)|requires?|not "                                             \
    "supported)[^\"'\\n]{0,40}(?:sm_?\\d\\d|compute_\\d\\d|"                                                 \
    "compute capability))"

typedef struct {
    Cause cause;
    Tools tools; /* whose errors it is about */
    const char *pattern;
} Rule;

/* These name a fault outright, so they count in any of the first errors. */
static const Rule plain_rules[] = {
    {CAUSE_COMPILER_CRASH, TOOLS | TOOL_UNKNOWN,
     "^(?:(?:\\w+ )?(?i:error|fatal) *: )?(?:\\(\\w+\\) )?(?:(?i:internal (?:compiler )?error)|LLVM "
     "ERROR|Segmentation fault)"},
    {CAUSE_COMPILER_CRASH, TOOL_NVCC | TOOL_HOST,
     "^(?:nvcc .*died due to signal|\\S+: .*(?:frontend command failed|internal compiler error:))"},
    {CAUSE_TOOLKIT_MISMATCH, TOOL_HEADER, ASSERTS "CUDA compiler and CUDA toolkit headers are incompatible"},
    {CAUSE_HOST_COMPILER, TOOL_HEADER,
     ASSERTS "(?:unsupported \\w+ (?:version|configuration)|libc\\+\\+ is not supported|requires at least "
             "(?:GCC|Clang))"},
    {CAUSE_HOST_COMPILER, TOOL_NVCC,
     SAYS "(?:Host compiler targets unsupported|Failed to preprocess host compiler)"},
    {CAUSE_HOST_COMPILER, COMPILERS, UNDECLARED("__builtin_ia32_\\w+|_Float\\d+x?|__is_\\w+|__bf16")},
    {CAUSE_CUB_MISMATCH, TOOL_HEADER,
     ASSERTS "(?:version of CUB in your include path|CUDA versions below \\d+ are not supported)"},
    {CAUSE_CXX_STANDARD, TOOL_HEADER, ASSERTS NEWER_STANDARD},
    {CAUSE_CXX_STANDARD, COMPILERS | TOOL_NVCC,
     SAYS "(?:" NEWER_STANDARD
          "|only available with '-std=|ISO C\\+\\+[12]\\d does not allow|for option 'std'|"
          "(?:option|value) '(?:-std=)?(?:c|gnu)\\+\\+\\d)"},
    {CAUSE_UNKNOWN_FLAG, TOOLS,
     SAYS "(?:[Uu]nknown option|invalid option|unrecognized (?:command.line )?option|unknown argument|"
          "unsupported option|is not defined for option '(?!gpu-|arch|code))"},
    {CAUSE_RESOURCE_LIMIT, TOOL_FRONT_END | TOOL_PTXAS | TOOL_LINKER,
     SAYS "(?:uses too much|parameter space overflowed|Insufficient registers|Register allocation failed|"
          "with max regcount of|too many (?:registers|barriers)|exceeds? (?:the )?maximum|" OUT_OF_BOUNDS
          ")"},
    {CAUSE_NEEDS_ARCH, TOOL_HEADER, ASSERTS OTHER_ARCH},
    {CAUSE_NEEDS_ARCH, TOOL_FRONT_END | TOOL_PTXAS,
     SAYS "(?:requires \\.target|not supported on \\.target|cannot be compiled for architecture|"
          "not supported (?:for|on) this (?:GPU )?architecture|" OTHER_ARCH ")"},
    /* libcu++ calls a function that does not exist, whose name is the message. */
    {CAUSE_NEEDS_ARCH, TOOL_PTXAS | TOOL_LINKER, "'__\\w+_is_(?:not_supported_before|only_supported_on)_SM_"},
    {CAUSE_API_TOO_NEW, TOOL_PTXAS, SAYS "requires PTX ISA"},
    {CAUSE_LIBRARY_MISSING, TOOL_LINKER,
     SAYS "(?:cannot find -l|unable to find library|Could not open input file '.*\\.a'|linker library load "
          "error)"},
};

/* Any slip can set these off further down, so only the first error counts. */
static const Rule first_error_rules[] = {
    {CAUSE_LINK, TOOL_LINKER | TOOL_PTXAS,
     SAYS "(?:[Uu]ndefined reference|[Mm]ultiple definition|Unresolved extern|undefined symbol)"},
    {CAUSE_REDEFINITION, COMPILERS,
     SAYS "(?:has already been (?:defined|declared)|redefinition of|invalid redeclaration|"
          "conflicting (?:declaration|types)|\"\\w+\" redefined)"},
    {CAUSE_REDEFINITION, TOOL_FRONT_END,
     "^error: more than one (?:operator|instance)(?=.*\\n *function .*\\n *function "
     ")(?s:.*)/cuda_(?:fp|bf)\\d+\\.h"},
    {CAUSE_CXX_STANDARD, COMPILERS, UNDECLARED(NEWER_KEYWORD)},
    {CAUSE_HOST_COMPILER, COMPILERS,
     NO_HEADER("format|print|expected|mdspan|generator|stdfloat|span|ranges|concepts")},
};

static const Rule suggestions[] = {
    /* A header in quotes is the project's own, unless it is named as CUDA's are. */
    {CAUSE_LIBRARY_MISSING, COMPILERS,
     NO_HEADER("(?:cu(?:da|b|fft|solver|sparse|rand|dnn|t|pti|file)|nv|nccl|npp|thrust)" ANY)},
    {CAUSE_LIBRARY_MISSING, COMPILERS, NO_HEADER(ANY) "(?!\\n.*include *\")"},
    {CAUSE_API_MISSING, COMPILERS, UNDECLARED(CUDA_NAME)},
    {CAUSE_API_MISSING, COMPILERS, NO_MEMBER(CUDA_SCOPE, ANY)},
    {CAUSE_API_MISSING, COMPILERS,
     "^(?=.*(?:too few|too many|\\b(?:cu|CU)))" BAD_CALL "(?s:.*)\\b" CUDA_FUNCTION "(?: ?\\(|' ?$)"},
    {CAUSE_API_MISSING, COMPILERS, SAYS "calling a __host__ function\\(\"" CUDA_FUNCTION},
    /* CUDA 12.0 quotes no source, so there a CUDA type must do. */
    {CAUSE_API_MISSING, COMPILERS, SAYS "no suitable .*\"" CUDA_FUNCTION "\".*$"},
    {CAUSE_API_MISSING, TOOL_PTXAS, BAD_PTX_WORD},
};

static const struct {
    int standard;
    const char *pattern;
} newer_language[] = {
    {20,
     NO_MEMBER("std", "span|ranges|views|numbers|bit_cast|popcount|same_as|integral|floating_point|"
                      "remove_cvref(?:_t)?|type_identity(?:_t)?|source_location|jthread|ssize|lerp|midpoint|"
                      "to_array|is_constant_evaluated|strong_ordering")},
    {20, "\\n.*(?:operator ?<=>|> *requires\\b|\\) *requires\\b)"},
    {17, NO_MEMBER(
             "std",
             "optional|variant|string_view|any|byte|filesystem|clamp|void_t|is_\\w+_v|invoke_result(?:_t)?")},
    {14, NO_MEMBER("std", "make_unique|(?:make_)?index_sequence|enable_if_t")},
};

static const char *const api_errors[] = {
    UNDECLARED(ANY),
    NO_MEMBER("[^\"']+", ANY),
    NO_HEADER(CORE_HEADER),
    BAD_CALL,
    BAD_PTX_WORD,
    SAYS "(?:Arguments mismatch for instruction|Illegal modifier|Unexpected instruction types)",
    SAYS "(?:has no member|incomplete type|must be a (?:class or )?namespace name|no operator|deprecated|"
         "calling a __host__ function|cannot be (?:used to initialize|assigned to)|deleted function)",
    "^error: \"(?:" CUDA_SCOPE ")\" is ambiguous",
};

/* What a toolkit's headers merely stopped including was never its API. */
static const char *const standard_errors[] = {
    UNDECLARED("u?int\\d+_t|assert|printf|memcpy|memset|FLT_\\w+|DBL_\\w+|INT_M\\w+"),
    NO_MEMBER("std", ANY),
};

#define ATOMIC_ADD(type) "\"atomicAdd\".*\\n *argument types are: \\((?:" type ") \\*"

static const Feature features[] = {
    {"\\b__(?:shfl(?:_up|_down|_xor)?|ballot|any|all)\"", "a warp intrinsic without _sync", 0, 70},
    {"\"(?:__h(?:add|sub|mul|div|fma|neg|eq|ne|lt|gt|le|ge)2?|h2?(?:exp|log|sqrt|rsqrt|sin|cos))\" is "
     "undefined",
     "half arithmetic", 53, 0},
    {"more than one conversion function from \"(?:const )?(?:__)?half\"", "half arithmetic", 53, 0},
    {ATOMIC_ADD("double"), "atomicAdd for double", 60, 0},
    {ATOMIC_ADD("(?:__)?half2"), "atomicAdd for half2", 60, 0},
    {"\"atomic\\w+_(?:block|system)\"", "a scoped atomic", 60, 0},
    {"\"__dp(?:4a|2a_lo|2a_hi)\"", "the integer dot product", 61, 0},
    {ATOMIC_ADD("(?:__)?half"), "atomicAdd for half", 70, 0},
    {"\"__match_(?:any|all)_sync\"", "warp match", 70, 0},
    {"\"__nanosleep\"", "__nanosleep", 70, 0},
    {"namespace name\\n.*\\b(?:nvcuda|wmma)\\b|\"(?:nvcuda|wmma)\"", "WMMA", 70, 0},
    {ATOMIC_ADD("(?:__)?nv_bfloat162?"), "atomicAdd for bfloat16", 80, 0},
    {"\"__reduce_\\w+_sync\"", "warp reduction", 80, 0},
    {"\"precision\".*\\n.*\\btf32\\b", "WMMA on TF32", 80, 0},
    {ATOMIC_ADD("float[24]"), "atomicAdd for vectors", 90, 0},
    {"\"(?:this_cluster|cluster_group|__cluster\\w+)\"", "the thread block cluster", 90, 0},
};

#define LIBRARY(prefix, name)                                                                                \
    {                                                                                                        \
        TOOL_LINKER, "ndefined (?:reference to|symbol:) .?" prefix, "-l" name, NULL                          \
    }

static const Hint hints[] = {
    {TOOL_FRONT_END, SAYS "calling a constexpr __host__", "--expt-relaxed-constexpr", NULL},
    {TOOL_FRONT_END, SAYS "(?:lambda requires|requires .*extended.lambda)", "--extended-lambda", NULL},
    {TOOL_FRONT_END | TOOL_PTXAS, SAYS "(?:requires separate compilation|Unresolved extern function '(?!__))",
     "-rdc=true", NULL},
    {TOOL_FRONT_END | TOOL_LINKER, "^error #20280|hidden symbol `_Z", "-static-global-template-stub=false",
     NULL},
    {TOOL_FRONT_END, "^error: more than one operator(?s:.*)\\b__half\\b", "-D__CUDA_NO_HALF_OPERATORS__",
     "Cast the operands to one type, or leave CUDA's own operators out with -D__CUDA_NO_HALF_OPERATORS__."},
    {TOOL_FRONT_END,
     "^error: more than one (?:(?:instance of )?constructor|operator "
     "\"=\")(?s:.*)\\b__(?:nv_bfloat16|half)::",
     NULL,
     "Convert from a float, as in (T)0.0f or (T)(float)x: this toolkit has no such direct conversion for "
     "this target."},
    {TOOL_FRONT_END, "^error: qualified name is not allowed", NULL,
     "A namespace or a name in it is not declared here. Include its header, such as <cub/cub.cuh>: newer "
     "versions of other headers may no longer bring it along."},
    {TOOL_LINKER, "recompile with -fPIC", "-Xcompiler=-fPIC", NULL},
    LIBRARY("cublasLt", "cublasLt"),
    LIBRARY("cublas", "cublas"),
    LIBRARY("cufft", "cufft"),
    LIBRARY("curand", "curand"),
    LIBRARY("cusolver", "cusolver"),
    LIBRARY("cusparse", "cusparse"),
    LIBRARY("nvrtc", "nvrtc"),
    LIBRARY("cu[A-Z]", "cuda"),
    LIBRARY("nvml", "nvidia-ml"),
    LIBRARY("nvJitLink", "nvJitLink"),
    LIBRARY("nccl", "nccl"),
    LIBRARY("cudnn", "cudnn"),
    {TOOL_LINKER, "ndefined (?:reference to|symbol:) .?(?:dl(?:open|sym|close)|shm_open|pthread_)",
     "-ldl -lrt -lpthread", NULL},
    {COMPILERS, UNDECLARED("u?int(?:\\d+|ptr)_t") "|" NO_MEMBER("std", "u?int\\d+_t"), "-include cstdint",
     "Add #include <cstdint>."},
    {COMPILERS, UNDECLARED("(?:FLT|DBL)_\\w+"), "-include cfloat", "Add #include <cfloat>."},
    {COMPILERS, UNDECLARED("assert"), "-include cassert", "Add #include <cassert>."},
    {COMPILERS, UNDECLARED("f?printf|stderr"), "-include cstdio", "Add #include <cstdio>."},
    {TOOL_FRONT_END, "^error: \"(?:thrust|cub)::[^\"]*\" is ambiguous", NULL,
     "From CCCL 2.3, Thrust's and CUB's names are in an inline namespace, so a declaration of your own in "
     "that "
     "namespace is a second name. Include the header instead."},
    {TOOL_FRONT_END, "^error: function \"atomicAdd\\(double \\*, double\\)\" has already", NULL,
     "CUDA has this one from compute capability 6.0. Keep yours under #if defined(__CUDA_ARCH__) && "
     "__CUDA_ARCH__ < 600."},
    {TOOL_FRONT_END | TOOL_PTXAS, "\\b__(?:shfl(?:_up|_down|_xor)?|ballot|any|all)\"|without '\\.sync'", NULL,
     "Use the form with _sync, whose first argument is the mask of the threads that take part."},
    {TOOL_PTXAS,
     "'(?:wgmma|setmaxnreg)[^']*' not supported on \\.target 'sm_90'|'(?:tcgen05|setmaxnreg|mma with block "
     "scale|\\.kind::)[^']*' not supported on \\.target 'sm_1[012]\\d'",
     NULL,
     "This is in the arch's own form, with the suffix a: build this file for that alone, as with "
     "-gencode=arch=compute_90a,code=sm_90a, 90a-real in CMake, or 9.0a for PyTorch."},
    {TOOL_PTXAS, OUT_OF_BOUNDS, NULL,
     "Lower the kernel's __launch_bounds__ for this arch: a block has at most 1,024 threads, and threads "
     "times blocks "
     "must fit one multiprocessor, which holds 1,024 on 7.5, 1,536 on 8.6, 8.9 and 12.0, and 2,048 on 8.0 "
     "and 9.0."},
};

static Cause first_rule(const Rule *rules, size_t count, const ToolError *error)
{
    for (size_t i = 0; i < count; i++)
        if ((rules[i].tools & error->tool) && regex_matches(error->text, rules[i].pattern))
            return rules[i].cause;
    return CAUSE_NONE;
}

static gboolean any_matches(const char *const *patterns, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (regex_matches(text, patterns[i]))
            return TRUE;
    return FALSE;
}

static void read_first_error(Symptom *symptom, const ToolError *first)
{
    symptom->tool = first->tool;
    symptom->about_api = first->tool == TOOL_HEADER;
    if (first->tool & (TOOL_AUTHOR | TOOL_HEADER))
        return;
    symptom->suggested = first_rule(suggestions, G_N_ELEMENTS(suggestions), first);
    symptom->about_api = any_matches(api_errors, G_N_ELEMENTS(api_errors), first->text) &&
                         !any_matches(standard_errors, G_N_ELEMENTS(standard_errors), first->text);
    for (size_t i = 0; i < G_N_ELEMENTS(newer_language) && !symptom->standard; i++)
        if (regex_matches(first->text, newer_language[i].pattern))
            symptom->standard = newer_language[i].standard;
    for (size_t i = 0; i < G_N_ELEMENTS(features) && !symptom->feature; i++)
        if (regex_matches(first->text, features[i].pattern))
            symptom->feature = &features[i];
    for (size_t i = 0; i < G_N_ELEMENTS(hints) && !symptom->hint; i++)
        if ((hints[i].tools & first->tool) && regex_matches(first->text, hints[i].pattern))
            symptom->hint = &hints[i];
}

/* With no flag to blame, the fault is the one that a machine with a single toolkit would show. */
static Symptom symptom_of_other_toolkit(const char *lacking)
{
    if (!lacking)
        return (Symptom){.stated = CAUSE_TOOLKIT_MISMATCH};
    g_autofree char *text = g_strdup_printf("error: %s: No such file or directory", lacking);
    ToolError error = {TOOL_HOST, text};
    Symptom symptom = {0};
    read_first_error(&symptom, &error);
    mentions_add(&symptom.mentions, &error);
    return symptom;
}

Symptom symptom_of_build(const Cell *cell)
{
    if (cell->other_toolkit.found)
        return symptom_of_other_toolkit(cell->other_toolkit.lacks);
    g_autoptr(GArray) errors = diagnostic_errors(cell->diagnostic);
    Symptom symptom = {.setup = setup_find(cell)};
    for (guint i = 0; i < errors->len; i++) {
        const ToolError *error = &g_array_index(errors, ToolError, i);
        if (!symptom.stated)
            symptom.stated = first_rule(plain_rules, G_N_ELEMENTS(plain_rules), error);
        if (!symptom.stated && i == 0)
            symptom.stated = first_rule(first_error_rules, G_N_ELEMENTS(first_error_rules), error);
        if (i == 0)
            read_first_error(&symptom, error);
        /* One instruction gives ptxas several errors, in no telling order. */
        if (i == 0 || error->tool == TOOL_PTXAS)
            mentions_add(&symptom.mentions, error);
    }
    g_auto(FirstError) first_error = cell_first_error(cell);
    symptom.in_cccl = regex_matches(first_error.file, "/(?:cub|thrust|cuda/std|cuda/__\\w+)/") &&
                      !strstr(first_error.message, "static assert");
    return symptom;
}

Cause symptom_of_configuring(const char *log)
{
    if (regex_matches(log, "host_config\\.h:\\d+:\\d+: error: (?:#error)?[-\\s]*unsupported"))
        return CAUSE_HOST_COMPILER;
    return regex_matches(log, "the target was not found|"
                              "ERROR: Dependency .* not found|(?m:^ModuleNotFoundError)")
               ? CAUSE_LIBRARY_MISSING
               : CAUSE_NONE;
}

gboolean symptom_is_serious_warning(const char *line)
{
    if (!strstr(line, "warning"))
        return FALSE;
    /* A kernel that will not link, and calls of host code that are compiled to nothing. */
    if (regex_matches(
            line,
            "^[^\\s:][^:]*\\(\\d+\\): warning #(?:20280|2001[1345])-D: |^ptxas warning .*" OUT_OF_BOUNDS))
        return TRUE;
    if (g_ascii_isspace(*line) || !strstr(line, "deprecated"))
        return FALSE;
    Mentions mentions = {0};
    mentions_add(&mentions, &(ToolError){TOOL_FRONT_END, (char *)line});
    return mentions.count > 0 && mentions.each[0].name.removed;
}

void symptom_add_serious_warnings(TextList *kept, TextList more)
{
    for (; more && *more; more++) {
        /* The front end's warnings about one call come in pairs, with and without the names. */
        size_t place =
            strstr(*more, ": warning") ? (size_t)(strstr(*more, ": warning") - *more) : strlen(*more);
        guint count = 0;
        gboolean known = FALSE;
        for (TextList warning = *kept; warning && *warning; warning++, count++)
            known |= strncmp(*warning, *more, place + 1) == 0;
        if (!known && count < SERIOUS_WARNINGS_LIMIT)
            text_list_add(kept, *more);
    }
}

gboolean feature_is_absent(const Feature *feature, int arch)
{
    return feature && arch && (arch < feature->first || (feature->end && arch >= feature->end));
}

/* A line of a test's failure that is not quoted from its source. */
#define UNQUOTED "(?m:^)[^\\s>@].*"

Cause symptom_of_run(const Cell *cell)
{
    static const struct {
        int error; /* the runtime's and the driver's numbers agree */
        struct {
            Cause cause;
            const char *pattern;
        } rule;
    } faults[] = {
        {209, {CAUSE_NO_IMAGE, "no kernel image is available"}},
        {222, {CAUSE_PTX_TOO_NEW, "compiled with an unsupported toolchain|Unsupported \\.version"}},
        {34, {CAUSE_DRIVER_STUB, "CUDA driver is a stub library"}},
        {35, {CAUSE_DRIVER_TOO_OLD, "driver version is insufficient"}},
        {36, {CAUSE_DRIVER_TOO_OLD, "not supported in the installed CUDA driver"}},
        {701, {CAUSE_RESOURCE_LIMIT, "too many resources requested|uses too much \\w+ data"}},
        {720, {CAUSE_RESOURCE_LIMIT, "too many blocks in cooperative launch"}},
        {-1,
         {CAUSE_LIBRARY_MISSING, "cannot open shared object file|lib(?:cu|nv)\\S+: version \\S+ not found"}},
        /* Compilers that run within the test: ptxas, Triton and PyTorch's dispatch. */
        {-1, {CAUSE_RESOURCE_LIMIT, UNQUOTED "(?:out of resource: |[Ss]hared memory size limit exceeded)"}},
        {-1,
         {CAUSE_NEEDS_ARCH,
          "requires \\.target|not supported on \\.target|" UNQUOTED "(?:not supported in this architecture|"
          "(?:only support|only available|requires |not supported).{0,80}"
          "(?:compute capability|\\b(?:sm_?|SM)\\d|\\b(?:Ampere|Hopper|Blackwell)\\b))"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if (cell->cuda_error == faults[i].error)
            return faults[i].rule.cause;
    if (cell->over_limit)
        return CAUSE_RESOURCE_LIMIT;
    Setup setup = setup_find(cell);
    if (setup_rule(&setup, cell))
        return setup.rule->cause;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if (regex_matches(cell->diagnostic, faults[i].rule.pattern))
            return faults[i].rule.cause;
    return CAUSE_NONE;
}
