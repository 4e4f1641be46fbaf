/*
 * Keeps sandy-net's notices off a screen that a full-screen program is drawing. Such a program has
 * turned the terminal's line editing off, which is the one sign of it that can be seen from
 * outside.
 */
#pragma once

#include "base/compiler.h"

/* Whether stderr is a terminal that a program has taken over. */
bool screen_is_taken(void);

/* From now on, notices wait while the screen is taken, and are printed as soon as it is not. */
void screen_postpone_notices(void);

/* Prints those that still wait, and postpones no more. */
void screen_release_notices(void);

/*
 * If stderr is a terminal, rings its bell, and puts `text` in its title and in a desktop
 * notification. None of these moves the cursor or changes a cell. For one thread only.
 */
void screen_alert(const char *text);

/* Gives the terminal its old title back. */
void screen_end_alert(void);
