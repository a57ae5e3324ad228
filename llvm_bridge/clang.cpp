// Parses a whole program, then makes all but its kernels static, so that Clang generates only what
// a kernel reaches. Only its IR generator runs: no pass and no code generator. Reading and linking
// modules are here too, since the C API aborts on a broken one.
#include "llvm_bridge/clang.h"

#include "llvm_bridge/clang_builtins.h"
#include "llvm_bridge/clang_guard.h"
#include "llvm_bridge/clang_mend.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/Stack.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include <algorithm>
#include <alloca.h>
#include <cstring>

namespace {

constexpr const char *prelude_name = "/<OpenCL C>";
constexpr const char *header_folder = BRIDGE_HEADER_FOLDER;
constexpr const char *marker = "cruller"; // metadata that every module of ours has

using Module = std::unique_ptr<llvm::Module>;

class ReachableCode : public clang::SemaConsumer {
public:
  ReachableCode(clang::CompilerInstance &compiler, llvm::LLVMContext &llvm,
                const bridge_clang_input &input, Module &result)
      : compiler(compiler),
        guard(bridge_guard(compiler.getPreprocessor(), compiler.getPreprocessorOpts())),
        generator(clang::CreateLLVMCodeGen(compiler, "program", llvm)), input(input),
        is_whole(input.is_whole && input.unit_count == 1), result(result) {
  }

  void Initialize(clang::ASTContext &context) override {
    generator->Initialize(context);
  }

  void InitializeSema(clang::Sema &) override {
    bridge_remember_builtins(compiler);
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    bridge_note_function_body(compiler, false);
    guard->HandleTopLevelDecl(group);
    declarations.insert(declarations.end(), group.begin(), group.end());
    for (clang::Decl *declaration : group) {
      keep_builtins_visible(declaration);
    }
    return !input.is_cancelled(input.data);
  }

  // The only call that comes between a function's declaration and its body.
  bool shouldSkipFunctionBody(clang::Decl *function) override {
    keep_builtins_visible(function);
    bridge_note_function_body(compiler, true);
    return false;
  }

  // In registers, Clang passes a union as one of its members, and loses what lies in that one's
  // padding.
  void HandleTagDeclDefinition(clang::TagDecl *tag) override {
    guard->HandleTagDeclDefinition(tag);
    auto *record = llvm::dyn_cast<clang::RecordDecl>(tag);
    auto holds_union = [](const clang::FieldDecl *field) {
      const auto *member = field->getType()->getBaseElementTypeUnsafe()->getAsRecordDecl();
      return member && !member->canPassInRegisters();
    };
    if (record && (record->isUnion() || llvm::any_of(record->fields(), holds_union))) {
      record->setArgPassingRestrictions(clang::RecordArgPassingKind::CanNeverPassInRegs);
    }
  }

  void CompleteTentativeDefinition(clang::VarDecl *variable) override {
    tentatives.push_back(variable);
  }

