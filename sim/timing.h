// The latency-aware estimate of a launch's time. docs/timing-model.md gives the figures' sources.
//
// Each hardware thread has a clock, which runs as if the thread were alone: it issues in order and
// stalls for operands, explicit waits, taken branches and barriers. A core describes each
// instruction with the calls below. The other threads of the execution unit then hide stalls as far
// as a closed queueing network says that they do.
#ifndef SIM_TIMING_H
#define SIM_TIMING_H

#include <stdint.h>

// What an instruction occupies, so that no other thread can use it meanwhile.
enum sim_unit {
  SIM_UNIT_VECTOR,
  SIM_UNIT_SECOND, // AMDGPU's scalar unit; Gen12's math unit
  SIM_UNIT_MEMORY,
  SIM_UNIT_NONE, // waits and padding hold up their own thread alone
  SIM_UNIT_COUNT,
};

// In cycles, summed over hardware threads.
struct sim_load {
  uint64_t elapsed;
  uint64_t busy[SIM_UNIT_COUNT];
};

// What shares one execution unit (on AMDGPU, one SIMD).
struct sim_residency {
  uint32_t threads;
  uint32_t vector_pipes;
};

enum { SIM_TIMING_REGISTERS = 1024, SIM_TIMING_QUEUES = 4, SIM_TIMING_QUEUE_DEPTH = 64 };

// Registers in the core's own numbering.
struct sim_span {
  uint16_t first;
  uint16_t count;
};

// Operations that a wait names by how many came after them.
struct sim_timing_queue {
  uint64_t count;
  uint64_t finishes[SIM_TIMING_QUEUE_DEPTH];
};

struct sim_timing {
  struct sim_load load; // `elapsed` is the clock
  uint64_t next_offset; // of the instruction after the last one, or 0 at the start
  uint32_t core_state;
  uint64_t readable[SIM_TIMING_REGISTERS];
  uint64_t writable[SIM_TIMING_REGISTERS];
  struct sim_timing_queue queues[SIM_TIMING_QUEUES];
};

struct sim_issue {
  enum sim_unit unit;
  uint32_t cycles;
};

// First, for each instruction: stalls for `branch_latency` unless it follows the last one.
void sim_timing_fetch(struct sim_timing *timing, uint64_t offset, uint32_t size,
                      uint32_t branch_latency);

// These stall. `times` is the thread's `readable` or `writable`.
void sim_timing_wait_until(struct sim_timing *timing, uint64_t time);
void sim_timing_wait_for(struct sim_timing *timing, const uint64_t *times, struct sim_span span);
void sim_timing_drain(struct sim_timing *timing, unsigned queue, unsigned left_running);

// Returns the time at which the instruction starts.
uint64_t sim_timing_issue(struct sim_timing *timing, struct sim_issue issue);

// These record when its effects are over.
void sim_timing_hold(uint64_t *times, struct sim_span span, uint64_t time);
void sim_timing_enqueue(struct sim_timing *timing, unsigned queue, uint64_t time);

// The cycles of one execution unit that the load takes.
uint64_t sim_timing_estimate(const struct sim_load *load, struct sim_residency residency);

#endif
