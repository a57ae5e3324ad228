// Sets up a launch as Intel's runtime does.
#include "sim/gen/machine.h"

struct sim_gen_surface sim_gen_buffer_surface(const struct sim_dispatch *dispatch, uint64_t address,
                                              uint64_t size) {
  const struct sim_region *region = sim_memory_region(dispatch->memory, address);
  if (!region || !region->bytes || address - region->address > region->size) {
    return (struct sim_gen_surface){.name = "a null buffer"};
  }
  uint64_t offset = address - region->address;
  size = MIN(size, region->size - offset);
  return (struct sim_gen_surface){
      .bytes = region->bytes + offset,
      .size = size,
      .is_writable = sim_memory_find(dispatch->memory, address, size, SIM_WRITE) != NULL,
      .name = region->name,
  };
}

static void bind(struct context *context, const struct sim_dispatch *dispatch,
                 struct sim_gen_launch *launch) {
  const struct object_kernel *kernel = dispatch->kernel;
  VECTOR_EACH (binding, &kernel->zebin->bindings) {
    const struct sim_argument *argument = &dispatch->arguments[binding->argument];
    enum object_argument_kind kind = kernel->arguments.items[binding->argument].kind;
    if (kind == OBJECT_ARGUMENT_GLOBAL || kind == OBJECT_ARGUMENT_CONSTANT) {
      if (argument->size > UINT64_C(1) << 32) {
        context_fail(context, NO_LOCATION,
                     "argument %u of kernel '%s' has more than the 4 GiB of a surface; from Gen9 "
                     "on, build it with -cl-intel-greater-than-4GB-buffer-required",
                     binding->argument, kernel->name);
      }
      launch->surfaces[binding->index] =
          sim_gen_buffer_surface(dispatch, argument->address, argument->size);
    } else if (kind == OBJECT_ARGUMENT_IMAGE) {
      launch->images[binding->index] = argument->image;
    } else if (kind == OBJECT_ARGUMENT_SAMPLER && binding->index < SIM_GEN_SAMPLER_COUNT) {
      launch->samplers[binding->index] = argument->sampler;
    }
  }
  VECTOR_EACH (declared, &kernel->zebin->inline_samplers) {
    struct sim_sampler sampler = {.addressing = declared->addressing,
                                  .is_normalized = declared->is_normalized,
                                  .is_linear = declared->is_linear};
    launch->samplers[declared->index] = arena_copy(&context->arena, &sampler, sizeof sampler);
  }
}

// The values are those of the runtime's Kernel::setArgSampler.
static uint32_t sampler_field(enum zebin_field_kind kind, const struct sim_sampler *sampler) {
  static const uint8_t modes[] = {
      [OBJECT_ADDRESS_NONE] = 0,
      [OBJECT_ADDRESS_CLAMP] = 1,
      [OBJECT_ADDRESS_CLAMP_TO_EDGE] = 2,
      [OBJECT_ADDRESS_REPEAT] = 3,
      [OBJECT_ADDRESS_MIRRORED_REPEAT] = 4,
  };
  switch (kind) {
  case ZEBIN_FIELD_SAMPLER_ADDRESSING:
    return modes[sampler->addressing];
  case ZEBIN_FIELD_SAMPLER_NORMALIZED:
    return sampler->is_normalized ? 8 : 0;
  case ZEBIN_FIELD_SAMPLER_SNAP:
    return !sampler->is_linear && sampler->addressing == OBJECT_ADDRESS_CLAMP ? UINT32_MAX : 0;
  default:
    return 0;
  }
}

