/* Shared by the unit tests: assertions that show names, a scratch folder, and cells written as a few words.
 */
#pragma once

#include <string.h>

#include "base/files.h"
#include "results/results.h"

#define assert_outcome(got, wanted) g_assert_cmpstr(outcome_name(got), ==, outcome_name(wanted))
#define assert_has(text, part) g_assert_cmpstr(strstr((text) ?: "", part) ? (part) : (text), ==, part)

/* Names each row as it comes, so that a failure shows which it was. */
#define FOR_EACH_ROW(row, rows)                                                                              \
    for (__typeof__ (&(rows)[0])(row) = (rows);                                                              \
         (row) < (rows) + G_N_ELEMENTS(rows) && (g_test_message("row %td", (row) - (rows)), TRUE); (row)++)

#ifdef __SANITIZE_ADDRESS__
/* GLib keeps the names of earlier tests' folders on purpose. Only the slow unwinder sees into it. */
const char *__lsan_default_suppressions(void)
{
    return "leak:g_set_user_dirs";
}

const char *__asan_default_options(void)
{
    return "fast_unwind_on_malloc=0:print_suppressions=0";
}
#endif

/* Each test has a folder of its own, which goes with it. */
static inline void check_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
}

/* A path in that folder. Interned. */
static inline const char *scratch(const char *name)
{
    g_autofree char *path = g_build_filename(g_get_home_dir(), name, NULL),
                    *folder = g_path_get_dirname(path);
    g_assert_true(files_make_folder(folder, NULL));
    return text_intern(path);
}

static inline const char *scratch_write(const char *name, const char *text)
{
    files_remove(scratch(name));
    g_assert_true(files_write(scratch(name), text, strlen(text), 0666, NULL));
    return scratch(name);
}

/* Interned. */
static inline const char *joined(TextList list)
{
    g_autofree char *text = list ? g_strjoinv("|", (char **)list) : NULL;
    return text_intern(text ?: "");
}

static inline void record_set(json_t *record, const char *name, const char *value)
{
    g_auto(GStrv) path = g_strsplit(name, ".", 2);
    Axis axis;
    json_t *parsed = axis_parse(name, &axis, NULL) ? NULL : json_loads(value, JSON_DECODE_ANY, NULL);
    if (path[1] && !json_object_get(record, path[0]))
        json_object_set_new(record, path[0], json_object());
    json_object_set_new(path[1] ? json_object_get(record, path[0]) : record, path[1] ?: path[0],
                        parsed ?: json_string(value));
}

/* From words such as "sm_80 wrong H100 driver=580.1 build.registers=64". With none, it is kernel `k`, built
 * for sm_90 by CUDA 12.9. */
static inline json_t *record_of(const char *text)
{
    json_t *record = json_pack("{ssssssssssss}", "type", "cell", "kernel", "k", "toolkit", "12.9.86",
                               "host_cxx", "gcc-12.2.0", "target", "sm_90", "outcome", "built");
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) halves = g_strsplit(*word, "=", 2);
        Outcome outcome;
        if (g_strv_length(halves) == 2) {
            record_set(record, halves[0], halves[1]);
        } else if (g_ascii_isupper(**word)) {
            record_set(record, "gpu", *word);
            record_set(record, "gpu_arch", **word == 'H' ? "90" : **word == 'A' ? "80" : "75");
        } else if (**word) {
            record_set(record, outcome_parse(*word, &outcome) ? "outcome" : "target", *word);
        }
    }
    return record;
}

static inline Cell cell_of(const char *text)
{
    g_autoptr(json_t) record = record_of(text);
    g_autoptr(GError) error = NULL;
    Cell cell;
    cell_from_json(record, &cell, &error);
    g_assert_no_error(error);
    return cell;
}

/* From cells with semicolons between. */
static inline Results *results_of(const char *text)
{
    Results *results = results_new();
    g_auto(GStrv) cells = g_strsplit(text, ";", -1);
    for (char **words = cells; *words; words++) {
        Cell cell = cell_of(*words);
        results_add(results, &cell);
    }
    results_finish(results);
    return results;
}

/* The same as a whole file, whose run record has these further members. Returns its path. */
static inline const char *results_file(const char *name, const char *members, const char *text)
{
    g_autoptr(GString) file = g_string_new(NULL);
    g_string_printf(file, "{\"type\":\"run\",\"format\":2%s%s}\n", *members ? "," : "", members);
    g_auto(GStrv) cells = g_strsplit(text, ";", -1);
    for (char **words = cells; *words; words++) {
        g_autoptr(json_t) record = record_of(*words);
        g_autofree char *line = json_dumps(record, 0);
        g_string_append_printf(file, "%s\n", line);
    }
    g_string_append_printf(file, "{\"type\":\"end\",\"cells\":%u}\n", g_strv_length(cells));
    return scratch_write(name, file->str);
}
