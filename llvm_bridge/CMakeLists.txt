set(llvm /usr/lib/llvm-22)

add_executable(embed_library tools/embed_library.c)
target_include_directories(embed_library SYSTEM PRIVATE ${llvm}/include)
target_link_libraries(embed_library PRIVATE ${llvm}/lib/libLLVM.so)
add_custom_command(
  OUTPUT library_data.c
  COMMAND embed_library ${STDLIB_BITCODE} ${STDLIB_PRELUDE} library_data.c
  DEPENDS embed_library cruller_stdlib ${STDLIB_BITCODE} ${STDLIB_PRELUDE})

# Static, since loading the shared libraries takes longer than a small compile. The linker takes
# only the members that are used, and no code generator is among these.
set(archives)
foreach(name CodeGen Frontend Options Parse Serialization Sema APINotes Analysis
             AnalysisLifetimeSafety ASTMatchers Edit AST Lex Basic Support)
  list(APPEND archives ${llvm}/lib/libclang${name}.a)
endforeach()
execute_process(
  COMMAND ${llvm}/bin/llvm-config --link-static --libfiles asmparser bitreader bitwriter core coverage
          frontendhlsl frontendopenmp linker option target
  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cruller_llvm_bridge STATIC ${sources} clang.cpp clang_builtins.cpp clang_guard.cpp fatal.cpp
                                       clang_mend.cpp library_data.c)
target_include_directories(cruller_llvm_bridge SYSTEM PRIVATE ${llvm}/include)
set_source_files_properties(clang.cpp PROPERTIES COMPILE_OPTIONS "-O1;-fno-exceptions")
set_source_files_properties(clang_builtins.cpp clang_guard.cpp clang_mend.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-exceptions)
target_link_libraries(cruller_llvm_bridge
  PUBLIC cruller_ir cruller_isa
  PRIVATE ${archives} ${llvm_archives} z zstd m)
set_target_properties(cruller_llvm_bridge PROPERTIES POSITION_INDEPENDENT_CODE ON)
