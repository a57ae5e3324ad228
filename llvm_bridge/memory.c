// Addresses, loads and stores.
#include "ir/lower.h"
#include "llvm_bridge/translator.h"

struct bridge_value *bridge_translate_alloca(struct bridge_translator *translator,
                                             LLVMValueRef alloca) {
  LLVMValueRef count = LLVMGetOperand(alloca, 0);
  if (!LLVMIsAConstantInt(count) || LLVMConstIntGetZExtValue(count) != 1) {
    BRIDGE_FAIL(translator, "allocating private memory at run time is not supported");
  }
  struct bridge_variable *variable = bridge_try_variable(translator, alloca);
  if (variable) {
    struct bridge_value *value = bridge_new_value(translator, 0);
    value->variable = variable;
    return value;
  }
  struct ir_builder *builder = &translator->builder;
  struct ir_object *object = ir_add_private_object(
      builder->function,
      &(struct ir_object){.name = "variable",
                          .location = builder->location,
                          .space = IR_SPACE_PRIVATE,
                          .alignment = LLVMGetAlignment(alloca),
                          .size = bridge_checked_size(translator, LLVMGetAllocatedType(alloca))});
  return bridge_scalar_value(translator, bridge_object_address(builder, object));
}

struct bridge_value *bridge_translate_space_cast(struct bridge_translator *translator,
                                                 LLVMValueRef cast) {
  LLVMValueRef operand = LLVMGetOperand(cast, 0);
  struct bridge_value *value = bridge_lookup(translator, operand);
  if (value->variable) {
    return value;
  }
  struct ir_builder *builder = &translator->builder;
  enum ir_space space = bridge_space(translator, LLVMTypeOf(cast));
  unsigned bits = ir_address_bits(space);
  if (LLVMIsAConstantPointerNull(operand) && bridge_width(translator, operand) == 64) {
    return bridge_scalar_value(translator,
                               ir_integer(builder, bits, bits == 32 ? IR_NARROW_NULL : 0));
  }
  struct bridge_address address = bridge_address_of(translator, operand);
  bool is_generic = space == IR_SPACE_GENERIC;
  if (is_generic || space == address.space) {
    return bridge_pointer_value(translator, address, is_generic);
  }
  struct bridge_value *generic =
      bridge_settle(translator, bridge_pointer_value(translator, address, true));
  return bridge_scalar_value(
      translator, bridge_cast_space(builder, generic->parts[0], IR_SPACE_GENERIC, space));
}

void bridge_advance(struct bridge_translator *translator, struct bridge_address *address,
                    struct ir_value *index, uint64_t stride, uint16_t flags) {
  if (ir_is_constant(index)) {
    uint64_t step = (uint64_t)sign_extend(index->attributes.constant, index->bits) * stride;
    address->offset = sign_extend(address->offset + step, address->base->bits);
    return;
  }
  struct ir_builder builder = translator->builder;
  builder.flags = 0;
  struct ir_value *step = ir_resize(&builder, IR_SIGN_EXTEND, address->base->bits, index);
  builder.flags = flags;
  if (stride != 1) {
    step = is_power_of_two(stride)
               ? ir_binary_constant(&builder, IR_SHIFT_LEFT, step, __builtin_ctzll(stride))
               : ir_binary_constant(&builder, IR_MULTIPLY, step, stride);
  }
  builder.flags = 0;
  address->base = ir_binary(&builder, IR_ADD, address->base, step);
}

// Moves `type` on to what index `position` of a `getelementptr` selects. Returns the offset of a
// field, or else sets the stride of an element.
static uint64_t descend(struct bridge_translator *translator, LLVMValueRef operation,
                        unsigned position, LLVMTypeRef *type, uint64_t *stride) {
  if (position > 1 && LLVMGetTypeKind(*type) == LLVMStructTypeKind) {
    unsigned field = LLVMConstIntGetZExtValue(LLVMGetOperand(operation, position));
    uint64_t offset = LLVMOffsetOfElement(translator->data_layout, *type, field);
    *type = LLVMStructGetTypeAtIndex(*type, field);
    *stride = 0;
    return offset;
  }
  *type = position == 1 ? LLVMGetGEPSourceElementType(operation) : LLVMGetElementType(*type);
  *stride = LLVMABISizeOfType(translator->data_layout, *type);
  return 0;
}

int64_t bridge_constant_element_offset(struct bridge_translator *translator,
                                       LLVMValueRef operation) {
  LLVMTypeRef type = NULL;
  uint64_t offset = 0;
  for (int position = 1; position < LLVMGetNumOperands(operation); position++) {
    uint64_t stride = 0;
    offset += descend(translator, operation, position, &type, &stride);
    offset += stride * LLVMConstIntGetSExtValue(LLVMGetOperand(operation, position));
  }
  return (int64_t)offset;
}

