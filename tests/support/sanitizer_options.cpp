// The options of AddressSanitizer in every program of the tests.

/// Abseil's headers poison the free slots of a table, but the system's build of its libraries does
/// not unpoison those that it hands out.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() { return "allow_user_poisoning=0"; }
