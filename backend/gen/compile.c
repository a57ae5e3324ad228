// The Gen back end: what it takes, how it chooses a SIMD width, and how it shares out the
// registers. r0 keeps the thread's header, the uniform file follows, then the per-lane file.
#include "backend/gen/emit.h"
#include "backend/gen/image.h"
#include "backend/gen/visa.h"
#include "ir/lower.h"
#include "object/zebin.h"

enum {
  SHARED_REGISTERS = GEN_TEMPORARY_REGISTER - 1,
  LOCAL_ID_COUNT = 3,
  // Room to start uniform loads early, and to place their aligned payloads without moves.
  UNIFORM_SLACK = 4,
  // What the uniform file may keep when the lanes need the registers too.
  UNIFORM_SHARE = 32,
  DEFAULT_WIDTH = 16, // where the width is needed before register demand is known
  // As Intel's compiler has them.
  ARGUMENT_REGISTERS = 12,
  RESULT_REGISTERS = 8,
  LARGEST_SPILL_SIZE = 128 << 10, // the reach of a scratch message's offset
  LARGEST_SCRATCH_SIZE = 2 << 20,
};

static const struct machine_file files[] = {
    [GEN_UNIFORM] = {"uniform", MACHINE_LINEAR, .widest_move = GEN_DWORDS_PER_REGISTER},
    [GEN_PER_LANE] = {"per-lane", MACHINE_LINEAR, .widest_move = 2, .is_read_late = true},
};

// An operation that has only 64 bits, such as a wide product, goes altogether.
static void remove_64_bits(struct ir_capabilities *capabilities, bool of_floats) {
  for (unsigned opcode = 0; opcode < IR_OPCODE_COUNT; opcode++) {
    bool lists_integer = opcode >= IR_FLOAT_TO_SIGNED && opcode <= IR_UNSIGNED_TO_FLOAT;
    if ((ir_opcodes[opcode].properties & IR_FLOAT && !lists_integer) == of_floats) {
      capabilities->widths[opcode] &= ~64;
    }
  }
}

static void describe(const struct target *target, struct ir_capabilities *capabilities) {
  enum { ANY = 8 | 16 | 32 | 64, WIDE = 32 | 64 };
  static const struct ir_capabilities gen9 = {
      .widths =
          {
              [IR_ADD] = ANY,
              [IR_SUBTRACT] = ANY,
              [IR_MULTIPLY] = 8 | 16 | 32,
              [IR_MULTIPLY_HIGH_SIGNED] = 32,
              [IR_MULTIPLY_HIGH_UNSIGNED] = 32,
              [IR_MULTIPLY_WIDE_SIGNED] = 64,
              [IR_MULTIPLY_WIDE_UNSIGNED] = 64,
              [IR_DIVIDE_SIGNED] = 32,
              [IR_DIVIDE_UNSIGNED] = 32,
              [IR_REMAINDER_SIGNED] = 32,
              [IR_REMAINDER_UNSIGNED] = 32,
              [IR_ADD_SATURATE_SIGNED] = 32,
              [IR_ADD_SATURATE_UNSIGNED] = 32,
              [IR_MINIMUM_SIGNED] = WIDE,
              [IR_MINIMUM_UNSIGNED] = WIDE,
              [IR_MAXIMUM_SIGNED] = WIDE,
              [IR_MAXIMUM_UNSIGNED] = WIDE,
              [IR_ABSOLUTE] = WIDE,
              [IR_AND] = ANY,
              [IR_OR] = ANY,
              [IR_XOR] = ANY,
              [IR_NOT] = ANY,
              [IR_SHIFT_LEFT] = WIDE,
              [IR_SHIFT_RIGHT_SIGNED] = WIDE,
              [IR_SHIFT_RIGHT_UNSIGNED] = WIDE,
              [IR_COUNT_LEADING_ZEROS] = 32,
              [IR_COUNT_TRAILING_ZEROS] = 32,
              [IR_COUNT_ONES] = 32,
              [IR_REVERSE_BITS] = 32,
              [IR_COMPARE_SIGNED] = ANY,
              [IR_COMPARE_UNSIGNED] = ANY,
              [IR_COMPARE_FLOAT] = 16 | WIDE,
              [IR_FLOAT_TO_SIGNED] = WIDE,
              [IR_FLOAT_TO_UNSIGNED] = WIDE,
              [IR_SIGNED_TO_FLOAT] = WIDE,
              [IR_UNSIGNED_TO_FLOAT] = WIDE,
              [IR_FLOAT_CONVERT] = 16 | WIDE,
              [IR_FLOAT_ADD] = 16 | WIDE,
              [IR_FLOAT_MULTIPLY] = 16 | WIDE,
              [IR_FUSED_MULTIPLY_ADD] = WIDE,
              [IR_FLOAT_NEGATE] = 16 | WIDE,
              [IR_FLOAT_ABSOLUTE] = 16 | WIDE,
              [IR_FLOAT_MINIMUM] = 16 | WIDE,
              [IR_FLOAT_MAXIMUM] = 16 | WIDE,
              [IR_ROUND_DOWN] = 32,
              [IR_ROUND_UP] = 32,
              [IR_ROUND_TO_ZERO] = 32,
              [IR_ROUND_TO_EVEN] = 32,
              [IR_ESTIMATE_RECIPROCAL] = 32,
              [IR_ESTIMATE_SQUARE_ROOT] = 32,
              [IR_ESTIMATE_RECIPROCAL_ROOT] = 32,
              [IR_ESTIMATE_EXP2] = 32,
              [IR_ESTIMATE_LOG2] = 32,
              [IR_ESTIMATE_SINE] = 32,
              [IR_ESTIMATE_COSINE] = 32,
          },
      // The larger sizes are one block message where the address is uniform.
      .memory =
          {
              [IR_SPACE_GLOBAL] = {0x1e | 1 << 8 | 1 << 16},
              [IR_SPACE_CONSTANT] = {0x1e | 1 << 8 | 1 << 16},
              [IR_SPACE_LOCAL] = {0x1e},
              [IR_SPACE_PRIVATE] = {0x1e},
          },
      .calls = {ARGUMENT_REGISTERS, RESULT_REGISTERS},
      .private_memory_size = (LARGEST_SCRATCH_SIZE - LARGEST_SPILL_SIZE) / 8,
  };
  *capabilities = gen9;
  if (!target->has_double) {
    remove_64_bits(capabilities, true);
  }
  if (target->lacks_64_bit_integers) {
    remove_64_bits(capabilities, false);
  }
  if (!gen_has_byte_second_source(target)) {
    capabilities->widths[IR_COMPARE_SIGNED] &= ~8;
    capabilities->widths[IR_COMPARE_UNSIGNED] &= ~8;
  }
  capabilities->local_memory_size = target->local_memory_size;
  capabilities->largest_work_group = target->largest_work_group;
}

