// Decides which of a kernel's calls stay calls. A call costs far more than its jump: arguments are
// no longer known to be constant or uniform, and arrays passed to it stay in memory. So everything
// but `noinline` functions is inlined first, which also shows what constant arguments leave of it.
// Only if that comes out huge does it start again, and keep apart the functions that cause it.
#include "ir/capabilities.h"
#include "ir/opt_alias.h"
#include "ir/opt_inline.h"
#include "ir/optimize.h"
#include "ir/pass.h"

// All in instructions.
enum {
  HUGE_KERNEL = 100000,
  LARGEST_FUNCTION = 4000000,
  SMALLEST_CALLEE = 200,
  LEAST_SAVING = 10000,
};

// Counts of calls and sizes stop here, so that their products fit.
#define COUNTLESS (UINT64_C(1) << 31)

// Anything else involves the whole thread or work-group, or a resource that the kernel binds.
static bool works_in_callee(const struct ir_value *value) {
  switch (value->opcode) {
  case IR_OBJECT_ADDRESS:
    return value->attributes.object->space != IR_SPACE_LOCAL;
  case IR_CALL:
    return !value->attributes.callee->must_inline;
  case IR_PARAMETER:
  case IR_LOAD:
  case IR_STORE:
  case IR_ATOMIC:
  case IR_FENCE:
  case IR_CAST_SPACE:
  case IR_EXTRACT:
  case IR_PHI:
    return true;
  default:
    return (value->opcode >= IR_LOCAL_ID && value->opcode <= IR_WORK_DIMENSIONS) ||
           (value->opcode >= IR_ADD && value->opcode <= IR_ESTIMATE_COSINE) ||
           ir_has_property(value, IR_TERMINATOR);
  }
}

void ir_summarize_function(struct ir_function *function) {
  // Even a function that stores nothing may pass values through its frame.
  unsigned changed = 1 << IR_SPACE_PRIVATE;
  function->must_inline = false;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      changed |= ir_changed_spaces(value);
      function->must_inline |= !works_in_callee(value);
    }
  }
  function->preserved_spaces = ~changed;
}

void ir_count_calls(const struct ir_function *function, uint64_t weight, uint64_t *calls) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_CALL) {
        uint64_t *count = &calls[value->attributes.callee->index];
        *count = MIN(*count + weight, COUNTLESS);
      }
    }
  }
}

static bool should_inline(const struct ir_inlining_policy *policy,
                          const struct ir_function *callee) {
  if (callee->must_inline || !callee->module->capabilities->calls.parameter_count) {
    return true;
  }
  return !callee->is_noinline && !(policy->stays_apart && policy->stays_apart[callee->index]);
}

// From the leaves up, so that a function is judged by what it comes to without those kept apart.
static void choose_callees(struct arena *scratch, const struct ir_function *kernel,
                           struct ir_inlining_policy *policy) {
  struct ir_function *const *functions = kernel->module->functions.items;
  uint64_t *calls = ARENA_ARRAY(scratch, uint64_t, kernel->index);
  ir_count_calls(kernel, 1, calls);
  for (uint32_t index = kernel->index; index-- > 0;) {
    if (calls[index]) {
      ir_count_calls(functions[index], should_inline(policy, functions[index]) ? calls[index] : 1,
                     calls);
    }
  }
  uint64_t *sizes = ARENA_ARRAY(scratch, uint64_t, kernel->index);
  bool *stays_apart = ARENA_ARRAY(scratch, bool, kernel->index);
  policy->stays_apart = stays_apart;
  for (uint32_t index = 0; index < kernel->index; index++) {
    if (!calls[index]) {
      continue;
    }
    IR_EACH_BLOCK (block, functions[index]) {
      IR_EACH_INSTRUCTION (value, block) {
        bool is_inlined =
            value->opcode == IR_CALL && should_inline(policy, value->attributes.callee);
        sizes[index] = MIN(sizes[index] + (is_inlined ? sizes[value->attributes.callee->index] : 1),
                           COUNTLESS);
      }
    }
    stays_apart[index] =
        sizes[index] >= SMALLEST_CALLEE && (calls[index] - 1) * sizes[index] >= LEAST_SAVING;
  }
}

static bool try_to_copy(struct ir_function *copy, const struct ir_function *source,
                        const struct ir_inlining_policy *policy) {
  struct arena_mark mark = arena_mark(&copy->context->scratch);
  struct arena_mark kept = arena_mark(&copy->context->arena);
  copy->awaits_lowering = true;
  bool fits = ir_inline_calls(copy, source, policy);
  copy->awaits_lowering = false;
  if (fits) {
    ir_finish_pass(copy, "ir_inline_calls", mark);
  } else {
    arena_rewind(&copy->context->scratch, mark);
    arena_rewind(&copy->context->arena, kept);
    ir_clear_function(copy);
  }
  return fits;
}

static void copy_or_fail(struct ir_function *copy, const struct ir_function *source,
                         const struct ir_inlining_policy *policy) {
  if (!try_to_copy(copy, source, policy)) {
    context_fail(copy->context, source->location,
                 "'%s' is too large: it has over %d instructions with its calls inlined",
                 source->name, LARGEST_FUNCTION);
  }
}

static struct ir_function *create_copy(struct context *context, const struct ir_function *source) {
  struct ir_function *copy = ir_create_function(context, source->module, source->name);
  copy->location = source->location;
  copy->index = source->index;
  copy->preserved_spaces = source->preserved_spaces;
  return copy;
}

// `copies` is by index; those made here are still empty.
static void redirect_calls(struct ir_function *function, struct ir_function **copies) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_CALL) {
        struct ir_function **copy = &copies[value->attributes.callee->index];
        *copy = *copy ? *copy : create_copy(function->context, value->attributes.callee);
        value->attributes.callee = *copy;
      }
    }
  }
}

static void copy_callees(struct ir_function *kernel, const struct ir_inlining_policy *policy) {
  struct context *context = kernel->context;
  struct ir_function **copies = ARENA_ARRAY(&context->scratch, struct ir_function *, kernel->index);
  redirect_calls(kernel, copies);
  for (uint32_t index = kernel->index; index-- > 0;) {
    if (copies[index]) {
      copy_or_fail(copies[index], kernel->module->functions.items[index], policy);
      redirect_calls(copies[index], copies);
    }
  }
  for (uint32_t index = 0; index < kernel->index; index++) {
    if (copies[index]) {
      VECTOR_PUSH(&context->arena, &kernel->kernel->callees, copies[index]);
    }
  }
}

struct ir_function *ir_instantiate_kernel(struct context *context,
                                          const struct ir_function *kernel) {
  struct arena_mark mark = arena_mark(&context->scratch);
  struct ir_function *copy = create_copy(context, kernel);
  copy->kernel = arena_copy(&context->arena, kernel->kernel, sizeof *kernel->kernel);
  copy->kernel->calls = kernel->module->capabilities->calls;
  struct ir_inlining_policy policy = {.takes = should_inline, .budget = HUGE_KERNEL};
  bool is_copied = copy->kernel->calls.parameter_count && try_to_copy(copy, kernel, &policy);
  policy.budget = LARGEST_FUNCTION;
  if (!is_copied) {
    choose_callees(&context->scratch, kernel, &policy);
    copy_or_fail(copy, kernel, &policy);
  }
  copy_callees(copy, &policy);
  arena_rewind(&context->scratch, mark);
  context_end_step(context, "ir_instantiate_kernel");
  return copy;
}
