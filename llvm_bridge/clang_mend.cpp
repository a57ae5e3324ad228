#include "llvm_bridge/clang_mend.h"

#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>

namespace {

// What an address is computed from, or null.
clang::Expr *base_of(clang::Expr *address) {
  if (auto *member = llvm::dyn_cast<clang::MemberExpr>(address)) {
    return member->getBase();
  }
  if (auto *element = llvm::dyn_cast<clang::ArraySubscriptExpr>(address)) {
    return element->getBase();
  }
  if (auto *unary = llvm::dyn_cast<clang::UnaryOperator>(address)) {
    return unary->getSubExpr();
  }
  if (auto *sum = llvm::dyn_cast<clang::BinaryOperator>(address)) {
    return sum->isAdditiveOp() ? sum->getLHS() : nullptr;
  }
  auto *cast = llvm::dyn_cast<clang::CastExpr>(address);
  bool keeps_address =
      cast && llvm::is_contained({clang::CK_BitCast, clang::CK_NoOp, clang::CK_ArrayToPointerDecay},
                                 cast->getCastKind());
  return keeps_address ? cast->getSubExpr() : nullptr;
}

// A null private or local pointer is not 0, so the classic offsetof macro's result would be off.
// Where an address that starts from null is only taken as an integer, it starts from 0 instead.
bool start_from_zero(clang::ASTContext &context, clang::Expr *address) {
  for (; address; address = base_of(address)) {
    address = address->IgnoreParens();
    auto *cast = llvm::dyn_cast<clang::CStyleCastExpr>(address);
    if (cast && cast->getType()->isPointerType() &&
        context.getTargetNullPointerValue(cast->getType()) != 0 &&
        cast->getSubExprAsWritten()->isNullPointerConstant(context,
                                                           clang::Expr::NPC_NeverValueDependent)) {
      cast->setCastKind(clang::CK_IntegralToPointer);
      cast->setSubExpr(clang::IntegerLiteral::Create(context, llvm::APInt(32, 0), context.IntTy,
                                                     cast->getBeginLoc()));
      return true;
    }
  }
  return false;
}

bool is_logical(const clang::Stmt *statement) {
  const auto *unary = llvm::dyn_cast<clang::UnaryOperator>(statement);
  const auto *binary = llvm::dyn_cast<clang::BinaryOperator>(statement);
  return (unary && unary->getOpcode() == clang::UO_LNot) || (binary && binary->isLogicalOp());
}

// Whether an expression takes this operand as true or false.
bool tests(const clang::Stmt *statement, const clang::Expr *operand) {
  const auto *cast = llvm::dyn_cast<clang::CastExpr>(statement);
  const auto *choice = llvm::dyn_cast<clang::AbstractConditionalOperator>(statement);
  return is_logical(statement) || (choice && choice->getCond() == operand) ||
         (cast && cast->getCastKind() == clang::CK_PointerToBoolean);
}

clang::ExtVectorElementExpr *as_swizzle(clang::Expr *value) {
  return llvm::dyn_cast<clang::ExtVectorElementExpr>(value->IgnoreParens());
}

// `.hi` and `.odd` of three components name a fourth, whose value is undefined. Clang looks for it
// past the end of another swizzle or of a constant.
bool names_missing_component(const clang::ExtVectorElementExpr *swizzle) {
  const auto *vector = swizzle->getBase()->getType()->getAs<clang::VectorType>();
  llvm::StringRef name = swizzle->getAccessor().getName();
  return vector && vector->getNumElements() == 3 && (name == "hi" || name == "odd");
}

// A read takes the real component twice.
void read_within_vectors(clang::ASTContext &context, clang::Expr *value) {
  for (clang::ExtVectorElementExpr *swizzle; (swizzle = as_swizzle(value));) {
    value = swizzle->getBase();
    if (names_missing_component(swizzle)) {
      swizzle->setAccessor(&context.Idents.get(swizzle->getAccessor().isStr("hi") ? "zz" : "yy"));
    }
  }
}

void report(clang::ASTContext &context, const clang::Expr *place, llvm::StringRef message) {
  clang::DiagnosticsEngine &diagnostics = context.getDiagnostics();
  diagnostics.Report(place->getBeginLoc(),
                     diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
      << message;
}

// What a statement assigns to, or null.
clang::Expr *target_of(const clang::Stmt *statement) {
  const auto *unary = llvm::dyn_cast<clang::UnaryOperator>(statement);
  const auto *binary = llvm::dyn_cast<clang::BinaryOperator>(statement);
  if (unary && unary->isIncrementDecrementOp()) {
    return unary->getSubExpr();
  }
  return binary && binary->isAssignmentOp() ? binary->getLHS() : nullptr;
}

void check_swizzled_target(clang::ASTContext &context, clang::Expr *target) {
  if (auto *element = llvm::dyn_cast<clang::ArraySubscriptExpr>(target->IgnoreParens())) {
    target = element->getLHS();
  }
  for (clang::ExtVectorElementExpr *swizzle; (swizzle = as_swizzle(target));) {
    target = swizzle->getBase();
    if (names_missing_component(swizzle) && as_swizzle(target)) {
      report(context, swizzle,
             "assigning to .hi or .odd of a swizzle of three components is not supported");
    }
  }
}

// When Clang assigns to `v.wy[i]`, it takes the components for neighbours. That becomes
// `v[(int2)(3, 1)[i]]`.
void subscript_whole_vector(clang::ASTContext &context, clang::ArraySubscriptExpr *element) {
  clang::SourceLocation location = element->getExprLoc();
  while (clang::ExtVectorElementExpr *swizzle = as_swizzle(element->getLHS())) {
    clang::Expr *vector = swizzle->getBase();
    if (swizzle->isArrow()) {
      vector = clang::UnaryOperator::Create(context, vector, clang::UO_Deref,
                                            vector->getType()->getPointeeType(), clang::VK_LValue,
                                            clang::OK_Ordinary, location, false, {});
    }
    if (!vector->getType()->isVectorType() || !swizzle->getType()->isVectorType()) {
      return;
    }
    llvm::SmallVector<uint32_t> components;
    swizzle->getEncodedElementAccess(components);
    llvm::SmallVector<clang::Expr *> numbers;
    for (uint32_t component : components) {
      numbers.push_back(clang::IntegerLiteral::Create(context, llvm::APInt(32, component),
                                                      context.IntTy, location));
    }
    auto *table = new (context) clang::InitListExpr(context, location, numbers, location);
    table->setType(context.getExtVectorType(context.IntTy, numbers.size()));
    element->setLHS(vector);
    element->setRHS(new (context) clang::ArraySubscriptExpr(
        table, element->getRHS(), context.IntTy, clang::VK_PRValue, clang::OK_Ordinary, location));
  }
}

class Mender {
public:
  explicit Mender(clang::ASTContext &context) : context(context) {
  }

  void note(clang::Decl *declaration) {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (variable && variable->getEvaluatedStmt()) {
      values.push_back(variable->getEvaluatedStmt());
    } else if (auto *enumeration = llvm::dyn_cast<clang::EnumDecl>(declaration)) {
      for (clang::EnumConstantDecl *constant : enumeration->enumerators()) {
        add(constant->getInitExpr(), true);
      }
    }
  }

  void add(clang::Stmt *statement, bool is_folded) {
    if (statement) {
      pending.emplace_back(statement, is_folded || llvm::isa<clang::ConstantExpr>(statement));
    }
  }

  void run() {
    while (!pending.empty()) {
      auto [statement, is_folded] = pending.pop_back_val();
      visit(statement, is_folded);
    }
    for (clang::EvaluatedStmt *value : values) {
      value->WasEvaluated &= !has_changed;
    }
  }

private:
  void visit(clang::Stmt *statement, bool is_folded) {
    auto *cast = llvm::dyn_cast<clang::CastExpr>(statement);
    if (cast && cast->getCastKind() == clang::CK_PointerToIntegral &&
        start_from_zero(context, cast->getSubExpr())) {
      has_changed = true;
      if (is_folded) {
        report(context, cast,
               "an offset from a null pointer is no integer constant; use __builtin_offsetof");
      }
    } else if (cast && cast->getCastKind() == clang::CK_LValueToRValue) {
      read_within_vectors(context, cast->getSubExpr());
    } else if (auto *swizzle = llvm::dyn_cast<clang::ExtVectorElementExpr>(statement);
               swizzle && swizzle->isPRValue()) {
      read_within_vectors(context, swizzle);
    } else if (clang::Expr *target = target_of(statement)) {
      check_swizzled_target(context, target);
    } else if (auto *element = llvm::dyn_cast<clang::ArraySubscriptExpr>(statement)) {
      subscript_whole_vector(context, element);
    } else if (is_logical(statement)) {
      mend_vector_logic(llvm::cast<clang::Expr>(statement));
    } else if (auto *block = llvm::dyn_cast<clang::BlockExpr>(statement)) {
      add(block->getBody(), false);
    } else if (auto *group = llvm::dyn_cast<clang::DeclStmt>(statement)) {
      for (clang::Decl *declaration : group->decls()) {
        note(declaration);
      }
    }
    for (clang::Stmt *&child : statement->children()) {
      add(child, is_folded);
      mend_pointer_test(statement, child);
    }
  }

  // When Clang folds a constant, it takes a null pointer that is not 0 for true. It does compare
  // one correctly, and it never folds a statement's condition that is a bare pointer.
  void mend_pointer_test(clang::Stmt *statement, clang::Stmt *&child) {
    auto *pointer = llvm::dyn_cast_or_null<clang::Expr>(child);
    if (!pointer || !tests(statement, pointer) || !pointer->getType()->isPointerType() ||
        context.getTargetNullPointerValue(pointer->getType()) == 0) {
      return;
    }
    child = compare_with_zero(pointer, context.IntTy);
    if (auto *cast = llvm::dyn_cast<clang::CastExpr>(statement)) {
      cast->setCastKind(clang::CK_IntegralToBoolean);
    }
  }

  // True is -1 in a vector, but Clang folds `&&` and `||` to 1, and `!` of unsigned components to
  // their maximum. Vectors have no short circuit, so bitwise logic on comparisons is the same.
  void mend_vector_logic(clang::Expr *logic) {
    clang::QualType type = logic->getType();
    if (!type->isVectorType()) {
      return;
    }
    if (auto *binary = llvm::dyn_cast<clang::BinaryOperator>(logic)) {
      binary->setOpcode(binary->getOpcode() == clang::BO_LAnd ? clang::BO_And : clang::BO_Or);
      binary->setLHS(compare_with_zero(binary->getLHS(), type));
      binary->setRHS(compare_with_zero(binary->getRHS(), type));
    } else {
      auto *unary = llvm::cast<clang::UnaryOperator>(logic);
      unary->setOpcode(clang::UO_Not);
      unary->setSubExpr(compare_with_zero(unary->getSubExpr(), type));
    }
  }

  clang::Expr *compare_with_zero(clang::Expr *value, clang::QualType result) {
    has_changed = true;
    return clang::BinaryOperator::Create(
        context, value, new (context) clang::ImplicitValueInitExpr(value->getType()), clang::BO_NE,
        result, clang::VK_PRValue, clang::OK_Ordinary, value->getExprLoc(), {});
  }

  clang::ASTContext &context;
  // With each, whether the parser has already used its value, which is too late to mend.
  llvm::SmallVector<std::pair<clang::Stmt *, bool>> pending;
  std::vector<clang::EvaluatedStmt *> values; // that Clang remembers, and must work out again
  bool has_changed = false;
};

} // namespace

void bridge_mend_expressions(clang::ASTContext &context,
                             llvm::ArrayRef<clang::Decl *> declarations) {
  Mender mender(context);
  for (clang::Decl *declaration : declarations) {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    mender.add(variable ? variable->getInit() : declaration->getBody(), false);
    mender.note(declaration);
  }
  mender.run();
}
