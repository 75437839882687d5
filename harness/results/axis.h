/* The axes of a cell's key. A new axis is a row here, and records that lack it get its default. */
#pragma once

#include <glib.h>

typedef enum { ABOUT_SOURCE, ABOUT_TOOLCHAIN, ABOUT_TARGET, ABOUT_RUN } AxisAbout;

/* How values are ordered, and how a pattern selects them. */
typedef enum {
    VALUES_EXACT,
    VALUES_NAME,    /* a glob selects */
    VALUES_VERSION, /* a leading part selects, as 12.9 or gcc, and the patch level does not tell runs apart */
    VALUES_TARGET,  /* names with spaces between select */
} AxisValues;

/* In key order. An axis of building with no default is in every record; one of running is NULL in a cell that
 * did not run. The last two columns are what reports put before a value, and in place of the default. */
/* clang-format off */
#define AXIS_TABLE(X) \
    /*          name        alias       about           values          default */ \
    X(KERNEL,   "kernel",   NULL,       ABOUT_SOURCE,    VALUES_NAME,    NULL,      "",      NULL) \
    X(TOOLKIT,  "toolkit",  NULL,       ABOUT_TOOLCHAIN, VALUES_VERSION, NULL,      "CUDA ", NULL) \
    X(CUB,      "cub",      NULL,       ABOUT_TOOLCHAIN, VALUES_VERSION, "bundled", "CUB ",  "bundled CUB") \
    X(HOST_CXX, "host_cxx", "host-cxx", ABOUT_TOOLCHAIN, VALUES_VERSION, NULL,      "",      NULL) \
    X(STD,      "std",      NULL,       ABOUT_TOOLCHAIN, VALUES_EXACT,   "default", "C++",   "default C++") \
    X(FLAGS,    "flags",    NULL,       ABOUT_TOOLCHAIN, VALUES_EXACT,   "",        "",      "no flags") \
    X(CONFIG,   "config",   NULL,       ABOUT_TOOLCHAIN, VALUES_NAME,    "",        "config ", "no configuration") \
    X(TARGET,   "target",   "arch",     ABOUT_TARGET,    VALUES_TARGET,  NULL,      "",      NULL) \
    X(GPU,      "gpu",      NULL,       ABOUT_RUN,       VALUES_NAME,    NULL,      "",      "no GPU") \
    X(AS,       "as",       NULL,       ABOUT_RUN,       VALUES_EXACT,   NULL,      "as ",   "native") \
    X(PRODUCT,  "product",  NULL,       ABOUT_RUN,       VALUES_NAME,    NULL,      "as ",   "no product") \
    X(DRIVER,   "driver",   NULL,       ABOUT_RUN,       VALUES_VERSION, NULL,      "driver ", NULL)
/* clang-format on */

#define AXIS_ID(id, ...) AXIS_##id,
typedef enum { AXIS_TABLE(AXIS_ID) AXIS_COUNT } Axis;

typedef struct {
    const char *name, *alias;
    AxisAbout about;
    AxisValues values;
    const char *usual, *prefix, *usual_words;
} AxisInfo;
extern const AxisInfo axis_info[AXIS_COUNT];

typedef guint Axes; /* a set of Axis */
#define AXES(axis) (1U << (axis))
#define AXIS_IF_TOOLCHAIN(id, name, alias, about, ...) | ((about) == ABOUT_TOOLCHAIN) << AXIS_##id
#define AXIS_IF_RUN(id, name, alias, about, ...) | ((about) == ABOUT_RUN) << AXIS_##id
#define AXES_TOOLCHAIN (0U AXIS_TABLE(AXIS_IF_TOOLCHAIN))
#define AXES_RUN (0U AXIS_TABLE(AXIS_IF_RUN))
#define AXES_AS (AXES(AXIS_AS) | AXES(AXIS_PRODUCT)) /* together, the GPU that a cell ran as */
#define AXES_PLACE (AXES(AXIS_GPU) | AXES_AS)        /* the GPU that it ran on or as */
#define AXES_UNIT (AXES(AXIS_KERNEL) | AXES_TOOLCHAIN)
#define AXES_BUILD (AXES_UNIT | AXES(AXIS_TARGET))
#define AXES_ALL (AXES_BUILD | AXES_RUN)

/* The first of `axes` from `from` on, or AXIS_COUNT. */
static inline Axis axis_next(Axes axes, Axis from)
{
    return (Axis)__builtin_ctz((axes | AXES(AXIS_COUNT)) >> from << from);
}
#define FOR_EACH_AXIS(axis, axes)                                                                            \
    for (Axis axis = axis_next(axes, 0); (axis) < AXIS_COUNT; (axis) = axis_next(axes, (axis) + 1))

const char *axis_name(Axis axis);
gboolean axis_parse(const char *name, Axis *axis, GError **error);
/* NULL and the default come first, versions go by number, and targets as `target_compare` has them. */
int axis_value_compare(Axis axis, const char *a, const char *b);
/* The value that matches across runs: a version is cut to major.minor. Interned. */
const char *axis_value_coarse(Axis axis, const char *value);
/* A NULL pattern matches anything. */
gboolean axis_value_matches(Axis axis, const char *value, const char *pattern);
