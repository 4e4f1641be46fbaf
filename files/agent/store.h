/*
 * What is kept for --agent. In the project's state folder, under agents/NAME:
 *
 *   files/PATH     the jail's version of the agent's folder ~/PATH, with its transcripts
 *   settings/N/    the user's settings in folder number N, as last copied there
 *   records/N/     the same for what the agent changes all the time
 *   origins        where the user's folders are
 *   shown          the paths in `files` where the last run saw something of the user's
 *   user-keys      the user's part of the agent_keys, as last copied
 *   login-keys     the same for the part that belongs to the login
 *   login          a link to where the jail sees the login
 *
 * In the state folder, under logins/NAME, for all projects:
 *
 *   files/         the login, which the jail's folder has links to
 *   keys           its part of the agent_keys
 *   running/       links to the stores of the projects where a run has begun and not ended
 *
 * The jail can change only the two `files`, even while they are being read, so no link is followed
 * there. Unless they take an error, failure leaves errno set.
 */
#pragma once

#include "conf/agents.h"
#include "conf/project.h"
#include "files/agent/json_edit.h"
#include "files/apply/snapshot.h"

#define AGENT_STORES "agents"
#define AGENT_FILES "files"
#define AGENT_SETTINGS "settings"
#define AGENT_RECORDS "records"
#define AGENT_ORIGINS "origins"
#define AGENT_SHOWN "shown"
#define AGENT_USER_KEYS "user-keys"

struct agent_store {
    const struct agent *agent;
    const struct project *project;
    int folder;
    int logins; /* locked, which keeps all stores of the agent to one process */
};

/* Each writes PATH_MAX bytes. */
MUST_USE bool agent_store_path(const struct project *project, const struct agent *agent,
                               char *path);
MUST_USE bool agent_store_logins_path(const struct project *project, const struct agent *agent,
                                      char *path);

/* Waits for the lock, and makes what is missing. Close it also after a failure. */
MUST_USE bool agent_store_open(struct agent_store *store, const struct project *project,
                               const struct agent *agent, struct error *err);
void agent_store_close(struct agent_store *store);

/* For one who only looks from now on, and whose output may wait for a reader. */
void agent_store_unlock(const struct agent_store *store);

#define AUTO_AGENT_STORE __attribute__((cleanup(agent_store_close)))

/* Opens a folder below `dir`. Makes those that are missing, also in the place of other things. */
MUST_USE int agent_store_enter(int dir, const char *path);

/* The jail's version of the agent's folder, and the copies of `kind` that it is compared with. */
MUST_USE int agent_store_enter_jails(const struct agent_store *store, size_t folder);
MUST_USE int agent_store_enter_base(const struct agent_store *store, const char *kind,
                                    size_t folder);

/* Leaves out what is the agent's state. `name` is relative to the agent's folder. */
void agent_store_drop_state(struct snapshot *snapshot, const struct agent_folder *folder,
                            const char *name);

/* A missing file is an empty object. EINVAL if it is no JSON object. */
MUST_USE json_t *agent_store_read_json(int dir, const char *name);

/* Leaves the file alone if it says the same. */
MUST_USE bool agent_store_write_json(int dir, const char *name, const json_t *document);
