/* As its table of interned strings grows, GLib abandons the old one on purpose. LeakSanitizer cannot be told
 * so by a suppression, since its fast unwinder sees no further into GLib than g_malloc. */
#include <glib.h>

const char *__real_g_intern_string(const char *text);
const char *__wrap_g_intern_string(const char *text);
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

const char *__wrap_g_intern_string(const char *text)
{
    if (!__lsan_disable)
        return __real_g_intern_string(text);
    __lsan_disable();
    const char *interned = __real_g_intern_string(text);
    __lsan_enable();
    return interned;
}
