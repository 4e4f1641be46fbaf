/*
 * What the proxy needs to run a PAC script, and how it talks to the process that runs one.
 *
 * For each question the proxy passes one end of a new socket to the starter, which forks a confined
 * process for it. That reads four lines (URL, host, own addresses, length of the script) and the
 * script. It then writes lines that start with a `enum pac_line`, and ends.
 */
#pragma once

#include "base/buffer.h"

enum {
    PAC_MOST_SCRIPT_BYTES = 4 << 20,
    PAC_LINE_SIZE = 4096,
};

enum pac_line {
    PAC_LINE_LOOKUP = '?', /* a name; the reply is a line of its addresses, each followed by ';' */
    PAC_LINE_RESULT = '=',
    PAC_LINE_FAILURE = '!',
};

struct pac_source {
    const char *location; /* as the user gave it */
    bool is_file;
    struct buffer script; /* of a file */
    int starter;
};
