/* The words of an nvcc or host compiler command, by what they do. */
#pragma once

#include <glib.h>

typedef enum {
    FLAG_OTHER,
    FLAG_INPUT, /* no flag, but a file */
    FLAG_ARCH,
    FLAG_CCBIN,
    FLAG_STD,
    FLAG_LANGUAGE,
    FLAG_THREADS,
    FLAG_OUTPUT,
    FLAG_PHASE,     /* compiles, and says how far: -c, -ptx */
    FLAG_DEVICE_C,  /* -dc, which is -c with -rdc=true */
    FLAG_NO_OBJECT, /* compiles nothing: -E, -M, -dlink */
    FLAG_BYPRODUCT, /* writes or prints something more: -MD, --keep */
    FLAG_RDC,
    FLAG_LTO,
    FLAG_MACRO,
    FLAG_FOR_HOST, /* -Xcompiler */
    FLAG_FOR_TOOL, /* -Xptxas, -Wp, */
    FLAG_OPTIONS_FILE,
    FLAG_INCLUDE_DIR,
    FLAG_PRE_INCLUDE,
    FLAG_LIBRARY_DIR,
    FLAG_LIBRARY,
    FLAG_FOR_LINKER, /* -Xlinker, and whatever else only a link reads */
    FLAG_HOST_LTO,
    FLAG_RUNTIME,      /* -cudart */
    FLAG_SEARCH_ROOT,  /* moves the compiler's own include folders: --sysroot, -nostdinc */
    FLAG_HIDDEN_INPUT, /* makes a tool read what it does not report: a plugin, a profile, the CPU */
} FlagRole;

typedef struct {
    FlagRole role;
    const char *name;  /* the short spelling, if the flag is known */
    const char *value; /* points into the words; "" if it has none */
    int length;        /* in words: 1 or 2 */
} Flag;

/* The flag that starts at `argv[0]`. */
Flag flag_read(char *const *argv);
/* The words of a flag that was read at `argv`, as they were typed. They last to the end of the block. */
#define FLAG_WORDS(argv, flag) ((char *[]){(argv)[0], (flag).length == 2 ? (argv)[1] : NULL, NULL})
/* Adds them to a list. */
void flag_copy(GPtrArray *words, char *const *argv, Flag flag);
/* All flags as their tools see them, as an array of Flag with interned values: a list of paths also gives a
 * flag for each, and so does whatever -Xcompiler and its like pass on. Each list may be NULL. */
GArray *flags_read(char *const *argv, char *const *more);
gboolean flag_role_is_path(FlagRole role);

/* The value of the last flag with this role, or NULL. `argv` may be NULL. */
const char *flags_last(char *const *argv, FlagRole role);

/* The value of the last flag with this short name, "" if that has none, or NULL. */
const char *flags_have(char *const *argv, const char *name);

/* Whether the flags ask for device code that must be device-linked. */
gboolean flags_are_relocatable(char *const *argv);

/* The items of a value that nvcc reads as a list: commas split it, outside double quotes. */
GPtrArray *flag_split(const char *value);

/* "17" for "c++17", "gnu++1z" or "17". NULL if it names no C++ standard. */
const char *flag_standard(const char *value);

/* Splits text as a shell would, expanding nothing. Blank text gives no words. */
GStrv flags_parse(const char *text, GError **error);

/* The words with response files replaced by what they hold. Relative ones start from `folder`. */
GStrv flags_expand(char *const *argv, const char *folder, GError **error);
