// Flags the loads that no write of the launch can precede. Without synchronisation only this
// work-item's own writes count, and those of others that a barrier puts before it; both stand
// earlier in the blocks' order, or in the same loop. After an atomic or a fence any write may.
#include "ir/opt_alias.h"
#include "ir/opt_passes.h"

#define NEVER UINT32_MAX

// Each is the time of the first such event.
struct writes {
  uint32_t *to_argument;
  uint32_t to_anything;
  uint32_t to_unrestricted; // an object, or an argument that may share its buffer
  uint32_t untraced;
  uint32_t synchronization;
};

struct timed_load {
  struct ir_value *load;
  uint32_t time;
};

// The index of the argument that an access goes through, or else a number above them all.
static uint32_t argument_of(const struct ir_origins *origins, const struct ir_value *access) {
  return ir_origin_of(origins, ir_operand(access, 0)) - IR_FIRST_ORIGIN;
}

static bool is_traced(const struct ir_origins *origins, const struct ir_value *access) {
  return access->opcode != IR_CALL && access->attributes.space == IR_SPACE_GLOBAL &&
         ir_origin_of(origins, ir_operand(access, 0)) >= IR_FIRST_ORIGIN;
}

static bool is_restricted(const struct ir_kernel *kernel, uint32_t argument) {
  return kernel && argument < kernel->arguments.count &&
         kernel->arguments.items[argument].is_restrict;
}

static void note(uint32_t *first, uint32_t time) {
  *first = MIN(*first, time);
}

static void note_effect(struct writes *writes, const struct ir_origins *origins,
                        const struct ir_value *value, uint32_t time) {
  const struct ir_kernel *kernel = origins->function->kernel;
  if (!(ir_changed_spaces(value) >> IR_SPACE_GLOBAL & 1) || value->opcode == IR_BARRIER) {
    return;
  }
  bool is_known = ir_is_access(value) || value->opcode == IR_BLOCK_WRITE;
  if (!is_known || value->flags & IR_VOLATILE) {
    note(&writes->synchronization, time);
  }
  if (value->opcode == IR_FENCE || value->opcode == IR_LOAD) {
    return;
  }
  note(&writes->to_anything, time);
  if ((!is_known && value->opcode != IR_ATOMIC) || !is_traced(origins, value)) {
    note(&writes->untraced, time);
  } else if (is_restricted(kernel, argument_of(origins, value))) {
    note(&writes->to_argument[argument_of(origins, value)], time);
  } else {
    note(&writes->to_unrestricted, time);
  }
}

static uint32_t first_write_for(const struct writes *writes, const struct ir_origins *origins,
                                const struct ir_value *load) {
  if (!is_traced(origins, load)) {
    return writes->to_anything;
  }
  uint32_t argument = argument_of(origins, load);
  return MIN(writes->untraced, is_restricted(origins->function->kernel, argument)
                                   ? writes->to_argument[argument]
                                   : writes->to_unrestricted);
}

bool ir_mark_invariant_loads(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct ir_origins origins = ir_trace_origins(function, ir_memory_origin);
  size_t size = function->kernel ? function->kernel->arguments.count * sizeof(uint32_t) : 0;
  struct writes writes = {.to_argument = memset(arena_allocate(scratch, size), UINT8_MAX, size),
                          .to_anything = NEVER,
                          .to_unrestricted = NEVER,
                          .untraced = NEVER,
                          .synchronization = NEVER};
  VECTOR(struct timed_load) loads = {0};
  // Time stands still within a loop.
  uint32_t time = 0;
  IR_EACH_BLOCK (block, function) {
    time += ir_is_loop_header(block) && !block->loop->parent;
    IR_EACH_INSTRUCTION (value, block) {
      time += !block->loop;
      if (value->opcode == IR_LOAD && ir_is_plain_access(value)) {
        VECTOR_PUSH(scratch, &loads, (struct timed_load){value, time});
      } else {
        note_effect(&writes, &origins, value, time);
      }
    }
  }
  bool has_changed = false;
  VECTOR_EACH (timed, &loads) {
    enum ir_space space = timed->load->attributes.space;
    uint32_t latest = writes.synchronization <= timed->time ? time : timed->time;
    if (space == IR_SPACE_CONSTANT || (space == IR_SPACE_GLOBAL && function->kernel &&
                                       first_write_for(&writes, &origins, timed->load) > latest)) {
      timed->load->flags |= IR_INVARIANT;
      has_changed = true;
    }
  }
  return has_changed;
}
