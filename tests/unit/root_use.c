#include "build/root_use.h"

#define F "\"/p/a.cu\""
#define LIBRARY(text) "\n# 1 \"/usr/include/a.h\" 1 3\n" text "\n# 2 \"/p/a.cu\" 2\n"
#define LOG "void log(int, const char *file) "

static const struct {
    RootUse wanted;
    const char *text;
} cases[] = {
    {ROOT_PASSED, "# 1 " F "\nconst char *a = \"/pp/a.cu\", *b = \"/q/p/a.cu\";"},
    {ROOT_PASSED, "void f(int x) { x ? void(0) : __assert_fail(\"x\",\n# 3 " F " 3\n" F ", 3, 0); }"},
    {ROOT_PASSED, "void f() { std::printf(\"at \" " F " \":%d\", 1 < 2); }"},
    {ROOT_PASSED, LOG ";\nvoid f() { if (1) log(g(1, 2), " F "); else ::log(0, " F "); }"},
    {ROOT_PASSED, LOG
     "{ (void)file; (void)(file); (void)(log); fprintf(stderr, \"%s\", file); } void f() { log(1, " F "); }"},
    {ROOT_PASSED,
     "void say(const char *, ...);" LOG "{ say(\"\", 1, file); } void f() { (void)log(1, " F "); }"},
    {ROOT_PASSED,
     "template <class T> void log(T, char const *const file = 0) {} void f() { log(1, " F "); }"},
    {ROOT_PASSED, LIBRARY("struct log; double log(double);") LOG "; void f() { log(1'0, " F "); }"},
    {ROOT_PASSED, "void f() { int a = 1 << 2; if (a) std::cerr << 1 << " F " << 2; }"},
    {ROOT_PASSED, "void f() { std::ostringstream out; out << " F "; }"},
    {ROOT_PASSED, "auto a = R\"x(\")( )x\"; char b = '(', c = '\\''; void f() { puts(" F "); }"},
    {ROOT_PASSED, LIBRARY("void where(const char *file = __builtin_FILE());")},
    {ROOT_PASSED, "# 1 \"/q/source_location\" 1\n"},
    {ROOT_PASSED,
     "__attribute__((format(printf, 1, 2))) void a(); int *b() { return (int *)printf(" F "); }"},
    {ROOT_IN_BINARY, "void f() { throw std::runtime_error(std::string(" F ") + \":\" + " F "); }"},

    {ROOT_DECIDES, "static_assert(sizeof(" F ") == 8);"},
    {ROOT_DECIDES, "const char *file = " F ";"},
    {ROOT_DECIDES, "const char *file(" F ");"},
    {ROOT_DECIDES, "void f() { printf(\"%c\", " F "[3]); }"},
    {ROOT_DECIDES, "void f() { puts(L" F "); }"},
    {ROOT_DECIDES, "#pragma message(" F ")\n"},
    {ROOT_DECIDES, "int a = 1 /p;"},
    {ROOT_DECIDES, "void f() { Place p{1, " F "}; }"},
    {ROOT_DECIDES, "void f() { undeclared(" F "); }"},
    {ROOT_DECIDES, LOG "{ if (file[1]) bad(); } void f() { log(1, " F "); }"},
    {ROOT_DECIDES, LOG "{ log(1, file); } void f() { log(1, " F "); }"},
    {ROOT_DECIDES, LOG "try {} catch (...) { bad(*file); } void f() { log(1, " F "); }"},
    {ROOT_DECIDES, LOG "; template <int N> void log(long, const char (&)[N]); void f() { log(1L, " F "); }"},
    {ROOT_DECIDES, LOG "; template <class... T> void log(T &&...); void f() { log(1L, " F "); }"},
    {ROOT_DECIDES, LOG "; void f() { auto log = [](int, auto &) {}; log(1, " F "); }"},
    {ROOT_DECIDES, LOG "; void f() { log(a<1, 2>::b, " F "); }"},
    {ROOT_DECIDES, LOG "; int (log)(long, auto &); void f() { log(1L, " F "); }"},
    {ROOT_DECIDES, LOG "; decltype(1) log(long, auto &); void f() { log(1L, " F "); }"},
    {ROOT_DECIDES, "int size(const char *); int n = std::size(" F ");"},
    {ROOT_DECIDES, LIBRARY("int strlen(const char *);") "int strlen(const char *); int n = strlen(" F ");"},
    {ROOT_DECIDES, "constexpr int puts(const char *s) { return s[1]; } int a[puts(" F ")];"},
    {ROOT_DECIDES, "void f() { Mine out; out << " F "; }"},
    {ROOT_DECIDES, "void f() { Mine{} << " F "; }"},
    {ROOT_DECIDES, "void f() { keep(std::string(" F ")); }"},
    {ROOT_DECIDES, "# 1 " F "\nauto here = std::source_location::current();"},
    {ROOT_DECIDES, "# 1 " F "\nauto here = __builtin_FILE();"},
    {ROOT_DECIDES, ")) log(( " F},
};

static gboolean is_toolchains(const char *file, gpointer unused G_GNUC_UNUSED)
{
    return g_str_has_prefix(file, "/usr/");
}

static RootUse use_in(const char *text, gboolean lto)
{
    Roots roots = {.folders = (char *[]){"/other", "/p", NULL}, .count = 2};
    RootUse uses[2] = {ROOT_PASSED, ROOT_PASSED};
    root_use_read(&(RootReader){&roots, lto, is_toolchains, NULL}, span_of_text(text), uses);
    return uses[1];
}

static void test_cases(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        if (use_in(cases[i].text, FALSE) != cases[i].wanted)
            g_test_fail_printf("not %d: %s", cases[i].wanted, cases[i].text);
}

static void test_lto(void)
{
    g_assert_cmpint(use_in(LOG "; void f() { log(1, " F "); }", TRUE), ==, ROOT_DECIDES);
}

static void test_moves_text(void)
{
    Roots roots = {(char *[]){"/new/place", NULL}, 1, (char *[]){"/p/cuda", NULL}, FALSE};
    g_autoptr(GString) moved = roots_move(&roots, (char *[]){"/p", NULL},
                                          span_of_text("/p/a.h:1 -I/p,/p/b /pp /q/p x/p /p/cuda/c.h"));
    g_assert_cmpstr(moved->str, ==, "/new/place/a.h:1 -I/new/place,/new/place/b /pp /q/p x/p /p/cuda/c.h");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/root-use/cases", test_cases);
    g_test_add_func("/root-use/lto", test_lto);
    g_test_add_func("/root-use/moves-text", test_moves_text);
    return g_test_run();
}
