/* The phases of a session. */
#pragma once

#include "pipeline/session.h"

/* The two ways to come by built cells. Each opens the session and gives it every cell. */
gboolean building_feed(Pipeline *pipeline, const Request *request, GError **error);
gboolean unpacking_feed(Pipeline *pipeline, const Request *request, GError **error);

/* Runs the cells that the session set aside. */
gboolean running_execute(Pipeline *pipeline, GError **error);
