// Flags the loads that no write of the launch can precede. Without synchronisation only this
// work-item's own writes count, and those of others that a barrier puts before it; both lie on a
// path to the load. After an atomic or a fence, any write may come first.
#include "ir/opt_alias.h"
#include "ir/opt_passes.h"

// A set of these says what has happened. Each restricted argument has a bit, as far as they go.
enum { SYNCHRONIZED = 1, UNRESTRICTED = 2, FIRST_ARGUMENT_BIT = 2, ARGUMENT_BITS = 62 };

#define ALL_MEMORY (~(uint64_t)SYNCHRONIZED)

static uint64_t memory_of(const struct ir_origins *origins, const struct ir_value *access) {
  uint32_t origin = ir_origin_of(origins, ir_operand(access, 0));
  if (access->attributes.space != IR_SPACE_GLOBAL || origin < IR_FIRST_ORIGIN) {
    return ALL_MEMORY;
  }
  const struct ir_kernel *kernel = origins->function->kernel;
  uint32_t index = origin - IR_FIRST_ORIGIN;
  return kernel && index < kernel->arguments.count && kernel->arguments.items[index].is_restrict
             ? UINT64_C(1) << (FIRST_ARGUMENT_BIT + index % ARGUMENT_BITS)
             : UNRESTRICTED;
}

static uint64_t events_of(const struct ir_origins *origins, const struct ir_value *value) {
  if (!(ir_changed_spaces(value) >> IR_SPACE_GLOBAL & 1)) {
    return 0;
  }
  switch (value->opcode) {
  case IR_BARRIER:
    return 0;
  case IR_LOAD:
  case IR_FENCE:
    return SYNCHRONIZED;
  case IR_STORE:
  case IR_BLOCK_WRITE:
    return memory_of(origins, value) | (value->flags & IR_VOLATILE ? SYNCHRONIZED : 0);
  case IR_ATOMIC:
    return memory_of(origins, value) | SYNCHRONIZED;
  default:
    return ALL_MEMORY | SYNCHRONIZED;
  }
}

// Gives each outermost loop's events to its header, and returns those of the whole function.
static uint64_t gather_events(const struct ir_origins *origins, uint64_t *events) {
  uint64_t all = 0;
  uint32_t header = 0;
  IR_EACH_BLOCK (block, origins->function) {
    header = ir_is_loop_header(block) && !block->loop->parent ? block->index : header;
    IR_EACH_INSTRUCTION (value, block) {
      uint64_t own = events_of(origins, value);
      all |= own;
      events[header] |= block->loop ? own : 0;
    }
  }
  return all;
}

bool ir_mark_invariant_loads(struct ir_function *function) {
  struct ir_origins origins = ir_trace_origins(function, ir_memory_origin);
  // By block, up to its end. Anything may have happened before a call.
  uint64_t *events = ARENA_ARRAY(&function->context->scratch, uint64_t, function->blocks.count);
  events[0] = function->kernel ? 0 : ALL_MEMORY;
  uint64_t all = gather_events(&origins, events);
  bool has_changed = false;
  IR_EACH_BLOCK (block, function) {
    uint64_t *past = &events[block->index];
    VECTOR_EACH (predecessor, &block->predecessors) {
      *past |= events[(*predecessor)->index];
    }
    IR_EACH_INSTRUCTION (value, block) {
      *past |= events_of(&origins, value);
      *past |= *past & SYNCHRONIZED ? all : 0;
      if (value->opcode != IR_LOAD || !ir_is_plain_access(value)) {
        continue;
      }
      enum ir_space space = value->attributes.space;
      if (space == IR_SPACE_CONSTANT ||
          (space == IR_SPACE_GLOBAL && !(*past & memory_of(&origins, value)))) {
        value->flags |= IR_INVARIANT;
        has_changed = true;
      }
    }
  }
  return has_changed;
}
