ovenbird_library(ovsdb
  SOURCES connection.cpp database.cpp datum.cpp desired.cpp diff.cpp framer.cpp replica.cpp rows.cpp
  PUBLIC ovenbird_base)
