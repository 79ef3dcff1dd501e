# Looks for the libraries of the transports. It sets CURL_FOUND and COPPICE_NATS_FOUND, and requires neither.

find_package(CURL 7.68 QUIET)

# nats.c's own package file is not in every distribution, and its target's name varies with the build.
find_path(COPPICE_NATS_INCLUDE_DIR nats/nats.h)
find_library(COPPICE_NATS_LIBRARY nats)
find_package(OpenSSL QUIET COMPONENTS Crypto)
set(COPPICE_NATS_FOUND OFF)
if(COPPICE_NATS_INCLUDE_DIR AND COPPICE_NATS_LIBRARY AND TARGET OpenSSL::Crypto)
  set(COPPICE_NATS_FOUND ON)
  if(NOT TARGET coppice::libnats)
    add_library(coppice::libnats UNKNOWN IMPORTED)
    set_target_properties(coppice::libnats PROPERTIES
      IMPORTED_LOCATION ${COPPICE_NATS_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${COPPICE_NATS_INCLUDE_DIR})
  endif()
endif()
