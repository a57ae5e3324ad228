// The sub-group and work-group functions. A work-group function runs in each sub-group first, and
// the sub-groups then meet in local memory, where each has a slot.
#include "ir/lower.h"
#include "llvm_bridge/builtins.h"

enum { SLOT_SIZE = 8, NARROWEST_SUB_GROUP = 8, WIDEST_SUB_GROUP = 64 };

static struct ir_value *lane_value(struct ir_builder *builder, enum ir_opcode opcode) {
  return ir_build(builder, &(struct ir_value){.opcode = opcode, .bits = 32});
}

static struct ir_value *read_lane(struct ir_builder *builder, struct ir_value *value,
                                  struct ir_value *lane) {
  return ir_insert(
      builder,
      &(struct ir_value){.opcode = IR_SHUFFLE, .bits = value->bits, IR_OPERANDS(value, lane)});
}

static struct ir_value *read_first(struct ir_builder *builder, struct ir_value *value) {
  return ir_insert(builder, &(struct ir_value){
                                .opcode = IR_READ_FIRST, .bits = value->bits, IR_OPERANDS(value)});
}

static struct ir_value *vote(struct ir_builder *builder, enum ir_opcode opcode,
                             struct ir_value *condition) {
  struct ir_value *outcome =
      ir_insert(builder, &(struct ir_value){.opcode = opcode,
                                            .bits = 1,
                                            .attributes.cluster = IR_WHOLE_SUB_GROUP,
                                            IR_OPERANDS(condition)});
  return ir_convert(builder, IR_ZERO_EXTEND, 32, outcome);
}

static struct ir_value *shuffle(const struct bridge_component *component) {
  return read_lane(component->builder, component->x, component->y);
}

// All lanes name the same one, and saying so makes the result uniform.
static struct ir_value *broadcast(const struct bridge_component *component) {
  struct ir_value *lane = component->y;
  return read_lane(component->builder, component->x,
                   ir_is_constant(lane) ? lane : read_first(component->builder, lane));
}

static struct ir_value *broadcast_first(const struct bridge_component *component) {
  return read_first(component->builder, component->x);
}

static struct ir_value *moved_lane(const struct bridge_component *component, struct ir_value *by) {
  struct ir_builder builder = *component->builder;
  builder.flags = 0;
  return ir_binary(&builder, component->opcode, lane_value(&builder, IR_LANE_ID), by);
}

static struct ir_value *shuffle_relative(const struct bridge_component *component) {
  return read_lane(component->builder, component->x, moved_lane(component, component->y));
}

// Intel's forms go on into a second value where the lane is past either end.
static struct ir_value *shuffle_across(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  builder->flags = 0;
  struct ir_value *width = lane_value(builder, IR_SUB_GROUP_WIDTH);
  struct ir_value *lane = moved_lane(component, component->z);
  struct ir_value *is_within = ir_compare(builder, IR_COMPARE_UNSIGNED, IR_LESS, lane, width);
  lane = ir_binary(builder, IR_AND, lane, ir_binary_constant(builder, IR_SUBTRACT, width, 1));
  struct ir_value *first = read_lane(builder, component->x, lane);
  struct ir_value *second = read_lane(builder, component->y, lane);
  return component->opcode == IR_ADD ? ir_select(builder, is_within, first, second)
                                     : ir_select(builder, is_within, second, first);
}

static struct ir_value *vote_on_argument(const struct bridge_component *component) {
  return vote(component->builder, component->opcode,
              ir_test_nonzero(component->builder, component->x));
}

static struct ir_value *all_equal(const struct bridge_component *component) {
  struct ir_builder *builder = component->builder;
  struct ir_value *first = read_first(builder, component->x);
  return vote(builder, IR_VOTE_ALL,
              ir_compare(builder, component->opcode, IR_EQUAL, component->x, first));
}

static struct bridge_value *elect(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  struct ir_value *lane = lane_value(builder, IR_LANE_ID);
  struct ir_value *is_first =
      ir_compare(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, lane, read_first(builder, lane));
  return bridge_result(call, ir_convert(builder, IR_ZERO_EXTEND, 32, is_first));
}

