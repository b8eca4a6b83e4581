/* What code compiled with a recent GCC's headers expects of libstdc++, and GCC 8's lacks. isolate.py reads the names
   here, and lets binaries ask for them with no version. They are exported under a version of ours, so libstdc++ and
   other libraries never bind to them. All the state, such as exceptions in flight, stays in the one libstdc++. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUPPLIES(name) __asm__(name)
#define CALLS(name) __asm__(name)

void start_streams(void *) CALLS("_ZNSt8ios_base4InitC1Ev");
void flush_streams(void *) CALLS("_ZNSt8ios_base4InitD1Ev");
static char streams; /* a std::ios_base::Init, which has no members */
static void (*copy_exception_ptr)(void *, void *), (*destroy_exception_ptr)(void *);

__attribute__((constructor)) static void start(void) {
  /* From GCC 13 the headers leave std::cout to libstdc++ to start, and an older one leaves it to the headers. */
  start_streams(&streams);
  /* Other binaries can export these two as inline functions that call add_reference and release. */
  void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
  copy_exception_ptr = dlsym(library, "_ZNSt15__exception_ptr13exception_ptrC1ERKS0_");
  destroy_exception_ptr = dlsym(library, "_ZNSt15__exception_ptr13exception_ptrD1Ev");
}

__attribute__((destructor)) static void flush(void) { flush_streams(&streams); }

void streams_are_started(void) SUPPLIES("_ZSt21ios_base_library_initv");
void streams_are_started(void) {}

/* Exceptions */

void add_reference(void *self) SUPPLIES("_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv");
void add_reference(void *self) {
  void *never_destroyed;
  copy_exception_ptr(&never_destroyed, self);
}

void release(void *self) SUPPLIES("_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv");
void release(void *self) { destroy_exception_ptr(self); }

void __cxa_throw_bad_array_new_length(void);
void throw_bad_length(void) SUPPLIES("_ZSt28__throw_bad_array_new_lengthv");
void throw_bad_length(void) { __cxa_throw_bad_array_new_length(); }

void *__cxa_begin_catch(void *);
void terminate(void) CALLS("_ZSt9terminatev");
void leave_noexcept(void *exception) SUPPLIES("__cxa_call_terminate");
void leave_noexcept(void *exception) {
  if (exception)
    __cxa_begin_catch(exception);
  terminate();
}

void fail(const char *, int, const char *, const char *) SUPPLIES("_ZSt21__glibcxx_assert_failPKciS0_S0_");
void fail(const char *file, int line, const char *function, const char *condition) {
  if (file && function && condition)
    fprintf(stderr, "%s:%d: %s: assertion '%s' failed\n", file, line, function, condition);
  abort();
}

/* The message of an exception is shared, so to copy it is as cheap as to move it, and cannot throw. */
#define MOVE_BY_COPYING(function, copy, move)                                                                          \
  void function##_copy(void *, void *) copy;                                                                           \
  void function(void *, void *) move;                                                                                  \
  void function(void *self, void *other) { function##_copy(self, other); }

MOVE_BY_COPYING(runtime_error, CALLS("_ZNSt13runtime_errorC1ERKS_"), SUPPLIES("_ZNSt13runtime_errorC1EOS_"))
MOVE_BY_COPYING(runtime_base, CALLS("_ZNSt13runtime_errorC2ERKS_"), SUPPLIES("_ZNSt13runtime_errorC2EOS_"))
MOVE_BY_COPYING(logic_error, CALLS("_ZNSt11logic_errorC1ERKS_"), SUPPLIES("_ZNSt11logic_errorC1EOS_"))
MOVE_BY_COPYING(logic_base, CALLS("_ZNSt11logic_errorC2ERKS_"), SUPPLIES("_ZNSt11logic_errorC2EOS_"))

/* Strings. These functions once had a default argument. */

enum { IN = 8, OUT = 16 }; /* std::ios_base::openmode */
#define WITH_ARGUMENT(function, value, with, without)                                                                  \
  void function##_with(void *, long) with;                                                                             \
  void function(void *) without;                                                                                       \
  void function(void *self) { function##_with(self, value); }

WITH_ARGUMENT(stringstream, IN | OUT,
              CALLS("_ZNSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEEC1ESt13_Ios_Openmode"),
              SUPPLIES("_ZNSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEEC1Ev"))
WITH_ARGUMENT(istringstream, IN,
              CALLS("_ZNSt7__cxx1119basic_istringstreamIcSt11char_traitsIcESaIcEEC1ESt13_Ios_Openmode"),
              SUPPLIES("_ZNSt7__cxx1119basic_istringstreamIcSt11char_traitsIcESaIcEEC1Ev"))
WITH_ARGUMENT(ostringstream, OUT,
              CALLS("_ZNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEC1ESt13_Ios_Openmode"),
              SUPPLIES("_ZNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev"))
WITH_ARGUMENT(shrink, 0, CALLS("_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE7reserveEm"),
              SUPPLIES("_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE7reserveEv"))

char *characters(char **self) SUPPLIES("_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4dataEv");
char *characters(char **self) { return *self; }

/* Replaces `old` characters at `at`, which `tail` more follow, with a part of the same string. */
void *allocate(size_t) CALLS("_Znwm");
void deallocate(void *) CALLS("_ZdlPv");
void replace(void *, char *, size_t, const char *, size_t, size_t)
    SUPPLIES("_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm");
void replace(void *self, char *at, size_t old, const char *part, size_t size, size_t tail) {
  char *copy = memcpy(allocate(size), part, size);
  memmove(at + size, at + old, tail);
  memcpy(at, copy, size);
  deallocate(copy);
}
