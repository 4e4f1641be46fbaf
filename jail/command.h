/* Becoming the user's command. */
#pragma once

/* If that fails, says why, and exits with 126 or 127. */
_Noreturn void command_replace_process(char *const *command);
