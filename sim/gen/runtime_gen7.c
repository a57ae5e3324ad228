// Sets up a launch as Beignet's runtime does, where that differs from Intel's. See object/gen7.h.
#include "sim/gen/machine.h"

enum {
  // Beignet packs buffers together. Here they lie apart, so that no overrun reaches the next.
  GAP = 1 << 22,
  PAGE_SIZE = 4096,
  THREAD_NUMBER_COUNT = 512,
};

static void bind_segments(struct context *context, const struct sim_dispatch *dispatch,
                          struct sim_gen_launch *launch) {
  const struct sim_program *program = dispatch->program;
  for (uint32_t index = 0; index < program->object->segments.count; index++) {
    const struct object_segment *segment = &program->object->segments.items[index];
    if (segment->kind == OBJECT_SEGMENT_CODE || segment->holds_printf_strings) {
      continue;
    }
    struct sim_gen_surface surface =
        sim_gen_buffer_surface(dispatch, program->segments[index].address, segment->size);
    if (segment->kind == OBJECT_SEGMENT_GLOBAL) {
      launch->surfaces[GEN7_VARIABLE_SURFACE] = surface;
    } else if (launch->constants.count == 0) {
      VECTOR_PUSH(&context->arena, &launch->constants, surface);
    }
  }
}

static uint64_t after(uint64_t address, uint64_t size) {
  return align_up(address + size + GAP, PAGE_SIZE);
}

static void place_constant_buffers(struct context *context, const struct sim_dispatch *dispatch,
                                   struct sim_gen_launch *launch) {
  const struct object_kernel *kernel = dispatch->kernel;
  if (launch->constants.count == 0) {
    VECTOR_PUSH(&context->arena, &launch->constants, sim_gen_buffer_surface(dispatch, 0, 0));
  }
  uint64_t next = after(0, launch->constants.items[0].size);
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    const struct sim_argument *argument = &dispatch->arguments[index];
    if (kernel->arguments.items[index].kind != OBJECT_ARGUMENT_CONSTANT || !argument->address) {
      continue;
    }
    struct sim_gen_surface surface =
        sim_gen_buffer_surface(dispatch, argument->address, argument->size);
    surface.is_writable = false;
    surface.start = launch->narrow_values[index] = next;
    VECTOR_PUSH(&context->arena, &launch->constants, surface);
    next = after(next, surface.size);
    if (next > INT32_MAX) {
      context_fail(context, NO_LOCATION,
                   "cannot launch kernel '%s': its constant buffers take more than 2 GiB",
                   kernel->name);
    }
  }
}

const struct sim_gen_surface *sim_gen7_constants_at(const struct sim_gen_launch *launch,
                                                    uint32_t offset) {
  const struct sim_gen_surface *surface = &launch->constants.items[launch->constants.count - 1];
  while (surface != launch->constants.items &&
         (int32_t)offset + (int64_t)GAP / 2 < (int64_t)surface->start) {
    surface--;
  }
  return surface;
}

// Two pointers into one buffer lie as far apart as they do in it.
static void place_global_buffers(const struct sim_dispatch *dispatch,
                                 struct sim_gen_launch *launch) {
  const struct object_kernel *kernel = dispatch->kernel;
  uint64_t next = GAP;
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    uint64_t address = dispatch->arguments[index].address;
    const struct sim_region *region = sim_memory_region(dispatch->memory, address);
    if (kernel->arguments.items[index].kind != OBJECT_ARGUMENT_GLOBAL || !address || !region) {
      continue;
    }
    uint32_t first = 0;
    while (kernel->arguments.items[first].kind != OBJECT_ARGUMENT_GLOBAL ||
           sim_memory_region(dispatch->memory, dispatch->arguments[first].address) != region) {
      first++;
    }
    if (first == index) {
      launch->narrow_values[index] = next + (address - region->address);
      next = after(next, region->size) % (UINT64_C(1) << 31) | GAP;
    } else {
      launch->narrow_values[index] =
          launch->narrow_values[first] + (address - dispatch->arguments[first].address);
    }
  }
}

static void rebind_image(struct context *context, struct sim_gen_launch *launch, uint32_t index) {
  const struct sim_image *image = launch->images[index];
  struct sim_image flat = *image;
  flat.dimension_count = 2;
  if (image->is_buffer) {
    flat.is_buffer = false;
    flat.size[0] = MIN(image->size[0], GEN7_IMAGE_BUFFER_WIDTH);
    flat.size[1] = divide_rounding_up(image->size[0], GEN7_IMAGE_BUFFER_WIDTH);
    flat.row_pitch = (uint64_t)flat.size[0] * sim_texel_size(image->format);
  } else if (image->is_array && image->dimension_count == 1 &&
             index + GEN7_ARRAY_ALIAS_DISTANCE < SIM_GEN_SURFACE_COUNT) {
    index += GEN7_ARRAY_ALIAS_DISTANCE;
  } else {
    return;
  }
  launch->images[index] = arena_copy(&context->arena, &flat, sizeof flat);
}

static uint32_t sampler_bits(const struct sim_sampler *sampler) {
  return object_gen7_sampler_bits(
      (struct zebin_inline_sampler){.addressing = sampler->addressing,
                                    .is_linear = sampler->is_linear,
                                    .is_normalized = sampler->is_normalized});
}

