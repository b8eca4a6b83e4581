// Uses each function that the wheels supply to an old libstdc++. It must be compiled by GCC 14 or later.
#include <cassert>
#include <condition_variable>
#include <exception>
#include <iostream>
#include <mlir-c/IR.h>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <vector>

static int alive;
struct Counted {
  Counted() { ++alive; }
  Counted(const Counted &) { ++alive; }
  ~Counted() { --alive; }
};

static void exceptionCrossesThreads() {
  std::exception_ptr held;
  std::mutex mutex;
  std::condition_variable caught;
  std::unique_lock<std::mutex> lock(mutex);
  std::thread thrower([&] {
    std::lock_guard<std::mutex> guard(mutex);
    held = std::make_exception_ptr(Counted());
    caught.notify_one();
  });
  caught.wait(lock, [&] { return bool(held); });
  thrower.join();
  std::exception_ptr copy = held;
  held = nullptr;
  assert(alive == 1);
  try {
    std::rethrow_exception(copy);
  } catch (const Counted &) {
    copy = nullptr;
    assert(alive == 1);
  }
  assert(alive == 0);
}

template <class Error> static void moves() {
  Error first("message"), second(std::move(first));
  assert(second.what() == std::string("message"));
}

static void leaves() noexcept {
  try {
    std::string never(std::string("short"), 99);
  } catch (int) {
  }
}

// As C++20 does by itself. libstdc++ has its own instance otherwise.
template std::string &std::string::_M_replace(size_t, size_t, const char *, size_t);

int main(int count, char **) {
  mlirContextDestroy(mlirContextCreate());
  if (count > 1)
    leaves();
  exceptionCrossesThreads();
  moves<std::runtime_error>();
  moves<std::logic_error>();
  try {
    std::allocator<long> allocator;
    allocator.deallocate(allocator.allocate(-size_t(count)), 0);
  } catch (const std::bad_array_new_length &) {
    std::cout << "refused ";
  }

  std::string text = "0123456789";
  text.reserve(100);
  text.replace(1, 2, text.data() + 2, 5);
  text.shrink_to_fit();
  assert(text.capacity() < 100);
  std::stringstream both;
  std::istringstream in;
  std::ostringstream out;
  both << text;
  both >> text;
  in.str(text);
  out << in.rdbuf();
  std::cout << out.str();
}
