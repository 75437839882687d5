#include "host/loader.h"

#include "base/pool.h"
#include "base/regex.h"
#include "base/text.h"

GPtrArray *loader_lacks(const char *program, char *const *env, const char *folder)
{
    g_autoptr(ChildResult) said = child_run(
        &(ChildSpec){.argv = (char *[]){"ldd", (char *)program, NULL}, .env = env, .folder = folder});
    g_autoptr(GPtrArray) named = regex_capture_all(
        said->output,
        "(?m)(?|^\\t(.+) => not found$|: version .((?:GLIBC|GLIBCXX|CXXABI|GCC)_[\\w.]+). not found)");
    GPtrArray *lacking = words_new();
    for (guint i = 0; i < named->len; i++)
        words_add_once(lacking, named->pdata[i]);
    return lacking;
}
