// Where the values of one file are read and written. Positions count the instructions in block
// order, and each block has one of its own, before those of its instructions.
#ifndef BACKEND_POSITIONS_H
#define BACKEND_POSITIONS_H

#include "backend/allocate.h"

enum machine_access { MACHINE_READ, MACHINE_WRITE, MACHINE_ACCESS_COUNT };

#define MACHINE_NO_POSITION UINT32_MAX

struct machine_positions {
  uint32_t *block_start; // one more than there are blocks
  uint32_t *list_start;  // by value and access; the next one's is where a list ends
  uint32_t *lists;       // each in ascending order
};

struct machine_positions machine_list_positions(const struct machine_liveness *liveness);
// The first such access after `position`, or MACHINE_NO_POSITION.
uint32_t machine_next_position(const struct machine_positions *positions, uint32_t value,
                               enum machine_access access, uint32_t position);

#endif
