// Holds a source to llvm_bridge/limits.h while Clang reads it. This header is C++.
#ifndef LLVM_BRIDGE_CLANG_GUARD_H
#define LLVM_BRIDGE_CLANG_GUARD_H

#include <memory>

namespace clang {
class ASTConsumer;
class Preprocessor;
class PreprocessorOptions;
} // namespace clang

// The consumer is to see each declaration before any other does.
std::unique_ptr<clang::ASTConsumer> bridge_guard(clang::Preprocessor &preprocessor,
                                                 clang::PreprocessorOptions &options);

#endif
