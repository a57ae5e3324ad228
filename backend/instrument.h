// Adds the probes of object/probe.h to a kernel, before any pass has seen the user's code. They are
// volatile accesses, so the optimiser keeps them, whatever it does to the accesses that they watch.
#ifndef BACKEND_INSTRUMENT_H
#define BACKEND_INSTRUMENT_H

#include "backend/debug.h"
#include "ir/builder.h"
#include "ir/roots.h"
#include "object/probe.h"

// Gives a copy of the kernel, in the debug tables' context, with all the user's functions inlined.
// `checks` is a set of object_check.
struct ir_function *backend_instrument(struct backend_debug *debug,
                                       const struct ir_function *kernel, uint32_t checks);

// The rest is what instrument.c and instrument_unset.c share.
struct backend_instrumenter {
  struct backend_debug *debug;
  struct ir_function *function;
  struct ir_builder builder; // before the instruction at hand
  uint32_t checks;
  uint32_t value_count; // before any was added
  const struct ir_root *roots;
  struct ir_value *lane; // as a port's address holds it
  struct backend_pointer *pointers;
  struct backend_shadow *shadows;
};

// What a load, a store, an atomic or a block access touches.
struct backend_target {
  struct ir_value *address; // with its offset added
  enum ir_space space;      // generic only if it is not known
  uint32_t size;
};

// Loads from, or stores `values` at, `offset` in a port.
struct ir_value *backend_port(struct backend_instrumenter *instrumenter, enum object_port port,
                              struct ir_value *offset);
struct ir_value *backend_read_port(struct backend_instrumenter *instrumenter,
                                   struct ir_value *address, const struct ir_value *shape);
void backend_write_port(struct backend_instrumenter *instrumenter, struct ir_value *address,
                        unsigned alignment, struct ir_value *const *values, unsigned count);
// `words` are the last `count` dwords of the mailbox.
void backend_post(struct backend_instrumenter *instrumenter, struct ir_value *const *words,
                  unsigned count);
void backend_trigger(struct backend_instrumenter *instrumenter, struct object_probe probe);

void backend_begin_shadows(struct backend_instrumenter *instrumenter);
// `target` is NULL unless the instruction is an access.
void backend_shadow_instruction(struct backend_instrumenter *instrumenter, struct ir_value *value,
                                const struct backend_target *target);
void backend_end_shadows(struct backend_instrumenter *instrumenter);

#endif
