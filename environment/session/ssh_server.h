/* The jail's side of `ssh-config`: the system's sshd, as the user, on standard input and output. */
#pragma once

#include "environment/session/state.h"

/* The caller sets these two. */
#define SSH_HOST_KEY_VARIABLE "SANDY_SSH_HOST_KEY"
#define SSH_CLIENT_KEY_VARIABLE "SANDY_SSH_CLIENT_KEY"

/* Each session that sshd opens runs this step, with the folder of the connection's state. */
#define SSH_SESSION_STEP "ssh-session"

/* Writes sshd's files, and gives its command line. `state` has the jail's variables as its base. */
MUST_USE bool ssh_server_prepare(struct session_state *state, struct strings *words,
                                 struct error *err);

/* sshd has made variables of its own. Of those, adds to `base` the ones about the session. */
MUST_USE bool ssh_server_keep_variables(struct strings *base, const struct strings *present);

/* Whether the client has asked for sftp. Then `path` is the server, or empty if there is none. */
bool ssh_server_wants_sftp(const char *command, char *path);