  void HandleTranslationUnit(clang::ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred()) {
      return;
    }
    bridge_mend_expressions(context, declarations);
    for (clang::Decl *declaration : declarations) {
      hide(declaration);
      name_variables(declaration);
      trust_casts(declaration);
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
      align_variables(*module);
      module->getOrInsertNamedMetadata(marker);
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

  // Clang declares a built-in only where its name finds nothing else, so a program's own overload
  // would hide all of OpenCL's.
  void keep_builtins_visible(clang::Decl *declaration) {
    auto *own = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (!own || !own->hasAttr<clang::OverloadableAttr>() || is_builtin(*own) ||
        !overloaded.insert(own->getIdentifier()).second) {
      return;
    }
    clang::Sema &sema = compiler.getSema();
    // Where the prelude declares the name, it declares every overload.
    if (std::any_of(sema.IdResolver.begin(own->getDeclName()), sema.IdResolver.end(),
                    [](const clang::NamedDecl *other) {
                      return !other->isImplicit() && is_builtin(*other);
                    })) {
      return;
    }
    clang::LookupResult builtins(sema, own->getDeclName(), own->getLocation(),
                                 clang::Sema::LookupOrdinaryName);
    sema.LookupBuiltin(builtins);
    builtins.suppressDiagnostics();
    for (clang::NamedDecl *found : builtins) {
      clang::FunctionDecl *builtin = found->getAsFunction();
      if (builtin && builtin->getBuiltinID() == 0 && sema.IsOverload(builtin, own, false)) {
        // Behind the function's parameters, which are in scope already.
        sema.IdResolver.tryAddTopLevelDecl(builtin, builtin->getDeclName());
        sema.TUScope->AddDecl(builtin);
      }
    }
  }

  // C99 would leave a plain `inline` function without a definition, but drivers link it.
  void hide(clang::Decl *declaration) const {
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    auto *variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (function && function->doesThisDeclarationHaveABody() &&
        !function->hasAttr<clang::DeviceKernelAttr>() &&
        (is_whole || (function->isInlined() && !function->isInlineDefinitionExternallyVisible()))) {
      make_static(*function);
    } else if (is_whole && variable &&
               variable->isThisDeclarationADefinition() == clang::VarDecl::Definition) {
      make_static(*variable);
    }
  }

  // LLVM's values get no names and an `alloca` no location, but an annotation has both.
  void name_variables(clang::Decl *declaration) {
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (!function) {
      return;
    }
    for (clang::Decl *inner : function->decls()) {
      auto *variable = llvm::dyn_cast<clang::VarDecl>(inner);
      if (variable && variable->isLocalVarDecl() && variable->hasLocalStorage() &&
          (input.awaits_checks || variable->getType()->isArrayType() ||
           variable->getType()->isRecordType())) {
        variable->addAttr(clang::AnnotateAttr::CreateImplicit(variable->getASTContext(),
                                                              variable->getName(), nullptr, 0));
      }
    }
  }

  // Clang gives `*(float4 *)(array + i)` the array's alignment, so the access would be split and
  // never be misaligned. Behind a unary plus it does not see the array, and uses the type's.
  void trust_casts(clang::Decl *declaration) const {
    std::vector<clang::Stmt *> pending = {input.awaits_checks ? declaration->getBody() : nullptr};
    while (!pending.empty()) {
      clang::Stmt *statement = pending.back();
      pending.pop_back();
      if (!statement) {
        continue;
      }
      pending.insert(pending.end(), statement->child_begin(), statement->child_end());
      auto *cast = llvm::dyn_cast<clang::CStyleCastExpr>(statement);
      clang::Expr *pointer = cast ? cast->getSubExpr() : nullptr;
      if (pointer && pointer->getType()->isPointerType() && cast->getType()->isPointerType()) {
        cast->setSubExpr(clang::UnaryOperator::Create(
            declaration->getASTContext(), pointer, clang::UO_Plus, pointer->getType(),
            clang::VK_PRValue, clang::OK_Ordinary, pointer->getBeginLoc(), false, {}));
      }
    }
  }

  // Whether an access is misaligned must depend on its offset in its variable, and not on where a
  // target happens to put that.
  void align_variables(llvm::Module &module) const {
    if (!input.awaits_checks) {
      return;
    }
    auto widest_access = [&](llvm::Type *type) {
      const uint64_t largest_type = 128;
      uint64_t size =
          type->isSized() ? module.getDataLayout().getTypeAllocSize(type).getFixedValue() : 1;
      return llvm::Align(llvm::bit_floor(std::clamp<uint64_t>(size, 1, largest_type)));
    };
    for (llvm::GlobalVariable &variable : module.globals()) {
      variable.setAlignment(
          std::max(variable.getAlign().valueOrOne(), widest_access(variable.getValueType())));
    }
    for (llvm::Function &function : module) {
      for (llvm::Instruction &instruction : llvm::instructions(function)) {
        if (auto *variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
          variable->setAlignment(
              std::max(variable->getAlign(), widest_access(variable->getAllocatedType())));
        }
      }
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

  clang::CompilerInstance &compiler;
  llvm::SmallPtrSet<const clang::IdentifierInfo *, 8> overloaded;
  std::unique_ptr<clang::ASTConsumer> guard;
  std::unique_ptr<clang::CodeGenerator> generator;
  const bridge_clang_input &input;
  bool is_whole;
  Module &result;
  std::vector<clang::Decl *> declarations;
  std::vector<clang::VarDecl *> tentatives;
};

// Reads each file that __has_include finds, so that it is listed with those that were included.
class ProbedFiles : public clang::PPCallbacks {
public:
  explicit ProbedFiles(clang::SourceManager &sources) : sources(sources) {
  }

  void HasInclude(clang::SourceLocation, llvm::StringRef, bool, clang::OptionalFileEntryRef file,
                  clang::SrcMgr::CharacteristicKind) override {
    if (file) {
      sources.getMemoryBufferForFileOrNone(*file);
    }
  }

private:
  clang::SourceManager &sources;
};

class GenerateAction : public clang::ASTFrontendAction {
public:
  GenerateAction(llvm::LLVMContext &llvm, const bridge_clang_input &input)
      : llvm(llvm), input(input) {
  }

  Module module;

protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    if (input.note_file) {
      compiler.getPreprocessor().addPPCallbacks(
          std::make_unique<ProbedFiles>(compiler.getSourceManager()));
    }
    return std::make_unique<ReachableCode>(compiler, llvm, input, module);
  }

private:
  llvm::LLVMContext &llvm;
  const bridge_clang_input &input;
};

// On a last line with no newline, Clang would count each column from the line's start.
std::unique_ptr<llvm::MemoryBuffer> buffer_of(const bridge_clang_file &file) {
  return llvm::MemoryBuffer::getMemBufferCopy(std::string(file.bytes, file.size) + '\n', file.name);
}

// Sets what has no command-line form.
void configure(clang::CompilerInvocation &invocation, const bridge_clang_input &input,
               const bridge_clang_file &source) {
  clang::CodeGenOptions &code = invocation.getCodeGenOpts();
  code.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  // Otherwise -O0 marks every function `noinline`, and hides which ones the source marks.
  code.setInlining(clang::CodeGenOptions::NormalInlining);

  invocation.getFrontendOpts().SkipFunctionBodies = true; // so that ReachableCode is asked

  clang::PreprocessorOptions &preprocessor = invocation.getPreprocessorOpts();
  preprocessor.DisablePragmaDebugCrash = true;
  preprocessor.Includes.insert(preprocessor.Includes.begin(), prelude_name);
  preprocessor.addRemappedFile(
      prelude_name, llvm::MemoryBuffer::getMemBuffer(input.prelude, prelude_name).release());
  preprocessor.addRemappedFile(source.name, buffer_of(source).release());
  if (input.header_count != 0) {
    auto &folders = invocation.getHeaderSearchOpts().UserEntries;
    folders.emplace(folders.begin(), header_folder, clang::frontend::Angled, false, true);
  }
}

// Notes each path that Clang looks for in vain.
class Disk : public llvm::vfs::ProxyFileSystem {
public:
  Disk(const bridge_clang_input &input, const bridge_clang_file &source)
      : ProxyFileSystem(llvm::vfs::createPhysicalFileSystem()), input(input), source(source) {
  }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &path) override {
    return noted(path, ProxyFileSystem::status(path));
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &path) override {
    return noted(path, ProxyFileSystem::openFileForRead(path));
  }

private:
  template <typename Result> Result noted(const llvm::Twine &path, Result result) {
    std::string name = result || !input.note_file ? "" : path.str();
    if (!name.empty() && name != source.name && name != prelude_name &&
        !llvm::StringRef(name).starts_with(header_folder)) {
      input.note_file(input.data, {name.c_str(), nullptr, 0});
    }
    return result;
  }

  const bridge_clang_input &input;
  const bridge_clang_file &source;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files_of(const bridge_clang_input &input,
                                                         const bridge_clang_file &source) {
  auto headers = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  for (const bridge_clang_file &header : llvm::ArrayRef(input.headers, input.header_count)) {
    headers->addFile(llvm::Twine(header_folder) + "/" + header.name, 0, buffer_of(header));
  }
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(new Disk(input, source));
  files->pushOverlay(headers);
  return files;
}

void note_files(const clang::SourceManager &sources, const bridge_clang_input &input) {
  for (const auto &[file, content] :
       llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end())) {
    std::optional<llvm::StringRef> bytes = content->getBufferDataIfLoaded();
    if (bytes && !content->BufferOverridden && !file.getName().starts_with(header_folder)) {
      input.note_file(input.data, {file.getName().str().c_str(), bytes->data(), bytes->size()});
    }
  }
}

// A macro is of no consequence if the program never names it, or the command line alone does.
bool uses_macro(clang::Preprocessor &preprocessor, const char *name) {
  const clang::IdentifierTable &identifiers = preprocessor.getIdentifierTable();
  auto found = identifiers.find(name);
  if (found == identifiers.end()) {
    return false;
  }
  const clang::MacroDirective *last = preprocessor.getLocalMacroDirectiveHistory(found->second);
  return !last || last->getPrevious() || !last->isDefined() || last->getMacroInfo()->isUsed() ||
         !preprocessor.getSourceManager().isWrittenInCommandLineFile(last->getLocation());
}

// The buffers include the one where pasted tokens are spelled.
bool holds_text(const clang::SourceManager &sources, const char *text) {
  llvm::SmallPtrSet<const void *, 32> searched;
  for (unsigned index = 0; index < sources.local_sloc_entry_size(); index++) {
    const clang::SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(index);
    if (entry.isFile() && searched.insert(&entry.getFile().getContentCache()).second &&
        entry.getFile().getContentCache().getBufferDataIfLoaded().value_or("").contains(text)) {
      return true;
    }
  }
  return false;
}

Module compile(llvm::LLVMContext &llvm, const bridge_clang_input &input,
               const bridge_clang_file &source, llvm::raw_ostream &log,
               bridge_clang_output &output) {
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  clang::DiagnosticOptions plain;
  clang::DiagnosticsEngine option_errors(clang::DiagnosticIDs::create(), plain,
                                         new clang::TextDiagnosticPrinter(log, plain));
  if (!clang::CompilerInvocation::CreateFromArgs(
          *invocation, {input.arguments, input.argument_count}, option_errors)) {
    return nullptr;
  }
  clang::CompilerInstance compiler(invocation);
  compiler.setVirtualFileSystem(files_of(input, source));
  compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log, compiler.getDiagnosticOpts()));
  if (!compiler.createTarget()) {
    return nullptr;
  }
  configure(*invocation, input, source);
  GenerateAction action(llvm, input);
  if (action.BeginSourceFile(compiler, {source.name, clang::Language::OpenCL})) {
    llvm::logAllUnhandledErrors(action.Execute(), log, "error: ");
    if (input.note_file) {
      note_files(compiler.getSourceManager(), input);
    }
    output.uses_watched |=
        input.watched_macro && (uses_macro(compiler.getPreprocessor(), input.watched_macro) ||
                                holds_text(compiler.getSourceManager(), input.watched_text));
    action.EndSourceFile();
  }
  return compiler.getDiagnostics().hasErrorOccurred() ? nullptr : std::move(action.module);
}

