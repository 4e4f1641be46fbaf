/*
 * The commits that a repository had before any jail could write to it. Before a folder is first
 * made writable, a record of it goes to prior-commits/NAME-HASH in the state directory, for all
 * projects. A record is never changed. Its fields end in NUL:
 *
 *   the folder's path; its inode number and time of birth, by which it is known after a move;
 *   then, for each repository that no jail had reached: its git folder, and ids parted by spaces.
 */
#pragma once

#include "files/file_plan.h"

/* Before the jail starts. Nothing to do for folders that have a record. */
MUST_USE bool prior_commits_record(const struct file_plan *files, struct error *err);

/* Adds the ids of the repository's references at that time. None if they are not known. */
void prior_commits_find(const struct project *project, const char *common_folder,
                        struct strings *tips);