static struct ir_value *lanes_where(struct ir_builder *builder, struct ir_value *condition) {
  return ir_insert(builder,
                   &(struct ir_value){.opcode = IR_BALLOT, .bits = 64, IR_OPERANDS(condition)});
}

static struct bridge_value *ballot(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  struct ir_value *condition = ir_test_nonzero(builder, bridge_scalar_argument(call, 0));
  struct ir_value *mask = lanes_where(builder, condition);
  struct bridge_value *result = bridge_new_value(call->translator, 4);
  result->parts[0] = ir_convert(builder, IR_TRUNCATE, 32, mask);
  result->parts[1] = ir_convert(builder, IR_HIGH_HALF, 32, mask);
  result->parts[2] = result->parts[3] = ir_integer(builder, 32, 0);
  return result;
}

// `how` is a reduction or a scan.
static struct ir_value *combine(struct ir_builder *builder, enum ir_opcode how,
                                enum ir_opcode operation, struct ir_value *value) {
  return ir_insert(builder, &(struct ir_value){.opcode = how,
                                               .bits = value->bits,
                                               .attributes.index = operation,
                                               IR_OPERANDS(value)});
}

static struct ir_value *combine_sub_group(const struct bridge_component *component) {
  return combine(component->builder, component->detail, component->opcode, component->x);
}

// The number of the highest lane in the mask, or -1.
static struct ir_value *last_lane(struct ir_builder *builder, struct ir_value *mask) {
  struct ir_value *zeros =
      ir_resize(builder, IR_ZERO_EXTEND, 32, ir_unary(builder, IR_COUNT_LEADING_ZEROS, mask));
  return ir_binary(builder, IR_SUBTRACT, ir_integer(builder, 32, WIDEST_SUB_GROUP - 1), zeros);
}

// The mask of `count` lanes, 1 or more, from `first`.
static struct ir_value *lane_run(struct ir_builder *builder, struct ir_value *first,
                                 struct ir_value *count) {
  struct ir_value *rest =
      ir_binary(builder, IR_SUBTRACT, ir_integer(builder, 32, WIDEST_SUB_GROUP), count);
  struct ir_value *run =
      ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, ir_integer(builder, 64, UINT64_MAX), rest);
  return ir_binary(builder, IR_SHIFT_LEFT, run, first);
}

// A scan where any lanes may be inactive. Each lane points at the active one before it, and every
// step doubles the lanes that it has covered by taking over that one's total and pointer.
static struct bridge_value *combine_active_lanes(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  builder->flags = 0;
  struct ir_value *total = bridge_scalar_argument(call, 0);
  bool is_logical = strstr(call->callee->name, "_logical_") != NULL;
  if (is_logical) {
    total = ir_convert(builder, IR_ZERO_EXTEND, 32, ir_test_nonzero(builder, total));
  }
  struct ir_value *lane = lane_value(builder, IR_LANE_ID);
  struct ir_value *active = lanes_where(builder, ir_integer(builder, 1, true));
  if (call->argument_count == 2) {
    struct ir_value *size = bridge_scalar_argument(call, 1);
    struct ir_value *within =
        ir_binary(builder, IR_AND, lane, ir_binary_constant(builder, IR_SUBTRACT, size, 1));
    active = ir_binary(builder, IR_AND, active,
                       lane_run(builder, ir_binary(builder, IR_SUBTRACT, lane, within), size));
  }
  struct ir_value *own = ir_binary(builder, IR_SHIFT_LEFT, ir_integer(builder, 64, 1), lane);
  struct ir_value *previous =
      last_lane(builder, ir_binary(builder, IR_AND, active,
                                   ir_binary_constant(builder, IR_SUBTRACT, own, 1)));
  struct ir_value *pointer = previous;
  for (unsigned covered = 1; covered < WIDEST_SUB_GROUP; covered *= 2) {
    struct ir_value *is_done = bridge_is_negative(builder, pointer);
    struct ir_value *source = ir_select(builder, is_done, lane, pointer);
    struct ir_value *more =
        ir_binary(builder, call->opcode, read_lane(builder, total, source), total);
    total = ir_select(builder, is_done, total, more);
    pointer = read_lane(builder, pointer, source);
  }
  if (call->detail == IR_REDUCE) {
    total = read_lane(builder, total, last_lane(builder, active));
  } else if (call->detail == IR_SCAN_EXCLUSIVE) {
    struct ir_value *is_first = bridge_is_negative(builder, previous);
    struct ir_value *identity = ir_identity_of(builder, call->opcode, total->bits);
    total = read_lane(builder, total, ir_select(builder, is_first, lane, previous));
    total =
        ir_select(builder, is_first,
                  is_logical ? ir_binary_constant(builder, IR_AND, identity, 1) : identity, total);
  }
  return bridge_result(call, total);
}

