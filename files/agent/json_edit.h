/* Reads, compares and changes single keys in the JSON files of agents. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* NULL unless the text is an object. No text at all is an empty one. */
MUST_USE json_t *json_edit_parse(struct span text);

/* The text as agents write it, to be freed; or NULL. */
MUST_USE char *json_edit_print(const json_t *document);

/*
 * A new object with only these keys, a list like "a b/c". A `*` among the parts of a key stands for
 * each name that is a path within `workspace`. An empty object or array counts as absent.
 */
MUST_USE json_t *json_edit_pick(json_t *document, const char *keys, const char *workspace);

struct json_change {
    json_t *from, *to; /* objects; NULL is an empty one */
    bool has_conflict; /* set if the change replaced a value that was not in `from` */
};

/* Makes in `target` the changes that lead from one object to the other. False without memory. */
MUST_USE bool json_edit_apply(json_t *target, struct json_change *change);
