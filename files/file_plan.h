/* The file side of a jail's plan: plain data, which file_planner.h computes. */
#pragma once

#include "conf/project.h"
#include "conf/record_scope.h"
#include "files/agent/plan.h"
#include "files/programs/rules.h"
#include "files/protection.h"
#include "files/view.h"

/* Where the jail finds its trust stores. */
#define TRUST_FOLDER "/run/sandy-ca"
#define TRUST_FILE_ALL "bundle.pem"
#define TRUST_FILE_EXTRA "extra.pem"
#define TRUST_FILE_JAVA "java.jks"

/* $XDG_RUNTIME_DIR in the jail, by user id. */
#define RUNTIME_FOLDER_FORMAT "/run/user/%u"

/* A zeroed one is empty. It borrows `project`, and owns the rest. */
struct file_plan {
    const struct project *project;
    bool paranoid, is_private, quiet, is_overlaid;
    bool can_hold;              /* otherwise every protected path is locked */
    bool is_unwatched;          /* see no_watch.h */
    bool scratch_is_closed;     /* without mounts, a VIEW_SCRATCH folder cannot be used at all */
    bool allows_namespaces;     /* so a process can have other mounts than the view */
    bool opens_all_for_writing; /* the workload does; see notify/reading_opens.h */
    bool holds_audit_log;       /* the log is in a folder that the jail can write */
    struct record_scope records;
    struct view view;
    struct protection protection;
    struct command_sets commands;
    struct command_search search;
    struct strings trees;      /* where writes reach the host at once */
    struct strings guarded;    /* absent, protected, and in one of those trees */
    struct strings unseen;     /* to be hidden, but so far outside what the private level shows */
    struct strings toolchains; /* the listed ones that it shows */
    struct strings granted_sockets;
    struct strings granted_variables; /* names and values in turn, for the jail at every level */
    struct strings admin_hidden, admin_protected; /* by the administrator's policy */
    struct strings folders_to_make;               /* on the host, before the jail is built */
    struct strings notices;                       /* for the user, also if planning has failed */
    struct agent_plan *agent;                     /* NULL without --agent, and in the file guard */
    char agent_folder[PATH_MAX];                  /* on the host; empty without --agent */
    char cache_folder[PATH_MAX];                  /* writable in place of a home layer; or empty */
};

/* Hides what a path leads to, now or once it exists. */
MUST_USE bool file_plan_hide(struct file_plan *files, const char *path, enum view_rank rank,
                             struct error *err);

/* For a variable that a grant needs. Does nothing if `value` is NULL. */
MUST_USE bool file_plan_pass_variable(struct file_plan *files, const char *name, const char *value,
                                      struct error *err);

/* Takes over `text`, which is NULL if memory ran out. */
MUST_USE bool file_plan_add_notice(struct file_plan *files, char *text, struct error *err);

/* Whether the entry stands for a part of the host that the jail can neither see nor write. */
static inline bool file_plan_is_closed(const struct file_plan *files,
                                       const struct view_entry *entry)
{
    return entry->kind == VIEW_SCRATCH && (!entry->path[1] || files->scratch_is_closed);
}

/* Whether a jail or a clone may have written this path, even if this jail cannot. */
bool file_plan_is_untrusted(const struct file_plan *files, const char *path);

/* Whether it is the administrator's policy that hides or protects the path. */
bool file_plan_is_admins(const struct file_plan *files, const char *path);

void file_plan_print_notices(const struct file_plan *files);

void file_plan_clear(struct file_plan *files);
