// With Clang's own declaring switched off, the lookup of a built-in fails, and it asks us.
#include "llvm_bridge/clang_builtins.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>

namespace {

class Builtins : public clang::ExternalSemaSource {
public:
  explicit Builtins(clang::LangOptions &language) : language(language) {
  }

  bool LookupUnqualified(clang::LookupResult &result, clang::Scope *) override {
    if (language.DeclareOpenCLBuiltins) {
      return false;
    }
    if (result.isForRedeclaration()) {
      return result.getLookupKind() == clang::Sema::LookupRedeclarationWithLinkage &&
             declare(result);
    }
    if (result.getLookupKind() != clang::Sema::LookupOrdinaryName) {
      return false;
    }
    auto [entry, is_new] = overloads.try_emplace(result.getLookupName());
    if (is_new) {
      declare(result);
      entry->second.assign(result.begin(), result.end());
    } else {
      for (clang::NamedDecl *overload : entry->second) {
        overload->setLocation(result.getNameLoc()); // for the notes on a call that fits none
        result.addDecl(overload);
      }
      result.resolveKind();
    }
    return !result.empty();
  }

  // The macros of extensions and features decide which overloads there are.
  void note_macro(const clang::Token &macro) {
    llvm::StringRef name = macro.getIdentifierInfo()->getName();
    if (name.starts_with("cl_") || name.starts_with("__opencl_")) {
      overloads.clear();
    }
  }

private:
  bool declare(clang::LookupResult &result) {
    language.DeclareOpenCLBuiltins = true;
    bool is_found = result.getSema().LookupBuiltin(result);
    language.DeclareOpenCLBuiltins = false;
    return is_found;
  }

  clang::LangOptions &language;
  llvm::DenseMap<clang::DeclarationName, std::vector<clang::NamedDecl *>> overloads;
};

class Macros : public clang::PPCallbacks {
public:
  explicit Macros(llvm::IntrusiveRefCntPtr<Builtins> builtins) : builtins(std::move(builtins)) {
  }

  void MacroDefined(const clang::Token &macro, const clang::MacroDirective *) override {
    builtins->note_macro(macro);
  }

  void MacroUndefined(const clang::Token &macro, const clang::MacroDefinition &,
                      const clang::MacroDirective *) override {
    builtins->note_macro(macro);
  }

private:
  llvm::IntrusiveRefCntPtr<Builtins> builtins;
};

} // namespace

void bridge_remember_builtins(clang::CompilerInstance &compiler) {
  auto builtins = llvm::makeIntrusiveRefCnt<Builtins>(compiler.getLangOpts());
  compiler.getPreprocessor().addPPCallbacks(std::make_unique<Macros>(builtins));
  compiler.getSema().addExternalSource(builtins);
}

void bridge_note_function_body(clang::CompilerInstance &compiler, bool is_inside) {
  compiler.getLangOpts().DeclareOpenCLBuiltins = !is_inside;
}
