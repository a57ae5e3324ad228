// What holds for a kernel as a whole: its work-group size, its thread width, and where its local
// and private objects lie. Only objects that the code still names take room.
#include "ir/lower.h"
#include "ir/lower_expand.h"
#include "ir/signature.h"

#include <inttypes.h>
#include <stdlib.h>

// The width that docs/intrinsics.md gives a kernel that asks for none.
enum { DEFAULT_THREAD_WIDTH = 16 };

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

static bool awaits_thread_width(const struct ir_value *value) {
  return ir_attributes_of(value->opcode) & IR_HAS_CLUSTER && value->attributes.cluster == 0;
}

uint32_t ir_thread_width(const struct ir_function *function) {
  const struct ir_value *first = NULL;
  bool is_needed = false;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      is_needed |= awaits_thread_width(value);
      if (value->opcode != IR_FORCE_WIDTH) {
        continue;
      }
      first = first ? first : value;
      if (value->attributes.index != first->attributes.index) {
        context_fail(function->context, value->location,
                     "kernel '%s' asks for two thread widths: SIMD%u here, and SIMD%u at line %u",
                     function->name, value->attributes.index, first->attributes.index,
                     first->location.line);
      }
    }
  }
  return first ? first->attributes.index : is_needed * DEFAULT_THREAD_WIDTH;
}

// Hardware finds an image or a sampler by a binding that is fixed in the instruction.
static void check_handle(const struct ir_function *function, const struct ir_value *value,
                         uint32_t index, enum ir_argument_kind kind) {
  const struct ir_value *handle = ir_operand(value, index);
  if (handle->opcode == IR_PARAMETER
          ? function->kernel->arguments.items[handle->attributes.index].kind != kind
          : !ir_is_constant(handle) || kind == IR_ARGUMENT_IMAGE) {
    context_fail(function->context, value->location,
                 "the %s must be known when compiling: one of the kernel's arguments%s",
                 ir_word(ir_argument_words, kind),
                 kind == IR_ARGUMENT_IMAGE ? "" : ", or a literal");
  }
}

// A handle has no bits. One that is stored, as when a block captures it, cannot come back as a
// handle without failing the check, so any value will do for it.
static void blank_handles(struct ir_function *function, struct ir_value *user) {
  for (uint32_t index = 0; index < user->operand_count; index++) {
    struct ir_value *handle = ir_operand(user, index);
    if (handle->opcode != IR_PARAMETER) {
      continue;
    }
    enum ir_argument_kind kind = function->kernel->arguments.items[handle->attributes.index].kind;
    if (kind == IR_ARGUMENT_IMAGE || kind == IR_ARGUMENT_SAMPLER) {
      struct ir_builder builder = ir_builder_before(function, handle);
      user->operands[index] = ir_integer(&builder, handle->bits, 0);
    }
  }
}

void ir_check_images(struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (ir_attributes_of(value->opcode) & IR_HAS_IMAGE) {
        check_handle(function, value, 0, IR_ARGUMENT_IMAGE);
      } else {
        blank_handles(function, value);
      }
      if (value->opcode == IR_IMAGE_SAMPLE) {
        check_handle(function, value, 1, IR_ARGUMENT_SAMPLER);
      }
    }
  }
}

// The strictest alignment first, so that little is lost to padding.
static int compare_placements(const void *left, const void *right) {
  const struct ir_object *first = (*(struct ir_placement *const *)left)->object;
  const struct ir_object *second = (*(struct ir_placement *const *)right)->object;
  if (first->alignment != second->alignment) {
    return first->alignment > second->alignment ? -1 : 1;
  }
  return first->index < second->index ? -1 : first->index > second->index;
}

static uint64_t add_saturating(uint64_t left, uint64_t right) {
  return left + MIN(right, UINT64_MAX - left);
}

// Returns the first address after them.
static uint32_t place_objects(struct ir_function *function, enum ir_space space,
                              const ir_value_vector *addresses, uint32_t start, uint32_t limit) {
  struct arena *scratch = &function->context->scratch;
  struct map by_index = {.arena = scratch};
  VECTOR(struct ir_placement *) placements = {0};
  VECTOR_EACH (address, addresses) {
    const struct ir_object *object = (*address)->attributes.object;
    if (!map_get(&by_index, object->index)) {
      VECTOR_PUSH(scratch, &placements, ARENA_NEW(scratch, struct ir_placement));
      VECTOR_LAST(&placements)->object = object;
      map_put(&by_index, object->index, VECTOR_LAST(&placements));
    }
  }
  if (placements.count == 0) {
    return start;
  }
  qsort(placements.items, placements.count, sizeof *placements.items, compare_placements);
  uint64_t end = start;
  const struct ir_object *largest = placements.items[0]->object;
  VECTOR_EACH (placement, &placements) {
    const struct ir_object *object = (*placement)->object;
    (*placement)->address = add_saturating(end, -end & (MAX(object->alignment, 1) - 1));
    end = add_saturating((*placement)->address, object->size);
    VECTOR_PUSH(&function->context->arena, &function->placements, **placement);
    largest = object->size > largest->size ? object : largest;
  }
  if (end > limit) {
    context_fail(function->context, largest->location.line ? largest->location : function->location,
                 "%s '%s' needs %" PRIu64 " bytes of %s memory%s, but the target has %u; "
                 "'%s' takes %" PRIu64,
                 function->kernel ? "kernel" : "function", function->name, end,
                 ir_word(ir_space_words, space),
                 space == IR_SPACE_PRIVATE ? " for each work-item" : "", limit,
                 largest->name && *largest->name ? largest->name : "this variable", largest->size);
  }
  VECTOR_EACH (address, addresses) {
    const struct ir_placement *placement = map_get(&by_index, (*address)->attributes.object->index);
    ir_replace(*address, ir_constant(function, 32, placement->address));
  }
  return end;
}

uint32_t ir_place_frame(struct ir_function *function, uint32_t start) {
  if (!function->objects.count) {
    return start;
  }
  ir_value_vector addresses = {0};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_OBJECT_ADDRESS &&
          value->attributes.object->space == IR_SPACE_PRIVATE) {
        VECTOR_PUSH(&function->context->scratch, &addresses, value);
      }
    }
  }
  return place_objects(function, IR_SPACE_PRIVATE, &addresses, start,
                       function->module->capabilities->private_memory_size);
}

void ir_lower_kernel(struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  const struct ir_capabilities *capabilities = function->module->capabilities;
  ir_value_vector local_addresses = {0};
  function->kernel->thread_width = ir_thread_width(function);
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_OBJECT_ADDRESS && value->attributes.object->space == IR_SPACE_LOCAL) {
        VECTOR_PUSH(scratch, &local_addresses, value);
      } else if (value->opcode == IR_FORCE_WIDTH) {
        ir_remove(value);
      } else if (awaits_thread_width(value)) {
        value->attributes.cluster = function->kernel->thread_width;
      } else if (value->attributes.cluster == IR_WHOLE_SUB_GROUP) {
        REQUIRE(function->context, function->kernel->sub_group_width != 0);
        value->attributes.cluster = function->kernel->sub_group_width;
      }
    }
  }
  check_work_group(function);
  function->kernel->local_size =
      place_objects(function, IR_SPACE_LOCAL, &local_addresses, 0, capabilities->local_memory_size);
  function->kernel->private_size = ir_place_frame(function, function->kernel->private_size);
}
