// Types as lists of scalars, and the parts of each operand.
#include "llvm_bridge/translator.h"

#include <llvm-c/DebugInfo.h>

// Clang keeps larger aggregates in memory, so only a vector type of the user's own can pass this.
enum { MOST_PARTS = 1 << 16 };

enum ir_space bridge_space(struct bridge_translator *translator, LLVMTypeRef pointer_type) {
  // As the amdgcn triple numbers them.
  static const enum ir_space spaces[] = {IR_SPACE_GENERIC, IR_SPACE_GLOBAL,   IR_SPACE_COUNT,
                                         IR_SPACE_LOCAL,   IR_SPACE_CONSTANT, IR_SPACE_PRIVATE};
  unsigned number = LLVMGetPointerAddressSpace(pointer_type);
  if (number >= ARRAY_LENGTH(spaces) || spaces[number] == IR_SPACE_COUNT) {
    BRIDGE_FAIL(translator, "address space %u is not supported", number);
  }
  return spaces[number];
}

static noreturn void fail_on_type(struct bridge_translator *translator, LLVMTypeRef type) {
  char *printed = LLVMPrintTypeToString(type);
  char name[64] = {0};
  strncat(name, printed, sizeof name - 1);
  LLVMDisposeMessage(printed);
  BRIDGE_FAIL(translator, "the type '%s' is not supported", name);
}

static unsigned scalar_width(struct bridge_translator *translator, LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMHalfTypeKind:
    return 16;
  case LLVMFloatTypeKind:
    return 32;
  case LLVMDoubleTypeKind:
    if (!translator->target->has_double) {
      BRIDGE_FAIL(translator, "%s has no double type", translator->target->name);
    }
    return 64;
  case LLVMPointerTypeKind:
    return ir_address_bits(bridge_space(translator, type));
  case LLVMIntegerTypeKind:
    if (LLVMGetIntTypeWidth(type) > 64) {
      BRIDGE_FAIL(translator, "%u-bit integers are not supported", LLVMGetIntTypeWidth(type));
    }
    return LLVMGetIntTypeWidth(type);
  default:
    fail_on_type(translator, type);
  }
}

typedef VECTOR(struct bridge_leaf) leaf_vector;

static void add_leaves(struct bridge_translator *translator, leaf_vector *leaves, LLVMTypeRef type,
                       uint64_t offset) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMStructTypeKind) {
    for (unsigned field = 0; field < LLVMCountStructElementTypes(type); field++) {
      add_leaves(translator, leaves, LLVMStructGetTypeAtIndex(type, field),
                 offset + LLVMOffsetOfElement(translator->data_layout, type, field));
    }
  } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
    LLVMTypeRef element = LLVMGetElementType(type);
    if (kind == LLVMVectorTypeKind && bridge_is_wide(element)) {
      fail_on_type(translator, type);
    }
    uint64_t stride = LLVMABISizeOfType(translator->data_layout, element);
    uint64_t count =
        kind == LLVMArrayTypeKind ? LLVMGetArrayLength2(type) : LLVMGetVectorSize(type);
    for (uint64_t index = 0; index < count && stride != 0; index++) {
      add_leaves(translator, leaves, element, offset + index * stride);
    }
  } else if (bridge_is_wide(type)) {
    add_leaves(translator, leaves,
               LLVMVectorType(LLVMInt64TypeInContext(LLVMGetTypeContext(type)), 2), offset);
  } else if (kind != LLVMVoidTypeKind) {
    if (leaves->count == MOST_PARTS) {
      BRIDGE_FAIL(translator, "a value has more than %d components", MOST_PARTS);
    }
    VECTOR_PUSH(&translator->arena, leaves,
                (struct bridge_leaf){.offset = offset, .width = scalar_width(translator, type)});
  }
}

const struct bridge_layout *bridge_layout(struct bridge_translator *translator, LLVMTypeRef type) {
  struct bridge_layout *layout = map_get(&translator->layouts, (uintptr_t)type);
  if (!layout) {
    leaf_vector leaves = {0};
    add_leaves(translator, &leaves, type, 0);
    layout = ARENA_NEW(&translator->arena, struct bridge_layout);
    *layout = (struct bridge_layout){.count = leaves.count, .leaves = leaves.items};
    map_put(&translator->layouts, (uintptr_t)type, layout);
  }
  return layout;
}

