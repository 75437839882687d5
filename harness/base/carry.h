/* Files that the program carries in itself. */
#pragma once

#include <stdint.h>

/* Defines the array `name`, with the file's bytes and then a NUL. `path` is from the top of the checkout, and
 * the makefiles must name it as a prerequisite. */
#define CARRY(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name "_end: .byte 0\n.popsection");   \
    extern const char name##_end[] __attribute__((visibility("hidden"))),                                    \
        (name)[] __attribute__((visibility("hidden")))

/* Without that NUL. */
#define CARRIED_SIZE(name) ((size_t)((uintptr_t)name##_end - (uintptr_t)(name)))
