/* What a path in the administrator's file stands for, whatever a user does to $HOME or to links. */
#pragma once

#include "conf/project.h"

/* The home folder that the user database gives, without symlinks. Empty if there is none. */
const char *admin_path_account_home(void);

/* Whether `real`, which has no symlinks, is or lies in what the path or glob `entry` permits. */
bool admin_path_covers(const struct project *project, const char *entry, const char *real);

/* Whether it is a project's folder, and not one that holds a home. */
bool admin_path_is_project(const struct project *project, const char *workspace);