// Each lane has a column of dwords, and component n is n rows down.
static struct bridge_value *access_image_block(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  bool writes = call->argument_count == 3;
  LLVMValueRef function =
      bridge_find_in_library(call->translator, writes ? "write_image_dword" : "read_image_dword");
  struct bridge_value *data =
      writes ? bridge_argument(call, 2) : bridge_new_value(call->translator, call->result->count);
  struct ir_value **corner = bridge_argument(call, 1)->parts;
  struct ir_value *column = ir_binary(
      builder, IR_ADD, corner[0],
      ir_binary_constant(builder, IR_MULTIPLY, lane_value(builder, IR_LANE_ID), sizeof(uint32_t)));
  for (uint32_t part = 0; part < data->count; part++) {
    struct ir_value *arguments[] = {bridge_scalar_argument(call, 0), column,
                                    ir_binary_constant(builder, IR_ADD, corner[1], part),
                                    writes ? data->parts[part] : NULL};
    struct bridge_value *result =
        bridge_call_function(call->translator, function, arguments, LLVMCountParams(function));
    if (!writes) {
      data->parts[part] = result->parts[0];
    }
  }
  return writes ? NULL : data;
}

// Component n of each lane is n sub-groups' worth of words further on.
static struct bridge_value *access_block(const struct bridge_call *call) {
  if (strstr(call->callee->mangled_type, "ocl_image")) {
    return access_image_block(call);
  }
  bool writes = call->argument_count == 2;
  struct bridge_value *data =
      writes ? bridge_argument(call, 1) : bridge_new_value(call->translator, call->result->count);
  struct bridge_access access = bridge_pointer_argument(call, 0, sizeof(uint32_t));
  for (uint32_t part = 0; part < data->count; part++) {
    bridge_advance(call->translator, &access.address,
                   lane_value(call->builder, part == 0 ? IR_LANE_ID : IR_SUB_GROUP_WIDTH),
                   sizeof(uint32_t), IR_NO_SIGNED_WRAP);
    if (writes) {
      bridge_store(call->translator, access, data->parts + part, 1);
    } else {
      bridge_load(call->translator, access, 32, data->parts + part, 1);
    }
  }
  return writes ? NULL : data;
}

static struct bridge_access slot(const struct bridge_call *call, struct ir_value *index) {
  struct bridge_translator *translator = call->translator;
  if (!translator->group_slots) {
    translator->group_slots = ir_add_module_object(
        translator->module, &(struct ir_object){.name = "work_group_slots",
                                                .location = call->builder->location,
                                                .space = IR_SPACE_LOCAL,
                                                .alignment = SLOT_SIZE,
                                                .size = translator->target->largest_work_group /
                                                        NARROWEST_SUB_GROUP * SLOT_SIZE});
  }
  struct bridge_access access = {
      .address = {.base = bridge_object_address(call->builder, translator->group_slots),
                  .space = IR_SPACE_LOCAL},
      .alignment = SLOT_SIZE};
  bridge_advance(translator, &access.address, index, SLOT_SIZE, 0);
  return access;
}

static struct ir_value *read_slot(const struct bridge_call *call, struct ir_value *index,
                                  unsigned bits) {
  struct ir_value *value = NULL;
  bridge_load(call->translator, slot(call, index), bits, &value, 1);
  return value;
}

