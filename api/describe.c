// The public description of a program. It is a copy, so that object/ is free to change.
#include "api/library.h"

#include "object/hsa.h"
#include "object/zebin.h"

#define SAME(inner, outer, name) [inner##_##name] = outer##_##name
#define PARAMETER(name) SAME(OBJECT_ARGUMENT, CRU_PARAMETER, name)
#define FIELD(name) SAME(OBJECT_FIELD, CRU_FIELD, name)
#define RELOCATION(name) SAME(OBJECT_RELOCATION, CRU_RELOCATION, name)
#define SEGMENT(name) SAME(OBJECT_SEGMENT, CRU_SEGMENT, name)

static const enum cru_parameter_kind parameter_kinds[] = {
    PARAMETER(VALUE), PARAMETER(GLOBAL), PARAMETER(CONSTANT),
    PARAMETER(LOCAL), PARAMETER(IMAGE),  PARAMETER(SAMPLER),
};

static const enum cru_field_kind field_kinds[] = {
    FIELD(ARGUMENT),           FIELD(WORK_DIMENSIONS),  FIELD(GLOBAL_OFFSET),
    FIELD(GLOBAL_SIZE),        FIELD(LOCAL_SIZE),       FIELD(ENQUEUED_LOCAL_SIZE),
    FIELD(GROUP_COUNT),        FIELD(FULL_GROUP_COUNT), FIELD(GROUP_REMAINDER),
    FIELD(DYNAMIC_LOCAL_SIZE), FIELD(PRINTF_BUFFER),    FIELD(PRIVATE_BASE),
};

static const enum cru_field_kind zebin_field_kinds[] = {
#define X(name, text) [ZEBIN_FIELD_##name] = CRU_FIELD_##name,
    ZEBIN_FIELD_KINDS(X)
#undef X
};

static const enum cru_addressing addressings[] = {
    [OBJECT_ADDRESS_NONE] = CRU_ADDRESS_NONE,
    [OBJECT_ADDRESS_CLAMP_TO_EDGE] = CRU_ADDRESS_CLAMP_TO_EDGE,
    [OBJECT_ADDRESS_CLAMP] = CRU_ADDRESS_CLAMP,
    [OBJECT_ADDRESS_REPEAT] = CRU_ADDRESS_REPEAT,
    [OBJECT_ADDRESS_MIRRORED_REPEAT] = CRU_ADDRESS_MIRRORED_REPEAT,
};

static const enum cru_relocation_kind relocation_kinds[] = {
    RELOCATION(ABSOLUTE_64),  RELOCATION(ABSOLUTE_LOW),  RELOCATION(ABSOLUTE_HIGH),
    RELOCATION(RELATIVE_LOW), RELOCATION(RELATIVE_HIGH),
};

static const enum cru_segment_kind segment_kinds[] = {SEGMENT(CODE), SEGMENT(CONSTANT),
                                                      SEGMENT(GLOBAL)};

static void describe_arguments(struct arena *arena, const struct object_kernel *kernel,
                               struct cru_kernel *description) {
  struct cru_parameter *parameters =
      ARENA_ARRAY(arena, struct cru_parameter, kernel->arguments.count);
  VECTOR_EACH (argument, &kernel->arguments) {
    parameters[description->parameter_count++] = (struct cru_parameter){
        .kind = parameter_kinds[argument->kind],
        .size = argument->size,
        .alignment = argument->alignment,
        .name = argument->name,
        .type_name = argument->type_name,
        .type_qualifiers = argument->type_qualifiers,
        .access = argument->access,
    };
  }
  description->parameters = parameters;
}

static void describe_payload(struct arena *arena, const struct object_kernel *kernel,
                             struct cru_kernel *description) {
  static const struct zebin_kernel none;
  const struct zebin_kernel *zebin = kernel->zebin ? kernel->zebin : &none;
  struct cru_field *fields =
      ARENA_ARRAY(arena, struct cru_field, kernel->fields.count + zebin->fields.count);
  VECTOR_EACH (field, &kernel->fields) {
    fields[description->field_count++] = (struct cru_field){.kind = field_kinds[field->kind],
                                                            .offset = field->offset,
                                                            .size = field->size,
                                                            .index = field->index,
                                                            .source_offset = field->source_offset};
  }
  VECTOR_EACH (field, &zebin->fields) {
    fields[description->field_count++] = (struct cru_field){.kind = zebin_field_kinds[field->kind],
                                                            .offset = field->offset,
                                                            .size = field->size,
                                                            .index = field->argument};
  }
  struct cru_binding *bindings = ARENA_ARRAY(arena, struct cru_binding, zebin->bindings.count);
  VECTOR_EACH (binding, &zebin->bindings) {
    bindings[description->binding_count++] =
        (struct cru_binding){.argument = binding->argument, .index = binding->index};
  }
  struct cru_inline_sampler *samplers =
      ARENA_ARRAY(arena, struct cru_inline_sampler, zebin->inline_samplers.count);
  VECTOR_EACH (sampler, &zebin->inline_samplers) {
    samplers[description->inline_sampler_count++] = (struct cru_inline_sampler){
        .sampler = {.addressing = addressings[sampler->addressing],
                    .is_normalized = sampler->is_normalized,
                    .is_linear = sampler->is_linear},
        .index = sampler->index,
    };
  }
  description->inline_samplers = samplers;
  description->fields = fields;
  description->bindings = bindings;
}

