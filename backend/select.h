// The part of instruction selection that all targets share: it walks the IR, builds both graphs,
// turns phis into variables, and tells the target where lanes part and meet (ir/uniformity.h).
//
// No block ever runs with no lane active: the thread skips it. So uniform code needs no guard.
#ifndef BACKEND_SELECT_H
#define BACKEND_SELECT_H

#include "backend/machine.h"
#include "ir/uniformity.h"

// A block where lanes may be parked.
struct machine_join {
  struct machine_block *head; // where they resume; the block's own code follows in the next one
  // Exactly the lanes that are active at `open` come here, so it is never reached with none.
  bool gathers_all;
  // Otherwise: it is one side of the opener's branch, and so has one `park`, right after `open`.
  bool is_branch_side;
  uint32_t mask; // the target's own
};

// The first member of the target's own selector.
struct machine_selector {
  struct machine_cursor cursor; // appends, at the source location of what is being selected
  struct ir_function *source;
  const uint32_t *use_counts; // by IR id
  uint32_t *values;           // by IR id: set here for phis, and by the target for the rest
};

// Each emits at the selector's cursor. A hook that ends a block finds its linear successors set.
// A target may skip or fold whatever it likes: machine_select removes what ends up unused. What it
// emits for one IR value on behalf of another (a constant, a copy in another file) it may reuse
// only in blocks which that block dominates and which lie in the same loops.
struct machine_hooks {
  // Starts the first block: the entry instruction with its fixed results, and any set-up.
  void (*enter)(struct machine_selector *selector);
  // Any instruction but a phi, a jump or a branch. The one return ends the thread.
  void (*select)(struct machine_selector *selector, const struct ir_value *value);

  // The shape of a phi's variable. Called before its block, and maybe its operands, are selected.
  struct machine_shape (*phi_shape)(struct machine_selector *selector, const struct ir_value *phi);
  // A whole value of the variable's file and size that holds `operand`, which may be a constant or
  // be uniform where the phi is not. Inactive lanes (and their bits in a mask) may hold anything.
  uint32_t (*phi_source)(struct machine_selector *selector, const struct ir_value *phi,
                         const struct ir_value *operand);
  // For a divergent phi in a linear file, when other lanes have set the variable before:
  // updates it with `operand` in the active lanes only.
  void (*merge)(struct machine_selector *selector, const struct ir_value *phi, uint32_t variable,
                const struct ir_value *operand);

  // Ends a block: goes to the second linear successor if the uniform `condition` equals `when`.
  void (*branch)(struct machine_selector *selector, const struct ir_value *condition, bool when);
  // At the end of the join's opener, before any `park` for it. May be NULL.
  void (*open)(struct machine_selector *selector, struct machine_join *join);
  // Ends a block: parks the lanes where `condition` equals `when`, and goes to the second linear
  // successor if that leaves none.
  void (*park)(struct machine_selector *selector, struct machine_join *join,
               const struct ir_value *condition, bool when);
  // Ends a block: all active lanes are bound for `join`. The one linear successor leads to the head
  // of `next`, which is the same join, or an earlier one that they must not enter.
  void (*park_all)(struct machine_selector *selector, struct machine_join *join,
                   const struct machine_join *next);
  // Is all of a join's head: the lanes parked there become active. If the block has a second linear
  // successor, it goes there when no lane is active.
  void (*resume)(struct machine_selector *selector, struct machine_join *join);
};

// Fills the function of `selector->cursor` from `selector->source`, which the caller has set.
// `lanes` is from ir_analyze_uniformity.
void machine_select(struct machine_selector *selector, const struct machine_hooks *hooks,
                    const struct ir_block_lanes *lanes);

#endif
