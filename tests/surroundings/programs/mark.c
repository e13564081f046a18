// The store that the tests count, in a file of its own so that it is not inlined.
volatile int marked;

void mark(void) { marked = 1; }