// Once before the slots are read, and once before the next call may write them.
static void meet(struct ir_builder *builder) {
  ir_insert(builder, &(struct ir_value){.opcode = IR_BARRIER, .attributes.index = IR_FENCE_LOCAL});
}

static struct ir_value *combine_slots(const struct bridge_call *call, struct ir_value *start,
                                      uint32_t first, struct ir_value *end) {
  struct ir_builder *builder = call->builder;
  struct bridge_loop loop =
      bridge_begin_loop(call->translator, ir_integer(builder, 32, first), end);
  struct ir_value *total = ir_phi(builder, loop.counter->block, start->bits);
  ir_add_phi_operand(builder->function, total, start);
  ir_add_phi_operand(
      builder->function, total,
      ir_binary(builder, call->opcode, total, read_slot(call, loop.counter, start->bits)));
  bridge_end_loop(call->translator, loop, ir_integer(builder, 32, 1));
  return total;
}

static struct bridge_value *combine_work_group(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  builder->flags = 0;
  struct ir_value *value = bridge_scalar_argument(call, 0);
  if (call->opcode == IR_AND || call->opcode == IR_OR) {
    value = ir_convert(builder, IR_ZERO_EXTEND, 32, ir_test_nonzero(builder, value));
  }
  struct ir_value *own = read_first(builder, bridge_ask_library(call, "get_sub_group_id"));
  struct ir_value *subtotal = combine(builder, IR_REDUCE, call->opcode, value);
  struct ir_value *leads = bridge_is_equal(builder, lane_value(builder, IR_LANE_ID), 0);
  bridge_store_if(call->translator, leads, slot(call, own), subtotal);
  meet(builder);
  if (call->detail == IR_REDUCE) {
    value = read_slot(call, ir_integer(builder, 32, 0), value->bits);
    value = combine_slots(call, value, 1, bridge_ask_library(call, "get_num_sub_groups"));
  } else {
    value = combine_slots(call, combine(builder, call->detail, call->opcode, value), 0, own);
  }
  meet(builder);
  return bridge_result(call, value);
}

static struct bridge_value *broadcast_to_work_group(const struct bridge_call *call) {
  struct ir_builder *builder = call->builder;
  struct ir_value *is_source = ir_integer(builder, 1, true);
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    struct ir_value *named = dimension + 1 < call->argument_count
                                 ? bridge_scalar_argument(call, dimension + 1)
                                 : ir_integer(builder, 64, 0);
    named = ir_convert(builder, IR_TRUNCATE, 32, named);
    struct ir_value *own = ir_build(
        builder,
        &(struct ir_value){.opcode = IR_LOCAL_ID, .bits = 32, .attributes.index = dimension});
    is_source = ir_binary(builder, IR_AND, is_source,
                          ir_compare(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, own, named));
  }
  struct ir_value *value = bridge_scalar_argument(call, 0);
  bridge_store_if(call->translator, is_source, slot(call, ir_integer(builder, 32, 0)), value);
  meet(builder);
  value = read_slot(call, ir_integer(builder, 32, 0), value->bits);
  meet(builder);
  return bridge_result(call, value);
}

#define COMBINING(suffix, how, ...)                                                                \
  {.name = "sub_group_" suffix, .each = combine_sub_group, .detail = (how), __VA_ARGS__}, {        \
    .name = "work_group_" suffix, .whole = combine_work_group, .detail = (how), __VA_ARGS__        \
  }
