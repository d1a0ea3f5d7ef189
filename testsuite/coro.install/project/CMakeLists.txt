cmake_minimum_required(VERSION 3.21)
project(example C CXX)
set(CMAKE_CXX_STANDARD 20)

find_package(sframe-coro REQUIRED)
link_libraries(sframe-coro::sframe-coro)

add_library(probe STATIC probe.c)
add_library(relay SHARED library.cpp)
add_executable(across across.cpp)
target_link_libraries(across probe)
