/* A target is one device image: a cubin (sm_90) or PTX (compute_90), plain or in the `a` or `f` form. */
#pragma once

#include <glib.h>

typedef struct {
    guint16 arch; /* 90 for 9.0; 0 is the target `host`, which has no device code */
    char suffix;  /* 0, 'a' or 'f' */
    guint8 ptx;   /* 1 for PTX, 0 for a cubin */
} Target;

#define TARGET_HOST ((Target){0, 0, 0})

/* Reads exactly "sm_90a", "compute_90" or "host". */
gboolean target_parse(const char *name, Target *target);
const char *target_name(Target target); /* interned */
/* The plain cubin, which also stands for that GPU in a TargetSet. */
Target target_of_arch(int arch);
Target target_as_cubin(Target target);
Target target_as_ptx(Target target);

/* By arch, then plain before `a` before `f`, then cubin before PTX. */
int target_compare(Target a, Target b);

/* Targets in order, each once. Free it with g_array_unref. */
typedef GArray TargetSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TargetSet, g_array_unref)
#define target_set_at(set, i) g_array_index(set, Target, i)

TargetSet *target_set_new(void);
void target_set_add(TargetSet *set, Target target);
void target_set_add_all(TargetSet *set, const TargetSet *more);
TargetSet *target_set_subtract(const TargetSet *set, const TargetSet *these); /* a new set */
int target_set_find(const TargetSet *set, Target target);                     /* its index, or -1 */
gboolean target_set_has(const TargetSet *set, Target target);
