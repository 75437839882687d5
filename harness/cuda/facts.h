/* Look-ups in NVIDIA's facts, which facts.def holds. What it lacks is unknown (0 or NULL), never an error,
 * and a toolkit that can be asked outranks it.
 * Versions of CUDA are numbered as the driver does it, 12040 for 12.4; `load_cuda_number` reads one. */
#pragma once

#include "cuda/target.h"

typedef struct {
    int arch;               /* 90 for 9.0 */
    const char *generation; /* "Hopper", or NULL */
    const char *products;   /* "H100, H200", or NULL */
    gboolean tegra;
    int added;            /* the first toolkit that builds it; 0 if none of those known does */
    int dropped;          /* the first toolkit that no longer does, or 0 */
    int renamed;          /* its number from `dropped` on, or 0 */
    int a_added, f_added; /* the first toolkit with that form, or 0 */
    int family;           /* the lowest arch of its `f` family, or 0 */
} ArchFacts;

typedef struct {
    int cuda;
    int ptx_isa;      /* 84 for 8.4 */
    int driver;       /* the branch that came with it, as 550: the oldest that reads its PTX */
    int newest_gcc;   /* a major version */
    int default_arch; /* built as cubin and PTX when no flag names one */
    const char *cub;  /* the bundled version, or NULL */
} ToolkitFacts;

/* Stands for a GPU of a major version that does not exist yet. */
#define FACTS_FUTURE_ARCH 999

/* The first CUDA whose driver unpacks zstd, which `--compress-mode` writes, by nvcc's manual. */
#define FACTS_ZSTD_CUDA 12040
/* The first nvcc with `--concat`. NVIDIA does not say whether older drivers read what it writes. */
#define FACTS_CONCAT_CUDA 13040
/* From here, one Arm toolkit serves servers and Jetson Orin, and its nvlink takes sm_80 and sm_86 for sm_87.
 */
#define FACTS_ORIN_CUDA 13020

/* The tables, oldest first. Each ends with a row of zeros. */
extern const ArchFacts facts_archs[];
extern const ToolkitFacts facts_toolkits[];

const ArchFacts *facts_arch(int arch);
const ToolkitFacts *facts_toolkit(int cuda);
const ToolkitFacts *facts_newest_toolkit(void);

/* Interned: "12.4" for 12040, and "9.0" for 90. */
const char *facts_cuda_name(int cuda);
const char *facts_arch_name(int arch);
/* These give "" where none is known: "Hopper"; "H100, H200"; and the first of those. The last two are "future
 * GPUs" for FACTS_FUTURE_ARCH. */
const char *facts_generation(int arch);
const char *facts_products(int arch);
const char *facts_best_known(int arch);

/* The first toolkit that builds a target; and the last, which is 0 while the newest still does. */
int facts_first_toolkit(Target target);
int facts_last_toolkit(Target target);

/* Every cubin and PTX target that a toolkit accepts; NULL for an unknown toolkit. */
TargetSet *facts_toolkit_targets(int cuda);

typedef enum {
    REFUSAL_NONE, /* the toolkit accepts it, as far as is known */
    REFUSAL_DROPPED,
    REFUSAL_TOO_NEW,
    REFUSAL_RENAMED, /* the toolkit knows that GPU by another number, older or newer */
    REFUSAL_NO_SUCH_ARCH,
} Refusal;

/* Why a toolkit refuses a target. `sentence` may be NULL, and the caller frees it. It is set whatever the
 * answer: "CUDA 13.0 dropped sm_70; the last toolkit that builds it is 12.9", or for REFUSAL_NONE just "CUDA
 * 14.0 does not accept sm_75", for callers who know better. */
Refusal facts_refusal(int cuda, Target target, char **sentence);

/* Whether any known toolkit builds the target. If not, `nearest` (which may be NULL) gets one that does. */
gboolean facts_target_known(Target target, Target *nearest);

/* Whether the target could belong to a GPU newer than the tables, rather than be a slip such as sm_85. */
gboolean facts_target_plausible(Target target);

/* The newest CUDA that a driver branch knows: 12040 for 550. A branch between two rows counts as the
 * lower, and one past the table as the last. */
int facts_cuda_of_driver(int branch);
/* The branch that came with a toolkit, and the oldest that loads its cubins: 550 and 525 for 12040. */
int facts_driver_of_cuda(int cuda);
int facts_oldest_driver(int cuda);
/* The first toolkit that writes this PTX ISA, or the next one if none does: 12040 for 84. */
int facts_cuda_of_ptx_isa(int ptx_isa);