struct needs {
  struct machine_demand uniform;
  struct machine_demand lanes;
  uint32_t payload_size;
  uint32_t private_stride;
};

// How the registers are divided at one width.
struct plan {
  uint32_t width;
  uint32_t payload_start; // in registers after r0
  uint32_t payload_end;
  uint32_t uniform_registers;
  bool is_possible;
  bool spills;
};

static uint32_t registers_for(uint32_t dwords) {
  return divide_rounding_up(dwords, GEN_DWORDS_PER_REGISTER);
}

static struct plan plan_for(const struct needs *needs, uint32_t width) {
  struct plan plan = {width, .payload_start = LOCAL_ID_COUNT * (width == 32 ? 2 : 1)};
  plan.payload_end = plan.payload_start + (needs->payload_size / GEN_REGISTER_SIZE);
  int least = MAX(plan.payload_end, registers_for(needs->uniform.least));
  int enough = MAX(least, (int)registers_for(needs->uniform.most));
  int left_by_most = SHARED_REGISTERS - (int)(align_up(needs->lanes.most, 2) * width / 8);
  int left_by_least = SHARED_REGISTERS - (int)(align_up(needs->lanes.least, 2) * width / 8);
  plan.spills = enough > left_by_most;
  plan.is_possible = least <= left_by_least &&
                     needs->private_stride * width <= LARGEST_SCRATCH_SIZE - LARGEST_SPILL_SIZE;
  int wanted = plan.spills ? MIN(enough, MAX(left_by_most, UNIFORM_SHARE))
                           : MIN(enough + UNIFORM_SLACK, left_by_most);
  plan.uniform_registers = MAX(least, MIN(wanted, left_by_least));
  return plan;
}

// The widest that is worth having. Lanes of a divergent loop wait for the slowest, and lanes
// beyond the work-group are idle.
static uint32_t widest_useful(const struct ir_function *function) {
  const uint32_t *size = function->kernel->required_size;
  uint32_t items = size[0] * size[1] * size[2];
  uint32_t width = items == 0 || items > 16 ? 32 : items > 8 ? 16 : 8;
  width = function->kernel->callees.count ? MIN(width, DEFAULT_WIDTH) : width;
  VECTOR_EACH (loop, &function->loops) {
    width = (*loop)->is_divergent ? MIN(width, 16) : width;
  }
  return width;
}

static struct plan choose_plan(const struct ir_function *function, const struct needs *needs,
                               uint32_t required, uint32_t preferred) {
  struct plan plan = plan_for(needs, required    ? required
                                     : preferred ? preferred
                                                 : widest_useful(function));
  while (!required && plan.width > 8 && (!plan.is_possible || (plan.spills && !preferred))) {
    plan = plan_for(needs, plan.width / 2);
  }
  if (!plan.is_possible) {
    context_fail(function->context, function->location,
                 "the arguments and private memory of kernel '%s' do not fit a SIMD%u thread",
                 function->name, plan.width);
  }
  return plan;
}