struct bridge_value *bridge_translate_element_address(struct bridge_translator *translator,
                                                      LLVMValueRef operation) {
  struct bridge_address address = bridge_address_of(translator, LLVMGetOperand(operation, 0));
  // Clang also says that an unsigned index never wraps, but programs do step back with a size_t.
  uint16_t flags = LLVMGEPGetNoWrapFlags(operation) & LLVMGEPFlagNUSW ? IR_NO_SIGNED_WRAP : 0;
  LLVMTypeRef type = NULL;
  for (int position = 1; position < LLVMGetNumOperands(operation); position++) {
    uint64_t stride = 0;
    uint64_t field = descend(translator, operation, position, &type, &stride);
    address.offset = sign_extend(address.offset + field, address.base->bits);
    if (stride != 0) {
      unsigned width = bridge_width(translator, LLVMGetOperand(operation, position));
      struct ir_value *index = bridge_operand(translator, operation, position)->parts[0];
      bridge_advance(translator, &address, bridge_widen(&translator->builder, index, width, true),
                     stride, flags);
    }
  }
  return bridge_pointer_value(translator, address,
                              bridge_space(translator, LLVMTypeOf(operation)) == IR_SPACE_GENERIC);
}

struct bridge_access bridge_access_at(struct bridge_access access, uint64_t offset) {
  access.address.offset = sign_extend(access.address.offset + offset, access.address.base->bits);
  if (offset != 0) {
    access.alignment = MIN(access.alignment, offset & -offset);
  }
  return access;
}

static struct ir_value access_model(enum ir_opcode opcode, struct bridge_access access) {
  return (struct ir_value){.opcode = opcode,
                           .flags = access.flags,
                           .attributes.offset = access.address.offset,
                           .attributes.alignment = MIN(access.alignment, IR_LARGEST_ALIGNMENT),
                           .attributes.space = access.address.space};
}

void bridge_load(struct bridge_translator *translator, struct bridge_access access, unsigned bits,
                 struct ir_value **parts, uint32_t count) {
  if (access.address.space == IR_SPACE_CONSTANT && !(access.flags & IR_VOLATILE)) {
    access.flags |= IR_INVARIANT;
  }
  for (uint32_t done = 0; done < count; done += IR_MOST_COMPONENTS) {
    struct ir_value model = access_model(IR_LOAD, bridge_access_at(access, done * bits / 8));
    model.bits = bits;
    model.components = MIN(count - done, IR_MOST_COMPONENTS);
    model.operands = &access.address.base;
    model.operand_count = 1;
    struct ir_value *tuple = ir_insert(&translator->builder, &model);
    for (unsigned part = 0; part < model.components; part++) {
      parts[done + part] = ir_component(&translator->builder, tuple, part);
    }
  }
}

void bridge_store(struct bridge_translator *translator, struct bridge_access access,
                  struct ir_value *const *parts, uint32_t count) {
  for (uint32_t done = 0; done < count; done += IR_MOST_COMPONENTS) {
    struct ir_value *operands[1 + IR_MOST_COMPONENTS] = {access.address.base};
    uint32_t length = MIN(count - done, IR_MOST_COMPONENTS);
    memcpy(operands + 1, parts + done, length * sizeof *parts);
    struct ir_value model =
        access_model(IR_STORE, bridge_access_at(access, done * parts[0]->bits / 8));
    model.operands = operands;
    model.operand_count = 1 + length;
    ir_insert(&translator->builder, &model);
  }
}

void bridge_store_if(struct bridge_translator *translator, struct ir_value *condition,
                     struct bridge_access access, struct ir_value *value) {
  struct ir_builder *builder = &translator->builder;
  struct ir_block *storing = ir_add_block(builder->function);
  struct ir_block *rest = ir_add_block(builder->function);
  ir_branch(builder, condition, storing, rest);
  builder->block = storing;
  bridge_store(translator, access, &value, 1);
  ir_jump(builder, rest);
  builder->block = rest;
}

// Clang passes a struct of three bytes as an integer of that size.
static struct ir_value *load_bytewise(struct bridge_translator *translator,
                                      struct bridge_access access, unsigned bits) {
  struct ir_builder *builder = &translator->builder;
  struct ir_value *bytes[sizeof(uint64_t)];
  bridge_load(translator, access, 8, bytes, bits / 8);
  struct ir_value *whole = ir_integer(builder, bridge_container(bits), 0);
  for (unsigned index = 0; index < bits / 8; index++) {
    struct ir_value *byte = ir_convert(builder, IR_ZERO_EXTEND, whole->bits, bytes[index]);
    whole = ir_binary(builder, IR_OR, whole,
                      ir_binary_constant(builder, IR_SHIFT_LEFT, byte, 8 * index));
  }
  return whole;
}

