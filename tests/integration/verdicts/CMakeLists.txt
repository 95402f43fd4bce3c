add_executable(verdicts verdicts.cpp)
target_include_directories(verdicts PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(verdicts PRIVATE ovenbird_network)
set_target_properties(verdicts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
