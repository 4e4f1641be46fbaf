/* How far a dial has come. */
#pragma once

enum dial_result {
    DIAL_WAIT,
    DIAL_CONNECTED, /* conn->origin is set, and the connection logged */
    DIAL_REFUSED,
    DIAL_AGAIN, /* only within the dialler: take another step */
};
