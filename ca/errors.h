/* OpenSSL's errors as text. */
#pragma once

/* The reason for OpenSSL's oldest queued error. Empties the queue. */
const char *openssl_take_error(void);
