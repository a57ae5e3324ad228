// Writes the MessagePack note that tells the runtime of each kernel and its arguments.
#include "object/hsa_parts.h"

#include "support/bits.h"

#include <msgpack.h>
#include <stdlib.h>

// MessagePack gives a map's size first, so its entries gather here until they are all known.
struct map_builder {
  struct text entries;
  msgpack_packer packer;
  uint32_t count;
};

static int append_packed(void *text, const char *bytes, size_t length) {
  text_append(text, bytes, length);
  return 0;
}

static void begin_map(struct context *context, struct map_builder *map) {
  *map = (struct map_builder){.entries = {.arena = &context->arena}};
  msgpack_packer_init(&map->packer, &map->entries, append_packed);
}

static void end_map(const struct map_builder *map, msgpack_packer *out) {
  msgpack_pack_map(out, map->count);
  text_append(out->data, map->entries.bytes, map->entries.length);
}

// Returns where the key's value goes.
static msgpack_packer *put_key(struct map_builder *map, const char *key) {
  map->count++;
  msgpack_pack_str_with_body(&map->packer, key, strlen(key));
  return &map->packer;
}

static void put_number(struct map_builder *map, const char *key, uint32_t value) {
  msgpack_pack_uint32(put_key(map, key), value);
}

static void put_numbers(struct map_builder *map, const char *key, const uint32_t *values,
                        uint32_t count) {
  msgpack_pack_array(put_key(map, key), count);
  for (uint32_t index = 0; index < count; index++) {
    msgpack_pack_uint32(&map->packer, values[index]);
  }
}

// Leaves the key out if there is no value.
static void put_string(struct map_builder *map, const char *key, const char *value) {
  if (value) {
    msgpack_pack_str_with_body(put_key(map, key), value, strlen(value));
  }
}

static void put_qualifier(struct map_builder *map, const char *key, const char *qualifiers) {
  if (qualifiers && strstr(qualifiers, key + strlen(".is_"))) {
    msgpack_pack_true(put_key(map, key));
  }
}

static void describe_argument(struct map_builder *map, const struct object_argument *argument) {
  static const char *const spaces[OBJECT_ARGUMENT_SAMPLER + 1] = {
      [OBJECT_ARGUMENT_GLOBAL] = "global",
      [OBJECT_ARGUMENT_CONSTANT] = "constant",
      [OBJECT_ARGUMENT_LOCAL] = "local",
  };
  put_string(map, ".value_kind", hsa_argument_kind_name(argument->kind));
  put_string(map, ".address_space", spaces[argument->kind]);
  put_string(map, ".name", argument->name);
  put_string(map, ".type_name", argument->type_name);
  if (argument->kind == OBJECT_ARGUMENT_IMAGE) {
    put_string(map, ".access", argument->access);
  }
  if (argument->kind == OBJECT_ARGUMENT_LOCAL) {
    put_number(map, ".pointee_align", MAX(argument->alignment, 1));
  }
  put_qualifier(map, ".is_const", argument->type_qualifiers);
  put_qualifier(map, ".is_restrict", argument->type_qualifiers);
  put_qualifier(map, ".is_volatile", argument->type_qualifiers);
}

static int compare_fields(const void *left, const void *right) {
  const struct object_field *first = left;
  const struct object_field *second = right;
  if (first->offset != second->offset) {
    return first->offset < second->offset ? -1 : 1;
  }
  // An empty structure shares its offset with what follows it.
  if (first->kind != second->kind) {
    return first->kind == OBJECT_FIELD_ARGUMENT ? -1 : 1;
  }
  return (first->index > second->index) - (first->index < second->index);
}

// The runtime numbers the arguments by their place in the list, so none may be missing.
static void write_arguments(struct context *context, const struct object_kernel *kernel,
                            msgpack_packer *out) {
  uint32_t count = kernel->fields.count;
  struct object_field *fields =
      arena_copy(&context->arena, kernel->fields.items, count * sizeof *fields);
  qsort(fields, count, sizeof *fields, compare_fields);
  msgpack_pack_array(out, count);
  for (uint32_t index = 0; index < count; index++) {
    const struct object_field *field = &fields[index];
    REQUIRE(context, field->offset + field->size <= kernel->payload_size);
    struct map_builder map;
    begin_map(context, &map);
    put_number(&map, ".offset", field->offset);
    put_number(&map, ".size", field->size);
    if (index < kernel->arguments.count) {
      REQUIRE(context, field->kind == OBJECT_FIELD_ARGUMENT && field->index == index);
      describe_argument(&map, &kernel->arguments.items[index]);
    } else {
      REQUIRE(context, hsa_hidden_name(field));
      put_string(&map, ".value_kind", hsa_hidden_name(field));
    }
    end_map(&map, out);
  }
}