// Even, so that 64-bit values can fill the file.
static uint32_t lane_limit(uint32_t uniform_registers, uint32_t width) {
  return (SHARED_REGISTERS - uniform_registers) / (width / 8) & ~1U;
}

static bool uses_sub_groups(const struct ir_function *function) {
  bool is_used = ir_uses_sub_groups(function);
  VECTOR_EACH (callee, &function->kernel->callees) {
    is_used |= ir_uses_sub_groups(*callee);
  }
  return is_used;
}

// Fixes the width where results depend on it, and says what a call passes at that width.
static void lower(struct ir_function *function, const struct backend_options *options) {
  struct ir_kernel *kernel = function->kernel;
  uint32_t size = kernel->required_sub_group_size;
  uint32_t thread_width = ir_thread_width(function);
  gen_lower_images(function);
  if (size && size != 8 && size != 16 && size != 32) {
    context_fail(function->context, function->location,
                 "kernel '%s' requires sub-groups of %u, but Gen has 8, 16 and 32", function->name,
                 size);
  }
  if (size && thread_width && size != thread_width) {
    context_fail(function->context, function->location,
                 "kernel '%s' requires sub-groups of %u, but its intrinsics need threads of %u",
                 function->name, size, thread_width);
  }
  uint32_t required = size ? size : thread_width;
  uint32_t width = required ? required : options->simd_width ? options->simd_width : DEFAULT_WIDTH;
  kernel->sub_group_width = required || uses_sub_groups(function) ? width : 0;
  kernel->calls =
      (struct ir_call_capability){ARGUMENT_REGISTERS / (width / 8), RESULT_REGISTERS / (width / 8)};
}

static struct gen_functions list_functions(struct ir_function *kernel) {
  struct gen_functions functions = {.count = kernel->kernel->callees.count + 1};
  functions.items = ARENA_ARRAY(&kernel->context->arena, struct gen_function, functions.count);
  for (uint32_t index = 0; index < functions.count; index++) {
    functions.items[index].source =
        index + 1 < functions.count ? kernel->kernel->callees.items[index] : kernel;
    functions.items[index].code =
        machine_create_function(kernel->context, files, ARRAY_LENGTH(files));
  }
  return functions;
}

static void clobber_what_callees_use(struct gen_function *function, unsigned file) {
  VECTOR_EACH (call, &function->calls) {
    (*call)->clobbered[file] = gen_details_of(*call).callee->unit_counts[file];
  }
}

// A callee that spills needs no more than its `least`, so that is measured with nothing clobbered.
static struct machine_demand measure_demand(struct gen_functions functions, unsigned file) {
  struct machine_demand total = {0};
  VECTOR_EACH (function, &functions) {
    struct machine_demand demand = machine_measure_demand(function->code, file);
    if (function->calls.count) {
      clobber_what_callees_use(function, file);
      demand.most = machine_measure_demand(function->code, file).most;
    }
    function->unit_counts[file] = demand.most;
    total = (struct machine_demand){MAX(total.most, demand.most), MAX(total.least, demand.least)};
  }
  return total;
}

// Another order may end the spills at this width, or allow the next.
static bool lower_demand(struct gen_functions functions, const struct needs *needs,
                         struct plan plan, uint32_t widest) {
  if (!plan.spills && plan.width >= widest) {
    return false;
  }
  uint32_t uniform_registers =
      MIN(MAX(plan.payload_end, registers_for(needs->uniform.most)), plan.uniform_registers);
  uint32_t goals[MACHINE_MOST_FILES] = {
      uniform_registers * GEN_DWORDS_PER_REGISTER,
      lane_limit(uniform_registers, plan.spills ? plan.width : plan.width * 2)};
  bool has_changed = false;
  VECTOR_EACH (function, &functions) {
    has_changed |= machine_lower_demand(function->code, GEN_PER_LANE, goals,
                                        lane_limit(uniform_registers, plan.width));
  }
  return has_changed;
}

static struct machine_allocation allocate_file(struct gen_functions functions, unsigned file,
                                               uint32_t limit,
                                               const struct backend_options *options) {
  struct machine_allocation total = {0};
  VECTOR_EACH (function, &functions) {
    clobber_what_callees_use(function, file);
    struct machine_allocation allocation = machine_allocate(function->code, file, limit, options);
    function->unit_counts[file] = allocation.unit_count;
    function->first_slots[file] = total.slot_count;
    total.unit_count = MAX(total.unit_count, allocation.unit_count);
    total.slot_count += allocation.slot_count;
    total.spill_count += allocation.spill_count;
  }
  return total;
}

