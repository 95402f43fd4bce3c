ovenbird_test(ovsdb_test LABEL unit LIBRARIES ovenbird_ovsdb)
