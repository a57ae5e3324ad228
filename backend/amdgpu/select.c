// Hands each IR instruction to the part of selection that knows it.
#include "backend/amdgpu/image.h"
#include "backend/amdgpu/passes.h"
#include "backend/amdgpu/selector.h"

static const struct machine_file files[AMDGPU_FILE_COUNT] = {
    [AMDGPU_SCALAR_FILE] = {.name = "s", .graph = MACHINE_LINEAR, .widest_move = 2},
    [AMDGPU_VECTOR_FILE] = {.name = "v",
                            .graph = MACHINE_LOGICAL,
                            .widest_move = 1,
                            .reloads_slowly = true},
    [AMDGPU_ACCUMULATOR_FILE] = {.name = "a", .graph = MACHINE_LOGICAL, .widest_move = 1},
};

void amdgpu_describe(const struct target *target, struct ir_capabilities *capabilities) {
  // COMPUTE_TMPRING_SIZE gives a wave up to 8191 KiB. Some of it is left for spills.
  enum { PRIVATE_SIZE = 120 * 1024 };
  *capabilities = (struct ir_capabilities){.printf_layout = IR_PRINTF_BY_NUMBER,
                                           .spare_registers = 112,
                                           .local_memory_size = target->local_memory_size,
                                           .private_memory_size = PRIVATE_SIZE,
                                           .largest_work_group = target->largest_work_group};
  capabilities->calls = (struct ir_call_capability){.parameter_count = AMDGPU_MOST_CALL_VGPRS,
                                                    .result_count = AMDGPU_MOST_CALL_VGPRS};
  uint8_t *widths = capabilities->widths;
  amdgpu_describe_integers(widths);
  amdgpu_describe_floats(widths);
  widths[IR_COMPARE_SIGNED] = widths[IR_COMPARE_UNSIGNED] = 32 | 64;
  widths[IR_COMPARE_FLOAT] = widths[IR_FLOAT_CONVERT] = 16 | 32 | 64;
  widths[IR_FLOAT_TO_SIGNED] = widths[IR_FLOAT_TO_UNSIGNED] = 32;
  widths[IR_SIGNED_TO_FLOAT] = widths[IR_UNSIGNED_TO_FLOAT] = 32;
  widths[IR_SCAN_INCLUSIVE] = 32;
  // Selection cuts a tuple into what its unit and its alignment allow.
  for (unsigned space = 0; space < IR_SPACE_GENERIC; space++) {
    capabilities->memory[space].dword_counts = low_bits(IR_MOST_COMPONENTS) << 1;
  }
}

static void select_extract(struct amdgpu_selector *selector, const struct ir_value *value) {
  const struct ir_value *tuple = ir_operand(value, 0);
  amdgpu_define(selector, value,
                tuple->components > 1 || tuple->opcode == IR_CALL
                    ? selector->places[tuple->id].parts[value->attributes.index]
                    : amdgpu_source_of(selector, tuple));
}

static void select_unknown(struct amdgpu_selector *selector, const struct ir_value *value) {
  context_fail_internal(selector->context, "%s has no instructions for '%s'",
                        selector->target->name, ir_opcodes[value->opcode].name);
}

// The parts take runs of opcodes, in the order of ir/opcodes.h.
static const struct part {
  uint8_t first;
  uint8_t last;
  void (*select)(struct amdgpu_selector *selector, const struct ir_value *value);
} parts[] = {
    {IR_ADD, IR_REVERSE_BYTES, amdgpu_select_integer},
    {IR_FLOAT_ADD, IR_ESTIMATE_COSINE, amdgpu_select_float},
    {IR_COMPARE_SIGNED, IR_SELECT, amdgpu_select_boolean},
    {IR_TRUNCATE, IR_FLOAT_CONVERT, amdgpu_select_conversion},
    {IR_LOAD, IR_BARRIER, amdgpu_select_memory},
    {IR_EXTRACT, IR_EXTRACT, select_extract},
    {IR_PARAMETER, IR_WORK_DIMENSIONS, amdgpu_select_input},
    {IR_LANE_ID, IR_LANE_ID, amdgpu_select_cross_lane},
    {IR_REGION, IR_BLOCK_WRITE, amdgpu_select_cross_lane},
    {IR_BALLOT, IR_SCAN_INCLUSIVE, amdgpu_select_cross_lane},
    {IR_NATIVE, IR_NATIVE, amdgpu_select_native},
    {IR_PRINTF_BUFFER, IR_PRINTF_BUFFER, amdgpu_select_input},
    {IR_RETURN, IR_UNREACHABLE, amdgpu_select_return},
    {IR_CALL, IR_CALL, amdgpu_select_call},
    {IR_IMAGE_SAMPLE, IR_IMAGE_WRITE, amdgpu_select_image},
    {0, IR_OPCODE_COUNT, select_unknown},
};

