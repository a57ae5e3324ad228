// The Gen back end: how it chooses a SIMD width, and how it shares out the
// registers. r0 keeps the thread's header, the uniform file follows, then the per-lane file.
#include "backend/gen/capabilities.h"
#include "backend/gen/emit.h"
#include "backend/gen/image.h"
#include "backend/gen/surfaces.h"
#include "backend/gen/visa.h"
#include "backend/optional_passes.h"
#include "ir/lower.h"
#include "isa/gen/occupancy.h"
#include "object/gen7.h"

enum {
  LOCAL_ID_COUNT = 3,
  // Room to start uniform loads early, and to place their aligned payloads without moves.
  UNIFORM_SLACK = 4,
  // What the uniform file may keep when the lanes need the registers too.
  UNIFORM_SHARE = 32,
  DEFAULT_WIDTH = 16, // where the width is needed before register demand is known
};

static const struct machine_file files[] = {
    [GEN_UNIFORM] = {"uniform", MACHINE_LINEAR, .widest_move = GEN_DWORDS_PER_REGISTER},
    [GEN_PER_LANE] = {"per-lane", MACHINE_LINEAR, .widest_move = 2, .is_read_late = true,
                      .reloads_slowly = true},
};

struct needs {
  struct machine_demand uniform;
  struct machine_demand lanes;
  uint32_t payload_size;
  uint32_t private_stride;
  const struct target *target;
  uint32_t uniform_load_count;
  uint32_t local_id_count; // that the kernel reads
};

// How the registers are divided at one width.
struct plan {
  uint32_t width;
  uint32_t payload_start; // in registers after r0
  uint32_t payload_end;
  int shared_registers; // of both files
  uint32_t uniform_registers;
  uint32_t kept_registers;
  int spare_registers;
  bool is_possible;
  bool spills;
};

static uint32_t registers_for(uint32_t dwords) {
  return divide_rounding_up(dwords, GEN_DWORDS_PER_REGISTER);
}

static struct plan plan_for(const struct needs *needs, uint32_t width) {
  struct plan plan = {width, .shared_registers = GEN_TEMPORARY_REGISTER - 1};
  plan.payload_end = needs->payload_size / GEN_REGISTER_SIZE;
  if (gen_is_gen7(needs->target)) {
    plan.shared_registers = GEN7_STAGING_REGISTER - 1;
    plan.payload_end += needs->local_id_count * width / 8;
  } else {
    plan.payload_start = LOCAL_ID_COUNT * (width == 32 ? 2 : 1);
    plan.payload_end += plan.payload_start;
  }
  int least = MAX(plan.payload_end, registers_for(needs->uniform.least));
  int enough = MAX(least, (int)registers_for(needs->uniform.most));
  int left_by_most = plan.shared_registers - (int)(align_up(needs->lanes.most, 2) * width / 8);
  int left_by_least = plan.shared_registers - (int)(align_up(needs->lanes.least, 2) * width / 8);
  plan.spills = enough > left_by_most;
  plan.spare_registers = left_by_most - enough;
  plan.is_possible =
      least <= left_by_least &&
      needs->private_stride * width <= GEN_LARGEST_SCRATCH_SIZE - GEN_LARGEST_SPILL_SIZE;
  int slack = MAX(UNIFORM_SLACK, MIN((int)needs->uniform_load_count, plan.spare_registers / 2));
  int wanted = plan.spills ? MIN(enough, MAX(left_by_most, UNIFORM_SHARE))
                           : MIN(enough + slack, left_by_most);
  plan.uniform_registers = MAX(least, MIN(wanted, left_by_least));
  return plan;
}

// Where local memory limits the threads, twice as many narrower ones hide more latency.
static bool starves(const struct ir_kernel *kernel, const struct target *target, uint32_t items,
                    uint32_t width) {
  struct gen_resources resources = {kernel->local_size, divide_rounding_up(items, width)};
  return items && gen_occupancy(target, resources) < gen_most_threads(target);
}

// The widest that is worth having. Lanes beyond the work-group are idle.
static uint32_t widest_useful(const struct ir_function *function, const struct target *target) {
  const uint32_t *size = function->kernel->required_size;
  uint32_t items = size[0] * size[1] * size[2];
  uint32_t width = items == 0 || items > 16 ? gen_widest_simd(target) : items > 8 ? 16 : 8;
  width = function->kernel->callees.count ? MIN(width, DEFAULT_WIDTH) : width;
  return width > DEFAULT_WIDTH && starves(function->kernel, target, items, width) ? DEFAULT_WIDTH
                                                                                  : width;
}

