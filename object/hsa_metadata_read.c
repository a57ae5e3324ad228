// Reads the MessagePack note that tells the runtime of each kernel and its arguments.
#include "object/hsa_parts.h"

#include "object/library_failure.h"
#include "support/bits.h"

#include <msgpack.h>
#include <stdlib.h>

struct reader {
  struct context *context;
  const msgpack_object *root;
  struct object_program *program;
  hsa_symbol_names symbols;
};

static noreturn void fail_key(const struct reader *reader, const char *key, const char *problem) {
  context_fail(reader->context, NO_LOCATION, "the code object's metadata is damaged: '%s' %s", key,
               problem);
}

static const msgpack_object *expect(const struct reader *reader, const msgpack_object *object,
                                    const char *key, msgpack_object_type type) {
  if (object->type != type) {
    fail_key(reader, key, "has the wrong type");
  }
  return object;
}

static const msgpack_object *find(const struct reader *reader, const msgpack_object *map,
                                  const char *key, msgpack_object_type type) {
  if (map->type != MSGPACK_OBJECT_MAP) {
    fail_key(reader, key, "is not in a map");
  }
  size_t length = strlen(key);
  for (uint32_t index = 0; index < map->via.map.size; index++) {
    const msgpack_object_kv *entry = &map->via.map.ptr[index];
    if (entry->key.type == MSGPACK_OBJECT_STR && entry->key.via.str.size == length &&
        memcmp(entry->key.via.str.ptr, key, length) == 0) {
      return expect(reader, &entry->val, key, type);
    }
  }
  return NULL;
}

static const msgpack_object *require(const struct reader *reader, const msgpack_object *map,
                                     const char *key, msgpack_object_type type) {
  const msgpack_object *value = find(reader, map, key, type);
  if (!value) {
    fail_key(reader, key, "is missing");
  }
  return value;
}

static uint32_t to_number(const struct reader *reader, const msgpack_object *object,
                          const char *key, uint32_t largest) {
  if (expect(reader, object, key, MSGPACK_OBJECT_POSITIVE_INTEGER)->via.u64 > largest) {
    fail_key(reader, key, "is too large");
  }
  return (uint32_t)object->via.u64;
}

static uint32_t required_number(const struct reader *reader, const msgpack_object *map,
                                const char *key, uint32_t largest) {
  return to_number(reader, require(reader, map, key, MSGPACK_OBJECT_POSITIVE_INTEGER), key,
                   largest);
}

static uint32_t optional_number(const struct reader *reader, const msgpack_object *map,
                                const char *key) {
  const msgpack_object *value = find(reader, map, key, MSGPACK_OBJECT_POSITIVE_INTEGER);
  return value ? to_number(reader, value, key, INT32_MAX) : 0;
}

static uint32_t optional_alignment(const struct reader *reader, const msgpack_object *map,
                                   const char *key) {
  uint32_t alignment = optional_number(reader, map, key);
  if (alignment && !is_power_of_two(alignment)) {
    fail_key(reader, key, "is not a power of two");
  }
  return alignment;
}

static void optional_numbers(const struct reader *reader, const msgpack_object *map,
                             const char *key, uint32_t *numbers, uint32_t count) {
  const msgpack_object *list = find(reader, map, key, MSGPACK_OBJECT_ARRAY);
  if (list && list->via.array.size != count) {
    fail_key(reader, key, "has the wrong length");
  }
  for (uint32_t index = 0; list && index < count; index++) {
    numbers[index] = to_number(reader, &list->via.array.ptr[index], key, INT32_MAX);
  }
}

static const char *to_string(const struct reader *reader, const msgpack_object *object) {
  return arena_copy_string(&reader->context->arena, object->via.str.ptr, object->via.str.size);
}

static const char *required_string(const struct reader *reader, const msgpack_object *map,
                                   const char *key) {
  return to_string(reader, require(reader, map, key, MSGPACK_OBJECT_STR));
}

static const char *optional_string(const struct reader *reader, const msgpack_object *map,
                                   const char *key) {
  const msgpack_object *value = find(reader, map, key, MSGPACK_OBJECT_STR);
  return value ? to_string(reader, value) : NULL;
}

static msgpack_object_array optional_list(const struct reader *reader, const msgpack_object *map,
                                          const char *key) {
  const msgpack_object *list = find(reader, map, key, MSGPACK_OBJECT_ARRAY);
  return list ? list->via.array : (msgpack_object_array){0};
}

