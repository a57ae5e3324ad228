// Clang has no way to be interrupted. So past a limit, after the error, it is starved: macros
// expand to nothing, no file is included, and the parser gets the end of the file.
#include "llvm_bridge/clang_guard.h"

#include "llvm_bridge/limits.h"
#include "support/encoding.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/AST/DeclGroup.h>
#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

namespace {

using clang::SourceLocation;
using clang::Token;
namespace tok = clang::tok;

constexpr unsigned bytes_per_token = 16; // a longer token counts as several
constexpr unsigned least_file_bytes = 256;

class Guard : public clang::PPCallbacks {
public:
  Guard(clang::Preprocessor &preprocessor, clang::PreprocessorOptions &options)
      : preprocessor(preprocessor), sources(preprocessor.getSourceManager()), options(options),
        stack_start(static_cast<char *>(__builtin_frame_address(0))), levels(1) {
  }

  void InclusionDirective(SourceLocation hash, const Token &, llvm::StringRef, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef file, llvm::StringRef,
                          llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind) override {
    if (file && file->getSize() > BRIDGE_MOST_SOURCE_BYTES) {
      count_bytes(hash, file->getSize());
      sources.overrideFileContents(*file, llvm::MemoryBuffer::getMemBuffer(""));
    }
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID, SourceLocation) override {
    if (reason != LexedFileChangeReason::EnterFile) {
      return;
    }
    llvm::StringRef text = sources.getBufferData(file);
    SourceLocation start = sources.getLocForStartOfFile(file);
    count_bytes(start, std::max<size_t>(text.size(), least_file_bytes));
    // Clang would only warn, and read on.
    size_t nul = text.find('\0');
    if (encoding_is_wide(text.data(), text.size())) {
      refuse(start, "the file seems to be UTF-16 or UTF-32; save it as UTF-8");
    } else if (nul != llvm::StringRef::npos) {
      refuse(start.getLocWithOffset(nul), "a NUL byte is not allowed in a source file");
    }
  }

  void MacroExpands(const Token &name, const clang::MacroDefinition &definition, clang::SourceRange,
                    const clang::MacroArgs *arguments) override {
    clang::MacroInfo &macro = *definition.getMacroInfo();
    hold_stack(name.getLocation(), "macros");
    macro_tokens += 1 + macro.getNumTokens();
    if (arguments) {
      count_arguments(macro, const_cast<clang::MacroArgs &>(*arguments));
    }
    hold(name.getLocation(), macro_tokens, BRIDGE_MOST_MACRO_TOKENS, "tokens from macros");
    if (has_refused) {
      macro.setIsBuiltinMacro(false);
      (void)macro.allocateTokens(0, preprocessor.getPreprocessorAllocator());
    }
  }

  // Clang counts only the tokens that reach the parser.
  void watch(Token &token) {
    if (std::exchange(parsed_count, preprocessor.getTokenCount()) != preprocessor.getTokenCount()) {
      watch_parsed(token);
    } else {
      watch_preprocessed(token);
    }
  }

  void count_declaration(SourceLocation location) {
    hold(location, ++declarations, BRIDGE_MOST_DECLARATIONS, "functions, globals and types");
  }

  void hold(SourceLocation location, uint64_t count, uint64_t limit, const char *what) {
    if (count > limit && !has_refused) {
      refuse(location, "the program is over the limit of " + llvm::Twine(limit) + " " + what);
    }
  }

