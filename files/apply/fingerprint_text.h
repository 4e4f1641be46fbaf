/* The value that fingerprint.h computes, for the modules that only hold one. */
#pragma once

struct fingerprint {
    char text[33]; /* empty if the file could not be read */
};
