/* Starts std::cout and std::cerr. Code compiled with the headers of GCC 13 or later leaves that to libstdc++,
   but an older libstdc++, such as Debian 12's, leaves it to the code, which then crashes when it prints. */

void start_streams(void *) __asm__("_ZNSt8ios_base4InitC1Ev");
void flush_streams(void *) __asm__("_ZNSt8ios_base4InitD1Ev");

static char instance; /* of std::ios_base::Init, which has no members */

__attribute__((constructor)) static void start(void) { start_streams(&instance); }
__attribute__((destructor)) static void flush(void) { flush_streams(&instance); }