unsigned bridge_width(struct bridge_translator *translator, LLVMValueRef value) {
  const struct bridge_layout *layout = bridge_layout(translator, LLVMTypeOf(value));
  return layout->count ? layout->leaves[0].width : 0;
}

struct bridge_value *bridge_new_value(struct bridge_translator *translator, uint32_t count) {
  struct bridge_value *value = arena_allocate_uncleared(
      &translator->function_arena, sizeof *value + count * sizeof(struct ir_value *));
  *value = (struct bridge_value){.count = count};
  return value;
}

struct bridge_value *bridge_scalar_value(struct bridge_translator *translator,
                                         struct ir_value *part) {
  struct bridge_value *value = bridge_new_value(translator, 1);
  value->parts[0] = part;
  return value;
}

struct bridge_value *bridge_pointer_value(struct bridge_translator *translator,
                                          struct bridge_address address, bool is_generic) {
  struct bridge_value *value = bridge_new_value(translator, 0);
  value->is_generic = is_generic;
  value->address = arena_copy(&translator->function_arena, &address, sizeof address);
  return value;
}

void bridge_bind(struct bridge_translator *translator, LLVMValueRef llvm,
                 struct bridge_value *value) {
  map_put(&translator->values, (uintptr_t)llvm, value);
}

uint64_t bridge_constant_bits(LLVMValueRef constant) {
  if (LLVMIsAConstantFP(constant)) {
    // Going through a host double would lose a NaN's payload.
    LLVMTypeRef type = LLVMTypeOf(constant);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    unsigned width = kind == LLVMHalfTypeKind ? 16 : kind == LLVMFloatTypeKind ? 32 : 64;
    constant = LLVMConstBitCast(constant, LLVMIntTypeInContext(LLVMGetTypeContext(type), width));
  }
  return LLVMConstIntGetZExtValue(constant);
}

static struct bridge_value *filled_value(struct bridge_translator *translator, LLVMValueRef llvm,
                                         bool is_undefined) {
  const struct bridge_layout *layout = bridge_layout(translator, LLVMTypeOf(llvm));
  struct bridge_value *value = bridge_new_value(translator, layout->count);
  struct ir_function *function = translator->builder.function;
  for (uint32_t part = 0; part < layout->count; part++) {
    unsigned bits = bridge_container(layout->leaves[part].width);
    bool is_odd = bits != layout->leaves[part].width;
    value->parts[part] =
        is_undefined && !is_odd ? ir_undefined(function, bits) : ir_constant(function, bits, 0);
  }
  return value;
}

static struct bridge_value *aggregate_value(struct bridge_translator *translator,
                                            LLVMValueRef llvm) {
  uint32_t count = bridge_layout(translator, LLVMTypeOf(llvm))->count;
  struct bridge_value *value = bridge_new_value(translator, count);
  for (uint32_t part = 0, index = 0; part < count; index++) {
    struct bridge_value *element =
        bridge_settle(translator, bridge_lookup(translator, LLVMGetAggregateElement(llvm, index)));
    memcpy(value->parts + part, element->parts, element->count * sizeof(struct ir_value *));
    part += element->count;
  }
  return value;
}

static struct bridge_value *wide_value(struct bridge_translator *translator, LLVMValueRef llvm) {
  uint64_t halves[2];
  bridge_wide_constant(llvm, halves);
  struct bridge_value *value = bridge_new_value(translator, 2);
  value->parts[0] = ir_integer(&translator->builder, 64, halves[0]);
  value->parts[1] = ir_integer(&translator->builder, 64, halves[1]);
  return value;
}

struct ir_value *bridge_object_address(struct ir_builder *builder, struct ir_object *object) {
  return ir_insert(builder, &(struct ir_value){.opcode = IR_OBJECT_ADDRESS,
                                               .bits = ir_address_bits(object->space),
                                               .attributes.object = object});
}

