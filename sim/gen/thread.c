// Starts threads as the thread dispatcher does, and runs them.
#include "sim/gen/timing.h"

enum {
  // Where a thread's scratch starts among the 32-bit stateless addresses. A thread reaches only
  // its own, so all have the same place.
  SCRATCH_ADDRESS = 0x400000,
  THREAD_ID_COUNT = 512,
  SAMPLER_TABLE = 0x1c0,
  BARRIER_ID = 0x05000000,
};

// Dwords of r0.
enum {
  HEADER_LOCAL_MEMORY = 0,
  HEADER_GROUP_X = 1,
  HEADER_BARRIER = 2,
  HEADER_SAMPLERS_AND_SCRATCH_SIZE = 3,
  HEADER_SCRATCH_AND_THREAD = 5,
  HEADER_GROUP_Y = 6,
  HEADER_GROUP_Z = 7,
};

// Dwords of sr0.
enum { STATE_IDENTITY = 0, STATE_DISPATCH_MASK = 2, STATE_VECTOR_MASK = 3 };

static void *create_thread(struct sim_thread *thread) {
  struct arena *arena = &thread->group->context->arena;
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  struct sim_gen_machine *machine = ARENA_NEW(arena, struct sim_gen_machine);
  const struct sim_gen_launch *launch = dispatch->core_state;
  machine->thread = thread;
  machine->code = dispatch->code;
  machine->launch = launch;
  machine->waiting = ARENA_ARRAY(arena, uint32_t, machine->code->meeting_count + 1);
  machine->scratch = (struct sim_gen_surface){
      .bytes = arena_allocate_aligned(arena, launch->scratch_size, GEN_REGISTER_SIZE),
      .start = SCRATCH_ADDRESS,
      .size = launch->scratch_size,
      .is_writable = true,
      .name = "the thread's scratch space",
  };
  sim_fill_with_garbage(machine->scratch.bytes, machine->scratch.size);
  if (machine->code->is_gen7) {
    sim_gen7_create_private_memory(machine);
  } else if (launch->private_memory) {
    uint64_t size = dispatch->kernel->zebin->private_size;
    machine->private_memory = (struct sim_gen_surface){
        .bytes = launch->private_memory->bytes + thread->slot * size,
        .start = launch->private_memory->address + thread->slot * size,
        .size = size,
        .is_writable = true,
        .name = "the thread's private memory",
    };
    sim_fill_with_garbage(machine->private_memory.bytes, size);
  }
  return machine;
}

static void load_payload(const struct sim_gen_machine *machine, uint8_t *payload) {
  const struct sim_thread *thread = machine->thread;
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  const struct object_kernel *kernel = dispatch->kernel;
  // The runtime delivers whole registers, as many as the last field needs.
  uint32_t size = 0;
  VECTOR_EACH (field, &kernel->fields) {
    size = MAX(size, field->offset + field->size);
  }
  VECTOR_EACH (field, &kernel->zebin->fields) {
    size = MAX(size, field->offset + field->size);
  }
  memcpy(payload, dispatch->payload->bytes,
         align_up(MIN(size, kernel->payload_size), GEN_REGISTER_SIZE));
  // A host with many processors may run more threads at once than r0 has ids for.
  struct sim_dispatch seen = *dispatch;
  seen.private_base +=
      (uint64_t)(thread->slot - thread->slot % THREAD_ID_COUNT) * kernel->zebin->private_size;
  sim_payload_fill(&seen, thread->group->size, payload);
}

static void load_local_ids(const struct sim_thread *thread, uint8_t *registers) {
  const struct object_kernel *kernel = thread->group->dispatch->kernel;
  unsigned id_size = object_zebin_registers_per_local_id(kernel) * GEN_REGISTER_SIZE;
  for (unsigned lane = 0; lane < thread->active_lane_count; lane++) {
    uint32_t id[3];
    sim_local_id(thread, lane, id);
    for (unsigned dimension = 0; dimension < kernel->zebin->local_id_count; dimension++) {
      sim_gen_store(registers + dimension * id_size + lane * sizeof(uint16_t), sizeof(uint16_t),
                    id[dimension]);
    }
  }
}

static uint32_t scratch_code(const struct target *target, uint32_t size) {
  uint32_t units = size / SIM_GEN_SMALLEST_SCRATCH;
  return target->generation == 70   ? units - 1
         : target->generation == 75 ? (uint32_t)__builtin_ctz(MAX(units / 2, 1))
                                    : (uint32_t)__builtin_ctz(units);
}

