/* The file side of a jail's plan: the level, adjusted by the options, with protection on top. */
#pragma once

#include "ca/stores.h"
#include "conf/config.h"
#include "files/layer.h"
#include "files/protection.h"
#include "files/view.h"

/* Where the jail finds its trust stores. */
#define TRUST_FOLDER "/run/sandy-ca"
#define TRUST_FILE_ALL "bundle.pem"
#define TRUST_FILE_EXTRA "extra.pem"
#define TRUST_FILE_JAVA "java.jks"

struct file_plan {
    const struct config *config;
    const struct project *project;
    bool paranoid, is_dry, uses_seatbelt;
    struct view view;
    struct protection protection;
    struct strings trees;   /* where writes reach the host at once */
    struct strings guarded; /* absent, protected, and in one of those trees */
    struct strings granted_sockets;
    bool is_overlaid, holds_audit_log; /* in a folder that the jail can write */
    char agent_folder[PATH_MAX];       /* on the host; empty without --agent */
    struct layer home_layer, workspace_layer;
};

/* What the plan needs to know of the run. */
struct file_context {
    const char *audit_log;
    bool kernel_guards_sockets;
    bool is_dry;        /* only to be looked at: takes no layer, and says nothing */
    bool uses_seatbelt; /* nothing can be mounted, so a path is the host's or out of reach */
    const struct stores *stores; /* NULL if nothing is inspected */
};

/* Both borrow `config` and `project`. Clear the plan also after a failure. */
MUST_USE bool file_plan_build(struct file_plan *files, const struct config *config,
                              const struct project *project, struct file_context context,
                              struct error *err);

/* Fills in only `protection`, for the workspace. */
MUST_USE bool file_plan_protect_only(struct file_plan *files, const struct config *config,
                                     const struct project *project, struct error *err);

/* Hides what a path leads to, now or once it exists. */
MUST_USE bool file_plan_hide(struct file_plan *files, const char *path, enum view_rank rank,
                             struct error *err);

void file_plan_clear(struct file_plan *files);
