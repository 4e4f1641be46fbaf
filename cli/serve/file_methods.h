/* The methods on the jail's files. jail/builtins/ carries them out. */
#pragma once

#include "cli/serve/server.h"

method_handler method_read_file, method_write_file, method_list_dir;
