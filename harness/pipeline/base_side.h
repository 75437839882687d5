/* The other side of --against: the same options, given to another commit in a session of its own. */
#pragma once

#include "matrix/selection.h"
#include "session/session.h"

typedef struct BaseSide BaseSide;

/* Checks the input, and checks that commit out. `own` is the working tree's session, and must outlive it. */
BaseSide *base_side_new(const Session *own, const SelectionOptions *wanted, GError **error);
void base_side_free(BaseSide *base);

Session *base_side_session(BaseSide *base);

typedef gboolean (*SessionWork)(Session *session, const SelectionOptions *wanted, GError **error);
/* Does that work for the commit, whose checkout has the working folder meanwhile. */
gboolean base_side_run(BaseSide *base, SessionWork work, GError **error);

/* Ends its results, and puts them into the working tree's. */
gboolean base_side_end(BaseSide *base, GError **error);
