/*
 * A project's .sandy folder, which comes with the clone, and the user's approval of it. The files
 * are read once, so what is shown, approved and used is the same.
 */
#pragma once

#include "conf/document.h"
#include "conf/project.h"

/* A zeroed one is empty. */
struct project_settings {
    struct buffer json, rules;
    struct config config;
    struct strings remarks;
    bool is_approved;
    bool
        needs_approval; /* it does more than deny, hide and protect, and is not approved as it is */
};

/* Clear the settings also after a failure. */
MUST_USE bool project_settings_load(struct project_settings *settings,
                                    const struct project *project, struct error *err);

/* Appends a line for each thing that needs approval. */
void project_settings_describe(const struct project_settings *settings, struct buffer *out);

MUST_USE bool project_settings_approve(const struct project_settings *settings,
                                       const struct project *project, struct error *err);

/* Appends to network.conf and approves the result. Fails if the folder needed approval before. */
MUST_USE bool project_settings_append(const struct project *project, struct span lines,
                                      struct error *err);

void project_settings_clear(struct project_settings *settings);
