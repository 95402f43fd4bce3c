ovenbird_test(cni_tests LABEL unit LIBRARIES ovenbird_node)
