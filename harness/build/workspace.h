/* A run's private folder under the cache. It is locked, so that later runs can clear away a dead run's. */
#pragma once

#include <glib.h>

typedef struct {
    char *folder; /* absolute */
    int lock;
} Workspace;

Workspace *workspace_new(const char *cache_folder, GError **error);
/* Removes the folder. */
void workspace_free(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

/* Removes the folders of runs that have died. */
void workspace_sweep(const char *cache_folder);
