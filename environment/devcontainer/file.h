/* Reads devcontainer.json. Nothing here runs or obeys any of it, so either side may. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <jansson.h>

enum {
    DEVCONTAINER_MOST_BYTES = 1 << 20
};

/* In the order in which they run. */
enum devcontainer_stage {
    STAGE_INITIALIZE,
    STAGE_ON_CREATE,
    STAGE_UPDATE_CONTENT,
    STAGE_POST_CREATE,
    STAGE_POST_START,
    STAGE_POST_ATTACH,
    STAGE_COUNT,
};

extern const char *const devcontainer_stage_keys[STAGE_COUNT];

/* JSON with comments and trailing commas. The keys that sandy-net uses have valid types. */
MUST_USE json_t *devcontainer_parse(const char *name, struct span content, struct error *err);
MUST_USE json_t *devcontainer_read(const char *folder, const char *name, struct error *err);

/* Adds a line for each kind of thing in the file that has no effect, with what to do instead. */
MUST_USE bool devcontainer_list_unsupported(json_t *file, struct strings *lines);

/* The port in the container of an entry of forwardPorts; 0 for one of another host. */
unsigned devcontainer_port(json_t *entry);
