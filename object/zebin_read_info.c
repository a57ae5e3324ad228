// Reads .ze_info. A key that we do not know is skipped, as the runtime does; a payload entry that
// we do not know is an error, since a launch would leave it unset.
#include "object/gen7.h"
#include "object/library_failure.h"
#include "object/zebin_format.h"
#include "support/bits.h"

#include <stdlib.h>
#include <yaml.h>

enum {
  ARGUMENT_LIMIT = 4096,
  PAYLOAD_LIMIT = 1 << 16,
  BINDING_LIMIT = 240,
  SAMPLER_LIMIT = 16,
  SCRATCH_LIMIT = 2 << 20,
};

// Holds what kernels call by address and what the host looks up; it cannot be launched.
static const char symbol_table_kernel[] = "Intel_Symbol_Table_Void_Program";

struct reader {
  struct context *context;
  struct object_program *program;
  yaml_document_t document;
};

static noreturn void fail_at(const struct reader *reader, const yaml_node_t *node,
                             const char *subject, const char *problem) {
  context_fail(reader->context, NO_LOCATION, "the zebin is damaged: .ze_info line %zu: '%s' %s",
               node->start_mark.line + 1, subject, problem);
}

static yaml_node_t *find(struct reader *reader, const yaml_node_t *mapping, const char *key) {
  if (mapping->type != YAML_MAPPING_NODE) {
    fail_at(reader, mapping, key, "is expected in a mapping");
  }
  for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
       pair != mapping->data.mapping.pairs.top; pair++) {
    const yaml_node_t *name = yaml_document_get_node(&reader->document, pair->key);
    if (name->type == YAML_SCALAR_NODE && !strcmp((const char *)name->data.scalar.value, key)) {
      return yaml_document_get_node(&reader->document, pair->value);
    }
  }
  return NULL;
}

static yaml_node_t *need(struct reader *reader, const yaml_node_t *mapping, const char *key) {
  yaml_node_t *node = find(reader, mapping, key);
  if (!node) {
    fail_at(reader, mapping, key, "is missing");
  }
  return node;
}

static const char *as_text(struct reader *reader, const yaml_node_t *node, const char *key) {
  if (node->type != YAML_SCALAR_NODE) {
    fail_at(reader, node, key, "is not a single value");
  }
  return (const char *)node->data.scalar.value;
}

static uint32_t as_number(struct reader *reader, const yaml_node_t *node, const char *key,
                          uint32_t largest) {
  const char *text = as_text(reader, node, key);
  char *end;
  unsigned long long value = strtoull(text, &end, 10);
  if (end == text || *end || value > largest) {
    fail_at(reader, node, key,
            arena_format(&reader->context->arena, "is not a number from 0 to %u", largest));
  }
  return value;
}

static uint32_t number(struct reader *reader, const yaml_node_t *mapping, const char *key,
                       uint32_t largest) {
  return as_number(reader, need(reader, mapping, key), key, largest);
}

static uint32_t number_or_zero(struct reader *reader, const yaml_node_t *mapping, const char *key,
                               uint32_t largest) {
  return find(reader, mapping, key) ? number(reader, mapping, key, largest) : 0;
}

// Empty if the key is absent. The result goes with the document.
static const char *text_of(struct reader *reader, const yaml_node_t *mapping, const char *key) {
  const yaml_node_t *node = find(reader, mapping, key);
  return node ? as_text(reader, node, key) : "";
}

static bool says(struct reader *reader, const yaml_node_t *mapping, const char *key,
                 const char *value) {
  return strcmp(text_of(reader, mapping, key), value) == 0;
}

static const char *keep(struct reader *reader, const char *text) {
  return arena_copy_string(&reader->context->arena, text, strlen(text));
}

static int index_of(const char *const *names, const char *name) {
  for (int index = 0; names[index]; index++) {
    if (strcmp(names[index], name) == 0) {
      return index;
    }
  }
  return -1;
}

static unsigned choice(struct reader *reader, const yaml_node_t *mapping, const char *key,
                       const char *const *names) {
  int index = index_of(names, text_of(reader, mapping, key));
  if (index < 0) {
    fail_at(reader, mapping, key, "has no known value");
  }
  return index;
}