// The figures of Intel's own scheduler, for 32-bit operations.
static struct machine_pace pace_of(const struct target *target, uint32_t width) {
  uint16_t passes = width / 8;
  return gen_has_software_scoreboard(target) ? (struct machine_pace){passes, 9 + passes}
                                             : (struct machine_pace){2 * passes, 14};
}

static struct gen_frame allocate(struct gen_functions functions, struct plan plan,
                                 const struct backend_options *options,
                                 struct object_kernel *description) {
  uint32_t uniform_limit = plan.uniform_registers * GEN_DWORDS_PER_REGISTER;
  struct machine_instruction *entry = VECTOR_LAST(&functions).entry;
  for (unsigned index = 0; index < entry->result_count; index++) {
    if (entry->results[index].flags & MACHINE_FIXED) {
      entry->results[index].assigned += plan.payload_start * GEN_DWORDS_PER_REGISTER;
    }
  }
  VECTOR_EACH (function, &functions) {
    function->code->pace = pace_of(options->target, plan.width);
    machine_schedule(function->code,
                     (uint32_t[MACHINE_MOST_FILES]){
                         uniform_limit, lane_limit(plan.uniform_registers, plan.width)});
    context_end_step(function->code->context, "scheduling");
  }
  struct machine_allocation uniform = allocate_file(functions, GEN_UNIFORM, uniform_limit, options);
  uint32_t uniform_registers = MAX(plan.payload_end, registers_for(uniform.unit_count));
  struct machine_allocation lanes =
      allocate_file(functions, GEN_PER_LANE, lane_limit(uniform_registers, plan.width), options);
  description->spill_count = uniform.spill_count + lanes.spill_count;
  struct gen_frame frame = {
      plan.width, .first_lane_register = 1 + uniform_registers, .bank_units = lanes.unit_count,
      .lane_slots_offset = registers_for(uniform.slot_count) * GEN_REGISTER_SIZE,
      .bank_slots = lanes.slot_count};
  frame.private_offset = frame.lane_slots_offset + (lanes.slot_count * 4 * plan.width);
  return frame;
}

static void compile(struct ir_function *function, const struct backend_options *options,
                    struct backend_kernel *kernel) {
  struct context *context = function->context;
  struct object_kernel *description = &kernel->description;
  description->largest_work_group = options->target->largest_work_group;
  description->lane_count = function->kernel->sub_group_width;
  description->zebin = ARENA_NEW(&context->arena, struct zebin_kernel);
  *description->zebin =
      (struct zebin_kernel){GEN_REGISTER_COUNT, LOCAL_ID_COUNT,
                            function->kernel->required_sub_group_size, .has_large_buffers = true};

  struct gen_functions functions = list_functions(function);
  gen_lock_long_local_atomics(functions, description);
  gen_select(options->target, functions, description);
  context_end_step(context, "instruction selection");
  if (options->emits_visa) {
    gen_write_visa(functions, options, kernel);
    return;
  }
  struct needs needs = {measure_demand(functions, GEN_UNIFORM),
                        measure_demand(functions, GEN_PER_LANE), description->payload_size,
                        .private_stride = align_up(function->kernel->private_size, 8)};
  struct plan plan = choose_plan(function, &needs, description->lane_count, options->simd_width);
  bool is_fixed = description->lane_count || options->simd_width;
  if (lower_demand(functions, &needs, plan, is_fixed ? plan.width : widest_useful(function))) {
    needs.uniform = measure_demand(functions, GEN_UNIFORM);
    needs.lanes = measure_demand(functions, GEN_PER_LANE);
    plan = choose_plan(function, &needs, description->lane_count, options->simd_width);
  }
  description->lane_count = plan.width;
  context_end_step(context, "register demand");

  struct gen_emitter emitter = {context, options->target,
                                allocate(functions, plan, options, description), kernel,
                                .validates = options->validates};
  context_end_step(context, "register allocation");
  if (emitter.frame.private_offset > LARGEST_SPILL_SIZE) {
    context_fail(
        context, function->location,
        "kernel '%s' spills %u bytes for each SIMD%u thread, but at most %u can be addressed",
        function->name, emitter.frame.private_offset, plan.width, LARGEST_SPILL_SIZE);
  }
  emitter.frame.private_stride = needs.private_stride;
  description->zebin->scratch_size =
      emitter.frame.private_offset + (needs.private_stride * plan.width);
  VECTOR_EACH (each, &functions) {
    machine_finish_layout(each->code);
    gen_tidy_branches(each->code);
  }
  gen_emit_kernel(&emitter, functions);
  context_end_step(context, "emission");
}

const struct backend_family gen_backend = {
    .code_alignment = 64, .describe = describe, .lower = lower, .compile = compile};
