cmake_minimum_required(VERSION 3.16)
project(coppice VERSION 1.0 LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(cmake/FindTransports.cmake)

option(COPPICE_CURL "Build coppice::curl, the transport on libcurl" ${CURL_FOUND})
option(COPPICE_NATS "Build coppice::nats, the transport on nats.c" ${COPPICE_NATS_FOUND})
option(COPPICE_DEVELOP "Build the tests, the benchmark and the conformance driver, with warnings as errors" OFF)

find_package(Threads REQUIRED)

if(COPPICE_DEVELOP)
  add_compile_options(-fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror)
endif()

# coppice_library(NAME SOURCES...) makes the target coppice::NAME.
function(coppice_library name)
  add_library(coppice_${name} STATIC ${ARGN})
  add_library(coppice::${name} ALIAS coppice_${name})
  target_compile_features(coppice_${name} PUBLIC cxx_std_17)
  set_target_properties(coppice_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  install(TARGETS coppice_${name} EXPORT coppice ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
coppice_library(client ${sources})
target_include_directories(coppice_client PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(coppice_client PUBLIC Threads::Threads)
# Each file would otherwise parse all of the messages again.
set_target_properties(coppice_client PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(src/events.gen.cpp src/file_windows.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(coppice_client PRIVATE $<$<CXX_COMPILER_ID:MSVC>:/bigobj>)

if(COPPICE_CURL)
  if(NOT CURL_FOUND)
    message(FATAL_ERROR "COPPICE_CURL needs libcurl 7.68 or later, with its headers: on Debian, libcurl4-openssl-dev")
  endif()
  coppice_library(curl transports/curl_transport.cpp)
  target_link_libraries(coppice_curl PUBLIC coppice_client PRIVATE CURL::libcurl)
endif()

if(COPPICE_NATS)
  if(NOT COPPICE_NATS_FOUND)
    message(FATAL_ERROR
      "COPPICE_NATS needs nats.c 3.4 or later and OpenSSL, with their headers: on Debian, libnats-dev and libssl-dev")
  endif()
  coppice_library(nats transports/nats_transport.cpp)
  target_link_libraries(coppice_nats PUBLIC coppice_client PRIVATE coppice::libnats OpenSSL::Crypto)
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/coppice)
write_basic_package_version_file(coppice-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT coppice NAMESPACE coppice:: FILE coppice-targets.cmake DESTINATION ${package})
install(FILES cmake/FindTransports.cmake cmake/coppice-config.cmake
  ${PROJECT_BINARY_DIR}/coppice-config-version.cmake DESTINATION ${package})

if(COPPICE_DEVELOP)
  add_executable(benchmark bench/benchmark.cpp)
  add_executable(driver conformance/driver.cpp)
  file(GLOB tests CONFIGURE_DEPENDS tests/*_test.cpp)
  add_executable(tests tests/main.cpp ${tests})
  set_target_properties(tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(benchmark PRIVATE coppice::curl)
  target_link_libraries(driver PRIVATE coppice::curl coppice::nats)
  target_link_libraries(tests PRIVATE coppice::client)
endif()