static void write_kernel(struct context *context, const struct target *target,
                         const struct object_kernel *kernel, msgpack_packer *out) {
  const struct hsa_kernel *hsa = kernel->hsa;
  struct map_builder map;
  begin_map(context, &map);
  put_string(&map, ".name", kernel->name);
  put_string(&map, ".symbol",
             arena_format(&context->arena, "%s" HSA_DESCRIPTOR_SUFFIX, kernel->name));
  if (hsa->language_version[0]) {
    put_string(&map, ".language", "OpenCL C");
    put_numbers(&map, ".language_version",
                (uint32_t[]){hsa->language_version[0], hsa->language_version[1]}, 2);
  }
  REQUIRE(context, kernel->fields.count >= kernel->arguments.count);
  if (kernel->fields.count) {
    write_arguments(context, kernel, put_key(&map, ".args"));
  }
  if (kernel->required_size[0]) {
    put_numbers(&map, ".reqd_workgroup_size", kernel->required_size, 3);
  }
  if (kernel->size_hint[0]) {
    put_numbers(&map, ".workgroup_size_hint", kernel->size_hint, 3);
  }
  put_string(&map, ".vec_type_hint", kernel->type_hint);
  if (hsa->needs_uniform_groups) {
    put_number(&map, ".uniform_work_group_size", 1);
  }
  put_number(&map, ".kernarg_segment_size", kernel->payload_size);
  put_number(&map, ".kernarg_segment_align",
             hsa->argument_alignment ? hsa->argument_alignment : 16);
  put_number(&map, ".group_segment_fixed_size", kernel->local_size);
  put_number(&map, ".private_segment_fixed_size", hsa->private_size);
  put_number(&map, ".wavefront_size", kernel->lane_count);
  put_number(&map, ".max_flat_workgroup_size", kernel->largest_work_group);
  put_number(&map, ".sgpr_count", hsa->scalar_register_count);
  put_number(&map, ".vgpr_count", hsa->vector_register_count);
  if (target->has_matrix_cores) {
    put_number(&map, ".agpr_count", hsa->accumulator_count);
  }
  if (target->generation >= 100) {
    put_number(&map, ".workgroup_processor_mode", !hsa->stays_on_compute_unit);
  }
  put_number(&map, ".sgpr_spill_count", hsa->scalar_spill_count);
  put_number(&map, ".vgpr_spill_count", kernel->spill_count);
  (hsa->has_dynamic_stack ? msgpack_pack_true
                          : msgpack_pack_false)(put_key(&map, ".uses_dynamic_stack"));
  end_map(&map, out);
}

void hsa_write_metadata(struct context *context, const struct object_program *program,
                        struct text *out) {
  static const char *const sramecc[] = {"", "", [TARGET_FEATURE_OFF] = ":sramecc-",
                                        [TARGET_FEATURE_ON] = ":sramecc+"};
  static const char *const xnack[] = {"", "", [TARGET_FEATURE_OFF] = ":xnack-",
                                      [TARGET_FEATURE_ON] = ":xnack+"};
  const struct target *target = program->target;
  struct map_builder map;
  begin_map(context, &map);
  put_numbers(&map, "amdhsa.version", (uint32_t[]){1, 2}, 2);
  put_string(&map, "amdhsa.target",
             arena_format(&context->arena, "amdgcn-amd-amdhsa--%s%s%s", target->processor,
                          sramecc[target->sramecc], xnack[target->xnack]));
  msgpack_pack_array(put_key(&map, "amdhsa.kernels"), program->kernels.count);
  VECTOR_EACH (kernel, &program->kernels) {
    write_kernel(context, target, kernel, &map.packer);
  }
  if (program->printf_formats.count) {
    msgpack_pack_array(put_key(&map, "amdhsa.printf"), program->printf_formats.count);
  }
  VECTOR_EACH (format, &program->printf_formats) {
    const char *entry = hsa_encode_printf(context, format);
    msgpack_pack_str_with_body(&map.packer, entry, strlen(entry));
  }
  msgpack_packer packer;
  msgpack_packer_init(&packer, out, append_packed);
  end_map(&map, &packer);
}
