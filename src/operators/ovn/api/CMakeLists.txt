ovenbird_library(ovn_api SOURCES central.cpp chassis.cpp client.cpp PUBLIC ovenbird_operators)
