// What holds for a kernel as a whole: its work-group size, its thread width, and where its local
// and private objects lie. Only objects that the code still names take room.
#include "ir/lower_expand.h"
#include "ir/signature.h"

#include <inttypes.h>
#include <stdlib.h>

// The width that docs/intrinsics.md gives a kernel that asks for none.
enum { DEFAULT_THREAD_WIDTH = 16 };

struct placement {
  const struct ir_object *object;
  uint64_t address;
};

static void check_work_group(const struct ir_function *function) {
  const uint32_t *size = function->kernel->required_size;
  uint32_t largest = function->module->capabilities->largest_work_group;
  if ((double)size[0] * size[1] * size[2] > largest) {
    context_fail(function->context, function->location,
                 "kernel '%s' requires work-groups of %u x %u x %u work-items, but the target "
                 "allows %u in all",
                 function->name, size[0], size[1], size[2], largest);
  }
}

static void set_thread_width(struct ir_function *function, const ir_value_vector *requests,
                             const ir_value_vector *users) {
  uint32_t width = users->count ? DEFAULT_THREAD_WIDTH : 0;
  VECTOR_EACH (request, requests) {
    const struct ir_value *first = requests->items[0];
    width = (*request)->attributes.index;
    if (width != first->attributes.index) {
      context_fail(function->context, (*request)->location,
                   "kernel '%s' asks for two thread widths: SIMD%u here, and SIMD%u at line %u",
                   function->name, width, first->attributes.index, first->location.line);
    }
    ir_remove(*request);
  }
  VECTOR_EACH (user, users) {
    (*user)->attributes.cluster = width;
  }
  function->kernel->thread_width = width;
}

// The strictest alignment first, so that little is lost to padding.
static int compare_placements(const void *left, const void *right) {
  const struct ir_object *first = (*(struct placement *const *)left)->object;
  const struct ir_object *second = (*(struct placement *const *)right)->object;
  if (first->alignment != second->alignment) {
    return first->alignment > second->alignment ? -1 : 1;
  }
  return first->index < second->index ? -1 : first->index > second->index;
}

static uint64_t add_saturating(uint64_t left, uint64_t right) {
  return left + MIN(right, UINT64_MAX - left);
}

// Returns the bytes taken.
static uint32_t place_objects(struct ir_function *function, enum ir_space space,
                              const ir_value_vector *addresses, uint32_t limit) {
  struct arena *scratch = &function->context->scratch;
  struct map by_index = {.arena = scratch};
  VECTOR(struct placement *) placements = {0};
  VECTOR_EACH (address, addresses) {
    const struct ir_object *object = (*address)->attributes.object;
    if (!map_get(&by_index, object->index)) {
      VECTOR_PUSH(scratch, &placements, ARENA_NEW(scratch, struct placement));
      VECTOR_LAST(&placements)->object = object;
      map_put(&by_index, object->index, VECTOR_LAST(&placements));
    }
  }
  if (placements.count == 0) {
    return 0;
  }
  qsort(placements.items, placements.count, sizeof *placements.items, compare_placements);
  uint64_t end = 0;
  const struct ir_object *largest = placements.items[0]->object;
  VECTOR_EACH (placement, &placements) {
    const struct ir_object *object = (*placement)->object;
    (*placement)->address = add_saturating(end, -end & (MAX(object->alignment, 1) - 1));
    end = add_saturating((*placement)->address, object->size);
    largest = object->size > largest->size ? object : largest;
  }
  if (end > limit) {
    context_fail(function->context, largest->location.line ? largest->location : function->location,
                 "kernel '%s' needs %" PRIu64 " bytes of %s memory%s, but the target has %u; "
                 "'%s' takes %" PRIu64,
                 function->name, end, ir_word(ir_space_words, space),
                 space == IR_SPACE_PRIVATE ? " for each work-item" : "", limit,
                 largest->name && *largest->name ? largest->name : "this variable", largest->size);
  }
  VECTOR_EACH (address, addresses) {
    const struct placement *placement = map_get(&by_index, (*address)->attributes.object->index);
    ir_replace(*address, ir_constant(function, 32, placement->address));
  }
  return end;
}

void ir_lower_kernel(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  const struct ir_capabilities *capabilities = function->module->capabilities;
  ir_value_vector addresses[IR_SPACE_COUNT] = {0};
  ir_value_vector width_requests = {0};
  ir_value_vector width_users = {0};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_OBJECT_ADDRESS) {
        VECTOR_PUSH(scratch, &addresses[value->attributes.object->space], value);
      } else if (value->opcode == IR_FORCE_WIDTH) {
        VECTOR_PUSH(scratch, &width_requests, value);
      } else if (ir_attributes_of(value->opcode) & IR_HAS_CLUSTER && !value->attributes.cluster) {
        VECTOR_PUSH(scratch, &width_users, value);
      }
    }
  }
  check_work_group(function);
  set_thread_width(function, &width_requests, &width_users);
  function->kernel->local_size = place_objects(function, IR_SPACE_LOCAL, &addresses[IR_SPACE_LOCAL],
                                               capabilities->local_memory_size);
  function->kernel->private_size = place_objects(
      function, IR_SPACE_PRIVATE, &addresses[IR_SPACE_PRIVATE], capabilities->private_memory_size);
}
