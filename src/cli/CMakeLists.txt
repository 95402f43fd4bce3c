add_executable(ovenbird main.cpp values.cpp)
target_compile_definitions(ovenbird PRIVATE OVENBIRD_VERSION="${PROJECT_VERSION}")
target_link_libraries(ovenbird PRIVATE ovenbird_cluster ovenbird_node CLI11::CLI11)
# Flags are parsed once, and optimising CLI11's templates would take longer than any other file.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
