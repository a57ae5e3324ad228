// Clang reaches components of a vector in memory by loading all of it, and assigns to them by
// storing all of it back. Other work-items may own the other components, so those are left alone.
#include "llvm_bridge/translator.h"

enum { MOST_COMPONENTS = 16 };

static bool may_be_shared_vector(struct bridge_translator *translator, LLVMValueRef value,
                                 struct bridge_access access) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return access.address.space != IR_SPACE_PRIVATE && LLVMGetTypeKind(type) == LLVMVectorTypeKind &&
         LLVMGetVectorSize(type) <= MOST_COMPONENTS && bridge_width(translator, value) >= 8 &&
         bridge_layout(translator, type)->count == LLVMGetVectorSize(type);
}

// The only user of a value, if it takes that as its first operand, or NULL.
static LLVMValueRef only_user(LLVMValueRef value) {
  LLVMUseRef use = LLVMGetFirstUse(value);
  return use && !LLVMGetNextUse(use) && LLVMGetOperand(LLVMGetUser(use), 0) == value
             ? LLVMGetUser(use)
             : NULL;
}

// Whether each component of a shuffle stays in its place, or comes from the second operand.
static bool is_blend(LLVMValueRef shuffle, int count) {
  for (int part = 0; part < count; part++) {
    if (LLVMGetMaskValue(shuffle, part) != part && LLVMGetMaskValue(shuffle, part) < count) {
      return false;
    }
  }
  return true;
}

// Whether a value is a load that is only there to be changed and stored back at once.
static bool starts_assignment(LLVMValueRef load) {
  LLVMValueRef change = LLVMIsALoadInst(load) ? only_user(load) : NULL;
  if (!change || LLVMTypeOf(change) != LLVMTypeOf(load) ||
      !(LLVMIsAShuffleVectorInst(change) ? is_blend(change, (int)LLVMGetNumMaskElements(change))
                                         : LLVMIsAInsertElementInst(change) != NULL)) {
    return false;
  }
  LLVMValueRef next = LLVMGetNextInstruction(load);
  if (next != change && LLVMIsAShuffleVectorInst(next)) {
    next = LLVMGetNextInstruction(next);
  }
  LLVMValueRef store = only_user(change);
  return next == change && LLVMIsAStoreInst(store) && LLVMGetNextInstruction(change) == store &&
         LLVMGetOperand(store, 1) == LLVMGetOperand(load, 0);
}

static uint32_t bit_of(uint64_t index, uint32_t count) {
  return index < count ? 1U << index : 0;
}

// A bit for each component that `user`, which may be NULL, takes from its first operand.
static uint32_t components_taken(LLVMValueRef user, uint32_t count) {
  uint32_t all = (1U << count) - 1;
  if (LLVMIsAExtractElementInst(user) && LLVMIsAConstantInt(LLVMGetOperand(user, 1))) {
    return bit_of(LLVMConstIntGetZExtValue(LLVMGetOperand(user, 1)), count);
  }
  if (LLVMIsAInsertElementInst(user) && LLVMIsAConstantInt(LLVMGetOperand(user, 2))) {
    return all ^ bit_of(LLVMConstIntGetZExtValue(LLVMGetOperand(user, 2)), count);
  }
  if (!LLVMIsAShuffleVectorInst(user)) {
    return all;
  }
  uint32_t taken = 0;
  for (unsigned part = 0; part < LLVMGetNumMaskElements(user); part++) {
    taken |= bit_of(LLVMGetMaskValue(user, part), count);
  }
  return taken;
}

// Takes the lowest run of ones out of `mask`. Returns its length.
static uint32_t take_run(uint32_t *mask, uint32_t *first) {
  *first = __builtin_ctz(*mask);
  uint32_t length = __builtin_ctz(~(*mask >> *first));
  *mask &= UINT32_MAX << (*first + length);
  return length;
}

bool bridge_load_components(struct bridge_translator *translator, LLVMValueRef load,
                            struct bridge_access access, struct bridge_value *value) {
  if (!may_be_shared_vector(translator, load, access)) {
    return false;
  }
  uint32_t needed = 0;
  if (!starts_assignment(load)) {
    // The optimiser narrows a read, but too late for the checks.
    if (!translator->awaits_checks) {
      return false;
    }
    needed = components_taken(only_user(load), value->count);
  }
  unsigned bits = bridge_width(translator, load);
  for (uint32_t part = 0; part < value->count; part++) {
    value->parts[part] = ir_undefined(translator->builder.function, bits);
  }
  for (uint32_t first = 0; needed;) {
    uint32_t length = take_run(&needed, &first);
    bridge_load(translator, bridge_access_at(access, first * bits / 8), bits, value->parts + first,
                length);
  }
  return true;
}

bool bridge_store_components(struct bridge_translator *translator, LLVMValueRef store,
                             struct bridge_access access) {
  LLVMValueRef change = LLVMGetOperand(store, 0);
  if (!may_be_shared_vector(translator, change, access) ||
      !(LLVMIsAInsertElementInst(change) || LLVMIsAShuffleVectorInst(change)) ||
      !starts_assignment(LLVMGetOperand(change, 0))) {
    return false;
  }
  const struct bridge_value *value = bridge_operand(translator, store, 0);
  unsigned size = value->parts[0]->bits / 8;
  if (LLVMIsAInsertElementInst(change) && !LLVMIsAConstantInt(LLVMGetOperand(change, 2))) {
    struct ir_builder *builder = &translator->builder;
    struct ir_value *index =
        ir_resize(builder, IR_ZERO_EXTEND, 32, bridge_operand(translator, change, 2)->parts[0]);
    bridge_advance(translator, &access.address, index, size, 0);
    access.alignment = MIN(access.alignment, size);
    // As in a private vector, a subscript outside it changes nothing.
    bridge_store_if(translator,
                    ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_LESS, index, value->count),
                    access, bridge_operand(translator, change, 1)->parts[0]);
    return true;
  }
  uint32_t changed = components_taken(change, value->count) ^ ((1U << value->count) - 1);
  for (uint32_t first = 0; changed;) {
    uint32_t length = take_run(&changed, &first);
    bridge_store(translator, bridge_access_at(access, first * size), value->parts + first, length);
  }
  return true;
}
