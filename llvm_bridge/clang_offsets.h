// Makes the classic offsetof macro, `(size_t)&((type *)0)->member`, give the member's offset.
#ifndef LLVM_BRIDGE_CLANG_OFFSETS_H
#define LLVM_BRIDGE_CLANG_OFFSETS_H

#include <clang/AST/ASTContext.h>

void bridge_mend_offsets(clang::ASTContext &context, llvm::ArrayRef<clang::Decl *> declarations);

#endif
