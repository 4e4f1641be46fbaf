/* Tells a process in the jail why its call was refused, on its own standard error. */
#pragma once

/* Never waits: where there is no room for the text, it is dropped. `process` is a pidfd. */
void caller_stderr_write(int process, const char *text);
