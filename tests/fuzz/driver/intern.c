/* As its table of interned strings grows, GLib abandons the old one on purpose. LeakSanitizer cannot be told
 * so by a suppression, since its fast unwinder sees no further into GLib than g_malloc. So it looks away
 * while libraries start, when the first table is made, and while a string is interned. */
#include <glib.h>

const char *__real_g_intern_string(const char *text);
const char *__wrap_g_intern_string(const char *text);
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

static void look_away(void)
{
    if (__lsan_disable)
        __lsan_disable();
}

__attribute__((section(".preinit_array"), used)) static void (*before_libraries)(void) = look_away;

__attribute__((constructor)) static void look_again(void)
{
    if (__lsan_enable)
        __lsan_enable();
}

const char *__wrap_g_intern_string(const char *text)
{
    look_away();
    const char *interned = __real_g_intern_string(text);
    look_again();
    return interned;
}
