/* Gets a copy of the overlay that a running jail has mounted, with the rights of its owner. */
#pragma once

#include "files/layer/mark.h"
#include "files/layer/ticket.h"

/* Fills in the ticket's mount and context. No thread may exist. */
MUST_USE bool layer_join(struct layer_mark mark, const char *path, struct layer_ticket *ticket,
                         struct error *err);
