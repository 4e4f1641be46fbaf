/*
 * A .sandy folder, which comes with the clone, and the user's approval of it. The files are read
 * once, so what is shown, approved and used is the same.
 */
#pragma once

#include "conf/document.h"
#include "conf/project.h"

/* A zeroed one is empty. */
struct project_settings {
    char owner[PATH_MAX]; /* the folder that holds this .sandy */
    char name[PATH_MAX];  /* its path from the working directory, such as ../.sandy */
    struct buffer json, rules;
    struct config config; /* with relative paths as written */
    struct strings remarks;
    bool is_approved;
    bool needs_approval; /* it does more than deny, hide and protect, and is not approved */
};

/* `owner` is a folder of project_next_folder. Clear the settings also after a failure. */
MUST_USE bool project_settings_load(struct project_settings *settings,
                                    const struct project *project, const char *owner,
                                    struct error *err);

/* The file that holds the approval of the .sandy in `owner`; `path` holds PATH_MAX bytes. */
MUST_USE bool project_settings_locate_record(const struct project *project, const char *owner,
                                             char *path);

/* Appends a line for each thing that needs approval. */
void project_settings_describe(const struct project_settings *settings, struct buffer *out);

MUST_USE bool project_settings_approve(const struct project_settings *settings,
                                       const struct project *project, struct error *err);

/*
 * The network.conf that gets new rules, as a path from the working directory. It is in the
 * workspace's .sandy, unless a subfolder on the way there has one. Returns `out`.
 */
const char *project_rules_name(const struct project *project, char out[PATH_MAX]);

/* Appends to that file and approves the result. Fails if its folder needed approval before. */
MUST_USE bool project_settings_append(const struct project *project, struct span lines,
                                      struct error *err);

/* The same, and writes `json` as the config.json beside it, unless that has content. */
MUST_USE bool project_settings_start(const struct project *project, struct span lines,
                                     struct span json, struct error *err);

void project_settings_clear(struct project_settings *settings);
