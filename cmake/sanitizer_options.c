/* Compiled into every program of a sanitizer build. ASAN_OPTIONS adds to these defaults. */
#include <sanitizer/asan_interface.h>

const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier)
{
    return "detect_stack_use_after_return=1";
}
