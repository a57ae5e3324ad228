// Hands each IR instruction to its subject. An instruction is selected where it stands, and users
// that can fold it do so; what is then unused is removed afterwards.
#include "backend/gen/select.h"

#include "backend/gen/image.h"
#include "backend/gen/surfaces.h"
#include "backend/passes.h"

static void select_extract(struct gen_selector *selector, const struct ir_value *value) {
  const struct gen_selected *tuple = gen_selected(selector, ir_operand(value, 0));
  gen_selected(selector, value)->place = tuple->components[value->attributes.index];
  gen_selected(selector, value)->halves =
      tuple->halves ? tuple->halves + (2 * value->attributes.index) : NULL;
}

// The entry has placed it, but a narrow one may not be in the low bits of its dword.
static void select_parameter(struct gen_selector *selector, const struct ir_value *value) {
  struct machine_operand place = gen_selected(selector, value)->place;
  if (place.immediate % 4) {
    gen_emit_move(selector, gen_result(selector, value, GEN_TYPE_UD),
                  gen_retype(place, gen_integer_type(value->bits, false)));
  }
}

static void select_choice(struct gen_selector *selector, const struct ir_value *value) {
  enum gen_type type = gen_container_type(value);
  struct gen_test test = gen_test_condition(selector, ir_operand(value, 0), value->is_divergent);
  struct machine_operand if_true = gen_source(selector, ir_operand(value, 1), type);
  struct machine_operand if_false = gen_source(selector, ir_operand(value, 2), type);
  gen_emit_choice(selector, gen_result(selector, value, type), test, if_true, if_false);
}

static void select_value(struct machine_selector *shared, const struct ir_value *value) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  if (value->bits == 1) {
    gen_select_boolean(selector, value);
    return;
  }
  switch (value->opcode) {
  case IR_PARAMETER:
    select_parameter(selector, value);
    break;
  case IR_LOCAL_ID:
  case IR_GROUP_ID:
  case IR_LOCAL_SIZE:
  case IR_ENQUEUED_LOCAL_SIZE:
  case IR_GROUP_COUNT:
  case IR_GLOBAL_SIZE:
  case IR_GLOBAL_OFFSET:
  case IR_WORK_DIMENSIONS:
  case IR_PRINTF_BUFFER:
    // The entry has placed these.
    break;
  case IR_EXTRACT:
    select_extract(selector, value);
    break;
  case IR_SELECT:
    select_choice(selector, value);
    break;
  case IR_RETURN:
  case IR_UNREACHABLE:
    gen_select_return(selector, value);
    break;
  case IR_CALL:
    gen_select_call(selector, value);
    break;
  default:
    if (!gen_select_integer(selector, value) && !gen_select_float(selector, value) &&
        !gen_select_conversion(selector, value) && !gen_select_memory(selector, value) &&
        !gen_select_cross_lane(selector, value) && !gen_select_image(selector, value)) {
      context_fail_internal(selector->context, "Gen has no instruction for '%s'",
                            ir_opcodes[value->opcode].name);
    }
  }
}

static void enter(struct machine_selector *shared) {
  struct gen_selector *selector = (struct gen_selector *)shared;
  selector->selected =
      ARENA_ARRAY(&selector->context->arena, struct gen_selected, shared->source->value_count);
  IR_EACH_BLOCK (block, shared->source) {
    IR_EACH_INSTRUCTION (value, block) {
      for (uint32_t index = 0; index < value->operand_count && value->opcode != IR_PHI; index++) {
        const struct ir_value *operand = ir_operand(value, index);
        if (operand->block == block && shared->use_counts[operand->id] == 1) {
          gen_selected(selector, operand)->user = value;
        }
      }
    }
  }
  if (selector->function == &VECTOR_LAST(&selector->functions)) {
    gen_select_kernel_entry(selector);
  } else {
    gen_select_callee_entry(selector);
  }
  selector->private_base = gen_temporary(selector, true, GEN_TYPE_D);
  gen_emit(selector,
           &(struct gen_operation){GEN_SEQUENCE_PRIVATE_BASE, .result = selector->private_base,
                                   .flags = MACHINE_REMATERIALIZABLE});
}

// The two payloads of a send must not overlap. Coalescing too can make them one value.
static void separate_payloads(struct machine_function *code) {
  MACHINE_EACH_BLOCK (block, code) {
    MACHINE_EACH_INSTRUCTION (send, block) {
      if (gen_opcode_of(send) != GEN_SEND || send->source_count < 2 ||
          send->sources[0].value != send->sources[1].value) {
        continue;
      }
      uint32_t shared = send->sources[0].value;
      send->sources[1].value = machine_new_value(code, machine_shape_of(code, shared));
      machine_emit_copy(&(struct machine_cursor){code, block, send, send->location},
                        send->sources[1].value, shared);
    }
  }
}

void gen_select(const struct backend_options *options, struct gen_functions functions,
                struct object_kernel *description) {
  const struct target *target = options->target;
  struct context *context = functions.items[0].source->context;
  struct map callees = {.arena = &context->arena};
  struct machine_hooks hooks = {.enter = enter, .select = select_value};
  gen_set_control_flow_hooks(&hooks);
  if (gen_is_gen7(target)) {
    gen_set_lane_mask_hooks(&hooks);
  }
  const int *surfaces = gen_number_surfaces(options, VECTOR_LAST(&functions).source);
  VECTOR_EACH (function, &functions) {
    struct gen_selector selector = {
        .shared = {.cursor = {.function = function->code}, .source = function->source},
        .context = context,
        .target = target,
        .description = description,
        .functions = functions,
        .function = function,
        .callees = &callees,
        .emits_visa = options->emits_visa,
        .surfaces = surfaces,
        .constants = {{.arena = &context->arena}, {.arena = &context->arena}},
    };
    // What is uniform among 32 lanes is so among fewer.
    uint32_t width = description->lane_count ? description->lane_count : 32;
    function->lanes = ir_analyze_uniformity(function->source, width);
    machine_select(&selector.shared, &hooks, function->lanes);
    machine_coalesce(function->code);
    if (!gen_is_gen7(target)) {
      separate_payloads(function->code);
    }
    map_put(&callees, function->source->index, function);
  }
}
