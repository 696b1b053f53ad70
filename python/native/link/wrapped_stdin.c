/* Debian's static Jansson is compiled for programs, and a shared object cannot reach the C
 * library's `stdin` as it does. Jansson only compares a stream with it, to name that stream in an
 * error, so the linker is told to give it this in its place. */
void *__wrap_stdin __attribute__((visibility("hidden")));
