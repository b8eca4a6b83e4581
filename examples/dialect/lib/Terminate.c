/* For the wheel, which runs on the system's libstdc++. GCC 14 calls this where an exception
   leaves a noexcept function, but Debian 12 and Ubuntu 22.04 do not have it. */

void *__cxa_begin_catch(void *exception);
void terminate(void) __asm__("_ZSt9terminatev");

__attribute__((visibility("hidden"))) void __cxa_call_terminate(void *exception) {
  if (exception)
    __cxa_begin_catch(exception);
  terminate();
}
