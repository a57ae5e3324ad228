// Vector loads and stores, block copies and fills, and questions about generic pointers.
#include "ir/lower.h"
#include "llvm_bridge/builtins.h"

// Up to this many units, a copy is straight code, so that the optimiser can take its objects apart.
enum { MOST_UNROLLED_UNITS = 512, UNITS_PER_ITERATION = 4 };

// `detail` of the vector loads and stores.
enum { AS_HALF = 1, ALIGNED = 2 };

static struct bridge_access step_along(const struct bridge_call *call, struct bridge_access access,
                                       struct ir_value *index, uint64_t stride) {
  bridge_advance(call->translator, &access.address, index, stride, 0);
  access.alignment = MIN(access.alignment, stride & -stride);
  return access;
}

// The last two arguments are an index and a pointer.
static struct bridge_access vector_place(const struct bridge_call *call, uint32_t count,
                                         unsigned bits) {
  uint32_t stride = (call->detail & ALIGNED && count == 3 ? 4 : count) * bits / 8;
  struct bridge_access access = bridge_pointer_argument(call, call->argument_count - 1,
                                                        call->detail & ALIGNED ? stride : bits / 8);
  return step_along(call, access, bridge_scalar_argument(call, call->argument_count - 2), stride);
}

static struct bridge_value *load_vector(const struct bridge_call *call) {
  unsigned bits = call->result->leaves[0].width;
  unsigned stored_bits = call->detail & AS_HALF ? 16 : bits;
  struct bridge_value *result = bridge_new_value(call->translator, call->result->count);
  bridge_load(call->translator, vector_place(call, result->count, stored_bits), stored_bits,
              result->parts, result->count);
  for (uint32_t part = 0; part < result->count; part++) {
    result->parts[part] = bridge_convert_float(call->builder, result->parts[part], bits, "");
  }
  return result;
}

static struct bridge_value *store_vector(const struct bridge_call *call) {
  struct bridge_value *data = bridge_argument(call, 0);
  unsigned bits = call->detail & AS_HALF ? 16 : data->parts[0]->bits;
  struct ir_value *parts[IR_MOST_COMPONENTS];
  for (uint32_t part = 0; part < data->count; part++) {
    parts[part] =
        bridge_convert_float(call->builder, data->parts[part], bits, call->callee->suffix);
  }
  bridge_store(call->translator, vector_place(call, data->count, bits), parts, data->count);
  return NULL;
}

// A copy, or a fill if it has a `byte`.
struct transfer {
  const struct bridge_call *call;
  struct bridge_access to;
  struct bridge_access from;
  struct ir_value *byte;
};

// Reads all before it writes any, so the two ranges may overlap.
static void transfer_units(const struct transfer *transfer, uint32_t count, unsigned unit) {
  struct bridge_translator *translator = transfer->call->translator;
  struct bridge_value *units = bridge_new_value(translator, count);
  if (transfer->byte) {
    struct ir_builder *builder = transfer->call->builder;
    struct ir_value *pattern = ir_binary_constant(
        builder, IR_MULTIPLY, ir_resize(builder, IR_ZERO_EXTEND, unit * 8, transfer->byte),
        UINT64_MAX / UINT8_MAX);
    for (uint32_t part = 0; part < count; part++) {
      units->parts[part] = pattern;
    }
  } else {
    bridge_load(translator, transfer->from, unit * 8, units->parts, count);
  }
  struct bridge_access to = transfer->to;
  to.flags |= transfer->byte ? 0 : bridge_check_flag(translator, IR_COPIES);
  bridge_store(translator, to, units->parts, count);
}

static struct transfer transfer_at(struct transfer transfer, struct ir_value *index,
                                   uint64_t stride) {
  transfer.to = step_along(transfer.call, transfer.to, index, stride);
  transfer.from = step_along(transfer.call, transfer.from, index, stride);
  return transfer;
}

