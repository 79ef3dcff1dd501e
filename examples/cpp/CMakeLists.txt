cmake_minimum_required(VERSION 3.16)
project(island LANGUAGES CXX)

# An installed client if there is one, and otherwise the folder that came with this example.
find_package(coppice QUIET)
if(NOT coppice_FOUND)
  add_subdirectory(../../bus/cpp coppice)
endif()

add_executable(island main.cpp)
target_link_libraries(island PRIVATE coppice::curl coppice::nats)
