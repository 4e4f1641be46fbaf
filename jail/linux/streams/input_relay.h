/*
 * Feeds the workload's pipe. The workload gets a copy of what waits in the user's descriptor, and a
 * byte is taken from there only once it has been read. So what the workload leaves is still there
 * for the next command, as in `ls | while read f; do sandy-net run ...; done`.
 */
#pragma once

/*
 * On a thread that blocks SIGIO. Returns 0 or an errno when the input ends, the workload has closed
 * the pipe, or `stop` is readable.
 */
int input_relay(int outer, int inner, int stop);
