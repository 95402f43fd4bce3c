ovenbird_test(inspect_test LABEL unit LIBRARIES ovenbird_inspect)
