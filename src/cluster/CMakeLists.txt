ovenbird_library(cluster SOURCES allocator.cpp manager.cpp PUBLIC ovenbird_network)
