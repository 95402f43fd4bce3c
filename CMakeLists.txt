cmake_minimum_required(VERSION 3.25)
project(ovenbird VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "A pod network for Kubernetes on OVN")

option(OVENBIRD_WERROR "Treat compiler warnings as errors" OFF)
option(OVENBIRD_INTEGRATION_TESTS "Register the tests that need real servers; ./dev test provides them" OFF)
option(OVENBIRD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(OVENBIRD_FUZZ "Build the program fuzz; it takes Clang and OVENBIRD_SANITIZE" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

# Each folder depends only on those before it.
foreach(folder base kube ovsdb host network cni node cluster operators inspect preview cli)
  add_subdirectory(src/${folder})
endforeach()

add_subdirectory(bench EXCLUDE_FROM_ALL)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Packaging.cmake)
