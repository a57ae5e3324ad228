// How code that was compiled with checks talks to a simulator.
//
// It reads and writes *ports*: addresses of local memory far above any that exist. Every target
// has local memory, and every core already hands such an address to the shared code as a stray one,
// so neither the back ends nor the cores know about checks. A port's address holds the lane, which
// also keeps the compiler from doing the access once for a whole thread.
//
// A *probe* is an event at a place in the source. The code stores the event's operands in the
// lane's mailbox, and then anything at the probe's trigger.
#ifndef OBJECT_PROBE_H
#define OBJECT_PROBE_H

#include "support/context.h"

enum object_check { OBJECT_CHECK_BOUNDS = 1, OBJECT_CHECK_RACES = 2, OBJECT_CHECK_UNINIT = 4 };

// A shadow has a set bit for each bit of memory that is uninitialised. It takes the address of the
// memory as its offset. The variable that such bits came from, their origin, goes through the
// mailbox: a write takes it from there, and a read that finds a set bit leaves it there.
enum object_port {
  OBJECT_PORT_MAILBOX,
  OBJECT_PORT_TRIGGER, // at four times the probe's index
  OBJECT_PORT_LOCAL_SHADOW,
  OBJECT_PORT_PRIVATE_SHADOW,
  OBJECT_PORT_NOWHERE, // reads as zeros
  OBJECT_PORT_COUNT,
};

// An address is the bits 10, then the port, the lane and the offset.
enum { OBJECT_PORT_OFFSET_BITS = 21, OBJECT_PORT_LANE_BITS = 6, OBJECT_PORT_BITS = 3 };

static inline uint32_t object_port_address(enum object_port port) {
  return UINT32_C(1) << 31 | port << (OBJECT_PORT_OFFSET_BITS + OBJECT_PORT_LANE_BITS);
}

struct object_mailbox {
  uint64_t offset;   // in the variable; where there is none, the address
  uint32_t value;    // a hash of what is written; of OBJECT_PROBE_USE, whether it is uninitialised
  uint32_t variable; // counted from 1, or 0
};

enum object_probe_kind {
  // Each comes before its access.
  OBJECT_PROBE_READ,
  OBJECT_PROBE_WRITE,
  OBJECT_PROBE_ATOMIC_READ,
  OBJECT_PROBE_ATOMIC_WRITE,
  // These take no operands, and `space` is a set with a bit for each that they order.
  OBJECT_PROBE_FENCE,
  OBJECT_PROBE_SUB_GROUP_BARRIER,
  OBJECT_PROBE_BARRIER,
  // The private variable at the address `offset` has no value from here on.
  OBJECT_PROBE_DECLARATION,
  // A value is used for the object_use in `space`; `variable` is its origin.
  OBJECT_PROBE_USE,
  OBJECT_PROBE_KIND_COUNT,
};

enum object_use {
  OBJECT_USE_BRANCH,
  OBJECT_USE_ADDRESS,
  OBJECT_USE_RESULT,
  OBJECT_USE_ATOMIC,
  OBJECT_USE_IMAGE,
  OBJECT_USE_PRINTF,
  OBJECT_USE_COUNT,
};

struct object_probe {
  struct location location;
  uint32_t kind;
  uint32_t space; // an object_space; OBJECT_SPACE_COUNT for a generic address
  uint32_t size;
  uint32_t alignment;
};

#endif
