#[=======================================================================[.rst:
Archproof
---------

Takes a project's CUDA archs from ``archproof archs``, and tests that they reach nvcc. Needs CMake 3.18.
Include it after CUDA is enabled, so that lists are checked against the project's own nvcc.

``archproof_archs(<variable> ARCHS <list> [TO <dialect>] [<options>])``
  Sets the variable to the list, in CMake's dialect unless ``TO`` names another.

``archproof_target_archs(<target>... ARCHS <list> [<options>])``
  Builds the targets for exactly that list.

``archproof_add_test(<name> [TARGET <target>] [ARCHS <list>] [<options>])``
  Adds a test that fails if a CUDA file of the target, or of the whole build, gets more or fewer archs than
  the list. With ``TARGET``, the list defaults to the one that ``archproof_target_archs`` gave it.

A list is in any dialect. The options are ``FROM <dialect>``, ``PTX highest|each|none``,
``FALLBACK <list>`` and ``DROP_UNSUPPORTED``. ``ARCHPROOF_EXECUTABLE`` names the program.
#]=======================================================================]

if(CMAKE_VERSION VERSION_LESS 3.18)
  message(FATAL_ERROR "Archproof needs CMake 3.18 or later; this is ${CMAKE_VERSION}")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.18)

# The hints are the program's places in an installation and in a checkout.
find_program(ARCHPROOF_EXECUTABLE archproof REQUIRED
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../build")

# The test reads the compile database, which holds only the targets that are made after this.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Parses the calling function's arguments after its first, along with its own one-value keywords.
macro(_archproof_parse first keywords)
  cmake_parse_arguments(PARSE_ARGV ${first} arg "DROP_UNSUPPORTED" "FROM;PTX;${keywords}" "ARCHS;FALLBACK")
endmacro()

# Runs `archproof archs` on the caller's parsed arguments.
function(_archproof_read variable dialect)
  set(options --to ${dialect})
  foreach(keyword FROM PTX FALLBACK)
    if(DEFINED arg_${keyword})
      string(TOLOWER "--${keyword}" option)
      string(REPLACE ";" " " value "${arg_${keyword}}")
      list(APPEND options "${option}=${value}")
    endif()
  endforeach()
  if(arg_DROP_UNSUPPORTED)
    list(APPEND options --drop-unsupported)
  endif()
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    list(APPEND options "--toolkit=${CMAKE_CUDA_COMPILER}")
  endif()

  execute_process(COMMAND "${ARCHPROOF_EXECUTABLE}" archs ${options} -- "${arg_ARCHS}"
    RESULT_VARIABLE status OUTPUT_VARIABLE archs ERROR_VARIABLE said
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_STRIP_TRAILING_WHITESPACE)
  # CMake rewraps a message's lines unless they are indented.
  string(REPLACE "\n" "\n " said "${said}")
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "The CUDA arch list \"${arg_ARCHS}\" cannot be used (${status}):\n ${said}")
  elseif(said MATCHES "archproof: warning:")
    message(WARNING " ${said}")
  elseif(NOT said STREQUAL "")
    message(STATUS "${said}")
  endif()
  set(${variable} "${archs}" PARENT_SCOPE)
endfunction()

function(_archproof_refuse_unparsed command)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${command}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}; a list follows ARCHS")
  endif()
endfunction()

function(archproof_archs variable)
  _archproof_parse(1 TO)
  _archproof_refuse_unparsed(archproof_archs)
  if(NOT DEFINED arg_TO)
    set(arg_TO cmake)
  endif()
  _archproof_read(archs ${arg_TO})
  set(${variable} "${archs}" PARENT_SCOPE)
endfunction()

function(archproof_target_archs)
  _archproof_parse(0 "")
  if(NOT DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "archproof_target_archs: name a target before ARCHS")
  endif()
  _archproof_read(archs cmake)
  message(STATUS "CUDA archs of ${arg_UNPARSED_ARGUMENTS}: ${archs}")
  # The test needs a copy, since it must notice when other code changes CUDA_ARCHITECTURES.
  set_target_properties(${arg_UNPARSED_ARGUMENTS}
    PROPERTIES CUDA_ARCHITECTURES "${archs}" ARCHPROOF_ARCHS "${archs}")
endfunction()

function(archproof_add_test name)
  _archproof_parse(1 TARGET)
  _archproof_refuse_unparsed(archproof_add_test)
  if(NOT CMAKE_GENERATOR MATCHES "Make|Ninja")
    message(FATAL_ERROR "archproof_add_test: the ${CMAKE_GENERATOR} generator writes no compile database")
  endif()
  set(only "")
  set(archs "")
  if(DEFINED arg_TARGET)
    set(only --only "*/CMakeFiles/${arg_TARGET}.dir/*")
    get_target_property(archs ${arg_TARGET} ARCHPROOF_ARCHS)
  endif()
  if(DEFINED arg_ARCHS OR "ARCHS" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    _archproof_read(archs cmake)
  elseif(NOT archs)
    message(FATAL_ERROR "archproof_add_test: give ARCHS, or a TARGET that archproof_target_archs has set up")
  endif()
  string(REPLACE ";" "," archs "${archs}")
  add_test(NAME ${name}
    COMMAND "${ARCHPROOF_EXECUTABLE}" archs -p "${CMAKE_BINARY_DIR}/compile_commands.json" ${only}
            --from cmake --expect "${archs}"
    WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}")
endfunction()

cmake_policy(POP)
