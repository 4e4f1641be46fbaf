/* A crash is what makes libFuzzer keep the input. */
#include "fuzz.h"

#include <stdio.h>

void fuzz_broken(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}
