add_executable(ovenbird commands.cpp completion.cpp daemon_commands.cpp inspection_commands.cpp main.cpp values.cpp)
target_link_libraries(ovenbird PRIVATE ovenbird_node ovenbird_preview ovenbird_neutron_operator
                                       ovenbird_ovn_operator CLI11::CLI11)
# Fully optimising CLI11's templates would take longer than any other file. With -O0, the linker would give the whole
# program these files' slow copies of the standard library's templates.
target_compile_options(ovenbird PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)

# Under these names, kubectl finds it as a plugin.
foreach(name kubectl-ovenbird kubectl_complete-ovenbird)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(CREATE_LINK ovenbird ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} TYPE BIN)
endforeach()