// Constants are not bound, since the instructions of one use need not dominate the next.
struct bridge_value *bridge_lookup(struct bridge_translator *translator, LLVMValueRef llvm) {
  struct bridge_value *value = map_get(&translator->values, (uintptr_t)llvm);
  if (value) {
    return value;
  }
  switch (LLVMGetValueKind(llvm)) {
  case LLVMConstantIntValueKind:
  case LLVMConstantFPValueKind:
    if (LLVMGetTypeKind(LLVMTypeOf(llvm)) == LLVMVectorTypeKind) {
      return aggregate_value(translator, llvm);
    }
    if (bridge_is_wide(LLVMTypeOf(llvm))) {
      return wide_value(translator, llvm);
    }
    unsigned bits = bridge_container(bridge_width(translator, llvm));
    return bridge_scalar_value(translator,
                               ir_integer(&translator->builder, bits, bridge_constant_bits(llvm)));
  case LLVMConstantAggregateZeroValueKind:
  case LLVMConstantPointerNullValueKind:
    return filled_value(translator, llvm, false);
  case LLVMUndefValueValueKind:
  case LLVMPoisonValueValueKind:
    return filled_value(translator, llvm, true);
  case LLVMConstantArrayValueKind:
  case LLVMConstantStructValueKind:
  case LLVMConstantVectorValueKind:
  case LLVMConstantDataArrayValueKind:
  case LLVMConstantDataVectorValueKind:
    return aggregate_value(translator, llvm);
  case LLVMConstantExprValueKind:
    return bridge_translate_operation(translator, llvm, LLVMGetConstOpcode(llvm));
  case LLVMArgumentValueKind:
  case LLVMInstructionValueKind:
    context_fail_internal(translator->context, "a value is used before it is translated");
  default:
    return bridge_scalar_value(
        translator,
        bridge_is_block_body(llvm)
            ? ir_integer(&translator->builder, 64, 0)
            : bridge_object_address(&translator->builder, bridge_object_of(translator, llvm)));
  }
}

struct ir_value *bridge_sum(struct bridge_translator *translator, struct bridge_address address) {
  if (address.offset == 0) {
    return address.base;
  }
  struct ir_builder plain = translator->builder;
  plain.flags = 0;
  return ir_binary_constant(&plain, IR_ADD, address.base, address.offset);
}

struct ir_value *bridge_cast_space(struct ir_builder *builder, struct ir_value *pointer,
                                   enum ir_space from, enum ir_space to) {
  return ir_build(builder, &(struct ir_value){.opcode = IR_CAST_SPACE,
                                              .bits = ir_address_bits(to),
                                              .attributes.index = from,
                                              .attributes.space = to,
                                              IR_OPERANDS(pointer)});
}

struct bridge_value *bridge_settle(struct bridge_translator *translator,
                                   struct bridge_value *value) {
  if (!value->address) {
    return value;
  }
  struct ir_value *pointer = bridge_sum(translator, *value->address);
  if (value->is_generic && value->address->space != IR_SPACE_GENERIC) {
    pointer =
        bridge_cast_space(&translator->builder, pointer, value->address->space, IR_SPACE_GENERIC);
  }
  return bridge_scalar_value(translator, pointer);
}

// A parameter's cast is in the prologue, which has no location. A choice has its first arm's type.
static bool is_within_parameter(LLVMValueRef pointer) {
  enum { DEEPEST = 64 }; // linked bitcode may have cycles of phis
  for (unsigned depth = 0; depth < DEEPEST; depth++) {
    if (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAPHINode(pointer) ||
        LLVMIsASelectInst(pointer)) {
      pointer = LLVMGetOperand(pointer, LLVMIsASelectInst(pointer) != NULL);
    }
  }
  return LLVMIsAAddrSpaceCastInst(pointer) && LLVMIsAAllocaInst(LLVMGetOperand(pointer, 0)) &&
         !LLVMInstructionGetDebugLoc(pointer);
}