// NULL past the end of the list, and where there is no list.
static yaml_node_t *item(struct reader *reader, const yaml_node_t *mapping, const char *key,
                         size_t index) {
  const yaml_node_t *list = find(reader, mapping, key);
  if (!list || (list->type == YAML_SCALAR_NODE && list->data.scalar.length == 0)) {
    return NULL;
  }
  if (list->type != YAML_SEQUENCE_NODE) {
    fail_at(reader, list, key, "is not a list");
  }
  const yaml_node_item_t *items = list->data.sequence.items.start;
  return index < (size_t)(list->data.sequence.items.top - items)
             ? yaml_document_get_node(&reader->document, items[index])
             : NULL;
}

typedef void entry_reader(struct reader *reader, const yaml_node_t *entry,
                          struct object_kernel *kernel);

static void read_each(struct reader *reader, const yaml_node_t *mapping, const char *key,
                      entry_reader *read, struct object_kernel *kernel) {
  const yaml_node_t *entry;
  for (size_t index = 0; (entry = item(reader, mapping, key, index)); index++) {
    read(reader, entry, kernel);
  }
}

static uint32_t argument_index(struct reader *reader, const yaml_node_t *entry, const char *key,
                               struct object_kernel *kernel) {
  uint32_t index = number(reader, entry, key, ARGUMENT_LIMIT);
  while (kernel->arguments.count <= index) {
    VECTOR_PUSH(&reader->context->arena, &kernel->arguments, (struct object_argument){0});
  }
  return index;
}

static void read_size(struct reader *reader, const yaml_node_t *node, const char *key,
                      uint32_t size[3]) {
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    const yaml_node_t *extent = item(reader, node, key, dimension);
    size[dimension] = extent ? as_number(reader, extent, key, UINT32_MAX) : 0;
  }
}

static void read_attributes(struct reader *reader, const yaml_node_t *node,
                            struct object_kernel *kernel) {
  const char *type_hint = text_of(reader, node, "vec_type_hint");
  kernel->type_hint = *type_hint ? keep(reader, type_hint) : NULL;
  read_size(reader, node, "work_group_size_hint", kernel->size_hint);
  // ocloc gives the required sub-group size only here.
  if (!kernel->zebin->required_sub_group_size) {
    kernel->zebin->required_sub_group_size =
        number_or_zero(reader, node, "intel_reqd_sub_group_size", 32);
  }
}

static void read_environment(struct reader *reader, const yaml_node_t *node,
                             struct object_kernel *kernel) {
  const struct target *target = reader->program->target;
  struct zebin_kernel *zebin = kernel->zebin;
  kernel->lane_count = number(reader, node, "simd_size", 32);
  if (kernel->lane_count < 8 || !is_power_of_two(kernel->lane_count)) {
    fail_at(reader, node, "simd_size", "is not 8, 16 or 32");
  }
  kernel->largest_work_group = target->largest_work_group;
  kernel->local_size = number_or_zero(reader, node, "slm_size", INT32_MAX);
  kernel->has_barrier = number_or_zero(reader, node, "barrier_count", INT32_MAX) != 0;
  zebin->register_count = number(reader, node, "grf_count", 256);
  zebin->required_sub_group_size = number_or_zero(reader, node, "required_sub_group_size", 32);
#define X(member, key) zebin->member = says(reader, node, key, "true");
  ZEBIN_FLAGS(X)
#undef X
  read_size(reader, node, "required_work_group_size", kernel->required_size);
  static const char order_key[] = "work_group_walk_order_dimensions";
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    const yaml_node_t *order = item(reader, node, order_key, dimension);
    uint32_t walked = order ? as_number(reader, order, order_key, 2) : dimension;
    // Dimensions that the order does not name are given as 0.
    if (walked != dimension && walked != 0) {
      context_fail(reader->context, NO_LOCATION,
                   "kernel '%s' walks its work-groups in another order than x, y, z, which is "
                   "not supported",
                   kernel->name);
    }
  }
}