static const char *read_qualifiers(const struct reader *reader, const msgpack_object *map) {
  static const char *const keys[] = {".is_const", ".is_restrict", ".is_volatile"};
  struct text text = {.arena = &reader->context->arena};
  for (size_t index = 0; index < ARRAY_LENGTH(keys); index++) {
    const msgpack_object *flag = find(reader, map, keys[index], MSGPACK_OBJECT_BOOLEAN);
    if (flag && flag->via.boolean) {
      text_format(&text, "%s%s", text.length ? " " : "", keys[index] + strlen(".is_"));
    }
  }
  return text.bytes;
}

static enum object_argument_kind read_kind(const struct reader *reader, const msgpack_object *map,
                                           const char *name, const struct object_kernel *kernel) {
  const char *space = optional_string(reader, map, ".address_space");
  for (enum object_argument_kind kind = 0; kind <= OBJECT_ARGUMENT_SAMPLER; kind++) {
    if (strcmp(name, hsa_argument_kind_name(kind)) == 0) {
      bool constant = kind == OBJECT_ARGUMENT_GLOBAL && space && strcmp(space, "constant") == 0;
      return constant ? OBJECT_ARGUMENT_CONSTANT : kind;
    }
  }
  context_fail(reader->context, NO_LOCATION,
               "kernel '%s' has an argument of kind '%s', which is not supported", kernel->name,
               name);
}

static void read_argument(const struct reader *reader, const msgpack_object *map,
                          struct object_kernel *kernel) {
  struct arena *arena = &reader->context->arena;
  const char *kind = required_string(reader, map, ".value_kind");
  uint32_t offset = required_number(reader, map, ".offset", kernel->payload_size);
  uint32_t size = required_number(reader, map, ".size", kernel->payload_size - offset);
  struct object_field field = {.kind = OBJECT_FIELD_ARGUMENT, .index = kernel->arguments.count};
  if (strncmp(kind, "hidden_", strlen("hidden_")) == 0) {
    // The others (host calls, the heap, queues) serve features that no target offers.
    if (!hsa_find_hidden(kind, &field)) {
      return;
    }
    if (size != field.size) {
      fail_key(reader, kind, "has the wrong size");
    }
  } else {
    struct object_argument argument = {
        .kind = read_kind(reader, map, kind, kernel),
        .alignment = optional_alignment(reader, map, ".pointee_align"),
        .name = optional_string(reader, map, ".name"),
        .type_name = optional_string(reader, map, ".type_name"),
        .type_qualifiers = read_qualifiers(reader, map),
        .access = optional_string(reader, map, ".access"),
    };
    if (argument.kind == OBJECT_ARGUMENT_VALUE) {
      argument.size = size;
    } else if (size != (argument.kind == OBJECT_ARGUMENT_LOCAL ? 4 : 8)) {
      fail_key(reader, kind, "has the wrong size");
    }
    VECTOR_PUSH(arena, &kernel->arguments, argument);
  }
  field.offset = offset;
  field.size = size;
  VECTOR_PUSH(arena, &kernel->fields, field);
}

static void read_kernel(struct reader *reader, const msgpack_object *map) {
  enum { LARGEST_PAYLOAD = 1 << 24, LARGEST_REGISTER_COUNT = 512 };
  struct arena *arena = &reader->context->arena;
  struct hsa_kernel *hsa = ARENA_NEW(arena, struct hsa_kernel);
  *hsa = (struct hsa_kernel){
      .scalar_register_count = required_number(reader, map, ".sgpr_count", LARGEST_REGISTER_COUNT),
      .vector_register_count = required_number(reader, map, ".vgpr_count", LARGEST_REGISTER_COUNT),
      .accumulator_count = MIN(optional_number(reader, map, ".agpr_count"), LARGEST_REGISTER_COUNT),
      .scalar_spill_count = optional_number(reader, map, ".sgpr_spill_count"),
      .private_size = required_number(reader, map, ".private_segment_fixed_size", INT32_MAX),
      .argument_alignment = optional_alignment(reader, map, ".kernarg_segment_align"),
      .needs_uniform_groups = optional_number(reader, map, ".uniform_work_group_size") != 0,
  };
  uint32_t version[2] = {0};
  optional_numbers(reader, map, ".language_version", version, 2);
  hsa->language_version[0] = (uint8_t)version[0];
  hsa->language_version[1] = (uint8_t)version[1];

  struct object_kernel kernel = {
      .name = required_string(reader, map, ".name"),
      .payload_size = required_number(reader, map, ".kernarg_segment_size", LARGEST_PAYLOAD),
      .lane_count = required_number(reader, map, ".wavefront_size", 64),
      .largest_work_group = required_number(reader, map, ".max_flat_workgroup_size",
                                            reader->program->target->largest_work_group),
      .local_size = required_number(reader, map, ".group_segment_fixed_size", INT32_MAX),
      .spill_count = optional_number(reader, map, ".vgpr_spill_count"),
      .hsa = hsa,
  };
  optional_numbers(reader, map, ".reqd_workgroup_size", kernel.required_size, 3);
  optional_numbers(reader, map, ".workgroup_size_hint", kernel.size_hint, 3);
  kernel.type_hint = optional_string(reader, map, ".vec_type_hint");
  msgpack_object_array arguments = optional_list(reader, map, ".args");
  for (uint32_t index = 0; index < arguments.size; index++) {
    read_argument(reader, &arguments.ptr[index], &kernel);
  }
  VECTOR_PUSH(arena, &reader->program->kernels, kernel);
  VECTOR_PUSH(arena, &reader->symbols, required_string(reader, map, ".symbol"));
}