  void refuse(SourceLocation location, const llvm::Twine &message) {
    clang::DiagnosticsEngine &diagnostics = preprocessor.getDiagnostics();
    if (!std::exchange(has_refused, true)) {
      diagnostics.Report(sources.getExpansionLoc(location),
                         diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
          << message.str();
      diagnostics.setSuppressAllDiagnostics(true);
      options.SingleFileParseMode = true;
    }
  }

private:
  // Within one pair of brackets.
  struct Level {
    unsigned tokens = 0;  // since the statement or the list's item began
    unsigned longest = 0; // of those before it
    bool is_list = false;
    bool is_expression = false;
  };

  struct Uses {
    unsigned expanded = 0;
    unsigned spelled = 0; // by # or ##
  };

  void hold_stack(SourceLocation location, const char *what) {
    if (stack_start - static_cast<char *>(__builtin_frame_address(0)) > BRIDGE_PARSER_STACK_BYTES) {
      refuse(location, llvm::Twine(what) + " are nested too deeply");
    }
  }

  void watch_parsed(Token &token) {
    SourceLocation location = token.getLocation();
    follow_statement(token);
    hold(location, tokens += weight_of(token), BRIDGE_MOST_TOKENS, "tokens");
    hold(location, statement_tokens, BRIDGE_MOST_STATEMENT_TOKENS, "tokens in one statement");
    hold_stack(location, "statements or expressions");
    if (has_refused) {
      token.setKind(tok::eof);
    }
  }

  // The preprocessor needs the true end of a directive or of a macro's arguments. So the file is
  // cut short, and what an expansion still brings becomes a token that no expression can hold.
  void watch_preprocessed(Token &token) {
    SourceLocation location = token.getLocation();
    hold(location, ++preprocessed_tokens, BRIDGE_MOST_PREPROCESSED_TOKENS,
         "tokens in directives and macro arguments");
    hold_stack(location, "statements or expressions");
    if (!has_refused || token.isAnnotation() || token.isOneOf(tok::eod, tok::eof)) {
      return;
    }
    if (auto *lexer = static_cast<clang::Lexer *>(preprocessor.getCurrentLexer())) {
      lexer->seek(lexer->getBuffer().size(), false);
    }
    token.startToken();
    token.setLocation(location);
  }

  void count_bytes(SourceLocation location, uint64_t count) {
    hold(location, bytes += count, BRIDGE_MOST_SOURCE_BYTES, "bytes of source, with its includes");
  }

  static uint64_t weight_of(const Token &token) {
    return 1 + (token.isAnnotation() ? 0 : token.getLength() / bytes_per_token);
  }

  static uint64_t weight_of(const Token *token) {
    uint64_t weight = 0;
    for (; token->isNot(tok::eof); token++) {
      weight += weight_of(*token);
    }
    return weight;
  }

  // Quoting a string takes time in the square of its length.
  static uint64_t cost_to_spell(const Token *token) {
    uint64_t cost = 0;
    for (; token->isNot(tok::eof); token++) {
      uint64_t weight = weight_of(*token);
      cost += weight * (1 + weight / 4);
    }
    return cost;
  }

  llvm::ArrayRef<Uses> uses_in(const clang::MacroInfo &macro) {
    Uses *&uses = known_uses[&macro];
    if (!uses) {
      uses = preprocessor.getPreprocessorAllocator().Allocate<Uses>(macro.getNumParams());
      std::uninitialized_fill_n(uses, macro.getNumParams(), Uses());
      llvm::ArrayRef<Token> body = macro.tokens();
      for (size_t index = 0; index < body.size(); index++) {
        const clang::IdentifierInfo *name = body[index].getIdentifierInfo();
        int parameter = name ? macro.getParameterNum(name) : -1;
        bool is_spelled = (index > 0 && body[index - 1].isOneOf(tok::hash, tok::hashhash)) ||
                          (index + 1 < body.size() && body[index + 1].is(tok::hashhash));
        if (parameter >= 0) {
          (is_spelled ? uses[parameter].spelled : uses[parameter].expanded)++;
        }
      }
    }
    return {uses, macro.getNumParams()};
  }

  // Clang would copy an argument to all its uses before any callback. It keeps the expansion that
  // is asked for here.
  void count_arguments(const clang::MacroInfo &macro, clang::MacroArgs &arguments) {
    llvm::ArrayRef<Uses> all_uses = uses_in(macro);
    for (unsigned index = 0; index < all_uses.size(); index++) {
      Uses uses = all_uses[index];
      const Token *argument = arguments.getUnexpArgument(index);
      uint64_t weight = weight_of(argument);
      macro_tokens += weight + (uses.spelled ? uses.spelled * cost_to_spell(argument) : 0);
      if (uses.expanded && macro_tokens <= BRIDGE_MOST_MACRO_TOKENS && !has_refused &&
          arguments.ArgNeedsPreexpansion(argument, preprocessor)) {
        weight = weight_of(arguments.getPreExpArgument(index, preprocessor).data());
      }
      macro_tokens += weight * uses.expanded;
    }
  }

  void end_statement() {
    Level &level = levels.back();
    level.longest = std::max(level.longest, level.tokens);
    statement_tokens -= std::exchange(level.tokens, 0);
  }

  void close_level() {
    end_statement();
    Level inner = levels.pop_back_val();
    if (inner.is_expression) {
      levels.back().tokens += inner.longest;
      statement_tokens += inner.longest;
    } else {
      end_statement();
    }
  }

  // The tokens of the open statements bound the depth of their trees. A table's items are siblings.
  void follow_statement(const Token &token) {
    Level &level = levels.back();
    level.tokens++;
    statement_tokens++;
    switch (token.getKind()) {
    case tok::l_paren:
    case tok::l_square:
      levels.push_back({0, 0, false, true});
      break;
    case tok::l_brace: {
      bool is_list = level.is_list || follows_assignment;
      levels.push_back({0, 0, is_list, is_list || level.is_expression});
      break;
    }
    case tok::r_paren:
    case tok::r_square:
    case tok::r_brace:
      if (levels.size() > 1) {
        close_level();
      }
      break;
    case tok::comma:
    case tok::semi:
      if (level.is_list || token.is(tok::semi)) {
        end_statement();
      }
      break;
    case tok::kw_typedef:
      count_declaration(token.getLocation());
      break;
    default:
      break;
    }
    follows_assignment = token.is(tok::equal);
  }

  clang::Preprocessor &preprocessor;
  clang::SourceManager &sources;
  clang::PreprocessorOptions &options;
  const char *stack_start;
  llvm::DenseMap<const clang::MacroInfo *, Uses *> known_uses;
  llvm::SmallVector<Level, 32> levels;
  uint64_t bytes = 0;
  uint64_t tokens = 0;
  unsigned parsed_count = 0; // Clang's, at the last token
  uint64_t preprocessed_tokens = 0;
  uint64_t macro_tokens = 0;
  uint64_t statement_tokens = 0;
  uint64_t declarations = 0;
  bool follows_assignment = false;
  bool has_refused = false;
};

class DeclarationGuard : public clang::ASTConsumer {
public:
  explicit DeclarationGuard(Guard &guard) : guard(guard) {
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (const clang::Decl *declaration : group) {
      if (llvm::isa<clang::ValueDecl>(declaration)) {
        guard.count_declaration(declaration->getLocation());
      }
      hold_size(declaration);
      if (const auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
        for (const clang::Decl *inner : function->decls()) {
          hold_size(inner);
        }
      }
    }
    return true;
  }

