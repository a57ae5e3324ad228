#include "backend/debug.h"

#include "ir/opt_passes.h"
#include "ir/roots.h"

// The `file` of a location whose `line` is the number of an access.
enum { ACCESS_FILE = UINT16_MAX };

struct backend_debug *backend_create_debug(struct context *context) {
  struct backend_debug *debug = ARENA_NEW(&context->arena, struct backend_debug);
  *debug =
      (struct backend_debug){context, .tables.is_ours = true, .variables.arena = &context->arena};
  return debug;
}

enum object_space backend_space(enum ir_space space) {
  return space == IR_SPACE_LOCAL     ? OBJECT_SPACE_LOCAL
         : space == IR_SPACE_PRIVATE ? OBJECT_SPACE_PRIVATE
         : space == IR_SPACE_GENERIC ? OBJECT_SPACE_COUNT
                                     : OBJECT_SPACE_GLOBAL;
}

static uint32_t number_of(struct backend_debug *debug, uintptr_t key, const char *name,
                          const struct ir_object *object, struct object_variable variable) {
  struct arena *arena = &debug->context->arena;
  uint32_t *number = map_get(&debug->variables, key);
  if (!number) {
    variable.name = debug->tables.names.count;
    variable.offset = OBJECT_NOWHERE;
    name = name ? name : "";
    do {
      VECTOR_PUSH(arena, &debug->tables.names, *name);
    } while (*name++);
    VECTOR_PUSH(arena, &debug->tables.variables, variable);
    VECTOR_PUSH(arena, &debug->objects, object);
    number = arena_copy(arena, &debug->objects.count, sizeof *number);
    map_put(&debug->variables, key, number);
  }
  return *number;
}

uint32_t backend_object_variable(struct backend_debug *debug, const struct ir_object *object) {
  // Clang puts the name of its function before that of a local or static variable.
  const char *dot =
      object->name && object->space != IR_SPACE_PRIVATE ? strchr(object->name, '.') : NULL;
  const char *name = dot ? dot + 1 : object->name ? object->name : "";
  name = arena_copy_string(&debug->context->arena, name, strcspn(name, "."));
  return number_of(debug, (uintptr_t)object, name, object,
                   (struct object_variable){.location = object->location,
                                            .space = backend_space(object->space),
                                            .is_read_only = object->space == IR_SPACE_CONSTANT,
                                            .size = object->size});
}

uint32_t backend_variable(struct backend_debug *debug, const struct ir_function *function,
                          const struct ir_value *root) {
  if (root->opcode == IR_OBJECT_ADDRESS) {
    return backend_object_variable(debug, root->attributes.object);
  }
  const struct ir_argument *argument = &function->kernel->arguments.items[root->attributes.index];
  return number_of(debug, root->attributes.index, argument->name, NULL,
                   (struct object_variable){.location = function->location,
                                            .space = backend_space(argument->space),
                                            .is_read_only = argument->space == IR_SPACE_CONSTANT,
                                            .argument = root->attributes.index + 1});
}

static uint32_t add_access(struct backend_debug *debug, struct object_access access) {
  VECTOR_PUSH(&debug->context->arena, &debug->tables.accesses, access);
  return debug->tables.accesses.count;
}

static void number_access(struct backend_debug *debug, const struct ir_function *function,
                          struct ir_value *value, const struct ir_value *root) {
  bool is_atomic = value->opcode == IR_ATOMIC;
  uint32_t size = is_atomic ? value->bits / 8 : ir_access_size(value);
  // A target may carry out a long atomic in local memory under a lock, which lies elsewhere.
  bool may_lock = is_atomic && size > 4 && value->attributes.space != IR_SPACE_GLOBAL;
  struct object_access access = {
      .variable = root && !may_lock ? backend_variable(debug, function, root) : 0, .alignment = 1};
  for (const struct ir_part *part = map_get(&function->parts, value->id); part; part = part->next) {
    access.location = part->location;
    access.start = part->offset;
    access.size = part->size;
    access.next_part = add_access(debug, access);
  }
  access.location = value->location;
  access.start = 0;
  access.size = size;
  access.alignment = MAX(value->attributes.alignment, 1);
  value->location = (struct location){.line = add_access(debug, access), .file = ACCESS_FILE};
}

static void number_accesses(struct backend_debug *debug, struct ir_function *function) {
  struct arena_mark mark = arena_mark(&function->context->scratch);
  const struct ir_root *roots = ir_find_roots(function);
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (ir_is_access(value) || value->opcode == IR_ATOMIC) {
        number_access(debug, function, value, roots[ir_operand(value, 0)->id].value);
      }
    }
  }
  arena_rewind(&function->context->scratch, mark);
}

void backend_number_accesses(struct backend_debug *debug, struct ir_function *kernel) {
  number_accesses(debug, kernel);
  VECTOR_EACH (callee, &kernel->kernel->callees) {
    number_accesses(debug, *callee);
  }
}

struct location backend_pair_accesses(struct backend_debug *debug, struct location first,
                                      struct location second) {
  if (!debug || first.file != ACCESS_FILE) {
    return first;
  }
  struct object_access pair = debug->tables.accesses.items[first.line - 1];
  pair.partner = second.file == ACCESS_FILE ? second.line : 0;
  pair.variable = pair.partner ? pair.variable : 0;
  return (struct location){.line = add_access(debug, pair), .file = ACCESS_FILE};
}

static void place_variables(struct backend_debug *debug, const struct ir_function *function) {
  VECTOR_EACH (placement, &function->placements) {
    uint32_t number = backend_object_variable(debug, placement->object);
    debug->tables.variables.items[number - 1].offset = placement->address;
  }
}

void backend_place_variables(struct backend_debug *debug, const struct ir_function *kernel) {
  place_variables(debug, kernel);
  VECTOR_EACH (callee, &kernel->kernel->callees) {
    place_variables(debug, *callee);
  }
  debug->tables.frame.private_size = kernel->kernel->private_size;
}

void backend_add_line(struct backend_debug *debug, uint32_t offset,
                      const struct machine_instruction *instruction) {
  struct object_debug *tables = &debug->tables;
  struct object_line line = {.location = instruction->location,
                             .role = instruction->opcode == MACHINE_SPILL    ? OBJECT_ROLE_SPILL
                                     : instruction->opcode == MACHINE_RELOAD ? OBJECT_ROLE_RELOAD
                                                                             : OBJECT_ROLE_PLAIN};
  if (line.location.file == ACCESS_FILE) {
    line.access = line.role == OBJECT_ROLE_PLAIN ? line.location.line : 0;
    line.location = tables->accesses.items[line.location.line - 1].location;
  }
  while (tables->lines.count && VECTOR_LAST(&tables->lines).offset >= offset) {
    tables->lines.count--;
  }
  if (tables->lines.count) {
    line.offset = VECTOR_LAST(&tables->lines).offset;
    if (memcmp(&line, &VECTOR_LAST(&tables->lines), sizeof line) == 0) {
      return;
    }
    line.offset = offset;
  }
  VECTOR_PUSH(&debug->context->arena, &tables->lines, line);
}

void backend_move_marks(struct backend_kernel *kernel, const uint32_t *offsets, uint32_t count) {
  if (kernel->debug) {
    VECTOR_EACH (line, &kernel->debug->tables.lines) {
      line->offset = line->offset < count ? offsets[line->offset] : kernel->code.length;
    }
  }
}