static void read_pointer(struct reader *reader, const yaml_node_t *entry,
                         struct object_kernel *kernel, struct object_field field) {
  struct arena *arena = &reader->context->arena;
  struct object_argument *argument = &kernel->arguments.items[field.index];
  argument->kind = choice(reader, entry, "addrspace", object_zebin_address_spaces);
  if (says(reader, entry, "addrmode", "stateless") || says(reader, entry, "addrmode", "slm")) {
    argument->alignment = number_or_zero(reader, entry, "slm_alignment", UINT8_MAX);
    VECTOR_PUSH(arena, &kernel->fields, field);
  } else if (!says(reader, entry, "addrmode", "stateful")) {
    fail_at(reader, entry, "addrmode", "is not stateless, stateful or slm");
  } else if (argument->kind == OBJECT_ARGUMENT_SAMPLER && find(reader, entry, "sampler_index")) {
    VECTOR_PUSH(arena, &kernel->zebin->bindings,
                (struct zebin_binding){
                    .argument = field.index,
                    .index = number(reader, entry, "sampler_index", SAMPLER_LIMIT - 1),
                });
  }
}

static bool read_launch_field(struct reader *reader, const char *type, struct object_kernel *kernel,
                              struct object_field field) {
  const struct zebin_launch_field *known = object_zebin_launch_fields;
  while (known->name && strcmp(known->name, type) != 0) {
    known++;
  }
  if (!known->name) {
    return false;
  }
  field.kind = known->kind;
  // ocloc lists local_size twice, and the runtime fills in only the last entry of a kind.
  uint32_t kept = 0;
  VECTOR_EACH (earlier, &kernel->fields) {
    if (earlier->kind != field.kind) {
      kernel->fields.items[kept++] = *earlier;
    }
  }
  kernel->fields.count = kept;
  uint32_t count = 1;
  if (known->has_dimensions) {
    count = MIN(field.size / sizeof(uint32_t), 3);
    field.size = sizeof(uint32_t);
  }
  for (; field.index < count; field.index++, field.offset += field.size) {
    VECTOR_PUSH(&reader->context->arena, &kernel->fields, field);
  }
  return true;
}

static void read_payload_entry(struct reader *reader, const yaml_node_t *entry,
                               struct object_kernel *kernel) {
  struct arena *arena = &reader->context->arena;
  const char *type = as_text(reader, need(reader, entry, "arg_type"), "arg_type");
  struct object_field field = {
      .kind = OBJECT_FIELD_ARGUMENT,
      .offset = number(reader, entry, "offset", PAYLOAD_LIMIT),
      .size = number(reader, entry, "size", PAYLOAD_LIMIT),
  };
  kernel->payload_size =
      MAX(kernel->payload_size, align_up(field.offset + field.size, ZEBIN_REGISTER_SIZE));
  if (read_launch_field(reader, type, kernel, field)) {
    return;
  }
  int own_kind = index_of(object_zebin_field_names, type);
  bool is_pointer = strcmp(type, "arg_bypointer") == 0;
  bool is_value = strcmp(type, "arg_byvalue") == 0;
  if (own_kind < 0 && !is_pointer && !is_value && strcmp(type, "buffer_address") != 0) {
    context_fail(reader->context, NO_LOCATION,
                 "kernel '%s' needs '%s' in its payload, which is not supported", kernel->name,
                 type);
  }
  field.index = argument_index(reader, entry, "arg_index", kernel);
  if (own_kind >= 0) {
    VECTOR_PUSH(
        arena, &kernel->zebin->fields,
        (struct zebin_field){
            .kind = own_kind, .offset = field.offset, .size = field.size, .argument = field.index});
  } else if (is_pointer) {
    read_pointer(reader, entry, kernel, field);
  } else if (field.size) {
    if (is_value) {
      struct object_argument *argument = &kernel->arguments.items[field.index];
      field.source_offset = number_or_zero(reader, entry, "source_offset", PAYLOAD_LIMIT);
      argument->size = MAX(argument->size, field.source_offset + field.size);
    }
    VECTOR_PUSH(arena, &kernel->fields, field);
  }
}

