#include "build/bundle.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/pool.h"
#include "cache/cache.h"
#include "results/expect.h"
#include "results/groups.h"
#include "results/untried.h"

static const char *const parts[] = {"bundle.json", "binaries", "lib", "trees", PTX_STORE};

struct BundleWriter {
    char *folder;
    FILE *cells;
    const char *ptx_store; /* of the build */
};

static gboolean holds_only_parts(const char *folder)
{
    g_autoptr(GPtrArray) names = files_list(folder);
    guint known = files_exist_in(folder, "cells.jsonl");
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        known += files_exist_in(folder, parts[i]);
    return known == names->len;
}

/* Replacing a bundle removes lib/, so a name is not proof enough: a results file may be called cells.jsonl.
 */
static gboolean was_written_here(const char *folder)
{
    static const char opening[] = "{\"cell\":{";
    g_autofree char *path = g_build_filename(folder, "cells.jsonl", NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    gsize size = file ? MIN(g_mapped_file_get_length(file), strlen(opening)) : 0;
    return file && (!size || memcmp(g_mapped_file_get_contents(file), opening, size) == 0);
}

/* A project may have files of these names too. */
gboolean bundle_is_at(const char *path)
{
    g_autofree char *name = g_build_filename(path, "bundle.json", NULL);
    g_autoptr(json_t) head = json_load_file(name, 0, NULL);
    return (json_object_get(head, "format") && json_object_get(head, "cells")) ||
           (was_written_here(path) && (files_exist_in(path, "bundle.json") || holds_only_parts(path)));
}

gboolean bundle_check_folder(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(folder);
    return !names->len || bundle_is_at(folder) ||
           error_set(error, STATUS_INPUT, "--bundle: %s is not a bundle and is not empty; name a new folder",
                     folder);
}

/* The writer holds a lock on cells.jsonl, and takes it before it removes anything. */
BundleWriter *bundle_create(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "cells.jsonl", NULL);
    FILE *cells = g_mkdir_with_parents(folder, 0777) == 0 ? fopen(path, "ae") : NULL;
    if (cells && flock(fileno(cells), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fclose(cells);
        error_set(error, STATUS_INPUT,
                  "--bundle: another run is writing %s; give each run or shard its own folder", folder);
        return NULL;
    }
    for (gsize i = 0; cells && i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *part = g_build_filename(folder, parts[i], NULL);
        files_remove(part);
    }
    if (!cells || ftruncate(fileno(cells), 0) != 0) {
        error_set(error, STATUS_ENVIRONMENT, "cannot write %s: %s", path, g_strerror(errno));
        g_clear_pointer(&cells, fclose);
        return NULL;
    }
    BundleWriter *writer = g_new(BundleWriter, 1);
    *writer = (BundleWriter){g_strdup(folder), cells, NULL};
    return writer;
}

static gboolean copy_once(const char *from, const char *folder, GError **error)
{
    g_autofree char *to = g_build_filename(folder, strrchr(from, '/') + 1, NULL);
    return g_file_test(to, G_FILE_TEST_EXISTS) ||
           (files_make_folder(folder, error) && files_copy(from, to, error));
}

static gboolean copy_runtime(const BundleWriter *writer, const Toolkit *toolkit, GError **error)
{
    g_autofree char *folder = g_build_filename(writer->folder, "lib", toolkit->version, NULL);
    for (char **from = toolkit->library_dirs; *from; from++) {
        g_autofree char *runtime = g_strdup_printf("%s/libcudart.so.%.*s", *from,
                                                   (int)strcspn(toolkit->version, "."), toolkit->version);
        if (g_file_test(runtime, G_FILE_TEST_EXISTS))
            return copy_once(runtime, folder, error);
    }
    return TRUE;
}

static gboolean write_failed(const BundleWriter *writer, GError **error)
{
    return error_set(error, STATUS_ENVIRONMENT, "cannot write the bundle %s: %s", writer->folder,
                     g_strerror(errno));
}

static gboolean write_record(const BundleWriter *writer, const json_t *record, GError **error)
{
    return (json_dumpf(record, writer->cells, JSON_COMPACT) == 0 && fputc('\n', writer->cells) != EOF) ||
           write_failed(writer, error);
}

gboolean bundle_make_private(BundleWriter *writer, GError **error)
{
    return chmod(writer->folder, 0700) == 0 || write_failed(writer, error);
}

gboolean bundle_add(BundleWriter *writer, const Toolkit *toolkit, const Built *built, GError **error)
{
    g_autofree char *binaries = g_build_filename(writer->folder, "binaries", NULL);
    if (built->binary && !(copy_once(built->binary, binaries, error) &&
                           (built->link != LINK_KERNEL || copy_runtime(writer, toolkit, error))))
        return FALSE;
    writer->ptx_store = built->ptx_store ?: writer->ptx_store;
    g_autoptr(json_t) record = built_to_json(built);
    return write_record(writer, record, error);
}

static gboolean run_tar(char *const *argv, const char *action, GError **error)
{
    g_auto(GStrv) env = g_environ_unsetenv(g_get_environ(), "TAR_OPTIONS");
    return child_do(&(ChildSpec){.argv = argv, .env = env}, action, error);
}

/* A tar file, since artifact stores drop links, modes and times. The copy's repositories only borrow
 * their objects. */
gboolean bundle_add_tree(BundleWriter *writer, const Toolkit *toolkit, const Cell *cell,
                         const BundledTree *tree, const char *const *names, GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(writer->folder, NULL);
    g_autofree char *trees = g_build_filename(folder, "trees", NULL),
                    *draft = g_build_filename(trees, "draft", NULL);
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, "tar", "--create", "--format=posix", "--numeric-owner", "--force-local", "--file", draft,
              "--exclude=.git", "--exclude=.hg", "--exclude=.svn", "--exclude=.jj", "--directory", tree->path,
              NULL);
    words_add_all(argv, (char *const *)names);
    if (!files_make_folder(trees, error) || !run_tar(words_strv(argv), "pack a project's tree", error) ||
        !copy_runtime(writer, toolkit, error))
        return FALSE;
    Digest digest = digest_of_file(draft);
    g_autofree char *archive = g_build_filename(trees, digest.hex, NULL),
                    *targets = arch_list_names(tree->targets);
    g_autoptr(json_t) record = built_to_json(&(Built){.cell = *cell});
    json_object_set_new(record, "tree",
                        json_pack("{sssososososssoso}", "archive", digest.hex, "path", json_text(tree->path),
                                  "original", json_text(tree->original), "project", json_text(tree->project),
                                  "test", json_text(tree->test ?: ""), "targets", targets, "env",
                                  json_words(tree->env), "bench", json_text(tree->bench)));
    return rename(draft, archive) == 0 ? write_record(writer, record, error) : write_failed(writer, error);
}