static void store_bytewise(struct bridge_translator *translator, struct bridge_access access,
                           struct ir_value *whole, unsigned bits) {
  struct ir_builder *builder = &translator->builder;
  struct ir_value *bytes[sizeof(uint64_t)];
  for (unsigned index = 0; index < bits / 8; index++) {
    bytes[index] =
        ir_convert(builder, IR_TRUNCATE, 8,
                   ir_binary_constant(builder, IR_SHIFT_RIGHT_UNSIGNED, whole, 8 * index));
  }
  bridge_store(translator, access, bytes, bits / 8);
}

// How many leaves from `first` have its width and no gaps between them.
static uint32_t run_length(const struct bridge_layout *layout, uint32_t first, unsigned bits) {
  const struct bridge_leaf *leaves = layout->leaves + first;
  uint32_t length = 1;
  while (first + length < layout->count && leaves[length].width == leaves[0].width &&
         leaves[length].offset == leaves[0].offset + length * bits / 8) {
    length++;
  }
  return length;
}

static struct bridge_access access_of(struct bridge_translator *translator,
                                      LLVMValueRef instruction, LLVMValueRef pointer) {
  bool is_atomic = LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
  uint16_t flags = is_atomic ? IR_VOLATILE | bridge_check_flag(translator, IR_INDIVISIBLE) : 0;
  return (struct bridge_access){.address = bridge_address_of(translator, pointer),
                                .alignment = LLVMGetAlignment(instruction),
                                .flags =
                                    LLVMGetVolatile(instruction) ? flags | IR_VOLATILE : flags};
}

// The variable that a pointer names, if any.
static struct bridge_variable *variable_at(struct bridge_translator *translator,
                                           LLVMValueRef pointer) {
  struct bridge_value *value = map_get(&translator->values, (uintptr_t)pointer);
  return value ? value->variable : NULL;
}

struct bridge_value *bridge_translate_load(struct bridge_translator *translator,
                                           LLVMValueRef load) {
  LLVMValueRef pointer = LLVMGetOperand(load, 0);
  struct bridge_variable *variable = variable_at(translator, pointer);
  if (variable) {
    return bridge_read_variable(translator, variable);
  }
  struct bridge_access access = access_of(translator, load, pointer);
  const struct bridge_layout *layout = bridge_layout(translator, LLVMTypeOf(load));
  struct bridge_value *value = bridge_new_value(translator, layout->count);
  if (bridge_load_components(translator, load, access, value)) {
    return value;
  }
  bridge_fence_before(translator, LLVMGetOrdering(load));
  for (uint32_t part = 0; part < layout->count;) {
    struct bridge_leaf leaf = layout->leaves[part];
    unsigned bits = align_up(leaf.width, 8);
    uint32_t length = 1;
    if (is_power_of_two(bits)) {
      length = run_length(layout, part, bits);
      bridge_load(translator, bridge_access_at(access, leaf.offset), bits, value->parts + part,
                  length);
    } else {
      value->parts[part] = load_bytewise(translator, bridge_access_at(access, leaf.offset), bits);
    }
    for (uint32_t end = part + length; part < end; part++) {
      value->parts[part] = bridge_narrow(&translator->builder, value->parts[part], leaf.width);
    }
  }
  bridge_fence_after(translator, LLVMGetOrdering(load));
  return value;
}

void bridge_translate_store(struct bridge_translator *translator, LLVMValueRef store) {
  LLVMValueRef pointer = LLVMGetOperand(store, 1);
  LLVMValueRef stored = LLVMGetOperand(store, 0);
  struct bridge_variable *variable = variable_at(translator, pointer);
  if (variable) {
    bridge_write_variable(translator, variable, bridge_lookup(translator, stored));
    return;
  }
  struct bridge_access access = access_of(translator, store, pointer);
  const struct bridge_layout *layout = bridge_layout(translator, LLVMTypeOf(stored));
  struct bridge_value *value = bridge_operand(translator, store, 0);
  if (bridge_store_components(translator, store, access)) {
    return;
  }
  bridge_fence_before(translator, LLVMGetOrdering(store));
  for (uint32_t part = 0, length = 0; part < layout->count; part += length) {
    struct bridge_leaf leaf = layout->leaves[part];
    // A parameter's address may have just become a private pointer.
    unsigned bits = align_up(MIN(leaf.width, value->parts[part]->bits), 8);
    if (!is_power_of_two(bits)) {
      store_bytewise(translator, bridge_access_at(access, leaf.offset), value->parts[part], bits);
      length = 1;
      continue;
    }
    struct ir_value *first =
        ir_resize(&translator->builder, IR_ZERO_EXTEND, bits, value->parts[part]);
    length = leaf.width == 1 ? 1 : run_length(layout, part, bits);
    bridge_store(translator, bridge_access_at(access, leaf.offset),
                 length == 1 ? &first : value->parts + part, length);
  }
  bridge_fence_after(translator, LLVMGetOrdering(store));
}