  // Structs that each hold two of the last can be empty, and still take Clang for ever to walk.
  void HandleTagDeclDefinition(clang::TagDecl *tag) override {
    guard.count_declaration(tag->getLocation());
    if (auto *record = llvm::dyn_cast<clang::RecordDecl>(tag)) {
      uint64_t count = 0;
      for (const clang::FieldDecl *field : record->fields()) {
        count +=
            1 + members.lookup(field->getType()->getBaseElementTypeUnsafe()->getAsRecordDecl());
      }
      members[record] = count;
      guard.hold(tag->getLocation(), count, BRIDGE_MOST_MEMBERS, "members in one struct");
    }
  }

private:
  // Clang spells out every byte of an array that a string initialises, before we see its size.
  void hold_size(const clang::Decl *declaration) {
    const auto *variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (!variable || !variable->hasInit() || variable->isInvalidDecl() ||
        variable->getInit()->containsErrors() || variable->getType()->isScalarType()) {
      return;
    }
    auto size = variable->getASTContext().getTypeSizeInCharsIfKnown(variable->getType());
    if (size && size->getQuantity() > BRIDGE_MOST_VARIABLE_BYTES) {
      guard.refuse(variable->getLocation(), "a variable of " + llvm::Twine(size->getQuantity()) +
                                                " bytes is too large: the limit is " +
                                                llvm::Twine(BRIDGE_MOST_VARIABLE_BYTES));
    }
  }

  Guard &guard;
  llvm::DenseMap<const clang::RecordDecl *, uint64_t> members;
};

} // namespace

std::unique_ptr<clang::ASTConsumer> bridge_guard(clang::Preprocessor &preprocessor,
                                                 clang::PreprocessorOptions &options) {
  auto owned = std::make_unique<Guard>(preprocessor, options);
  Guard &guard = *owned;
  preprocessor.addPPCallbacks(std::move(owned));
  preprocessor.setPreprocessToken(true);
  preprocessor.setTokenWatcher(
      [&guard](const Token &token) { guard.watch(const_cast<Token &>(token)); });
  return std::make_unique<DeclarationGuard>(guard);
}