static uint32_t image_field(enum zebin_field_kind kind, const struct sim_image *image) {
  switch (kind) {
  case ZEBIN_FIELD_IMAGE_WIDTH:
    return image->size[0];
  case ZEBIN_FIELD_IMAGE_HEIGHT:
    return image->dimension_count > 1 ? image->size[1] : 0;
  case ZEBIN_FIELD_IMAGE_DEPTH:
    return image->dimension_count > 2 ? image->size[2] : 0;
  case ZEBIN_FIELD_IMAGE_ARRAY_SIZE:
    return image->is_array ? image->layer_count : 0;
  case ZEBIN_FIELD_IMAGE_CHANNEL_TYPE:
    return image->format.type;
  case ZEBIN_FIELD_IMAGE_CHANNEL_ORDER:
    return image->format.order;
  default:
    return 0;
  }
}

// A buffer's offset stays 0, because its surface starts at the buffer itself.
static void describe_arguments(const struct sim_dispatch *dispatch) {
  const struct object_kernel *kernel = dispatch->kernel;
  VECTOR_EACH (field, &kernel->zebin->fields) {
    const struct sim_argument *argument = &dispatch->arguments[field->argument];
    enum object_argument_kind kind = kernel->arguments.items[field->argument].kind;
    uint32_t value = kind == OBJECT_ARGUMENT_IMAGE ? image_field(field->kind, argument->image)
                     : kind == OBJECT_ARGUMENT_SAMPLER
                         ? sampler_field(field->kind, argument->sampler)
                         : 0;
    memcpy(dispatch->payload->bytes + field->offset, &value, MIN(field->size, sizeof value));
  }
}

// The runtime numbers the arguments' local memory from 0. The kernel adds the size of its own.
static void lay_out_local_arguments(struct sim_dispatch *dispatch) {
  const struct object_kernel *kernel = dispatch->kernel;
  uint32_t size = 0;
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    const struct object_argument *declared = &kernel->arguments.items[index];
    if (declared->kind == OBJECT_ARGUMENT_LOCAL) {
      size = align_up(size, object_zebin_local_alignment(declared));
      dispatch->local_offsets[index] = size;
      size += dispatch->arguments[index].size;
    }
  }
  dispatch->local_offset_base = kernel->local_size;
  dispatch->local_memory_size = kernel->local_size + size;
}

void sim_gen_prepare(struct context *context, struct sim_dispatch *dispatch) {
  const struct object_kernel *kernel = dispatch->kernel;
  const struct zebin_kernel *zebin = kernel->zebin;
  bool is_gen7 = gen_is_gen7(dispatch->program->object->target);
  if (zebin->register_count != GEN_REGISTER_COUNT ||
      (is_gen7 ? 1 : object_zebin_payload_register(kernel)) * GEN_REGISTER_SIZE +
              kernel->payload_size >
          SIM_GEN_GENERAL_SIZE) {
    context_fail(context, NO_LOCATION,
                 "cannot launch kernel '%s': a thread has %u registers, and the kernel declares "
                 "%u and a payload of %u bytes",
                 kernel->name, GEN_REGISTER_COUNT, zebin->register_count, kernel->payload_size);
  }
  struct sim_gen_launch *launch = ARENA_NEW(&context->arena, struct sim_gen_launch);
  dispatch->core_state = launch;
  bind(context, dispatch, launch);
  describe_arguments(dispatch);
  // The buffer's first dword counts the bytes in use, itself included.
  uint32_t used = sizeof used;
  sim_open_printf_buffer(context, dispatch, &used, sizeof used);
  if (is_gen7) {
    sim_gen7_prepare(context, dispatch, launch);
    return;
  }
  lay_out_local_arguments(dispatch);
  for (launch->scratch_size = zebin->scratch_size ? SIM_GEN_SMALLEST_SCRATCH : 0;
       launch->scratch_size < zebin->scratch_size;) {
    launch->scratch_size *= 2;
  }
  if (zebin->private_size) {
    launch->private_memory = sim_dispatch_allocate(
        context, dispatch,
        (struct sim_allocation){.name = "private memory",
                                .size = (uint64_t)zebin->private_size * dispatch->slot_count,
                                .spans_carry = true});
    dispatch->private_base = launch->private_memory->address;
  }
}
