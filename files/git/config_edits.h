/*
 * Tells the user's settings from the jail's in a git configuration that both change during a run,
 * and that no mount protects. A setting is the user's if it turns up in the file although no
 * version of the jail had it. For one thread at a time. In all of these, the file is `name` in
 * `dir`.
 */
#pragma once

#include "base/map.h"

/* A zeroed one follows no file. */
struct config_edits {
    struct map files;
};

/* Before each of the next three, and at the end, unless the jail may have written unseen. */
void config_edits_look(struct config_edits *edits, int dir, const char *name);

/* The file has been replaced for the jail by a new one, which the jail has never had open. */
void config_edits_add_version(struct config_edits *edits, int dir, const char *name,
                              struct span content);

/* The jail is about to open it for writing. */
void config_edits_add_writer(struct config_edits *edits, int dir, const char *name);

/* The jail changes it in another way, so no later setting counts as the user's. */
void config_edits_give_up(struct config_edits *edits, int dir, const char *name);

/* What the user has added since the jail first changed the file, as a configuration. */
struct span config_edits_by_user(const struct config_edits *edits, int dir, const char *name);
