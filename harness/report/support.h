/* The Markdown support table itself, with its legend and its notes on causes. */
#pragma once

#include "report/format.h"

void support_write(const Report *report);