gboolean bundle_unpack_tree(const BundledTree *tree, GError **error)
{
    return run_tar((char *[]){"tar", "--extract", "--no-same-owner", "--force-local", "--file",
                              (char *)tree->archive, "--directory", (char *)tree->path, NULL},
                   "unpack a project's tree", error);
}

static gboolean copy_ptx(const BundleWriter *writer, GError **error)
{
    g_autofree char *folder = g_build_filename(writer->folder, PTX_STORE, NULL);
    g_autoptr(GPtrArray) names = writer->ptx_store ? files_list(writer->ptx_store) : words_new();
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(writer->ptx_store, names->pdata[i], NULL);
        if (!copy_once(path, folder, error))
            return FALSE;
    }
    return TRUE;
}

gboolean bundle_finish(BundleWriter *writer, const Run *run, const GArray *rules, const GPtrArray *untried,
                       GError **error)
{
    if (fflush(writer->cells) != 0)
        return write_failed(writer, error);
    if (!copy_ptx(writer, error))
        return FALSE;
    g_autofree char *cells = g_build_filename(writer->folder, "cells.jsonl", NULL);
    g_autofree char *path = g_build_filename(writer->folder, "bundle.json", NULL);
    g_autoptr(json_t) head =
        json_pack("{sisososs}", "format", BUNDLE_FORMAT, "run", run_to_json(run), "expect",
                  expect_rules_to_json(rules), "cells", digest_of_file(cells).hex);
    g_autoptr(json_t) left = json_array();
    for (guint i = 0; i < untried->len; i++)
        if (!((const Cell *)untried->pdata[i])->key[AXIS_GPU])
            json_array_append_new(left, untried_to_json(untried->pdata[i]));
    if (json_array_size(left))
        json_object_set(head, "untried", left);
    g_autofree char *text = json_dumps(head, JSON_INDENT(2));
    return files_write_text(path, text, error);
}

void bundle_writer_free(BundleWriter *writer)
{
    fclose(writer->cells);
    g_free(writer->folder);
    g_free(writer);
}

void bundle_free(Bundle *bundle)
{
    g_free(bundle->folder);
    g_clear_pointer(&bundle->run, run_free);
    g_clear_pointer(&bundle->rules, g_array_unref);
    g_array_unref(bundle->built);
    g_array_unref(bundle->untried);
    g_hash_table_unref(bundle->trees);
    g_free(bundle);
}

static gboolean check_digest(const char *path, const char *digest, GError **error)
{
    return g_strcmp0(digest_of_file(path).hex, digest) == 0 ||
           error_set(error, STATUS_INPUT, "%s is missing or damaged; copy the bundle again", path);
}

static void tree_free(gpointer tree)
{
    g_array_unref(((BundledTree *)tree)->targets);
    g_free(tree);
}

