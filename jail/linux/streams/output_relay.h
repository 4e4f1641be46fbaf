/* Empties the workload's pipe. A write that a pipe keeps whole stays whole on the way out. */
#pragma once

/*
 * Returns 0 or an errno when the workload has closed the pipe, or the reader outside has gone. The
 * caller then closes `inner`, and the workload gets SIGPIPE as it would have.
 */
int output_relay(int inner, int outer);
