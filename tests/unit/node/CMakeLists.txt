ovenbird_test(node_tests LABEL unit LIBRARIES ovenbird_node)