static struct plan choose_plan(const struct ir_function *function, const struct needs *needs,
                               uint32_t required, uint32_t preferred) {
  struct plan plan = plan_for(needs, required    ? required
                                     : preferred ? preferred
                                                 : widest_useful(function, needs->target));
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

// The uniform file then starts after the local ids.
static void keep_local_ids(struct plan *plan, struct gen_function *kernel) {
  uint32_t kept = plan->payload_start;
  if (kept && plan->spare_registers >= 2 * (int)kept + UNIFORM_SLACK &&
      gen_keep_local_ids(kernel)) {
    plan->kept_registers = kept;
    plan->shared_registers -= (int)kept;
    plan->payload_start = 0;
    plan->payload_end -= kept;
  }
}

// Even, so that 64-bit values can fill the file.
static uint32_t lane_limit(struct plan plan, uint32_t uniform_registers) {
  return (plan.shared_registers - uniform_registers) / (plan.width / 8) & ~1U;
}

static bool uses_sub_groups(const struct ir_function *function) {
  bool is_used = ir_uses_sub_groups(function);
  VECTOR_EACH (callee, &function->kernel->callees) {
    is_used |= ir_uses_sub_groups(*callee);
  }
  return is_used;
}

static uint32_t preferred_width(const struct backend_options *options) {
  return MIN(options->simd_width, gen_widest_simd(options->target));
}

// Fixes the width where results depend on it, and says what a call passes at that width.
static void lower(struct ir_function *function, const struct backend_options *options) {
  struct ir_kernel *kernel = function->kernel;
  uint32_t size = kernel->required_sub_group_size;
  uint32_t thread_width = ir_thread_width(function);
  bool is_gen7 = gen_is_gen7(options->target);
  gen_lower_images(function, options->target);
  gen_lower_to_surfaces(function, options);
  if (options->emits_visa) {
    gen_visa_copy_tables(function);
  }
  if (size && (size < 8 || size > gen_widest_simd(options->target) || !is_power_of_two(size))) {
    context_fail(function->context, function->location,
                 "kernel '%s' requires sub-groups of %u, but %s", function->name, size,
                 is_gen7 ? "Gen7 has 8 and 16" : "Gen has 8, 16 and 32");
  }
  if (size && thread_width && size != thread_width) {
    context_fail(function->context, function->location,
                 "kernel '%s' requires sub-groups of %u, but its intrinsics need threads of %u",
                 function->name, size, thread_width);
  }
  uint32_t required = size ? size : thread_width;
  uint32_t width = required              ? required
                   : options->simd_width ? preferred_width(options)
                                         : DEFAULT_WIDTH;
  kernel->sub_group_width = required || uses_sub_groups(function) ? width : 0;
  kernel->calls = (struct ir_call_capability){GEN_ARGUMENT_REGISTERS / (width / 8),
                                              GEN_RESULT_REGISTERS / (width / 8)};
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
    VECTOR_EACH (call, &function->calls) {
      (*call)->clobbered[file] = file == GEN_UNIFORM ? GEN_RETURN_ADDRESS_SIZE : 0;
    }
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
      lane_limit(plan, uniform_registers) / (plan.spills ? 1 : 2) & ~1U};
  bool has_changed = false;
  VECTOR_EACH (function, &functions) {
    has_changed |= machine_lower_demand(function->code, GEN_PER_LANE, goals,
                                        lane_limit(plan, uniform_registers));
  }
  return has_changed;
}

static uint32_t private_stride_of(const struct ir_function *kernel) {
  return align_up(kernel->kernel->private_size, 8);
}

static struct plan make_plan(struct gen_functions functions, const struct backend_options *options,
                             const struct object_kernel *description) {
  const struct gen_function *kernel = &VECTOR_LAST(&functions);
  struct needs needs = {measure_demand(functions, GEN_UNIFORM),
                        measure_demand(functions, GEN_PER_LANE),
                        description->payload_size,
                        .private_stride = private_stride_of(kernel->source),
                        .target = options->target,
                        .uniform_load_count = kernel->uniform_load_count,
                        .local_id_count = __builtin_popcount(gen_details_of(kernel->entry).number)};
  struct plan plan =
      choose_plan(kernel->source, &needs, description->lane_count, preferred_width(options));
  bool is_fixed = description->lane_count || options->simd_width;
  if (PASS_IS_ON(options->disabled_passes, lower_demand) &&
      lower_demand(functions, &needs, plan,
                   is_fixed ? plan.width : widest_useful(kernel->source, options->target))) {
    needs.uniform = measure_demand(functions, GEN_UNIFORM);
    needs.lanes = measure_demand(functions, GEN_PER_LANE);
    plan = choose_plan(kernel->source, &needs, description->lane_count, preferred_width(options));
  }
  return plan;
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
    if (PASS_IS_ON(options->disabled_passes, schedule)) {
      machine_schedule(
          function->code,
          (uint32_t[MACHINE_MOST_FILES]){uniform_limit, lane_limit(plan, plan.uniform_registers)});
    }
    context_end_step(function->code->context, "scheduling");
  }
  struct machine_allocation uniform = allocate_file(functions, GEN_UNIFORM, uniform_limit, options);
  uint32_t uniform_registers = MAX(plan.payload_end, registers_for(uniform.unit_count));
  struct machine_allocation lanes =
      allocate_file(functions, GEN_PER_LANE, lane_limit(plan, uniform_registers), options);
  description->spill_count = uniform.spill_count + lanes.spill_count;
  struct gen_frame frame = {plan.width,
                            plan.kept_registers,
                            .first_lane_register = 1 + plan.kept_registers + uniform_registers,
                            .bank_units = lanes.unit_count,
                            .lane_slots_offset =
                                registers_for(uniform.slot_count) * GEN_REGISTER_SIZE,
                            .bank_slots = lanes.slot_count};
  frame.private_offset = frame.lane_slots_offset + (lanes.slot_count * 4 * plan.width);
  return frame;
}

