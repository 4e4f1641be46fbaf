/* Whether the name of a variable or a setting says that its value is a secret. */
#pragma once

#include "base/text.h"

enum secret_name {
    SECRET_NAME_NO,
    SECRET_NAME_PERHAPS, /* as with KEY, which also names sort keys and key bindings */
    SECRET_NAME_YES,
};

/* Takes SNAKE_CASE, camelCase and dotted names alike. */
enum secret_name secret_name_judge(struct span name);