// LLVM's usual ways to read a module abort on one that is broken, so these verify it first.
llvm::Error verify(const llvm::Module &module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (!module.getNamedMetadata(marker)) {
    return llvm::createStringError("it was not made by this compiler");
  }
  return llvm::verifyModule(module, &stream) ? llvm::createStringError(problems)
                                             : llvm::Error::success();
}

llvm::Error read_bitcode(llvm::LLVMContext &llvm, const bridge_clang_file &file, Module &module) {
  llvm::MemoryBufferRef buffer({file.bytes, file.size}, file.name);
  if (llvm::Error error = llvm::getLazyBitcodeModule(buffer, llvm).moveInto(module)) {
    return error;
  }
  for (llvm::Function &function : *module) {
    if (llvm::Error error = function.materialize()) {
      return error;
    }
  }
  llvm::Error error = verify(*module);
  return error ? std::move(error) : module->materializeAll();
}

llvm::Error read_text(llvm::LLVMContext &llvm, const bridge_clang_file &file, Module &module) {
  llvm::SourceMgr sources;
  llvm::SMDiagnostic problem;
  llvm::StringRef text =
      sources.getMemoryBuffer(sources.AddNewSourceBuffer(buffer_of(file), {}))->getBuffer();
  module = std::make_unique<llvm::Module>(file.name, llvm);
  llvm.setDiscardValueNames(false);
  if (llvm::LLParser(text, sources, problem, module.get(), nullptr, llvm).Run(false)) {
    return llvm::createStringError("line " + llvm::Twine(problem.getLineNo()) + ": " +
                                   problem.getMessage());
  }
  return verify(*module);
}

