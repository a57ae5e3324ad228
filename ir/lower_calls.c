// Gives calls the form that selectors take. A function's inputs are the parameters that it uses and
// the work-item values that it reads. Inputs and results are cut into dwords; those beyond the
// target's counts go through the start of the callee's frame. There is no recursion, so each frame
// has a fixed place in the kernel's private memory, above the frames of all that it calls.
#include "ir/lower.h"
#include "ir/lower_expand.h"

enum { DWORD_SIZE = 4, FRAME_ALIGNMENT = 16 };

struct interface {
  ir_value_vector inputs;        // each as the callee read it
  const struct ir_value *result; // one of its returns as it first was, if it has any
  uint32_t frame_start;
  uint32_t frame_end;
};

struct convention {
  struct ir_function *kernel;
  struct arena *scratch;
  struct map interfaces; // by a callee's index
};

// Takes or gives dwords in order: first the registers, then memory.
struct channel {
  struct ir_builder builder;
  uint32_t register_count;
  uint32_t address;
  uint32_t count;
  ir_value_vector registers; // given so far
  struct ir_value *call;     // whose results are taken; NULL for parameters
};

static struct ir_attributes next_in_memory(const struct channel *channel) {
  return (struct ir_attributes){.offset = DWORD_SIZE * (channel->count - channel->register_count),
                                .alignment = DWORD_SIZE,
                                .space = IR_SPACE_PRIVATE};
}

static void give_dword(struct channel *channel, struct ir_value *dword) {
  struct ir_builder *builder = &channel->builder;
  if (channel->count < channel->register_count) {
    VECTOR_PUSH(&builder->function->context->scratch, &channel->registers, dword);
  } else {
    ir_insert(builder, &(struct ir_value){.opcode = IR_STORE,
                                          .attributes = next_in_memory(channel),
                                          IR_OPERANDS(INTEGER(32, channel->address), dword)});
  }
  channel->count++;
}

static void give(struct channel *channel, struct ir_value *value) {
  struct ir_builder *builder = &channel->builder;
  give_dword(channel, ir_resize(builder, IR_ZERO_EXTEND, 32, value));
  if (value->bits == 64) {
    give_dword(channel, HIGH(value));
  }
}

static struct ir_value *take_dword(struct channel *channel) {
  struct ir_builder *builder = &channel->builder;
  struct ir_value *source = channel->call;
  struct ir_value model = {.opcode = source ? IR_EXTRACT : IR_PARAMETER,
                           .bits = 32,
                           .attributes.index = channel->count,
                           .operands = &source,
                           .operand_count = source != NULL};
  if (channel->count >= channel->register_count) {
    source = INTEGER(32, channel->address);
    model.opcode = IR_LOAD;
    model.attributes = next_in_memory(channel);
    model.operand_count = 1;
  }
  channel->count++;
  return ir_insert(builder, &model);
}

static struct ir_value *take(struct channel *channel, unsigned bits) {
  struct ir_builder *builder = &channel->builder;
  struct ir_value *low = take_dword(channel);
  if (bits == 64) {
    return PACK(low, take_dword(channel));
  }
  return bits == 1 ? COMPARE(UNSIGNED, IR_NOT_EQUAL, low, INTEGER(32, 0))
                   : ir_resize(builder, IR_ZERO_EXTEND, bits, low);
}

// Replaces a call or a return by one whose operands are the registers given.
static struct ir_value *send(struct channel *channel, struct ir_value *old) {
  struct ir_value model = *old;
  model.operands = channel->registers.items;
  model.operand_count = channel->registers.count;
  return ir_insert(&channel->builder, &model);
}

// Gives the call's results, by their old indices.
static struct ir_value **lower_call(const struct convention *convention,
                                    struct ir_function *function, struct ir_value *call,
                                    const struct interface *interface) {
  const struct ir_call_capability *counts = &convention->kernel->kernel->calls;
  struct channel inputs = {.builder = ir_builder_before(function, call),
                           .register_count = counts->parameter_count,
                           .address = interface->frame_start};
  VECTOR_EACH (input, &interface->inputs) {
    give(&inputs, (*input)->opcode == IR_PARAMETER ? ir_operand(call, (*input)->attributes.index)
                                                   : ir_build(&inputs.builder, *input));
  }
  struct channel outputs = {.builder = inputs.builder,
                            .register_count = counts->result_count,
                            .address = interface->frame_start,
                            .call = send(&inputs, call)};
  uint32_t count = interface->result ? interface->result->operand_count : 0;
  struct ir_value **results = ARENA_ARRAY(convention->scratch, struct ir_value *, count);
  for (uint32_t index = 0; index < count; index++) {
    results[index] = take(&outputs, interface->result->operands[index]->bits);
  }
  ir_remove(call);
  return count ? results : NULL;
}