static gboolean read_tree(Bundle *bundle, const Cell *cell, const json_t *record, GError **error)
{
    const char *digest, *path, *project, *test, *targets;
    if (json_unpack((json_t *)record, "{ssssssssss}", "archive", &digest, "path", &path, "project", &project,
                    "test", &test, "targets", &targets) != 0 ||
        !cache_is_project_path(path) || !g_path_is_absolute(project) ||
        !files_is_inside(project, json_get_text(record, "original") ?: project))
        return error_set(error, STATUS_INPUT, "%s describes a project's tree wrongly", bundle->folder);
    g_autofree char *archive = g_build_filename(bundle->folder, "trees", digest, NULL);
    g_autoptr(GPtrArray) env = json_get_words(record, "env");
    BundledTree tree = {text_intern(path),
                        text_intern(json_get_text(record, "original") ?: project),
                        text_intern(project),
                        text_intern(*test ? test : NULL),
                        target_set_new(),
                        text_intern(archive),
                        env->len ? text_list_of(words_strv(env)) : NULL,
                        text_intern(json_get_text(record, "bench"))};
    g_auto(GStrv) names = g_strsplit(targets, " ", -1);
    Target target;
    for (char **name = names; *name; name++)
        if (target_parse(*name, &target))
            target_set_add(tree.targets, target);
    g_hash_table_insert(bundle->trees, cell_copy(cell), g_memdup2(&tree, sizeof tree));
    return check_digest(archive, digest, error);
}

static gboolean read_cells(Bundle *bundle, const char *digest, GError **error)
{
    g_autofree char *path = g_build_filename(bundle->folder, "cells.jsonl", NULL);
    g_autofree char *binaries = g_build_filename(bundle->folder, "binaries", NULL);
    g_autofree char *text = NULL;
    if (!check_digest(path, digest, error) || !g_file_get_contents(path, &text, NULL, error))
        return FALSE;
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        g_autoptr(json_t) record = json_loads(line, 0, NULL);
        Built built;
        if (!built_from_json(record, binaries, &built))
            return error_set(error, STATUS_INPUT, "%s:%u: this is not a cell", path, bundle->built->len + 1);
        g_array_append_val(bundle->built, built);
        if (json_object_get(record, "tree") &&
            !read_tree(bundle, &built.cell, json_object_get(record, "tree"), error))
            return FALSE;
        if (built.binary && g_hash_table_add(checked, (char *)built.binary) &&
            !check_digest(built.binary, strrchr(built.binary, '/') + 1, error))
            return FALSE;
        /* Artifact stores and zip files drop the mode. */
        if (built.link == LINK_PROGRAM && built.binary &&
            !g_file_test(built.binary, G_FILE_TEST_IS_EXECUTABLE))
            chmod(built.binary, 0755);
    }
    return TRUE;
}

static gboolean read_head(Bundle *bundle, GError **error)
{
    g_autofree char *path = g_build_filename(bundle->folder, "bundle.json", NULL);
    json_error_t problem;
    g_autoptr(json_t) head = json_load_file(path, 0, &problem);
    if (!head)
        return error_set(error, STATUS_INPUT, "%s is not a whole bundle (%s); build or copy it again",
                         bundle->folder, problem.text);
    json_int_t format = json_integer_value(json_object_get(head, "format"));
    json_t *run = json_object_get(head, "run");
    /* A run that is resumed from the bundle has the format of the archproof that runs it. */
    json_object_set_new(run, "format", json_integer(RESULTS_FORMAT));
    bundle->run = run_from_json(run, NULL);
    if (format > BUNDLE_FORMAT)
        return error_set(error, STATUS_INPUT, "%s has format %d, which needs a newer archproof", path,
                         (int)format);
    if (format < 1 || !bundle->run || !bundle->run->digest)
        return error_set(error, STATUS_INPUT, "%s does not describe an archproof bundle", path);
    const json_t *untried = json_object_get(head, "untried");
    g_array_set_size(bundle->untried, (guint)json_array_size(untried));
    for (guint i = 0; i < bundle->untried->len; i++)
        if (!untried_from_json(json_array_get(untried, i), &g_array_index(bundle->untried, Built, i).cell,
                               NULL))
            return error_set(error, STATUS_INPUT, "%s: untried cell %u has no valid key", path, i + 1);
    bundle->rules = expect_rules_from_json(json_object_get(head, "expect"), error);
    return bundle->rules && read_cells(bundle, json_get_text(head, "cells"), error);
}

Bundle *bundle_load(const char *folder, GError **error)
{
    Bundle *bundle = g_new(Bundle, 1);
    *bundle = (Bundle){.folder = files_resolve(folder),
                       .built = g_array_new(FALSE, FALSE, sizeof(Built)),
                       .untried = g_array_new(FALSE, TRUE, sizeof(Built)),
                       .trees = keys_new(tree_free)};
    if (!read_head(bundle, error))
        g_clear_pointer(&bundle, bundle_free);
    return bundle;
}
