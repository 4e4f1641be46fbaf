/* The token that clients must give when other programs, too, can reach the proxy's port. */
#pragma once

#include "base/text.h"

/* It may come as the password, or as the user with no password. */
bool token_accepts_login(const char *token, struct span user, struct span password);

/* The same for the value of a Proxy-Authorization field. */
bool token_accepts_field(const char *token, struct span value);
