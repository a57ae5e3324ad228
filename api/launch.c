// cruller.h: launches. The caller's buffers are lent to the device for one launch at a time.
#include "api/library.h"

#include "api/lines.h"
#include "object/debug.h"
#include "sim/launch.h"
#include "support/bits.h"

#include <stdlib.h>

_Static_assert(CRU_MOST_WORK_ITEMS == SIM_MOST_WORK_ITEMS, "the header states the limit");

static const struct cru_result no_memory = {
    .status = CRU_OUT_OF_MEMORY, .log = "error: out of memory\n", .output = ""};

// AMDGPU's descriptors cannot leave gaps between slices, so such an image runs from a copy.
struct staged_image {
  const struct cru_argument *given;
  struct sim_image *image;
  uint8_t *copy;
};

struct launch {
  struct cru_result result; // first, so that the user's pointer is this one
  struct context context;
  struct api_program *program;
  const struct cru_request *request;
  const struct object_kernel *kernel;
  VECTOR(struct sim_region *) regions;
  VECTOR(struct staged_image) staged_images;
  struct text output;
};

static struct sim_image_format convert_format(struct cru_image_format format) {
  return (struct sim_image_format){.order = format.order, .type = format.type};
}

size_t cru_texel_size(struct cru_image_format format) {
  return sim_texel_size(convert_format(format));
}

void cru_pack_texel(struct cru_image_format format, const void *colour, void *texel) {
  union sim_texel value;
  memcpy(&value, colour, sizeof value);
  if (cru_texel_size(format) != 0) {
    sim_texel_pack(convert_format(format), value, texel);
  }
}

static uint64_t lend(struct context *context, struct launch *launch, uint32_t index,
                     const struct cru_argument *given) {
  // One buffer that is passed twice has one address.
  VECTOR_EACH (region, &launch->regions) {
    if ((*region)->bytes == given->data && (*region)->size == given->size) {
      (*region)->writable_end = given->is_read_only ? (*region)->writable_end : given->size;
      return (*region)->address;
    }
  }
  VECTOR_PUSH(&context->arena, &launch->regions,
              sim_memory_allocate(context, &launch->program->memory,
                                  (struct sim_allocation){
                                      .name = sim_argument_name(context, launch->kernel, index),
                                      .size = given->size,
                                      .bytes = given->data,
                                      .is_read_only = given->is_read_only,
                                      .spans_carry = true,
                                  }));
  return VECTOR_LAST(&launch->regions)->address;
}

static struct sim_image *convert_image(struct context *context, const struct cru_image *given) {
  struct sim_image *image = ARENA_NEW(&context->arena, struct sim_image);
  *image = (struct sim_image){
      .format = convert_format(given->format),
      .dimension_count = given->size[2]   ? 3
                         : given->size[1] ? 2
                                          : 1,
      .is_array = given->layer_count != 0,
      .is_buffer = given->is_buffer,
      .size = {given->size[0], MAX(given->size[1], 1), MAX(given->size[2], 1)},
      .layer_count = MAX(given->layer_count, 1),
  };
  uint64_t row_size = (uint64_t)given->size[0] * sim_texel_size(image->format);
  if (row_size == 0 || (image->is_array && image->dimension_count == 3)) {
    context_fail_usage(context, "an image has a format or a shape that does not exist");
  }
  image->row_pitch = given->row_pitch ? given->row_pitch : row_size;
  image->slice_pitch = given->slice_pitch ? given->slice_pitch : image->row_pitch * image->size[1];
  return image;
}

static void move_slices(const struct staged_image *staged, enum sim_access direction) {
  const struct sim_image *image = staged->image;
  uint64_t pitch = staged->given->image->slice_pitch;
  for (uint64_t slice = 0;
       slice < (uint64_t)image->size[2] * image->layer_count && slice * pitch < staged->given->size;
       slice++) {
    uint8_t *original = (uint8_t *)staged->given->data + slice * pitch;
    uint8_t *copy = staged->copy + slice * image->slice_pitch;
    memcpy(direction == SIM_WRITE ? original : copy, direction == SIM_WRITE ? copy : original,
           MIN(image->slice_pitch, staged->given->size - slice * pitch));
  }
}