static struct cru_kernel describe_kernel(struct arena *arena, const struct object_kernel *kernel) {
  struct cru_kernel description = {
      .name = kernel->name,
      .payload_size = kernel->payload_size,
      .code_segment = kernel->code_segment,
      .code_offset = kernel->code_offset,
      .code_size = kernel->code_size,
      .simd_width = kernel->lane_count,
      .local_size = kernel->local_size,
      .spill_count = kernel->spill_count,
      .size_hint = {kernel->size_hint[0], kernel->size_hint[1], kernel->size_hint[2]},
      .type_hint = kernel->type_hint,
      .required_size = {kernel->required_size[0], kernel->required_size[1],
                        kernel->required_size[2]},
      .largest_work_group = kernel->largest_work_group,
      .has_barrier = kernel->has_barrier,
  };
  describe_arguments(arena, kernel, &description);
  describe_payload(arena, kernel, &description);
  if (kernel->zebin) {
    description.register_count = kernel->zebin->register_count;
    description.local_id_count = kernel->zebin->local_id_count;
    description.scratch_size = kernel->zebin->scratch_size;
    description.private_size = kernel->zebin->private_size;
  } else {
    description.register_count = kernel->hsa->vector_register_count;
    description.scalar_register_count = kernel->hsa->scalar_register_count;
    description.local_id_count = kernel->hsa->local_id_count;
    description.scratch_size = kernel->hsa->private_size * kernel->lane_count;
    description.needs_uniform_groups = kernel->hsa->needs_uniform_groups;
  }
  return description;
}

static struct cru_segment describe_segment(struct arena *arena,
                                           const struct object_segment *segment) {
  struct cru_relocation *relocations =
      ARENA_ARRAY(arena, struct cru_relocation, segment->relocations.count);
  struct cru_segment description = {
      .kind =
          segment->holds_printf_strings ? CRU_SEGMENT_PRINTF_STRINGS : segment_kinds[segment->kind],
      .alignment = segment->alignment,
      .contents = {.data = segment->bytes, .size = segment->stored_size},
      .size = segment->size,
      .address = segment->address,
      .relocations = relocations,
  };
  VECTOR_EACH (relocation, &segment->relocations) {
    relocations[description.relocation_count++] =
        (struct cru_relocation){.kind = relocation_kinds[relocation->kind],
                                .target_segment = relocation->target_segment,
                                .offset = relocation->offset,
                                .target_offset = relocation->target_offset};
  }
  return description;
}

void api_describe(struct arena *arena, const struct object_program *object,
                  struct cru_program *description) {
  struct cru_kernel *kernels = ARENA_ARRAY(arena, struct cru_kernel, object->kernels.count);
  VECTOR_EACH (kernel, &object->kernels) {
    kernels[description->kernel_count++] = describe_kernel(arena, kernel);
  }
  struct cru_segment *segments = ARENA_ARRAY(arena, struct cru_segment, object->segments.count);
  VECTOR_EACH (segment, &object->segments) {
    segments[description->segment_count++] = describe_segment(arena, segment);
  }
  struct cru_printf_format *formats =
      ARENA_ARRAY(arena, struct cru_printf_format, object->printf_formats.count);
  VECTOR_EACH (format, &object->printf_formats) {
    formats[description->printf_format_count++] =
        (struct cru_printf_format){.id = format->id,
                                   .format = format->format,
                                   .argument_sizes = format->argument_sizes.items,
                                   .argument_count = format->argument_sizes.count};
  }
  description->target = object->target->name;
  description->kernels = kernels;
  description->segments = segments;
  description->printf_formats = formats;
}
