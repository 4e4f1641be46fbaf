/*
 * A call is a further command in a running jail. This is what passes between its caller and the
 * process that serves it there, on a packet socket. Callers and jails of different releases meet,
 * so numbers and letters may be added, but never changed.
 *
 * The caller sends its three streams and then the request, each as an int with a descriptor. After
 * that it sends ints alone: signal numbers, and CALL_RELEASE. If it goes away without that, all
 * that the command has started is killed.
 */
#pragma once

#include "base/compiler.h"

enum {
    CALL_STREAMS = 3,        /* each comes with its own number, or the next one */
    CALL_STREAM_CLOSED = -1, /* the command is to find it closed */

    /* A file with the folder and the command, each word ending in NUL. The one answer is an int. */
    CALL_SIMPLE_REQUEST = 3,
    /* A file of items, each a letter of `enum call_item`, a text and NUL. Reports are the answer.
     */
    CALL_REQUEST = 4,

    CALL_RELEASE = -1, /* after the end: what the command has left running may stay */

    CALL_MOST_REQUEST_BYTES = 4 << 20,
};

enum call_item {
    CALL_WORD = 'a',
    CALL_DIRECTORY = 'd',
    CALL_DIRECTORY_IF_THERE = 'D',
    CALL_SET = 'e', /* NAME=VALUE */
    CALL_UNSET = 'u',
    CALL_EMPTY_ENVIRONMENT = 'E',
    CALL_IS_BACKGROUND = 'g',
    CALL_TIMEOUT_MS = 't',
    CALL_TERMINAL = 'y', /* rows << 16 | columns; the streams need no descriptors then */
};

enum call_report_type {
    CALL_REPORT_TERMINAL, /* comes with the master side */
    CALL_REPORT_STARTED,
    CALL_REPORT_ENDED,
};

struct call_report {
    int32_t type, status;
    bool timed_out;
    bool is_announced; /* the error is on the command's standard error already */
    char error[1024];  /* why the command never started */
};
