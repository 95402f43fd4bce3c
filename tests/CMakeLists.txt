find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Tests spend far longer in the optimiser than they would save by it.
add_compile_options(-O0)

add_library(ovenbird_test_support STATIC support/support.cpp support/servers.cpp)
target_include_directories(ovenbird_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ovenbird_test_support PUBLIC ovenbird_base)

# ovenbird_test(NAME LABEL unit|integration [ONE_PROCESS] LIBRARIES ...) makes one test program of the current
# folder's sources, at any depth. CTest starts it once for each test, or with ONE_PROCESS once, so that its tests can share a server.
function(ovenbird_test name)
  cmake_parse_arguments(arg "ONE_PROCESS" "LABEL" "LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} ovenbird_test_support GTest::gmock_main rapidcheck)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(properties PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600)
  if(arg_ONE_PROCESS)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} ${properties})
  else()
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 ${properties})
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS unit/*/CMakeLists.txt fuzz/CMakeLists.txt)
if(OVENBIRD_INTEGRATION_TESTS)
  file(GLOB more CONFIGURE_DEPENDS integration/*/CMakeLists.txt)
  list(APPEND folders ${more})
endif()
foreach(list_file ${folders})
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
