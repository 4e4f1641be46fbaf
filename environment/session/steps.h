/*
 * sandy-net as it runs inside an entered jail: ENTERED_PROGRAM ENTERED_WORD STEP [WORD...].
 * All that obeys the project's files happens in these steps.
 */
#pragma once

/* These two take FLAGS, a shell or "", and a command. Without a command, they start the shell. */
#define STEP_FIRST "first"
#define STEP_JOIN "join"

#define STEP_SSHD "sshd" /* takes FLAGS and a shell */

/* The letters in FLAGS. */
#define STEP_RENEWS "r"
#define STEP_IS_QUIET "q"
#define STEP_ONLY_STAYS                                                       \
    "s" /* loads the environment, and then keeps the jail until it is stopped \
         */

/* Returns the exit status. */
int steps_main(char **words);
