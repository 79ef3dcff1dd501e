include(CMakeFindDependencyMacro)
find_dependency(Threads)
# A transport's library is needed only by a target that links that transport.
include(${CMAKE_CURRENT_LIST_DIR}/FindTransports.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/coppice-targets.cmake)
