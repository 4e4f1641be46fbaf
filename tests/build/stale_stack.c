/* Reads a variable of a function that has returned. A sanitizer build must catch that. */
static int *volatile stale;

__attribute__((noinline)) static void leave_pointer(void)
{
    int local = 0;
    int *volatile address = &local;
    stale = address; // NOLINT(clang-analyzer-core.StackAddressEscape)
}

int main(void)
{
    leave_pointer();
    return *stale;
}
