// Collects a kernel's object_debug. Nothing here changes the code.
#ifndef BACKEND_DEBUG_H
#define BACKEND_DEBUG_H

#include "backend/family.h"
#include "backend/machine.h"
#include "object/debug.h"

struct backend_debug {
  struct context *context;
  struct object_debug tables;
  VECTOR(const struct ir_object *) objects; // by variable; NULL for an argument
  struct map variables;                     // their numbers, by object or by argument
};

struct backend_debug *backend_create_debug(struct context *context);
// The number of the variable for a kernel's pointer parameter, or for an object's address.
uint32_t backend_variable(struct backend_debug *debug, const struct ir_function *function,
                          const struct ir_value *root);
uint32_t backend_object_variable(struct backend_debug *debug, const struct ir_object *object);
enum object_space backend_space(enum ir_space space);

// Before lowering: lists each access with its variable. Its number takes the place of its location,
// since that is what every pass hands on to the instructions that it makes.
void backend_number_accesses(struct backend_debug *debug, struct ir_function *kernel);
// The location for an instruction with two addresses that does the work of two. `debug` may be
// NULL.
struct location backend_pair_accesses(struct backend_debug *debug, struct location first,
                                      struct location second);
// After lowering: notes where the local and private variables went.
void backend_place_variables(struct backend_debug *debug, const struct ir_function *kernel);

void backend_add_line(struct backend_debug *debug, uint32_t offset,
                      const struct machine_instruction *instruction);

// For an emitter: the code from `offset` on is for `instruction`.
static inline void backend_mark(struct backend_kernel *kernel, uint32_t offset,
                                const struct machine_instruction *instruction) {
  if (kernel->debug) {
    backend_add_line(kernel->debug, offset, instruction);
  }
}

// For an emitter that marked places in a listing of `count` steps, and now knows their offsets.
void backend_move_marks(struct backend_kernel *kernel, const uint32_t *offsets, uint32_t count);

#endif