static void read_thread_entry(struct reader *reader, const yaml_node_t *entry,
                              struct object_kernel *kernel) {
  if (gen_is_gen7(reader->program->target)) {
    struct zebin_thread_field field = {
        .kind = choice(reader, entry, "arg_type", object_zebin_thread_field_names),
        .offset = number(reader, entry, "offset", PAYLOAD_LIMIT)};
    uint32_t end = field.offset + object_gen7_thread_field_size(kernel, field.kind);
    kernel->payload_size = MAX(kernel->payload_size, align_up(end, ZEBIN_REGISTER_SIZE));
    VECTOR_PUSH(&reader->context->arena, &kernel->zebin->thread_fields, field);
    return;
  }
  uint32_t id_size = object_zebin_registers_per_local_id(kernel) * ZEBIN_REGISTER_SIZE;
  if (!says(reader, entry, "arg_type", "local_id")) {
    fail_at(reader, entry, "arg_type", "is not local_id");
  }
  number(reader, entry, "offset", 0);
  kernel->zebin->local_id_count = number(reader, entry, "size", 3 * id_size) / id_size;
}

static void read_binding(struct reader *reader, const yaml_node_t *entry,
                         struct object_kernel *kernel) {
  struct zebin_binding binding = {
      .argument = argument_index(reader, entry, "arg_index", kernel),
      .index = number(reader, entry, "bti_value", BINDING_LIMIT - 1),
  };
  VECTOR_PUSH(&reader->context->arena, &kernel->zebin->bindings, binding);
}

static void read_memory(struct reader *reader, const yaml_node_t *entry,
                        struct object_kernel *kernel) {
  if (says(reader, entry, "type", "scratch")) {
    number_or_zero(reader, entry, "slot", 0);
    kernel->zebin->scratch_size = number(reader, entry, "size", SCRATCH_LIMIT);
  } else if (says(reader, entry, "type", "global")) {
    uint32_t copies = says(reader, entry, "is_simt_thread", "true") ? kernel->lane_count : 1;
    kernel->zebin->private_size = number(reader, entry, "size", INT32_MAX / copies) * copies;
  } else {
    fail_at(reader, entry, "type", "is not scratch or global");
  }
}

static void read_inline_sampler(struct reader *reader, const yaml_node_t *entry,
                                struct object_kernel *kernel) {
  VECTOR_PUSH(&reader->context->arena, &kernel->zebin->inline_samplers,
              (struct zebin_inline_sampler){
                  .index = number(reader, entry, "sampler_index", SAMPLER_LIMIT - 1),
                  .addressing = choice(reader, entry, "addrmode", object_zebin_addressing_names),
                  .is_linear = says(reader, entry, "filtermode", "linear"),
                  .is_normalized = says(reader, entry, "normalized", "true"),
              });
}

// Qualifiers are spelled "__global", and "NONE" where there is none.
static const char *qualifier(struct reader *reader, const yaml_node_t *entry, const char *key) {
  const char *text = text_of(reader, entry, key);
  return strcmp(text, "NONE") == 0 ? "" : text + strspn(text, "_");
}

static void read_argument_info(struct reader *reader, const yaml_node_t *entry,
                               struct object_kernel *kernel) {
  uint32_t index = argument_index(reader, entry, "index", kernel);
  struct object_argument *argument = &kernel->arguments.items[index];
  const char *name = text_of(reader, entry, "name");
  const char *access = qualifier(reader, entry, "access_qualifier");
  argument->name = *name ? keep(reader, name) : NULL;
  argument->access = *access ? keep(reader, access) : NULL;
  argument->type_qualifiers = keep(reader, qualifier(reader, entry, "type_qualifiers"));
  // The type is followed by its size: "float4;16".
  const char *type = text_of(reader, entry, "type_name");
  const char *size = strrchr(type, ';');
  argument->type_name =
      arena_copy_string(&reader->context->arena, type, size ? (size_t)(size - type) : strlen(type));
  if (argument->kind != OBJECT_ARGUMENT_VALUE) {
    return;
  }
  // The payload may say nothing of an argument that the kernel does not use.
  int space = index_of(object_zebin_address_spaces, qualifier(reader, entry, "address_qualifier"));
  if (strcmp(argument->type_name, "sampler_t") == 0 && argument->size == 0) {
    argument->kind = OBJECT_ARGUMENT_SAMPLER;
  } else if (argument->access) {
    argument->kind = OBJECT_ARGUMENT_IMAGE;
  } else if (space > OBJECT_ARGUMENT_VALUE) {
    argument->kind = space;
  } else if (size) {
    argument->size = MIN(strtoull(size + 1, NULL, 10), PAYLOAD_LIMIT);
  }
}