// One image that is passed twice has one copy, or the last to go back would undo the other's
// writes.
static uint8_t *copy_for(struct context *context, const struct launch *launch,
                         const struct cru_argument *given) {
  VECTOR_EACH (staged, &launch->staged_images) {
    if (staged->given->data == given->data && staged->given->size == given->size) {
      return staged->copy;
    }
  }
  return arena_allocate(&context->arena, given->size);
}

static const struct sim_image *lend_image(struct context *context, struct launch *launch,
                                          uint32_t index) {
  const struct cru_argument *given = &launch->request->arguments[index];
  struct sim_image *image = convert_image(context, given->image);
  struct cru_argument lent = *given;
  if (image->slice_pitch > image->row_pitch * image->size[1] &&
      image->size[2] * image->layer_count > 1) {
    image->slice_pitch = image->row_pitch * image->size[1];
    lent.data = copy_for(context, launch, given);
    VECTOR_PUSH(&context->arena, &launch->staged_images,
                (struct staged_image){.given = given, .image = image, .copy = lent.data});
    move_slices(&VECTOR_LAST(&launch->staged_images), SIM_READ);
  }
  image->address = lend(context, launch, index, &lent);
  return image;
}

static const struct sim_sampler *convert_sampler(struct context *context,
                                                 const struct cru_sampler *given) {
  static const enum object_addressing modes[] = {
      [CRU_ADDRESS_NONE] = OBJECT_ADDRESS_NONE,
      [CRU_ADDRESS_CLAMP_TO_EDGE] = OBJECT_ADDRESS_CLAMP_TO_EDGE,
      [CRU_ADDRESS_CLAMP] = OBJECT_ADDRESS_CLAMP,
      [CRU_ADDRESS_REPEAT] = OBJECT_ADDRESS_REPEAT,
      [CRU_ADDRESS_MIRRORED_REPEAT] = OBJECT_ADDRESS_MIRRORED_REPEAT,
  };
  if ((size_t)given->addressing >= ARRAY_LENGTH(modes)) {
    context_fail_usage(context, "a sampler has an addressing mode that does not exist");
  }
  struct sim_sampler sampler = {.addressing = modes[given->addressing],
                                .is_normalized = given->is_normalized,
                                .is_linear = given->is_linear};
  return arena_copy(&context->arena, &sampler, sizeof sampler);
}

static struct sim_argument convert_argument(struct context *context, struct launch *launch,
                                            uint32_t index) {
  const struct cru_argument *given = &launch->request->arguments[index];
  enum object_argument_kind kind = launch->kernel->arguments.items[index].kind;
  struct sim_argument argument = {.bytes = given->data, .size = given->size};
  if (kind == OBJECT_ARGUMENT_SAMPLER) {
    argument.sampler = given->sampler ? convert_sampler(context, given->sampler) : NULL;
  } else if (kind == OBJECT_ARGUMENT_IMAGE && given->data && given->image) {
    argument.image = lend_image(context, launch, index);
    argument.address = argument.image->address;
  } else if (kind != OBJECT_ARGUMENT_VALUE && kind != OBJECT_ARGUMENT_LOCAL && given->data) {
    argument.address = lend(context, launch, index, given);
  }
  return argument;
}

static void sum_by_line(struct context *context, struct launch *launch,
                        const struct sim_profile *profile) {
  struct api_lines lines = {.context = context, .program = launch->program->object};
  for (size_t index = 0; index < profile->count; index++) {
    if (profile->costs[index].instructions != 0) {
      const struct object_line *place = object_line_at(launch->kernel, index * SIM_PROFILE_STEP);
      struct cru_line *line = api_line_at(&lines, place ? place->location : NO_LOCATION);
      line->instructions += profile->costs[index].instructions;
      line->cycles += profile->costs[index].cycles;
    }
  }
  launch->result.lines = api_sort_lines(&lines);
  launch->result.line_count = lines.list.count;
}

