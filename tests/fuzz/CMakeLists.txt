ovenbird_test(corpus_test LABEL unit LIBRARIES ovenbird_neutron_operator ovenbird_node ovenbird_preview ovenbird_raft_member)
target_compile_definitions(corpus_test PRIVATE CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

if(OVENBIRD_FUZZ)
  add_executable(fuzz parsers.cpp)
  target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz PRIVATE ovenbird_neutron_operator ovenbird_node ovenbird_preview ovenbird_raft_member)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
