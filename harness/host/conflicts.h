/* What cannot work together among the things that this machine has. */
#pragma once

#include "host/host.h"

/* Sentences, each with what to do. `driver` may be NULL. */
GPtrArray *conflicts_find(Host *host, const Driver *driver);
