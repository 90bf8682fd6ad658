# A downstream project: its own mlir-opt, with spirvane's passes.
cmake_minimum_required(VERSION 3.20)
project(MyOpt LANGUAGES CXX)
find_package(Spirvane REQUIRED)

add_executable(my-opt my-opt.cpp)
target_compile_features(my-opt PRIVATE cxx_std_17)
target_link_libraries(my-opt PRIVATE Spirvane::spirvane)