static void describe_images(struct context *context, const struct sim_dispatch *dispatch,
                            struct sim_gen_launch *launch) {
  const struct object_kernel *kernel = dispatch->kernel;
  VECTOR_EACH (binding, &kernel->zebin->bindings) {
    if (kernel->arguments.items[binding->argument].kind == OBJECT_ARGUMENT_IMAGE) {
      rebind_image(context, launch, binding->index);
    }
  }
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    if (kernel->arguments.items[index].kind == OBJECT_ARGUMENT_SAMPLER) {
      dispatch->handles[index] = sampler_bits(dispatch->arguments[index].sampler);
    }
  }
}

void sim_gen7_prepare(struct context *context, struct sim_dispatch *dispatch,
                      struct sim_gen_launch *launch) {
  const struct object_kernel *kernel = dispatch->kernel;
  const struct target *target = dispatch->program->object->target;
  if (kernel->lane_count > 16 ||
      kernel->zebin->scratch_size > object_gen7_largest_scratch(target) ||
      kernel->zebin->private_size > INT32_MAX / THREAD_NUMBER_COUNT) {
    context_fail(context, NO_LOCATION,
                 "cannot launch kernel '%s': on %s a thread has at most 16 lanes, %u bytes of "
                 "scratch space and %u of private memory",
                 kernel->name, target->name, object_gen7_largest_scratch(target),
                 INT32_MAX / THREAD_NUMBER_COUNT);
  }
  launch->narrow_values = ARENA_ARRAY(&context->arena, uint32_t, kernel->arguments.count);
  launch->scratch_size = object_gen7_round_scratch(target, kernel->zebin->scratch_size);
  bind_segments(context, dispatch, launch);
  place_constant_buffers(context, dispatch, launch);
  place_global_buffers(dispatch, launch);
  describe_images(context, dispatch, launch);
  if (dispatch->printf_buffer) {
    launch->surfaces[GEN7_PRINTF_SURFACE] =
        sim_gen_buffer_surface(dispatch, dispatch->printf_buffer, SIM_PRINTF_BUFFER_SIZE);
  }
}

// No thread is number 0, so that code which ignores the number fails even with one thread.
uint32_t sim_gen7_thread_id(const struct sim_gen_machine *machine) {
  uint32_t number = machine->thread->slot % 120 + 5;
  return machine->code->target->generation == 70 ? number : number / 4 | (number % 4) << 7;
}

void sim_gen7_create_private_memory(struct sim_gen_machine *machine) {
  const struct sim_group *group = machine->thread->group;
  uint64_t size = group->dispatch->kernel->zebin->private_size;
  uint32_t id = sim_gen7_thread_id(machine);
  uint32_t number = machine->code->target->generation == 70 ? id : (id & 0x7f) * 4 + (id >> 7);
  machine->private_memory = (struct sim_gen_surface){
      .bytes = arena_allocate_aligned(&group->context->arena, size, GEN_REGISTER_SIZE),
      .start = number * size,
      .size = size,
      .is_writable = true,
      .name = "the thread's private memory",
  };
  sim_fill_with_garbage(machine->private_memory.bytes, size);
}

static void load_thread_field(const struct sim_thread *thread, enum zebin_thread_field_kind kind,
                              uint8_t *bytes) {
  const struct object_kernel *kernel = thread->group->dispatch->kernel;
  if (kind == ZEBIN_THREAD_INDEX || kind == ZEBIN_THREAD_COUNT) {
    sim_gen_set_dword(bytes, 0,
                      kind == ZEBIN_THREAD_INDEX ? thread->index : thread->group->thread_count);
    return;
  }
  unsigned size = object_gen7_thread_field_size(kernel, kind) / kernel->lane_count;
  for (unsigned lane = 0; lane < kernel->lane_count; lane++) {
    bool is_active = lane < thread->active_lane_count;
    if (kind > ZEBIN_THREAD_LOCAL_ID_Z) {
      sim_gen_store(bytes + lane * size, size, is_active ? 0 : UINT16_MAX);
    } else if (is_active) {
      uint32_t id[3];
      sim_local_id(thread, lane, id);
      sim_gen_set_dword(bytes, lane, id[kind - ZEBIN_THREAD_LOCAL_ID_X]);
    }
  }
}

// The bytes between the fields stay garbage.
void sim_gen7_load_payload(const struct sim_gen_machine *machine, uint8_t *payload) {
  const struct sim_thread *thread = machine->thread;
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  const struct object_kernel *kernel = dispatch->kernel;
  sim_payload_fill(dispatch, thread->group->size, payload);
  VECTOR_EACH (field, &kernel->fields) {
    uint32_t value = GAP / 2;
    if (field->kind == OBJECT_FIELD_ARGUMENT) {
      enum object_argument_kind kind = kernel->arguments.items[field->index].kind;
      if (kind != OBJECT_ARGUMENT_GLOBAL && kind != OBJECT_ARGUMENT_CONSTANT) {
        continue;
      }
      value = machine->launch->narrow_values[field->index];
    } else if (field->kind != OBJECT_FIELD_PRIVATE_BASE &&
               field->kind != OBJECT_FIELD_PRINTF_BUFFER) {
      continue;
    }
    memcpy(payload + field->offset, &value, MIN(field->size, sizeof value));
  }
  VECTOR_EACH (field, &kernel->zebin->fields) {
    memcpy(payload + field->offset, dispatch->payload->bytes + field->offset, field->size);
  }
  VECTOR_EACH (field, &kernel->zebin->thread_fields) {
    load_thread_field(thread, field->kind, payload + field->offset);
  }
}