#define EXTREME(suffix, how, which)                                                                \
  COMBINING(suffix, how, .opcode = IR_##which##_UNSIGNED, .signed_opcode = IR_##which##_SIGNED,    \
            .float_opcode = IR_FLOAT_##which)
#define EACH_OPERATION(prefix, how)                                                                \
  COMBINING(prefix "_add", how, .opcode = IR_ADD, .float_opcode = IR_FLOAT_ADD),                   \
      EXTREME(prefix "_min", how, MINIMUM), EXTREME(prefix "_max", how, MAXIMUM)

#define ACTIVE(name_, how, ...)                                                                    \
  {.name = "sub_group_" name_, .whole = combine_active_lanes, .detail = (how), __VA_ARGS__}
#define ACTIVE_EXTREME(name, how, which)                                                           \
  ACTIVE(name, how, .opcode = IR_##which##_UNSIGNED, .signed_opcode = IR_##which##_SIGNED,         \
         .float_opcode = IR_FLOAT_##which)
#define ACTIVE_BITS(prefix, how)                                                                   \
  ACTIVE(prefix "_and", how, .opcode = IR_AND), ACTIVE(prefix "_or", how, .opcode = IR_OR),        \
      ACTIVE(prefix "_xor", how, .opcode = IR_XOR)
#define EACH_ACTIVE(prefix, how)                                                                   \
  ACTIVE(prefix "_add", how, .opcode = IR_ADD, .float_opcode = IR_FLOAT_ADD),                      \
      ACTIVE(prefix "_mul", how, .opcode = IR_MULTIPLY, .float_opcode = IR_FLOAT_MULTIPLY),        \
      ACTIVE_EXTREME(prefix "_min", how, MINIMUM), ACTIVE_EXTREME(prefix "_max", how, MAXIMUM),    \
      ACTIVE_BITS(prefix, how), ACTIVE_BITS(prefix "_logical", how)

const struct bridge_builtin bridge_group_builtins[] = {
    EACH_ACTIVE("non_uniform_reduce", IR_REDUCE),
    EACH_ACTIVE("non_uniform_scan_inclusive", IR_SCAN_INCLUSIVE),
    EACH_ACTIVE("non_uniform_scan_exclusive", IR_SCAN_EXCLUSIVE),
    EACH_ACTIVE("clustered_reduce", IR_REDUCE),
    EACH_OPERATION("reduce", IR_REDUCE),
    EACH_OPERATION("scan_inclusive", IR_SCAN_INCLUSIVE),
    EACH_OPERATION("scan_exclusive", IR_SCAN_EXCLUSIVE),
    {.name = "work_group_all", .whole = combine_work_group, .opcode = IR_AND, .detail = IR_REDUCE},
    {.name = "work_group_any", .whole = combine_work_group, .opcode = IR_OR, .detail = IR_REDUCE},
    {.name = "work_group_broadcast", .whole = broadcast_to_work_group},

    {.name = "sub_group_all", .each = vote_on_argument, .opcode = IR_VOTE_ALL},
    {.name = "sub_group_any", .each = vote_on_argument, .opcode = IR_VOTE_ANY},
    {.name = "sub_group_non_uniform_all", .alias = "sub_group_all"},
    {.name = "sub_group_non_uniform_any", .alias = "sub_group_any"},
    {.name = "sub_group_non_uniform_all_equal",
     .each = all_equal,
     .opcode = IR_COMPARE_UNSIGNED,
     .float_opcode = IR_COMPARE_FLOAT},
    {.name = "sub_group_elect", .whole = elect},
    {.name = "sub_group_ballot", .whole = ballot},
    {.name = "sub_group_broadcast", .each = broadcast},
    {.name = "sub_group_non_uniform_broadcast", .each = broadcast},
    {.name = "sub_group_broadcast_first", .each = broadcast_first},
    {.name = "sub_group_shuffle", .each = shuffle},
    {.name = "sub_group_shuffle_xor", .each = shuffle_relative, .opcode = IR_XOR},
    {.name = "sub_group_shuffle_down", .each = shuffle_relative, .opcode = IR_ADD},
    {.name = "sub_group_shuffle_up", .each = shuffle_relative, .opcode = IR_SUBTRACT},

    {.name = "intel_sub_group_shuffle", .alias = "sub_group_shuffle"},
    {.name = "intel_sub_group_shuffle_xor", .alias = "sub_group_shuffle_xor"},
    {.name = "intel_sub_group_shuffle_down", .each = shuffle_across, .opcode = IR_ADD},
    {.name = "intel_sub_group_shuffle_up", .each = shuffle_across, .opcode = IR_SUBTRACT},
    {.name = "intel_sub_group_block_*", .whole = access_block},
    {0},
};