// Transfers `steps` times `count` units, from the last step down where `goes_down` is true.
static void transfer_in_loop(const struct transfer *transfer, struct ir_value *steps,
                             uint32_t count, unsigned unit, struct ir_value *goes_down) {
  struct ir_builder *builder = transfer->call->builder;
  struct bridge_translator *translator = transfer->call->translator;
  struct bridge_loop loop =
      bridge_begin_loop(translator, ir_integer(builder, steps->bits, 0), steps);
  struct ir_value *index = loop.counter;
  if (goes_down) {
    struct ir_value *last = ir_binary_constant(builder, IR_SUBTRACT, steps, 1);
    index = ir_select(builder, goes_down, ir_binary(builder, IR_SUBTRACT, last, index), index);
  }
  struct transfer step = transfer_at(*transfer, index, count * unit);
  transfer_units(&step, count, unit);
  bridge_end_loop(translator, loop, ir_integer(builder, steps->bits, 1));
}

// A move goes down if its destination is the higher.
static struct ir_value *direction_of_move(const struct transfer *transfer) {
  struct bridge_translator *translator = transfer->call->translator;
  bool differ = transfer->to.address.space != transfer->from.address.space;
  struct bridge_value *to =
      bridge_settle(translator, bridge_pointer_value(translator, transfer->to.address, differ));
  struct bridge_value *from =
      bridge_settle(translator, bridge_pointer_value(translator, transfer->from.address, differ));
  return ir_compare(transfer->call->builder, IR_COMPARE_UNSIGNED, IR_GREATER, to->parts[0],
                    from->parts[0]);
}