static void select_value(struct machine_selector *base, const struct ir_value *value) {
  struct amdgpu_selector *selector = amdgpu_selector_of(base);
  selector->places[value->id].position = ++selector->position;
  selector->current = value;
  selector->first_fresh_value = base->cursor.function->values.count;
  if (selector->loop != base->cursor.block->loop) {
    selector->loop = base->cursor.block->loop;
    selector->first_value_in_loop = selector->first_fresh_value;
  }
  const struct part *part = parts;
  while (value->opcode < part->first || value->opcode > part->last) {
    part++;
  }
  bool is_mask_logic = value->bits == 1 && part->select == amdgpu_select_integer;
  (is_mask_logic ? amdgpu_select_boolean : part->select)(selector, value);
}

static unsigned use_by(const struct ir_value *user, const struct ir_value *operand) {
  if (operand->bits < 64) {
    return user->opcode == IR_SIGN_EXTEND   ? AMDGPU_USED_SIGN_EXTENDED
           : user->opcode == IR_ZERO_EXTEND ? AMDGPU_USED_ZERO_EXTENDED
                                            : 0;
  }
  switch (user->opcode) {
  case IR_ADD:
  case IR_SUBTRACT:
  case IR_AND:
  case IR_OR:
  case IR_XOR:
  case IR_NOT:
  case IR_SELECT:
  case IR_TRUNCATE:
  case IR_HIGH_HALF:
    return 0;
  case IR_SHIFT_LEFT:
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_SHIFT_RIGHT_UNSIGNED:
    return ir_is_constant(ir_operand(user, 1)) ? 0 : AMDGPU_USED_WHOLE;
  default:
    return AMDGPU_USED_WHOLE;
  }
}

static struct amdgpu_place *survey_uses(struct ir_function *source) {
  struct amdgpu_place *places =
      ARENA_ARRAY(&source->context->arena, struct amdgpu_place, source->value_count);
  IR_EACH_BLOCK (block, source) {
    IR_EACH_INSTRUCTION (user, block) {
      for (uint32_t index = 0; index < user->operand_count; index++) {
        const struct ir_value *operand = ir_operand(user, index);
        if (operand->block) {
          struct amdgpu_place *place = &places[operand->id];
          place->uses |= use_by(user, operand);
          place->last_user =
              place->last_user && place->last_user->opcode == IR_PHI ? place->last_user : user;
        }
      }
    }
  }
  return places;
}

void amdgpu_select(struct amdgpu_compilation *compilation, struct amdgpu_routine *routine) {
  struct ir_function *source = routine->source;
  struct context *context = compilation->context;
  const struct ir_block_lanes *lanes =
      ir_analyze_uniformity(source, compilation->target->wave_size);
  routine->function = machine_create_function(
      context, files,
      compilation->target->has_matrix_cores ? AMDGPU_FILE_COUNT : AMDGPU_ACCUMULATOR_FILE);
  if (amdgpu_is_rdna(compilation->target)) {
    routine->function->pace =
        (struct machine_pace){.issue = compilation->target->wave_size / 32, .latency = 5};
  }
  struct amdgpu_selector selector = {
      .base = {.cursor.function = routine->function, .source = source},
      .context = context,
      .lanes = lanes,
      .target = compilation->target,
      .kernel = &compilation->kernel->description,
      .wave_size = compilation->target->wave_size,
      .mask_size = compilation->target->wave_size / 32,
      .ranges = ir_analyze_ranges(source, &context->arena),
      .places = survey_uses(source),
      .loops.arena = &context->arena,
      .compilation = compilation,
      .routine = routine};
  struct machine_hooks hooks = {.enter = source->kernel ? amdgpu_enter_kernel : amdgpu_enter_callee,
                                .select = select_value};
  amdgpu_set_control_hooks(&hooks);
  machine_select(&selector.base, &hooks, lanes);
}