static void load(struct context *context, void *data) {
  struct api_program *program = data;
  program->loaded = sim_program_load(context, &program->memory, program->object);
}

static void run(struct context *context, void *data) {
  struct launch *launch = data;
  struct api_program *program = launch->program;
  const struct cru_request *wanted = launch->request;
  if (!program || !wanted) {
    context_fail_usage(context, "a launch needs a request, and a program that was built");
  }
  const struct cru_kernel *kernel = cru_find_kernel(&program->description, wanted->kernel);
  if (!kernel) {
    context_fail_usage(context, "the program has no kernel '%s'",
                       wanted->kernel ? wanted->kernel : "");
  }
  if (wanted->argument_count != kernel->parameter_count ||
      (wanted->argument_count && !wanted->arguments)) {
    context_fail_usage(context, "kernel '%s' takes %zu argument%s, not %zu", kernel->name,
                       kernel->parameter_count, plural(kernel->parameter_count),
                       wanted->arguments ? wanted->argument_count : 0);
  }
  if (!program->loaded) {
    context_run_within(context, &program->context, load, program);
  }
  launch->kernel = &program->object->kernels.items[kernel - program->description.kernels];
  struct sim_argument *arguments =
      ARENA_ARRAY(&context->arena, struct sim_argument, wanted->argument_count);
  for (uint32_t index = 0; index < wanted->argument_count; index++) {
    arguments[index] = convert_argument(context, launch, index);
  }
  struct sim_request request = {
      .kernel = launch->kernel,
      .arguments = arguments,
      .argument_count = wanted->argument_count,
      .range.dimension_count = MAX(wanted->dimension_count, 1),
      .output = &launch->output,
      .seed = wanted->seed,
      .suppressions = wanted->suppressions,
      .is_timed = wanted->is_timed,
      .profile = wanted->is_profiled ? ARENA_NEW(&context->arena, struct sim_profile) : NULL,
      .host_thread_count = wanted->thread_count,
      .instruction_limit = wanted->instruction_limit,
  };
  memcpy(request.range.global_offset, wanted->global_offset, sizeof wanted->global_offset);
  memcpy(request.range.global_size, wanted->global_size, sizeof wanted->global_size);
  memcpy(request.range.local_size, wanted->local_size, sizeof wanted->local_size);
  struct sim_statistics statistics = sim_launch(context, program->loaded, &request);
  VECTOR_EACH (staged, &launch->staged_images) {
    if (!staged->given->is_read_only) {
      move_slices(staged, SIM_WRITE);
    }
  }
  launch->result = (struct cru_result){
      .instructions = statistics.instructions,
      .cycles = statistics.cycles,
      .memory_requests = statistics.memory_requests,
      .scratch_bytes = statistics.scratch_bytes,
      .estimated_cycles = statistics.estimated_cycles,
      .occupancy = statistics.occupancy,
  };
  if (request.profile) {
    sum_by_line(context, launch, request.profile);
  }
}

const struct cru_result *cru_launch(const struct cru_program *program,
                                    const struct cru_request *request) {
  struct launch *launch = malloc(sizeof *launch);
  if (!launch) {
    return &no_memory;
  }
  struct api_program *owner =
      program && program->status == CRU_SUCCESS ? (struct api_program *)program : NULL;
  *launch =
      (struct launch){.program = owner, .request = request, .output.arena = &launch->context.arena};
  context_initialize(&launch->context);
  if (owner) {
    pthread_mutex_lock(&owner->lock);
  }
  enum cru_status status = api_run(&launch->context, run, launch);
  VECTOR_EACH (region, &launch->regions) {
    sim_memory_free(*region);
  }
  if (owner) {
    pthread_mutex_unlock(&owner->lock);
  }
  launch->result.status = status;
  launch->result.log = context_messages(&launch->context);
  launch->result.output = text_string(&launch->output);
  return &launch->result;
}

void cru_free_result(const struct cru_result *result) {
  if (result && result != &no_memory) {
    struct launch *launch = (struct launch *)result;
    context_release(&launch->context);
    free(launch);
  }
}
