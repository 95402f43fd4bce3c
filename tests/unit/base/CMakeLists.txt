ovenbird_test(base_test LABEL unit LIBRARIES ovenbird_base)
