/* The capabilities of the threads that make socket calls for the workload. */
#pragma once

#include "base/compiler.h"

/* Leaves this thread CAP_SYS_PTRACE, which no socket call consults. Failure leaves errno set. */
MUST_USE bool socket_privilege_reduce(void);

/* An ioctl that returns a descriptor and needs CAP_NET_ADMIN, which is effective for it alone. */
MUST_USE int socket_privilege_ioctl(int socket, unsigned long request);
