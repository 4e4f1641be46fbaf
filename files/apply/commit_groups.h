/*
 * Which changes have to arrive together. Where the layer moves a ref, HEAD or the index, those are
 * the changes in that git folder and those to the files that it tracks. With half of them, the
 * user's next commit would silently undo the other half.
 */
#pragma once

#include "files/apply/changes.h"

/*
 * Gives each change the number of its group in `groups`, from 1 to at most their count, or leaves
 * 0. Only a selected change founds a group, and then the rest of its git folder is selected too.
 */
void commit_groups_find(struct changes *changes, size_t *groups);