Module load(llvm::LLVMContext &llvm, const bridge_clang_input &input, const bridge_clang_file &unit,
            llvm::raw_ostream &log, bridge_clang_output &output) {
  llvm::StringRef bytes(unit.bytes, unit.size);
  bool is_bitcode = bytes.starts_with("BC\xc0\xde");
  if (!is_bitcode && !bytes.starts_with("; ModuleID")) {
    return compile(llvm, input, unit, log, output);
  }
  Module module;
  if (llvm::Error error = (is_bitcode ? read_bitcode : read_text)(llvm, unit, module)) {
    log << unit.name << ": error: bad LLVM module: " << llvm::toString(std::move(error)) << '\n';
    return nullptr;
  }
  return module;
}

// Without a handler, LLVM prints and exits.
void log_diagnostic(const llvm::DiagnosticInfo *diagnostic, void *log) {
  llvm::DiagnosticPrinterRawOStream printer(*static_cast<llvm::raw_ostream *>(log));
  printer << llvm::LLVMContext::getDiagnosticMessagePrefix(diagnostic->getSeverity()) << ": ";
  diagnostic->print(printer);
  printer << '\n';
}

Module load_all(llvm::LLVMContext &llvm, const bridge_clang_input &input, llvm::raw_ostream &log,
                bridge_clang_output &output) {
  Module program = load(llvm, input, input.units[0], log, output);
  for (size_t index = 1; program && index < input.unit_count; index++) {
    Module module = load(llvm, input, input.units[index], log, output);
    if (!module || llvm::Linker::linkModules(*program, std::move(module))) {
      return nullptr;
    }
  }
  return program;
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
  llvm::LLVMContext &context = *llvm::unwrap(llvm);
  context.setDiagnosticHandlerCallBack(log_diagnostic, static_cast<llvm::raw_ostream *>(&stream));
  bridge_clang_output output = {};
  output.module = llvm::wrap(load_all(context, *input, stream, output).release());
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo *, void *) {});
  output.log = strdup(log.c_str());
  return output;
}
