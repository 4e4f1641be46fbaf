/* The commands. Each gets the arguments after its name and returns the exit status. */
#pragma once

int command_run(char **arguments);
