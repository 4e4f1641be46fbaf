/* Puts the configuration together from all its sources, at launch and at every reload. */
#pragma once

#include "conf/project_trust.h"

struct sources {
    const struct project *project;
    const struct config *given;       /* the environment and the options */
    const struct buffer *replacement; /* unless NULL, JSON in the place of the --config files */

    bool is_reload; /* a pipe cannot be read a second time */

    /* Decides on a project's settings that need approval. NULL refuses them. */
    bool (*on_unapproved)(const struct project_settings *settings, const struct project *project,
                          struct error *err);

    const char *default_level; /* unless NULL, weaker than every source */
};

/*
 * Fills an empty config. Expand its presets, and pass it to ceiling_check before anything obeys it.
 * Clear it also after a failure.
 */
MUST_USE bool sources_load(struct config *config, const struct sources *sources,
                           struct strings *remarks, struct error *err);

/* The paths of the files that are read, or would be if they existed. */
MUST_USE bool sources_list_files(const struct sources *sources, struct strings *paths);