static void build_initial_registers(struct sim_gen_machine *machine) {
  const struct sim_thread *thread = machine->thread;
  const struct object_kernel *kernel = thread->group->dispatch->kernel;
  uint8_t *registers = machine->initial_registers;
  memcpy(machine->initial_group_size, thread->group->size, sizeof machine->initial_group_size);
  machine->dispatched = low_bits(thread->active_lane_count);
  sim_fill_with_garbage(registers, sizeof machine->initial_registers);

  uint32_t scratch_size = MAX(machine->scratch.size, SIM_GEN_SMALLEST_SCRATCH);
  sim_gen_set_dword(registers, HEADER_BARRIER, BARRIER_ID);
  sim_gen_set_dword(registers, HEADER_SAMPLERS_AND_SCRATCH_SIZE,
                    SAMPLER_TABLE | scratch_code(machine->code->target, scratch_size));
  if (machine->code->is_gen7) {
    sim_gen_set_dword(registers, HEADER_LOCAL_MEMORY, SIM_GEN7_LOCAL_INDEX << 24);
    sim_gen_set_dword(registers, HEADER_SCRATCH_AND_THREAD,
                      SCRATCH_ADDRESS | sim_gen7_thread_id(machine));
    sim_gen7_load_payload(machine, registers + GEN_REGISTER_SIZE);
  } else {
    sim_gen_set_dword(registers, HEADER_SCRATCH_AND_THREAD,
                      SCRATCH_ADDRESS | thread->slot % THREAD_ID_COUNT);
    load_local_ids(thread, registers + GEN_REGISTER_SIZE);
    load_payload(machine, registers + object_zebin_payload_register(kernel) * GEN_REGISTER_SIZE);
  }

  memset(registers + SIM_GEN_STATE, 0, SIM_GEN_ACCUMULATOR - SIM_GEN_STATE);
  uint8_t *state = registers + SIM_GEN_STATE;
  // The thread's place in its execution unit, and the unit's from bit 8 on.
  sim_gen_set_dword(state, STATE_IDENTITY, thread->slot % 7 | (thread->slot / 7 & 0xff) << 8);
  sim_gen_set_dword(state, STATE_DISPATCH_MASK, machine->dispatched);
  sim_gen_set_dword(state, STATE_VECTOR_MASK, low_bits(align_up(thread->active_lane_count, 4)));
}

static void start_thread(struct sim_thread *thread) {
  struct sim_gen_machine *machine = thread->state;
  const struct sim_group *group = thread->group;
  if (memcmp(machine->initial_group_size, group->size, sizeof group->size) != 0) {
    build_initial_registers(machine);
  }
  memcpy(machine->registers, machine->initial_registers, sizeof machine->initial_registers);
  sim_gen_set_dword(machine->registers, HEADER_GROUP_X, group->id[0]);
  sim_gen_set_dword(machine->registers, HEADER_GROUP_Y, group->id[1]);
  sim_gen_set_dword(machine->registers, HEADER_GROUP_Z, group->id[2]);
  // `waiting` needs no clearing: a thread that ends while channels wait is a fault.
  machine->enabled = machine->dispatched;
  machine->call_mask = UINT32_MAX;
  machine->has_signalled_barrier = false;
  machine->scoreboard.retired = machine->scoreboard.issued;
  machine->scoreboard.reading = machine->scoreboard.writing = 0;
  machine->resume = machine->code->operations;
}

ALWAYS_INLINE void run_operations(struct sim_gen_machine *machine, bool is_watched) {
  struct sim_thread *thread = machine->thread;
  for (const struct sim_gen_operation *operation = machine->resume; operation;
       operation = operation->run(machine, operation)) {
    if (operation->meeting) {
      uint32_t *waiting = &machine->waiting[operation->meeting];
      machine->enabled |= *waiting & machine->call_mask;
      *waiting &= ~machine->call_mask;
    }
    thread->code_offset = operation->offset;
    thread->statistics.instructions++;
    thread->statistics.cycles += operation->cycles;
    if (is_watched && thread->timing) {
      sim_gen_time(machine, operation);
    }
    if (is_watched && machine->code->checks_marks) {
      sim_gen_issue(machine, operation);
    }
  }
}

static enum sim_stop run_thread(struct sim_thread *thread) {
  struct sim_gen_machine *machine = thread->state;
  if (thread->timing || machine->code->checks_marks) {
    run_operations(machine, true);
  } else {
    run_operations(machine, false);
  }
  return machine->stop;
}

const uint8_t *sim_gen_registers(const struct sim_thread *thread) {
  const struct sim_gen_machine *machine = thread->state;
  return machine->registers;
}

const struct sim_core sim_gen_core = {
    .decode = sim_gen_decode,
    .prepare = sim_gen_prepare,
    .create_thread = create_thread,
    .start_thread = start_thread,
    .run_thread = run_thread,
    .residency = sim_gen_residency,
    .read_printf_buffer = sim_gen_read_printf_buffer,
};
