/* Everything that a file plan is computed from, apart from the file tree itself. */
#pragma once

#include "ca/stores.h"
#include "conf/config.h"
#include "conf/project.h"
#include "conf/stand_ins.h"
#include "files/file_backend.h"

struct file_inputs {
    const struct config *config;
    const struct project *project;
    struct file_backend backend;
    char *const *environment; /* the user's NAME=VALUE strings, then NULL */
    uid_t user, effective_user;
    char host_name[256];
    char passwd_line[PATH_MAX]; /* the user's entry, if /etc/passwd lacks it */
    char home_layer[PATH_MAX], workspace_layer[PATH_MAX];
    const char *audit_log; /* or NULL */
    struct stand_ins stand_ins;
    const struct stores *stores; /* NULL if nothing is inspected */
    char java_store[PATH_MAX];   /* the trust store of the user's Java, or empty */
};

/* Fills in the facts of this process, with the layers that a first run would take. */
MUST_USE bool file_inputs_read(struct file_inputs *inputs, const struct config *config,
                               const struct project *project, struct file_backend backend,
                               struct error *err);

/* Adds the trust stores of a run that inspects. */
void file_inputs_add_stores(struct file_inputs *inputs, const struct stores *stores);

/* Like getenv, in `environment`. */
const char *file_inputs_variable(const struct file_inputs *inputs, const char *name);
