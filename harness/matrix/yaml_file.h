/* One YAML document, loaded within limits. */
#pragma once

#include <glib.h>
#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

/* `path` is for messages. Aliases stay references, so a reader must bound what it takes from them. */
gboolean yaml_file_load(yaml_document_t *document, const GString *text, const char *path, GError **error);
