// Parses the whole program, then makes all but its kernels static, so that Clang generates only
// what a kernel reaches. Only its IR generator runs: no pass and no code generator.
#include "llvm_bridge/clang.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/Stack.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/IR/Module.h>

#include <alloca.h>
#include <cstring>

namespace {

constexpr const char *prelude_name = "/<OpenCL C>";

class ReachableCode : public clang::ASTConsumer {
public:
  ReachableCode(clang::CompilerInstance &compiler, llvm::LLVMContext &llvm,
                std::unique_ptr<llvm::Module> &result)
      : generator(clang::CreateLLVMCodeGen(compiler, "program", llvm)), result(result) {
  }

  void Initialize(clang::ASTContext &context) override {
    generator->Initialize(context);
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    declarations.insert(declarations.end(), group.begin(), group.end());
    return true;
  }

  void CompleteTentativeDefinition(clang::VarDecl *variable) override {
    tentatives.push_back(variable);
  }

  void HandleTranslationUnit(clang::ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred()) {
      return;
    }
    for (clang::Decl *declaration : declarations) {
      hide(declaration);
    }
    for (clang::Decl *declaration : declarations) {
      generator->HandleTopLevelDecl(clang::DeclGroupRef(declaration));
    }
    for (clang::VarDecl *variable : tentatives) {
      generator->CompleteTentativeDefinition(variable);
    }
    generator->HandleTranslationUnit(context);
    if (llvm::Module *module = generator->GetModule()) {
      mark_undefined(*module);
    }
    result = generator->ReleaseModule();
  }

private:
  template <typename Declaration> static void make_static(Declaration &declaration) {
    for (Declaration *other : declaration.redecls()) {
      other->setStorageClass(clang::SC_Static);
      other->invalidateCachedLinkage();
    }
  }

  // This also links a plain `inline` function, which C99 would leave without a definition.
  static void hide(clang::Decl *declaration) {
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    auto *variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (function && function->doesThisDeclarationHaveABody() &&
        !function->hasAttr<clang::DeviceKernelAttr>()) {
      make_static(*function);
    } else if (variable && variable->isThisDeclarationADefinition() == clang::VarDecl::Definition) {
      make_static(*variable);
    }
  }

  void mark_undefined(llvm::Module &module) {
    for (llvm::Function &function : module) {
      const clang::Decl *declaration =
          function.isDeclaration() ? generator->GetDeclForMangledName(function.getName()) : nullptr;
      if (declaration && !is_builtin(*declaration->getCanonicalDecl())) {
        function.addFnAttr(BRIDGE_UNDEFINED_ATTRIBUTE);
      }
    }
  }

  static bool is_builtin(const clang::Decl &function) {
    const clang::SourceManager &sources = function.getASTContext().getSourceManager();
    return function.isImplicit() ||
           sources.getFilename(sources.getExpansionLoc(function.getLocation())) == prelude_name;
  }

  std::unique_ptr<clang::CodeGenerator> generator;
  std::unique_ptr<llvm::Module> &result;
  std::vector<clang::Decl *> declarations;
  std::vector<clang::VarDecl *> tentatives;
};

class GenerateAction : public clang::ASTFrontendAction {
public:
  explicit GenerateAction(llvm::LLVMContext &llvm) : llvm(llvm) {
  }

  std::unique_ptr<llvm::Module> module;

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    return std::make_unique<ReachableCode>(compiler, llvm, module);
  }

private:
  llvm::LLVMContext &llvm;
};

// Sets what has no command-line form.
void configure(clang::CompilerInvocation &invocation, const bridge_clang_input &input) {
  clang::CodeGenOptions &code = invocation.getCodeGenOpts();
  code.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  // Otherwise -O0 marks every function `noinline`, and hides which ones the source marks.
  code.setInlining(clang::CodeGenOptions::NormalInlining);

  clang::PreprocessorOptions &preprocessor = invocation.getPreprocessorOpts();
  preprocessor.DisablePragmaDebugCrash = true;
  preprocessor.Includes.insert(preprocessor.Includes.begin(), prelude_name);
  preprocessor.addRemappedFile(
      prelude_name, llvm::MemoryBuffer::getMemBuffer(input.prelude, prelude_name).release());
  // On a last line with no newline, Clang counts each column from the line's start.
  std::string source = std::string(input.source, input.source_length) + '\n';
  preprocessor.addRemappedFile(input.name,
                               llvm::MemoryBuffer::getMemBufferCopy(source, input.name).release());
}

std::unique_ptr<llvm::Module> compile(llvm::LLVMContext &llvm, const bridge_clang_input &input,
                                      llvm::raw_ostream &log) {
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  clang::DiagnosticOptions plain;
  clang::DiagnosticsEngine option_errors(clang::DiagnosticIDs::create(), plain,
                                         new clang::TextDiagnosticPrinter(log, plain));
  if (!clang::CompilerInvocation::CreateFromArgs(
          *invocation, {input.arguments, input.argument_count}, option_errors)) {
    return nullptr;
  }
  clang::CompilerInstance compiler(invocation);
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log, compiler.getDiagnosticOpts()));
  if (!compiler.createTarget()) {
    return nullptr;
  }
  configure(*invocation, input);
  GenerateAction action(llvm);
  if (action.BeginSourceFile(compiler, {input.name, clang::Language::OpenCL})) {
    llvm::logAllUnhandledErrors(action.Execute(), log, "error: ");
    action.EndSourceFile();
  }
  return compiler.getDiagnostics().hasErrorOccurred() ? nullptr : std::move(action.module);
}

} // namespace

// Stands in for Clang's, which serves an option that we never pass. It shares an object file with
// the pass pipeline, so would bring in every LLVM pass and the start-up cost of all their options.
void clang::EmbedObject(llvm::Module *, const CodeGenOptions &, llvm::vfs::FileSystem &,
                        DiagnosticsEngine &) {
}

bridge_clang_output bridge_run_clang(LLVMContextRef llvm, const bridge_clang_input *input) {
  // Near 8 MiB of stack, Clang warns and moves to a thread with only that much again. Past that
  // depth it trusts the stack, so start there.
  clang::noteBottomOfStack(true);
  *static_cast<volatile char *>(alloca(clang::DesiredStackSize)) = 0;

  std::string log;
  llvm::raw_string_ostream stream(log);
  std::unique_ptr<llvm::Module> module = compile(*llvm::unwrap(llvm), *input, stream);
  return {llvm::wrap(module.release()), strdup(log.c_str())};
}