static LLVMTypeRef member_type(LLVMTypeRef aggregate, LLVMValueRef index) {
  if (LLVMGetTypeKind(aggregate) != LLVMStructTypeKind) {
    return LLVMGetElementType(aggregate);
  }
  return LLVMStructGetTypeAtIndex(aggregate, LLVMConstIntGetZExtValue(index));
}

// Whether a store's destination was declared as a private pointer. Where the address does not show
// its type, the alignment does, as no generic pointer outside a packed struct has that of 4 bytes.
static bool stores_to_private_pointer(struct bridge_translator *translator, LLVMValueRef store) {
  LLVMValueRef address = LLVMGetOperand(store, 1);
  if (LLVMIsAGetElementPtrInst(address)) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    for (int index = 2; index < LLVMGetNumOperands(address); index++) {
      type = member_type(type, LLVMGetOperand(address, index));
    }
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind) {
      return bridge_space(translator, type) == IR_SPACE_PRIVATE;
    }
  }
  return LLVMGetAlignment(store) == 4;
}

// Where there is a generic space, Clang gives a parameter's address in it but takes it for a
// private one, and so mixes the two. This is the type that LLVM's rules ask of a pointer operand.
static LLVMTypeRef required_type(LLVMValueRef user, unsigned index) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(user, index));
  if (LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) {
    return LLVMTypeOf(user);
  }
  bool is_generic = LLVMGetPointerAddressSpace(type) == 0;
  return LLVMIsAICmpInst(user) && !is_generic ? LLVMTypeOf(LLVMGetOperand(user, !index)) : type;
}

static enum ir_space wanted_space(struct bridge_translator *translator, LLVMValueRef user,
                                  unsigned index, enum ir_space space) {
  if (LLVMIsAStoreInst(user) && space == IR_SPACE_GENERIC && index == 0 &&
      is_within_parameter(LLVMGetOperand(user, index)) &&
      stores_to_private_pointer(translator, user)) {
    return IR_SPACE_PRIVATE;
  }
  return bridge_space(translator, required_type(user, index));
}

static void cast_operands(LLVMBuilderRef builder, LLVMValueRef user) {
  for (int index = 0; index < LLVMGetNumOperands(user); index++) {
    LLVMValueRef operand = LLVMGetOperand(user, index);
    if (LLVMGetTypeKind(LLVMTypeOf(operand)) != LLVMPointerTypeKind ||
        required_type(user, index) == LLVMTypeOf(operand)) {
      continue;
    }
    LLVMPositionBuilderBefore(builder, LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(
                                                                  LLVMGetIncomingBlock(user, index))
                                                            : user);
    LLVMSetOperand(user, index,
                   LLVMBuildAddrSpaceCast(builder, operand, required_type(user, index), ""));
  }
}

void bridge_cast_mixed_pointers(LLVMModuleRef module) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function)) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
      for (LLVMValueRef user = LLVMGetFirstInstruction(block); user;
           user = LLVMGetNextInstruction(user)) {
        cast_operands(builder, user);
      }
    }
  }
  LLVMDisposeBuilder(builder);
}

struct bridge_value *bridge_operand(struct bridge_translator *translator, LLVMValueRef user,
                                    unsigned index) {
  LLVMValueRef operand = LLVMGetOperand(user, index);
  struct bridge_value *value = bridge_settle(translator, bridge_lookup(translator, operand));
  if (LLVMGetTypeKind(LLVMTypeOf(operand)) != LLVMPointerTypeKind) {
    return value;
  }
  enum ir_space space = bridge_space(translator, LLVMTypeOf(operand));
  enum ir_space wanted = wanted_space(translator, user, index, space);
  return wanted == space
             ? value
             : bridge_scalar_value(translator, bridge_cast_space(&translator->builder,
                                                                 value->parts[0], space, wanted));
}

struct bridge_address bridge_address_of(struct bridge_translator *translator,
                                        LLVMValueRef pointer) {
  struct bridge_value *value = bridge_lookup(translator, pointer);
  if (value->address) {
    return *value->address;
  }
  return (struct bridge_address){.base = value->parts[0],
                                 .space = bridge_space(translator, LLVMTypeOf(pointer))};
}
