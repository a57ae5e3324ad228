// The latencies are those of LLVM's SISchedule.td, whose unit before GFX10 is a turn of 4 cycles.
//
// A wave waits for memory as its s_waitcnt says, whether it needs to or not. Before GFX10 the
// result of arithmetic is there by the wave's next turn; from then on a dependent instruction
// stalls.
#include "sim/amdgpu/timing.h"

#include "isa/amdgpu/occupancy.h"

#include <assert.h>

static_assert((int)AMDGPU_CODE_COUNT <= SIM_TIMING_REGISTERS, "the clock has every register");
static_assert((int)AMDGPU_COUNTER_COUNT <= SIM_TIMING_QUEUES, "and a queue for each counter");

enum {
  BRANCH_LATENCY = 32,
  SCALAR_MEMORY_LATENCY = 20,
  LOCAL_LATENCY = 20,
  VECTOR_MEMORY_LATENCY = 320,
  // From GFX10 on, past the issue cycles.
  SCALAR_DEPTH = 1,
  VECTOR_DEPTH = 4,
  LONG_VECTOR_DEPTH = 6,
};

static struct sim_span span_of(struct amdgpu_operand operand) {
  return (struct sim_span){.first = operand.code, .count = operand.size};
}

static enum sim_unit unit_of(const struct amdgpu_instruction *instruction) {
  if (amdgpu_is_vector_alu(instruction->format)) {
    return SIM_UNIT_VECTOR;
  }
  if (instruction->format == AMDGPU_SOPP) {
    return SIM_UNIT_NONE;
  }
  return amdgpu_is_scalar_alu(instruction->format) || instruction->format == AMDGPU_SMEM
             ? SIM_UNIT_SECOND
             : SIM_UNIT_MEMORY;
}

static void wait_for_counters(const struct wave *wave, const struct operation *operation) {
  const struct target *target = wave->kernel->target;
  struct amdgpu_wait wait = amdgpu_wait_of(target, &operation->instruction);
  struct amdgpu_wait none = amdgpu_no_wait(target);
  for (unsigned counter = 0; counter < AMDGPU_COUNTER_COUNT; counter++) {
    if (wait.counts[counter] < none.counts[counter]) {
      sim_timing_drain(wave->thread->timing, counter, wait.counts[counter]);
    }
  }
}

static void count_access(const struct wave *wave, const struct amdgpu_instruction *instruction) {
  struct sim_timing *timing = wave->thread->timing;
  unsigned latency = instruction->format == AMDGPU_SMEM ? SCALAR_MEMORY_LATENCY
                     : instruction->format == AMDGPU_DS ? LOCAL_LATENCY
                                                        : VECTOR_MEMORY_LATENCY;
  unsigned counters = amdgpu_counter_use(wave->kernel->target, instruction).counters;
  for (unsigned counter = 0; counter < AMDGPU_COUNTER_COUNT; counter++) {
    if (counters >> counter & 1) {
      sim_timing_enqueue(timing, counter, timing->load.elapsed + latency);
    }
  }
}

static unsigned depth_of(const struct amdgpu_instruction *instruction) {
  if (amdgpu_is_scalar_alu(instruction->format)) {
    return SCALAR_DEPTH;
  }
  return amdgpu_has(instruction->opcode, AMDGPU_DOUBLE_RATE | AMDGPU_TRANSCENDENTAL)
             ? LONG_VECTOR_DEPTH
             : VECTOR_DEPTH;
}

// The clock's `core_state` has a bit for each coming instruction that an s_delay_alu has named.
static bool is_announced(struct sim_timing *timing, const struct amdgpu_instruction *instruction) {
  enum { ID_MASK = 15, SKIP_SHIFT = 4, SKIP_MASK = 7, SECOND_SHIFT = 7 };
  bool is_named = timing->core_state & 1;
  timing->core_state >>= 1;
  if (instruction->opcode == AMDGPU_S_DELAY_ALU) {
    uint32_t bits = instruction->immediate;
    timing->core_state |= (bits & ID_MASK) != 0;
    timing->core_state |= ((bits >> SECOND_SHIFT & ID_MASK) != 0)
                          << (bits >> SKIP_SHIFT & SKIP_MASK);
  }
  return is_named;
}

// GFX11 issues a dependent vector instruction at once unless it is told to delay it. The pipeline
// then stalls, and so no other wave can use it.
static void wait_for_sources(const struct wave *wave, const struct amdgpu_instruction *instruction,
                             const struct amdgpu_registers *registers) {
  struct sim_timing *timing = wave->thread->timing;
  uint64_t before = timing->load.elapsed;
  for (unsigned index = registers->written_count; index < registers->count; index++) {
    sim_timing_wait_for(timing, timing->readable, span_of(registers->items[index]));
  }
  if (wave->kernel->target->generation >= 110 && !is_announced(timing, instruction) &&
      amdgpu_is_vector_alu(instruction->format)) {
    timing->load.busy[SIM_UNIT_VECTOR] += timing->load.elapsed - before;
  }
}

void sim_amdgpu_time(const struct wave *wave, const struct operation *operation) {
  struct sim_timing *timing = wave->thread->timing;
  const struct amdgpu_instruction *instruction = &operation->instruction;
  sim_add_to_profile(wave->thread, operation->offset, operation->cycles);
  sim_timing_fetch(timing, operation->offset, instruction->size, BRANCH_LATENCY);
  if (amdgpu_is_scalar_alu(instruction->format)) {
    wait_for_counters(wave, operation);
  }
  struct amdgpu_registers registers = {0};
  if (amdgpu_is_rdna(wave->kernel->target)) {
    amdgpu_list_registers(instruction, &registers);
    wait_for_sources(wave, instruction, &registers);
  }
  sim_timing_issue(timing,
                   (struct sim_issue){.unit = unit_of(instruction), .cycles = operation->cycles});
  if (amdgpu_is_memory(instruction->format)) {
    count_access(wave, instruction);
    return;
  }
  for (unsigned index = 0; index < registers.written_count; index++) {
    if (registers.items[index].code != AMDGPU_NULL) {
      sim_timing_hold(timing->readable, span_of(registers.items[index]),
                      timing->load.elapsed + depth_of(instruction));
    }
  }
}

struct sim_residency sim_amdgpu_residency(const struct sim_dispatch *dispatch) {
  const struct object_kernel *kernel = dispatch->kernel;
  uint32_t waves =
      amdgpu_occupancy(((const struct decoded_kernel *)dispatch->code)->target,
                       (struct amdgpu_resources){
                           .vgprs = kernel->hsa->allocated_vector_registers,
                           .sgprs = kernel->hsa->scalar_register_count,
                           .local_size = dispatch->local_memory_size,
                           .work_group_size = dispatch->threads_per_group * kernel->lane_count,
                           .is_in_cu_mode = kernel->hsa->stays_on_compute_unit,
                       });
  return (struct sim_residency){.threads = MAX(waves, 1), .vector_pipes = 1};
}
