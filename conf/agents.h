/* The coding agents that --agent knows, and where each keeps what. docs/agents.md publishes this.
 */
#pragma once

#include "base/error.h"

#define AGENT_FOLDER_IN_JAIL "/run/sandy-agent"

/* Starts the source of the settings that --agent adds. */
#define SOURCE_AGENT "--agent "

enum {
    AGENT_MOST_FOLDERS = 3
};

/*
 * One of the agent's folders. The lists hold words between spaces, relative to the folder, and may
 * be NULL. The jail sees nothing of the user's folder that they do not name.
 */
struct agent_folder {
    const char *in_home;
    const char *variable, *below; /* if the variable is set, the folder is $variable/below */
    const char *settings;         /* globs of names; copied, and changes to the copy are held */
    const char *records; /* paths; copied, but the agent's changes are routine. % is the project */
    const char *installed; /* globs of paths; shown read-only */
    const char *logins;    /* files that all projects share */
    const char *state; /* globs of paths that hold what the agent has done, and are never shown */
};

/* A JSON file in the first folder that mixes settings, state and the login. Keys are "a/b". */
struct agent_keys {
    const char *name;
    bool is_in_home;      /* the user's is in the home folder, unless the variable is set */
    const char *settings; /* as above; a `*` stands for each folder of the project */
    const char *records;
    const char *login;
};

struct agent {
    const char *name; /* also that of its program */
    const char *allow;
    const char *variables; /* keys and their addresses, which the paranoid level lets through */
    const char *login_variables; /* each names a folder for the login */
    const char *also_reads;      /* relative to the home folder */
    const char *transcripts;     /* the folders that hold them, in version 0.2.0's state */
    struct agent_keys keys;
    struct agent_folder folders[AGENT_MOST_FOLDERS + 1]; /* the last has no `in_home` */
};

/* Ends in NULL. */
extern const struct agent *const agents_all[];

MUST_USE const struct agent *agent_find(const char *name, struct error *err);

/* Takes the next word off a list. `word` has PATH_MAX bytes. */
bool agent_list_next(const char **list, char *word);

/* Whether a glob of the list matches the relative path, or a folder above it. */
bool agent_list_covers(const char *list, const char *path);

/* Spells a folder's path as Claude Code does in the names of its own, in PATH_MAX bytes. */
void agent_project_slug(const char *workspace, char *slug);