// Gives the end of the highest frame among the callees.
static uint32_t lower_calls_in(const struct convention *convention, struct ir_function *function) {
  struct map results = {.arena = convention->scratch};
  uint32_t end = 0;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_CALL) {
        const struct interface *interface =
            map_get(&convention->interfaces, value->attributes.callee->index);
        end = MAX(end, interface->frame_end);
        struct ir_value **taken = lower_call(convention, function, value, interface);
        if (taken) {
          map_put(&results, value->id, taken);
        }
      } else if (value->opcode == IR_EXTRACT && ir_operand(value, 0)->opcode == IR_CALL) {
        struct ir_value **taken = map_get(&results, ir_operand(value, 0)->id);
        ir_replace(value,
                   taken ? taken[value->attributes.index] : ir_undefined(function, value->bits));
      }
    }
  }
  return end;
}

static bool is_input(const struct ir_value *value) {
  return value->opcode == IR_PARAMETER ||
         (value->opcode >= IR_LOCAL_ID && value->opcode <= IR_WORK_DIMENSIONS);
}

// Each of these two gives the number of dwords that go through memory.
static uint32_t lower_inputs(const struct convention *convention, struct ir_function *function,
                             struct interface *interface) {
  ir_value_vector reads = {0};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (is_input(value)) {
        VECTOR_PUSH(convention->scratch, &reads, value);
        ir_remove(value);
      }
    }
  }
  struct channel channel = {.builder =
                                ir_builder_before(function, function->blocks.items[0]->first),
                            .register_count = convention->kernel->kernel->calls.parameter_count,
                            .address = interface->frame_start};
  struct map taken = {.arena = convention->scratch};
  VECTOR_EACH (read, &reads) {
    uint64_t key = (uint64_t)(*read)->attributes.index << 8 | (*read)->opcode;
    if (!map_get(&taken, key)) {
      map_put(&taken, key, take(&channel, (*read)->bits));
      VECTOR_PUSH(convention->scratch, &interface->inputs, *read);
    }
    (*read)->replacement = map_get(&taken, key);
  }
  function->parameter_count = MIN(channel.count, channel.register_count);
  return channel.count - function->parameter_count;
}

static uint32_t lower_returns(const struct convention *convention, struct ir_function *function,
                              struct interface *interface) {
  uint32_t count = 0;
  IR_EACH_BLOCK (block, function) {
    struct ir_value *old = block->last;
    if (old->opcode != IR_RETURN) {
      continue;
    }
    struct channel channel = {.builder = ir_builder_before(function, old),
                              .register_count = convention->kernel->kernel->calls.result_count,
                              .address = interface->frame_start};
    for (uint32_t index = 0; index < old->operand_count; index++) {
      give(&channel, ir_operand(old, index));
    }
    function->result_count = send(&channel, old)->operand_count;
    count = channel.count - function->result_count;
    interface->result = old;
    ir_remove(old);
  }
  return count;
}

void ir_lower_calls(struct ir_function *kernel) {
  if (!kernel->kernel->callees.count) {
    return;
  }
  struct arena *scratch = &kernel->context->scratch;
  struct convention convention = {
      .kernel = kernel, .scratch = scratch, .interfaces.arena = scratch};
  VECTOR_EACH (callee, &kernel->kernel->callees) {
    struct interface *interface = ARENA_NEW(scratch, struct interface);
    interface->frame_start = align_up(lower_calls_in(&convention, *callee), FRAME_ALIGNMENT);
    uint32_t inputs = lower_inputs(&convention, *callee, interface);
    uint32_t results = lower_returns(&convention, *callee, interface);
    interface->frame_end =
        ir_place_frame(*callee, interface->frame_start + DWORD_SIZE * MAX(inputs, results));
    map_put(&convention.interfaces, (*callee)->index, interface);
  }
  kernel->kernel->private_size = lower_calls_in(&convention, kernel);
}
