// Reads printf's buffer as Intel's runtime does. A record is the address of its format, then for
// each conversion a dword that gives a type, for a vector its length, and the value, which takes
// at least a dword for each element.
#include "sim/printf.h"
#include "sim/gen/machine.h"

enum { TYPE_STRING = 5, FIRST_VECTOR_TYPE = 9, LONGEST_VECTOR = 16 };

// By type: byte, short, int, float, string, long, pointer, double, then vectors of byte, short,
// int, long, float and double.
static const uint8_t element_sizes[] = {0, 1, 2, 4, 4, 8, 8, 8, 8, 1, 2, 4, 8, 4, 8};

struct reader {
  struct context *context;
  const struct sim_dispatch *dispatch;
  const uint8_t *next;
  const uint8_t *end;
};

static noreturn void fail(const struct reader *reader) {
  sim_fail_printf_record(reader->context, reader->dispatch);
}

static const uint8_t *take(struct reader *reader, size_t size) {
  if (size > (size_t)(reader->end - reader->next)) {
    fail(reader);
  }
  reader->next += size;
  return reader->next - size;
}

// The runtime follows the address on the host, so it reaches only the strings that it keeps there.
static const char *string_at(const struct reader *reader, const uint8_t *pointer) {
  const struct sim_program *program = reader->dispatch->program;
  uint64_t address = sim_gen_load(pointer, sizeof address);
  for (uint32_t index = 0; index < program->object->segments.count; index++) {
    const struct object_segment *segment = &program->object->segments.items[index];
    uint64_t offset =
        address - (gen_is_gen7(program->object->target) ? (uint64_t)GEN7_STRING_SURFACE << 32
                                                        : program->segments[index].address);
    if (segment->holds_printf_strings && offset < segment->size &&
        memchr(program->segments[index].bytes + offset, 0, segment->size - offset)) {
      return (const char *)program->segments[index].bytes + offset;
    }
  }
  fail(reader);
}

static struct sim_printf_argument read_argument(struct reader *reader, char conversion) {
  uint32_t type = sim_gen_dword(take(reader, sizeof type), 0);
  if (type == 0 || type >= ARRAY_LENGTH(element_sizes)) {
    fail(reader);
  }
  uint32_t count = type >= FIRST_VECTOR_TYPE ? sim_gen_dword(take(reader, sizeof count), 0) : 1;
  if (count == 0 || count > LONGEST_VECTOR) {
    fail(reader);
  }
  struct sim_printf_argument argument = {
      .bytes = take(reader, count * MAX(element_sizes[type], sizeof(uint32_t))),
      .size = count * element_sizes[type],
  };
  if (conversion == 's' && type == TYPE_STRING) {
    argument.string = string_at(reader, argument.bytes);
  }
  return argument;
}

// The runtime takes a backslash in a format for an escape.
static const char *unescaped(struct arena *arena, const char *format) {
  struct text text = {.arena = arena};
  for (; *format; format++) {
    bool is_escape = format[0] == '\\' && format[1];
    format += is_escape;
    text_append(&text, is_escape && *format == 'n' ? "\n" : format, 1);
  }
  return text_string(&text);
}

static void read_record(struct reader *reader, struct text *output) {
  struct arena *scratch = &reader->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  const char *format = unescaped(scratch, string_at(reader, take(reader, sizeof(uint64_t))));
  VECTOR(struct sim_printf_argument) arguments = {0};
  for (char conversion; (conversion = sim_printf_conversion(format, arguments.count));) {
    struct sim_printf_argument argument = read_argument(reader, conversion);
    VECTOR_PUSH(scratch, &arguments, argument);
  }
  sim_printf_format(output, format, arguments.items, arguments.count);
  arena_rewind(scratch, mark);
}

void sim_gen_read_printf_buffer(struct context *context, const struct sim_dispatch *dispatch,
                                struct text *output) {
  const uint8_t *buffer = sim_memory_region(dispatch->memory, dispatch->printf_buffer)->bytes;
  struct reader reader = {
      .context = context,
      .dispatch = dispatch,
      .next = buffer + sizeof(uint32_t),
      .end = buffer + MIN(sim_gen_dword(buffer, 0), SIM_PRINTF_BUFFER_SIZE),
  };
  // A record that did not fit leaves -1 where it would have started.
  while (reader.end - reader.next >= (ptrdiff_t)sizeof(uint64_t) &&
         sim_gen_dword(reader.next, 0) != UINT32_MAX) {
    read_record(&reader, output);
  }
}
