set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Most of a file's time, in the compiler and in clang-tidy, goes into the same headers. So names have to be unique
# within a folder, even in anonymous namespaces.
option(CMAKE_UNITY_BUILD "Compile each folder's files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 25)

# Line tables are enough for backtraces and profiles, and compile much faster than full debug information.
string(REPLACE "-g " "-g1 " CMAKE_CXX_FLAGS_RELWITHDEBINFO "${CMAKE_CXX_FLAGS_RELWITHDEBINFO}")

# Designated initialisers leave fields out on purpose. GCC 12 reports overlapping copies and uninitialised
# reads inside std::string and std::optional that are not there (GCC bugs 105329 and 80635), and takes the
# allocation of a coroutine's frame for a mismatch (109224). In a batch, it takes each source for a header.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fstack-protector-strong
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized;-Wno-mismatched-new-delete;-Wno-subobject-linkage>")
if(OVENBIRD_WERROR)
  add_compile_options(-Werror)
endif()

if(OVENBIRD_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # Newer kernels may load a position-independent program where GCC 12's sanitizer wants its heap.
  add_link_options(-fsanitize=address,undefined -no-pie)
endif()
if(OVENBIRD_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# ovenbird_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) makes the library of one folder.
function(ovenbird_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(ovenbird_${name} STATIC ${arg_SOURCES})
  target_include_directories(ovenbird_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(ovenbird_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# ovenbird_embed(TARGET FILE...) gives the target the header "embedded.hpp". Its table kEmbedded has each file's
# text, by the file's name.
function(ovenbird_embed target)
  set(entries "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    cmake_path(GET path FILENAME name)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  set(header ${CMAKE_CURRENT_BINARY_DIR}/embedded.hpp)
  file(WRITE ${header}.new "#pragma once\n#include <map>\n#include <string_view>\n"
       "const std::map<std::string_view, const char*> kEmbedded{\n${entries}};\n")
  file(COPY_FILE ${header}.new ${header} ONLY_IF_DIFFERENT)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
