ovenbird_test(network_tests LABEL unit LIBRARIES ovenbird_network)
target_compile_definitions(network_tests PRIVATE RECORDED="${CMAKE_CURRENT_SOURCE_DIR}/recorded")
