// The __gen_ocl_* intrinsics, which docs/intrinsics.md defines, and what else acts on a thread.
#include "llvm_bridge/builtins.h"

enum { MOST_SOURCES = 8, BLOCK_ALIGNMENT = 16 };

// The name's last character is the dimension, if it has one.
static struct bridge_value *work_item_value(const struct bridge_call *call) {
  const char *suffix = call->callee->suffix;
  return bridge_result(
      call,
      ir_build(call->builder, &(struct ir_value){.opcode = call->opcode,
                                                 .bits = 32,
                                                 .attributes.index = *suffix ? *suffix - '0' : 0}));
}

// For stdlib/, since C cannot say that unsigned arithmetic never wraps.
static struct ir_value *apply_without_wrap(const struct bridge_component *component) {
  struct ir_builder builder = *component->builder;
  builder.flags = IR_NO_UNSIGNED_WRAP;
  return ir_binary(&builder, component->opcode, component->x, component->y);
}

static struct bridge_value *force_width(const struct bridge_call *call) {
  ir_insert(call->builder,
            &(struct ir_value){.opcode = IR_FORCE_WIDTH, .attributes.index = call->detail});
  return NULL;
}

// What follows still needs a block, which the optimiser then finds dead.
static struct bridge_value *trap(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  struct ir_block *end = ir_add_block(builder->function);
  struct ir_block *rest = ir_add_block(builder->function);
  ir_branch(builder, ir_integer(builder, 1, true), end, rest);
  builder->block = end;
  ir_insert(builder, &(struct ir_value){.opcode = IR_UNREACHABLE});
  builder->block = rest;
  return NULL;
}

static uint8_t region_parameter(const struct bridge_call *call, unsigned index) {
  enum { STRIDES = 1 << 0 | 1 << 1 | 1 << 2 | 1 << 4 | 1 << 8 | 1 << 16 };
  static const struct {
    const char *name;
    uint32_t legal; // a bit for each value
    const char *rule;
  } parameters[] = {
      {"offset", 0xff, "0 to 7"},
      {"vstride", STRIDES, "0, 1, 2, 4, 8 or 16"},
      {"width", 1 << 1 | 1 << 2 | 1 << 4 | 1 << 8, "1, 2, 4 or 8"},
      {"hstride", STRIDES, "0, 1, 2, 4, 8 or 16"},
  };
  struct ir_value *value = bridge_scalar_argument(call, index);
  if (!ir_is_constant(value)) {
    BRIDGE_FAIL(call->translator, "the %s of __gen_ocl_region must be a compile-time constant",
                parameters[index].name);
  }
  uint64_t constant = value->attributes.constant;
  if (constant >= 32 || !(parameters[index].legal >> constant & 1)) {
    BRIDGE_FAIL(call->translator, "the %s of __gen_ocl_region must be %s, not %d",
                parameters[index].name, parameters[index].rule, (int)sign_extend(constant, 32));
  }
  return constant;
}

// The arguments from `first` on are the model's operands.
static struct bridge_value *read_lanes(const struct bridge_call *call, struct ir_value model,
                                       unsigned first) {
  struct ir_value *operands[1 + MOST_SOURCES];
  model.bits = 32;
  model.operands = operands;
  for (unsigned index = first; index < call->argument_count; index++) {
    operands[model.operand_count++] =
        ir_resize(call->builder, IR_ZERO_EXTEND, 32, bridge_scalar_argument(call, index));
  }
  return bridge_result(call, ir_insert(call->builder, &model));
}

static struct bridge_value *region(const struct bridge_call *call) {
  struct ir_value model = {.opcode = IR_REGION};
  model.attributes.region.offset = region_parameter(call, 0);
  model.attributes.region.vertical_stride = region_parameter(call, 1);
  model.attributes.region.width = region_parameter(call, 2);
  model.attributes.region.horizontal_stride = region_parameter(call, 3);
  return read_lanes(call, model, 4);
}

static struct bridge_value *gather(const struct bridge_call *call) {
  return read_lanes(call, (struct ir_value){.opcode = IR_GATHER}, 0);
}

static struct ir_value *vote(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  struct ir_value *condition = ir_test_nonzero(builder, component->x);
  struct ir_value *outcome = ir_insert(
      builder, &(struct ir_value){.opcode = component->opcode, .bits = 1, IR_OPERANDS(condition)});
  return ir_resize(builder, IR_ZERO_EXTEND, component->bits, outcome);
}

static struct bridge_value *access_block(const struct bridge_call *call) {
  struct bridge_address address = bridge_pointer_argument(call, 0, BLOCK_ALIGNMENT).address;
  bool writes = call->opcode == IR_BLOCK_WRITE;
  struct ir_value *operands[] = {bridge_sum(call->translator, address),
                                 writes ? bridge_scalar_argument(call, 1) : NULL};
  struct ir_value *access =
      ir_insert(call->builder, &(struct ir_value){.opcode = call->opcode,
                                                  .bits = writes ? 0 : 32,
                                                  .attributes.space = address.space,
                                                  .attributes.alignment = BLOCK_ALIGNMENT,
                                                  .operands = operands,
                                                  .operand_count = call->argument_count});
  return writes ? NULL : bridge_result(call, access);
}

#define WORK_ITEM(what, operation)                                                                 \
  {.name = "__gen_ocl_get_" what "*", .whole = work_item_value, .opcode = (operation)}

const struct bridge_builtin bridge_thread_builtins[] = {
    WORK_ITEM("group_id", IR_GROUP_ID),
    WORK_ITEM("local_id", IR_LOCAL_ID),
    WORK_ITEM("num_groups", IR_GROUP_COUNT),
    WORK_ITEM("local_size", IR_LOCAL_SIZE),
    WORK_ITEM("enqueued_local_size", IR_ENQUEUED_LOCAL_SIZE),
    WORK_ITEM("global_size", IR_GLOBAL_SIZE),
    WORK_ITEM("global_offset", IR_GLOBAL_OFFSET),
    {.name = "get_work_dim", .whole = work_item_value, .opcode = IR_WORK_DIMENSIONS},
    {.name = "get_sub_group_local_id", .whole = work_item_value, .opcode = IR_LANE_ID},
    {.name = "get_max_sub_group_size", .whole = work_item_value, .opcode = IR_SUB_GROUP_WIDTH},
    {.name = "__gen_ocl_exact_sum", .each = apply_without_wrap, .opcode = IR_ADD},
    {.name = "__gen_ocl_exact_product", .each = apply_without_wrap, .opcode = IR_MULTIPLY},
    {.name = "__gen_ocl_force_simd8", .whole = force_width, .detail = 8},
    {.name = "__gen_ocl_force_simd16", .whole = force_width, .detail = 16},
    {.name = "llvm.trap", .whole = trap},
    {.name = "llvm.debugtrap", .alias = "llvm.assume"},
    {.name = "__gen_ocl_region", .whole = region},
    {.name = "__gen_ocl_rgather", .whole = gather},
    {.name = "__gen_ocl_any", .each = vote, .opcode = IR_VOTE_ANY},
    {.name = "__gen_ocl_all", .each = vote, .opcode = IR_VOTE_ALL},
    {.name = "__gen_ocl_obread", .whole = access_block, .opcode = IR_BLOCK_READ},
    {.name = "__gen_ocl_obwrite", .whole = access_block, .opcode = IR_BLOCK_WRITE},
    {0},
};
