// Rewrites the expressions that Clang would get wrong, before it generates their code.
#ifndef LLVM_BRIDGE_CLANG_MEND_H
#define LLVM_BRIDGE_CLANG_MEND_H

#include <clang/AST/ASTContext.h>

void bridge_mend_expressions(clang::ASTContext &context,
                             llvm::ArrayRef<clang::Decl *> declarations);

#endif
