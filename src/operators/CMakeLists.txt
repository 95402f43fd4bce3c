foreach(folder kit ovn neutron)
  add_subdirectory(${folder})
endforeach()