static struct bridge_access block_argument(const struct bridge_call *call, unsigned index) {
  LLVMAttributeRef aligned = LLVMGetCallSiteEnumAttribute(
      call->instruction, index + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
  struct bridge_access access =
      bridge_pointer_argument(call, index, aligned ? LLVMGetEnumAttributeValue(aligned) : 1);
  access.flags = ir_equals_constant(bridge_scalar_argument(call, 3), true) ? IR_VOLATILE : 0;
  return access;
}

enum transfer_kind { COPY, MOVE, FILL };

static struct bridge_value *transfer_block(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  struct transfer transfer = {.call = call, .to = block_argument(call, 0)};
  LLVMValueRef source = LLVMGetOperand(call->instruction, 1);
  if (LLVMIsAArgument(source) && !map_get(&call->translator->values, (uintptr_t)source)) {
    bridge_copy_argument(call->translator, transfer.to, source);
    return NULL;
  }
  transfer.byte = call->detail == FILL ? bridge_scalar_argument(call, 1) : NULL;
  transfer.from = transfer.byte ? transfer.to : block_argument(call, 1);
  struct ir_value *size = bridge_scalar_argument(call, 2);
  uint64_t bytes = ir_is_constant(size) ? size->attributes.constant : 1;
  uint64_t grain = bytes | transfer.to.alignment | transfer.from.alignment | sizeof(uint32_t);
  unsigned unit = grain & -grain;
  uint64_t count = bytes / unit;
  if (ir_is_constant(size) && count <= MOST_UNROLLED_UNITS) {
    transfer_units(&transfer, count, unit);
    return NULL;
  }
  uint32_t step = MIN(count & -count, UNITS_PER_ITERATION);
  if (ir_is_constant(size)) {
    size = ir_integer(builder, count <= INT32_MAX ? 32 : 64, count / step);
  }
  transfer_in_loop(&transfer, size, step, unit,
                   call->detail == MOVE ? direction_of_move(&transfer) : NULL);
  return NULL;
}

// A kernel that does not wait for a copy mostly uses the element at its own local id. For the race
// check to see that, another work-item must have moved it.
static struct ir_value *rotate_work_items(struct ir_builder *builder, struct ir_value *item,
                                          struct ir_value *count) {
  struct ir_value *quarter = ir_binary_constant(builder, IR_SHIFT_RIGHT_UNSIGNED, count, 2);
  item = ir_binary(builder, IR_ADD, item, ir_binary_constant(builder, IR_OR, quarter, 1));
  return ir_select(builder, ir_compare(builder, IR_COMPARE_UNSIGNED, IR_LESS, item, count), item,
                   ir_binary(builder, IR_SUBTRACT, item, count));
}

// The work-items take the elements in turn, and wait_group_events is a barrier.
static struct bridge_value *copy_for_group(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  const struct bridge_callee *callee = call->callee;
  uint32_t size = (callee->components == 3 ? 4 : callee->components) * callee->bits / 8;
  struct transfer transfer = {.call = call,
                              .to = bridge_pointer_argument(call, 0, size),
                              .from = bridge_pointer_argument(call, 1, size)};
  // One side is local memory, so the count fits 32 bits.
  struct ir_value *count = ir_convert(builder, IR_TRUNCATE, 32, bridge_scalar_argument(call, 2));
  struct ir_value *first = bridge_ask_library(call, "get_local_linear_id");
  struct ir_value *step = bridge_ask_library(call, "get_local_linear_size");
  if (call->translator->awaits_checks) {
    first = rotate_work_items(builder, first, step);
  }
  struct bridge_loop loop = bridge_begin_loop(call->translator, first, count);
  struct ir_value *strided = ir_convert(builder, IR_ZERO_EXTEND, 64, loop.counter);
  if (call->detail) {
    strided = ir_binary(builder, IR_MULTIPLY, strided, bridge_scalar_argument(call, 3));
  }
  bool gathers = transfer.to.address.space == IR_SPACE_LOCAL;
  transfer.to = step_along(call, transfer.to, gathers ? loop.counter : strided, size);
  transfer.from = step_along(call, transfer.from, gathers ? strided : loop.counter, size);
  unsigned unit = MIN(size, sizeof(uint32_t));
  transfer_units(&transfer, size / unit, unit);
  bridge_end_loop(call->translator, loop, step);
  return bridge_argument(call, call->argument_count - 1);
}

static struct ir_value *points_into(struct ir_builder *builder, struct ir_value *pointer,
                                    enum ir_space space) {
  struct ir_value *high = ir_convert(builder, IR_HIGH_HALF, 32, pointer);
  struct ir_value *is_local = bridge_is_equal(builder, high, IR_GENERIC_LOCAL_TAG);
  struct ir_value *is_private = bridge_is_equal(builder, high, IR_GENERIC_PRIVATE_TAG);
  if (space == IR_SPACE_GLOBAL) {
    return ir_unary(builder, IR_NOT, ir_binary(builder, IR_OR, is_local, is_private));
  }
  return space == IR_SPACE_LOCAL ? is_local : is_private;
}

static struct bridge_value *narrow_pointer(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  struct ir_value *pointer = bridge_scalar_argument(call, 0);
  struct ir_value *kept = ir_select(builder, points_into(builder, pointer, call->detail), pointer,
                                    ir_integer(builder, 64, 0));
  return bridge_result(call, bridge_cast_space(builder, kept, IR_SPACE_GENERIC, call->detail));
}

// CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE have the values of the IR's fences.
static struct bridge_value *fence_for_pointer(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  struct ir_value *is_local = points_into(builder, bridge_scalar_argument(call, 0), IR_SPACE_LOCAL);
  return bridge_result(call, ir_select(builder, is_local, ir_integer(builder, 32, IR_FENCE_LOCAL),
                                       ir_integer(builder, 32, IR_FENCE_GLOBAL)));
}

const struct bridge_builtin bridge_memory_builtins[] = {
    {.name = "vloada_half*", .whole = load_vector, .detail = AS_HALF | ALIGNED},
    {.name = "vload_half*", .whole = load_vector, .detail = AS_HALF},
    {.name = "vload*", .whole = load_vector},
    {.name = "vstorea_half*", .whole = store_vector, .detail = AS_HALF | ALIGNED},
    {.name = "vstore_half*", .whole = store_vector, .detail = AS_HALF},
    {.name = "vstore*", .whole = store_vector},
    {.name = "llvm.memcpy*", .whole = transfer_block, .detail = COPY},
    {.name = "llvm.memmove", .whole = transfer_block, .detail = MOVE},
    {.name = "llvm.memset*", .whole = transfer_block, .detail = FILL},
    {.name = "async_work_group_copy", .whole = copy_for_group, .detail = false},
    {.name = "async_work_group_strided_copy", .whole = copy_for_group, .detail = true},
    {.name = "__to_global", .whole = narrow_pointer, .detail = IR_SPACE_GLOBAL},
    {.name = "__to_local", .whole = narrow_pointer, .detail = IR_SPACE_LOCAL},
    {.name = "__to_private", .whole = narrow_pointer, .detail = IR_SPACE_PRIVATE},
    {.name = "get_fence", .whole = fence_for_pointer},
    {0},
};
