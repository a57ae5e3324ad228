// Clang declares all the overloads of a built-in anew at each call, which takes a hundred times the
// memory of the call itself. In a function's body, this has it declare them once. The header is
// C++.
#ifndef LLVM_BRIDGE_CLANG_BUILTINS_H
#define LLVM_BRIDGE_CLANG_BUILTINS_H

namespace clang {
class CompilerInstance;
} // namespace clang

// Once, before the compiler parses.
void bridge_remember_builtins(clang::CompilerInstance &compiler);
// Elsewhere a program may declare a built-in's name itself, which is left to Clang.
void bridge_note_function_body(clang::CompilerInstance &compiler, bool is_inside);

#endif