// Private memory follows the spill slots.
static void lay_out_scratch(const struct ir_function *kernel, struct gen_frame *frame,
                            struct object_kernel *description) {
  if (frame->private_offset > GEN_LARGEST_SPILL_SIZE) {
    context_fail(
        kernel->context, kernel->location,
        "kernel '%s' spills %u bytes for each SIMD%u thread, but at most %u can be addressed",
        kernel->name, frame->private_offset, frame->width, GEN_LARGEST_SPILL_SIZE);
  }
  frame->private_stride = private_stride_of(kernel);
  description->zebin->scratch_size = frame->private_offset + (frame->private_stride * frame->width);
}

// The local ids follow the fields. Slots go to the stack if the scratch space cannot hold them all.
static void lay_out_gen7(const struct target *target, struct gen_frame *frame, unsigned dimensions,
                         struct object_kernel *description, struct arena *arena) {
  enum { STACK_ALIGNMENT = 64 };
  struct zebin_kernel *zebin = description->zebin;
  zebin->local_id_count = 0;
  frame->local_ids_offset = description->payload_size;
  for (; dimensions; dimensions &= dimensions - 1) {
    VECTOR_PUSH(arena, &zebin->thread_fields,
                (struct zebin_thread_field){ZEBIN_THREAD_LOCAL_ID_X + __builtin_ctz(dimensions),
                                            description->payload_size});
    description->payload_size += 4 * frame->width;
  }
  frame->spills_to_stack = frame->private_offset > object_gen7_largest_scratch(target);
  zebin->scratch_size = frame->spills_to_stack ? 0 : frame->private_offset;
  frame->private_offset -= zebin->scratch_size;
  frame->stack_size = zebin->private_size =
      align_up(frame->private_offset + (frame->private_stride * frame->width), STACK_ALIGNMENT);
  if (frame->stack_size) {
    // Nothing reads it, so it may lie in either file.
    VECTOR_PUSH(
        arena, &description->fields,
        (struct object_field){OBJECT_FIELD_PRIVATE_BASE, description->payload_size, .size = 4});
    description->payload_size += GEN_REGISTER_SIZE;
  }
}

static void compile(struct ir_function *function, const struct backend_options *options,
                    struct backend_kernel *kernel) {
  struct context *context = function->context;
  struct object_kernel *description = &kernel->description;
  description->largest_work_group = options->target->largest_work_group;
  description->lane_count = function->kernel->sub_group_width;
  description->zebin = ARENA_NEW(&context->arena, struct zebin_kernel);
  *description->zebin = (struct zebin_kernel){
      GEN_REGISTER_COUNT, LOCAL_ID_COUNT, function->kernel->required_sub_group_size,
      .has_large_buffers = !gen_binds_buffers(options, function)};

  struct gen_functions functions = list_functions(function);
  gen_lock_long_local_atomics(functions, description);
  gen_select(options, functions, description);
  context_end_step(context, "instruction selection");
  if (options->emits_visa) {
    gen_write_visa(functions, options, kernel);
    return;
  }
  unsigned dimensions = gen_details_of(VECTOR_LAST(&functions).entry).number;
  struct plan plan = make_plan(functions, options, description);
  description->lane_count = plan.width;
  if (PASS_IS_ON(options->disabled_passes, keep_local_ids)) {
    keep_local_ids(&plan, &VECTOR_LAST(&functions));
  }
  context_end_step(context, "register demand");

  struct gen_emitter emitter = {context, options->target,
                                allocate(functions, plan, options, description), kernel,
                                .validates = options->validates};
  context_end_step(context, "register allocation");
  lay_out_scratch(function, &emitter.frame, description);
  if (gen_is_gen7(options->target)) {
    lay_out_gen7(options->target, &emitter.frame, dimensions, description, &context->arena);
  }
  VECTOR_EACH (each, &functions) {
    machine_finish_layout(each->code);
    gen_tidy_branches(each->code);
  }
  gen_emit_kernel(&emitter, functions);
  context_end_step(context, "emission");
}

const struct backend_family gen_backend = {
    .code_alignment = 64, .describe = gen_describe, .lower = lower, .compile = compile};