static void read_kernel(struct reader *reader, const yaml_node_t *node, const char *name) {
  struct object_kernel kernel = {
      .name = keep(reader, name),
      .zebin = ARENA_NEW(&reader->context->arena, struct zebin_kernel),
  };
  read_environment(reader, need(reader, node, "execution_env"), &kernel);
  const yaml_node_t *attributes = find(reader, node, "user_attributes");
  if (attributes) {
    read_attributes(reader, attributes, &kernel);
  }
  read_each(reader, node, "payload_arguments", read_payload_entry, &kernel);
  read_each(reader, node, "per_thread_payload_arguments", read_thread_entry, &kernel);
  read_each(reader, node, "binding_table_indices", read_binding, &kernel);
  read_each(reader, node, "per_thread_memory_buffers", read_memory, &kernel);
  read_each(reader, node, "inline_samplers", read_inline_sampler, &kernel);
  VECTOR_PUSH(&reader->context->arena, &reader->program->kernels, kernel);
}

static void read_all_argument_info(struct reader *reader, const yaml_node_t *root) {
  uint32_t count = reader->program->kernels.count;
  uint32_t cursor = 0; // both lists usually come in the same order
  const yaml_node_t *node;
  for (size_t index = 0; (node = item(reader, root, "kernels_misc_info", index)); index++) {
    for (uint32_t tries = 0; tries < count; tries++, cursor = (cursor + 1) % count) {
      struct object_kernel *kernel = &reader->program->kernels.items[cursor];
      if (says(reader, node, "name", kernel->name)) {
        read_each(reader, node, "args_info", read_argument_info, kernel);
        break;
      }
    }
  }
}

static void read_document(struct context *context, void *data) {
  struct reader *reader = data;
  const yaml_node_t *root = yaml_document_get_root_node(&reader->document);
  if (!root) {
    context_fail(context, NO_LOCATION, "the zebin is damaged: .ze_info is empty");
  }
  const char *version = as_text(reader, need(reader, root, "version"), "version");
  if (strncmp(version, "1.", 2) != 0) {
    context_fail(context, NO_LOCATION, "the zebin has version %s, and only 1.x is supported",
                 version);
  }
  const yaml_node_t *node;
  for (size_t index = 0; (node = item(reader, root, "kernels", index)); index++) {
    const char *name = as_text(reader, need(reader, node, "name"), "name");
    if (strcmp(name, symbol_table_kernel) != 0) {
      read_kernel(reader, node, name);
    }
  }
  read_all_argument_info(reader, root);
}

void object_zebin_read_info(struct context *context, const void *text, size_t size,
                            struct object_program *program) {
  struct reader reader = {.context = context, .program = program};
  yaml_parser_t parser;
  if (!yaml_parser_initialize(&parser)) {
    context_fail_out_of_memory(context);
  }
  yaml_parser_set_input_string(&parser, text, strnlen(text, size));
  errno = 0;
  bool is_loaded = yaml_parser_load(&parser, &reader.document);
  const char *problem = parser.problem;
  size_t line = parser.problem_mark.line + 1;
  yaml_parser_delete(&parser);
  if (!is_loaded) {
    object_check_memory(context);
    context_fail(context, NO_LOCATION, "the zebin is damaged: .ze_info line %zu: %s", line,
                 problem ? problem : "it is not YAML");
  }
  context_run(context, read_document, &reader);
  yaml_document_delete(&reader.document);
  context_propagate(context);
}
