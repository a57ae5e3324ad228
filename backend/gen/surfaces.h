// Memory that is reached by a surface, which is an entry of the binding table, and a 32-bit offset.
#ifndef BACKEND_GEN_SURFACES_H
#define BACKEND_GEN_SURFACES_H

#include "backend/backend.h"
#include "ir/builder.h"

// An access whose surface is known has an address that no pointer equals: its offset, and in the
// high half this mark with the surface in the second byte. The first byte absorbs a carry.
enum { GEN_SURFACE_MARK = 0x5a5a0080, GEN_SURFACE_MARK_SHIFT = 8 };

enum {
  GEN_MOST_SURFACES = 240,
  // The `offset` of the 32-bit parameter that says where a pointer argument lies in its surface.
  GEN_BUFFER_OFFSET_PIECE = 8,
};

// The surface that an access's address names in that way, or -1.
static inline int gen_known_surface(const struct ir_value *address) {
  bool is_packed = address->opcode == IR_PACK;
  const struct ir_value *known = is_packed ? ir_operand(address, 1) : address;
  uint32_t high = known->attributes.constant >> (is_packed ? 0 : 32);
  return ir_is_constant(known) && high >> 16 == GEN_SURFACE_MARK >> 16
             ? (uint8_t)(high >> GEN_SURFACE_MARK_SHIFT)
             : -1;
}

// From Gen9 on, surfaces only stand in for 64-bit addresses, where that is the same.
bool gen_binds_buffers(const struct backend_options *options, const struct ir_function *kernel);
// By argument: its surface, or -1.
const int *gen_number_surfaces(const struct backend_options *options,
                               const struct ir_function *kernel);
// The same 32-bit sum, grouped to be cheap for all lanes. It may take the access's own offset in.
struct ir_value *gen_regroup_offset(struct ir_builder *builder, struct ir_value *access,
                                    struct ir_value *offset);
// Comes before lowering, for the kernel and its callees.
void gen_lower_to_surfaces(struct ir_function *kernel, const struct backend_options *options);

#endif
