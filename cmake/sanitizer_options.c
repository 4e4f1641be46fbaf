/* Compiled into every program of a sanitizer build. ASAN_OPTIONS adds to these defaults. */

/* Declared here because clang keeps the header in a package that nothing else needs. */
const char *__asan_default_options(void); // NOLINT(bugprone-reserved-identifier)

const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier)
{
    return "detect_stack_use_after_return=1";
}
