# Nothing here asks for assertions.
cmake_minimum_required(VERSION 3.20)
project(mistakes LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(MLIR REQUIRED CONFIG)
add_executable(mistakes mistakes.cpp)
target_link_libraries(mistakes PRIVATE MLIRIR)
