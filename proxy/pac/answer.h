/* What a PAC script has said, as in "PROXY a.example:3128; DIRECT". */
#pragma once

#include "conf/parent_url.h"

enum {
    PAC_MOST_ROUTES = 8
};

struct pac_route {
    enum parent_protocol protocol; /* PARENT_NONE for DIRECT */
    struct endpoint endpoint;
};

struct pac_answer {
    struct pac_route routes[PAC_MOST_ROUTES];
    size_t count;      /* 0 on failure */
    char problem[320]; /* then; completes "the PAC file " */
};

/* Skips the entries that it cannot use, as browsers do. */
void pac_answer_parse(struct span text, struct pac_answer *answer);

void pac_answer_fail(struct pac_answer *answer, const char *format, ...) PRINTF_LIKE(2, 3);
