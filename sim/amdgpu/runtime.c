#include "sim/amdgpu/runtime.h"

#include "sim/amdgpu/descriptors.h"
#include "sim/printf.h"
#include "support/map.h"

// Records follow it: a format's id, then its arguments.
struct printf_header {
  uint32_t used; // bytes of records
  uint32_t capacity;
};

void sim_amdgpu_bind_images(struct context *context, struct sim_dispatch *dispatch,
                            struct launch_state *state) {
  const struct object_kernel *kernel = dispatch->kernel;
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    enum object_argument_kind kind = kernel->arguments.items[index].kind;
    if (kind != OBJECT_ARGUMENT_IMAGE && kind != OBJECT_ARGUMENT_SAMPLER) {
      continue;
    }
    const struct sim_argument *argument = &dispatch->arguments[index];
    const struct sim_region *region = sim_dispatch_allocate(
        context, dispatch,
        (struct sim_allocation){
            .name = arena_format(&context->arena, "the descriptor of argument %u", index),
            .size = (kind == OBJECT_ARGUMENT_IMAGE ? IMAGE_OBJECT_WORDS : SAMPLER_OBJECT_WORDS) *
                    sizeof(uint32_t),
            .is_read_only = true});
    uint32_t *words = (uint32_t *)region->bytes;
    dispatch->handles[index] = region->address;
    if (kind == OBJECT_ARGUMENT_SAMPLER) {
      sim_amdgpu_describe_sampler(*argument->sampler, words);
    } else if (sim_amdgpu_describe_image(dispatch->program->object->target, argument->image,
                                         words)) {
      VECTOR_PUSH(&context->arena, &state->images,
                  (struct bound_image){.words = words, .image = argument->image});
    } else {
      context_fail(context, NO_LOCATION,
                   "argument %u of kernel '%s' is an image whose format or size %s does not have",
                   index, kernel->name, dispatch->program->object->target->name);
    }
  }
}

void sim_amdgpu_open_printf_buffer(struct context *context, struct sim_dispatch *dispatch) {
  struct printf_header header = {.capacity = SIM_PRINTF_BUFFER_SIZE - sizeof header};
  sim_open_printf_buffer(context, dispatch, &header, sizeof header);
}

// Returns where the record's arguments end.
static const uint8_t *print_record(struct context *context, const struct sim_dispatch *dispatch,
                                   const struct object_printf_format *format, const uint8_t *next,
                                   const uint8_t *end, struct text *output) {
  uint32_t count = format->argument_sizes.count;
  struct arena_mark mark = arena_mark(&context->scratch);
  struct sim_printf_argument *arguments =
      ARENA_ARRAY(&context->scratch, struct sim_printf_argument, count);
  for (uint32_t index = 0; index < count; index++) {
    uint32_t size = format->argument_sizes.items[index];
    if (size > (size_t)(end - next)) {
      sim_fail_printf_record(context, dispatch);
    }
    arguments[index] = (struct sim_printf_argument){.bytes = next, .size = size};
    // A string's characters are in the record itself.
    if (sim_printf_conversion(format->format, index) == 's') {
      arguments[index].string = arena_copy_string(&context->scratch, (const char *)next, size);
    }
    next += size;
  }
  sim_printf_format(output, format->format, arguments, count);
  arena_rewind(&context->scratch, mark);
  return next;
}

void sim_amdgpu_read_printf_buffer(struct context *context, const struct sim_dispatch *dispatch,
                                   struct text *output) {
  struct map formats = {.arena = &context->arena};
  VECTOR_EACH (format, &dispatch->program->object->printf_formats) {
    map_put(&formats, format->id, format);
  }
  const uint8_t *next = sim_memory_region(dispatch->memory, dispatch->printf_buffer)->bytes;
  struct printf_header header;
  memcpy(&header, next, sizeof header);
  if (header.used > SIM_PRINTF_BUFFER_SIZE - sizeof header) {
    sim_fail_printf_record(context, dispatch);
  }
  next += sizeof header;
  for (const uint8_t *end = next + header.used; next != end;) {
    uint32_t id;
    if ((size_t)(end - next) < sizeof id) {
      sim_fail_printf_record(context, dispatch);
    }
    memcpy(&id, next, sizeof id);
    const struct object_printf_format *format = map_get(&formats, id);
    if (!format) {
      sim_fail_printf_record(context, dispatch);
    }
    next = print_record(context, dispatch, format, next + sizeof id, end, output);
  }
}