static void read_root(struct context *context, void *data) {
  struct reader *reader = data;
  msgpack_object_array kernels =
      require(reader, reader->root, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY)->via.array;
  for (uint32_t index = 0; index < kernels.size; index++) {
    read_kernel(reader, &kernels.ptr[index]);
  }
  msgpack_object_array formats = optional_list(reader, reader->root, "amdhsa.printf");
  for (uint32_t index = 0; index < formats.size; index++) {
    const char *entry =
        to_string(reader, expect(reader, &formats.ptr[index], "amdhsa.printf", MSGPACK_OBJECT_STR));
    VECTOR_PUSH(&context->arena, &reader->program->printf_formats,
                hsa_decode_printf(context, entry));
  }
}

// Moves past the head of an array or a map, and gives the number of objects in it.
static bool skip_container_head(const uint8_t *bytes, size_t size, size_t *offset,
                                uint64_t *count) {
  enum { FIXED_MAP = 0x80, FIXED_ARRAY = 0x90, FIXED_COUNT = 0x0f };
  enum { ARRAY_16 = 0xdc, ARRAY_32, MAP_16, MAP_32 };
  uint8_t head = bytes[*offset];
  bool is_fixed = head >= FIXED_MAP && head <= (FIXED_ARRAY | FIXED_COUNT);
  if (!is_fixed && (head < ARRAY_16 || head > MAP_32)) {
    return false;
  }
  *count = is_fixed ? head & FIXED_COUNT : 0;
  size_t end = *offset + 1 + (is_fixed ? 0 : head == ARRAY_16 || head == MAP_16 ? 2 : 4);
  for (++*offset; *offset < MIN(end, size); ++*offset) {
    *count = *count << 8 | bytes[*offset];
  }
  *count *= head < FIXED_ARRAY || head >= MAP_16 ? 2 : 1;
  return true;
}

// msgpack-c allocates whatever a container's head asks for. Each object takes at least a byte.
static bool promises_too_much(const void *bytes, size_t size) {
  msgpack_unpacked scalar;
  msgpack_unpacked_init(&scalar);
  size_t offset = 0;
  uint64_t awaited = 1;
  while (awaited && awaited <= size - offset) {
    uint64_t count = 0;
    if (!skip_container_head(bytes, size, &offset, &count) &&
        msgpack_unpack_next(&scalar, bytes, size, &offset) != MSGPACK_UNPACK_SUCCESS) {
      awaited = 0; // the full parse stops here too
      break;
    }
    awaited += count - 1;
  }
  msgpack_unpacked_destroy(&scalar);
  return awaited != 0;
}

hsa_symbol_names hsa_read_metadata(struct context *context, const void *bytes, size_t size,
                                   struct object_program *program) {
  errno = 0;
  if (promises_too_much(bytes, size)) {
    context_fail(
        context, NO_LOCATION,
        "the code object's metadata is not valid MessagePack: it counts more than it holds");
  }
  msgpack_unpacked unpacked;
  msgpack_unpacked_init(&unpacked);
  size_t offset = 0;
  bool parsed = msgpack_unpack_next(&unpacked, bytes, size, &offset) == MSGPACK_UNPACK_SUCCESS;
  struct reader reader = {.context = context, .root = &unpacked.data, .program = program};
  if (parsed) {
    context_run(context, read_root, &reader);
  }
  msgpack_unpacked_destroy(&unpacked);
  context_propagate(context);
  if (!parsed) {
    object_check_memory(context);
    context_fail(context, NO_LOCATION, "the code object's metadata is not valid MessagePack");
  }
  return reader.symbols;
}
