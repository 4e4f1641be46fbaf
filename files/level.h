/* What each level shows of the system and of the user's home, before any option adjusts it. */
#pragma once

#include "files/file_plan.h"

MUST_USE bool level_add_system(struct file_plan *files, struct error *err);

/* A layer over the home folder; or at the paranoid level, an empty one. */
MUST_USE bool level_add_home(struct file_plan *files, bool throwaway, struct error *err);

MUST_USE bool level_hide_credentials(struct file_plan *files, struct error *err);

/* Only where the jail has a folder of its own, so this never opens what a rule has closed. */
MUST_USE bool level_show_if_missing(struct view *view, const char *path, struct error *err);

/* Files that the user's CA variables name, if the jail would not see them otherwise. */
MUST_USE bool level_add_user_certificates(struct view *view, struct error *err);

/* Adds what `entry.path` leads to, and the links on the way. Nothing if it leads nowhere. */
MUST_USE bool level_put_resolved(struct view *view, struct view_entry entry, struct error *err);

/* The lasting folder of --agent, which all projects share. */
MUST_USE bool level_add_agent(struct file_plan *files, struct error *err);
