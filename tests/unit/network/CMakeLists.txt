ovenbird_test(network_tests LABEL unit LIBRARIES ovenbird_network)
