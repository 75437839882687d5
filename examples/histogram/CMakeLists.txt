cmake_minimum_required(VERSION 3.20)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
project(histogram CXX CUDA)

add_library(histogram histogram.cu)
add_executable(histogram_test histogram_test.cpp)
target_link_libraries(histogram_test histogram)

enable_testing()
add_test(NAME few-bins COMMAND histogram_test 256)
add_test(NAME many-bins COMMAND histogram_test 20000)
