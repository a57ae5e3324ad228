// Host threads take work-groups in order from a shared counter. After a fault that ends one, later
// work-groups are dropped but earlier ones run to their end, so the fault reported is always the
// first.
#include "sim/dispatch.h"

#include "sim/findings.h"
#include "sim/probes.h"
#include "support/bits.h"
#include "support/parallel.h"

#include <stdatomic.h>

enum { INSTRUCTIONS_PER_TURN = 1 << 14, CACHE_LINE = 64 };

enum thread_phase { THREAD_RUNNING, THREAD_AT_BARRIER, THREAD_ENDED };

struct worker {
  struct schedule *schedule;
  uint32_t index;
  uint64_t group_number;
  struct sim_statistics statistics;
  struct sim_findings findings;
  struct text log;
  enum status status;
  bool out_of_memory;
};

struct schedule {
  const struct sim_dispatch *dispatch;
  uint64_t instruction_limit;
  struct worker **workers;
  _Atomic uint64_t next_group;
  _Atomic uint64_t group_end; // lowered to the first work-group that faults
};

void sim_local_id(const struct sim_thread *thread, unsigned lane, uint32_t id[3]) {
  const struct sim_group *group = thread->group;
  uint32_t linear = thread->index * group->dispatch->kernel->lane_count + lane;
  id[0] = linear % group->size[0];
  id[1] = linear / group->size[0] % group->size[1];
  id[2] = linear / group->size[0] / group->size[1];
}

// SplitMix64.
static uint64_t next_random(uint64_t *state) {
  uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

// A permutation of the numbers below `count`. Each step permutes those below a power of two, and
// they are repeated until the number is in range again.
static uint64_t shuffled(uint64_t number, uint64_t count, uint64_t seed) {
  unsigned bits = 64 - __builtin_clzll(count);
  do {
    uint64_t state = seed;
    for (unsigned round = 0; round < 3; round++) {
      uint64_t key = next_random(&state);
      number = (number * (key | 1) + (key >> 32)) & low_bits(bits);
      number ^= number >> (bits + 1) / 2;
    }
  } while (number >= count);
  return number;
}

static void add_statistics(struct sim_statistics *sum, const struct sim_statistics *part) {
  sum->instructions += part->instructions;
  sum->cycles += part->cycles;
  sum->memory_requests += part->memory_requests;
  sum->scratch_bytes += part->scratch_bytes;
  sum->load.elapsed += part->load.elapsed;
  for (unsigned unit = 0; unit < SIM_UNIT_COUNT; unit++) {
    sum->load.busy[unit] += part->load.busy[unit];
  }
}

static void start_group(struct sim_group *group, struct sim_thread *threads, uint64_t turn) {
  const struct sim_dispatch *dispatch = group->dispatch;
  uint64_t seed = dispatch->request->seed;
  uint64_t number = seed ? shuffled(turn, sim_dispatch_group_total(dispatch), seed) : turn;
  group->turn = turn;
  group->number = number;
  group->findings->in_group = 0;
  const struct sim_range *range = &dispatch->range;
  group->work_item_count = 1;
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    group->id[dimension] = number % dispatch->group_count[dimension];
    number /= dispatch->group_count[dimension];
    uint64_t start = (uint64_t)group->id[dimension] * range->local_size[dimension];
    group->size[dimension] =
        MIN(range->local_size[dimension], range->global_size[dimension] - start);
    group->work_item_count *= group->size[dimension];
  }
  uint32_t lane_count = dispatch->kernel->lane_count;
  group->thread_count = divide_rounding_up(group->work_item_count, lane_count);
  sim_fill_with_garbage(group->local_memory, dispatch->local_memory_size);
  if (group->probes) {
    sim_begin_probes(group);
  }
  for (uint32_t index = 0; index < group->thread_count; index++) {
    threads[index].active_lane_count = MIN(lane_count, group->work_item_count - index * lane_count);
    threads[index].statistics = (struct sim_statistics){0};
    if (dispatch->is_timed) {
      *threads[index].timing = (struct sim_timing){0};
    }
    dispatch->program->core->start_thread(&threads[index]);
  }
}

static enum thread_phase take_turn(const struct schedule *schedule, struct sim_thread *thread,
                                   uint64_t length) {
  uint64_t limit = schedule->instruction_limit;
  if (thread->statistics.instructions >= limit) {
    sim_fault_at(thread, SIM_NO_LANE, sim_location(thread),
                 "runaway kernel: not finished after %llu instructions (the instruction limit, "
                 "which can be raised)",
                 (unsigned long long)limit);
  }
  thread->turn_end = MIN(thread->statistics.instructions + length, limit);
  enum sim_stop stop = schedule->dispatch->program->core->run_thread(thread);
  return stop == SIM_STOP_END       ? THREAD_ENDED
         : stop == SIM_STOP_BARRIER ? THREAD_AT_BARRIER
                                    : THREAD_RUNNING;
}

static void wait_for_slowest(const struct sim_thread *threads, uint32_t count) {
  uint64_t latest = 0;
  for (uint32_t index = 0; index < count; index++) {
    latest = MAX(latest, threads[index].timing->load.elapsed);
  }
  for (uint32_t index = 0; index < count; index++) {
    sim_timing_wait_until(threads[index].timing, latest);
  }
}

void sim_fault_barrier(const struct sim_thread *thread, int lane, struct location location,
                       uint32_t count) {
  sim_fault_at(thread, lane, location,
               "only %u of the work-group's %u work-items reach this barrier", count,
               thread->group->work_item_count);
}

static uint64_t lanes_at_barrier(const struct sim_thread *thread) {
  return thread->barrier_lanes & low_bits(thread->active_lane_count);
}

// All threads must wait at one barrier with all their lanes. Only our own code is held to the lanes
// and the place, since the hardware looks at neither. A barrier that no lane reaches is no fault.
static void check_barrier(const struct sim_thread *threads, const enum thread_phase *phases) {
  const struct sim_group *group = threads->group;
  const struct object_debug *debug = group->dispatch->kernel->debug;
  bool is_exact = debug && debug->is_ours;
  const struct sim_thread *first = NULL;
  uint32_t count = 0;
  for (uint32_t index = 0; index < group->thread_count; index++) {
    const struct sim_thread *thread = &threads[index];
    uint32_t lane_count = is_exact ? (uint32_t)__builtin_popcountll(lanes_at_barrier(thread))
                                   : thread->active_lane_count;
    if (phases[index] == THREAD_AT_BARRIER && lane_count) {
      first = first ? first : thread;
      count += !is_exact || thread->code_offset == first->code_offset ? lane_count : 0;
    }
  }
  if (first && count != group->work_item_count) {
    sim_fault_barrier(first, is_exact ? __builtin_ctzll(lanes_at_barrier(first)) : SIM_NO_LANE,
                      sim_location(first), count);
  }
}

static void pass_barrier(struct sim_thread *threads, enum thread_phase *phases) {
  uint32_t count = threads->group->thread_count;
  check_barrier(threads, phases);
  for (uint32_t index = 0; index < count; index++) {
    phases[index] = phases[index] == THREAD_AT_BARRIER ? THREAD_RUNNING : phases[index];
  }
  if (threads->timing) {
    wait_for_slowest(threads, count);
  }
}

static void run_group(struct worker *worker, struct sim_thread *threads,
                      enum thread_phase *phases) {
  const struct schedule *schedule = worker->schedule;
  uint32_t count = threads->group->thread_count;
  for (uint32_t index = 0; index < count; index++) {
    phases[index] = THREAD_RUNNING;
  }
  uint64_t seed = schedule->dispatch->request->seed;
  uint64_t state = seed ^ worker->group_number << 32;
  while (worker->group_number < schedule->group_end) {
    uint32_t in_phase[THREAD_ENDED + 1] = {0};
    uint64_t round = seed ? next_random(&state) : 0;
    for (uint32_t place = 0; place < count; place++) {
      uint32_t index = seed ? shuffled(place, count, round) : place;
      uint64_t length = INSTRUCTIONS_PER_TURN >> (seed ? next_random(&state) % 15 : 0);
      if (phases[index] == THREAD_RUNNING) {
        phases[index] = take_turn(schedule, &threads[index], length);
      }
      in_phase[phases[index]]++;
    }
    if (in_phase[THREAD_ENDED] == count) {
      if (threads->group->probes) {
        sim_end_probes(threads);
      }
      break;
    }
    if (in_phase[THREAD_RUNNING] == 0) {
      pass_barrier(threads, phases);
    }
  }
  for (uint32_t index = 0; index < count; index++) {
    if (threads[index].timing) {
      threads[index].statistics.load = threads[index].timing->load;
    }
    add_statistics(&worker->statistics, &threads[index].statistics);
  }
}

static void run_groups(struct context *context, void *data) {
  struct worker *worker = data;
  struct schedule *schedule = worker->schedule;
  const struct sim_dispatch *dispatch = schedule->dispatch;
  uint32_t count = dispatch->threads_per_group;
  struct sim_group group = {
      .context = context,
      .dispatch = dispatch,
      .local_memory =
          arena_allocate_aligned(&context->arena, dispatch->local_memory_size, CACHE_LINE),
      .findings = &worker->findings,
  };
  group.probes = sim_create_probes(&group);
  struct sim_thread *threads = ARENA_ARRAY(&context->arena, struct sim_thread, count);
  enum thread_phase *phases = ARENA_ARRAY(&context->arena, enum thread_phase, count);
  for (uint32_t index = 0; index < count; index++) {
    threads[index] = (struct sim_thread){
        .group = &group,
        .memory = *dispatch->memory,
        .index = index,
        .slot = worker->index * count + index,
        .timing = dispatch->is_timed ? ARENA_NEW(&context->arena, struct sim_timing) : NULL,
    };
    threads[index].state = dispatch->program->core->create_thread(&threads[index]);
  }
  while ((worker->group_number = schedule->next_group++) < schedule->group_end) {
    start_group(&group, threads, worker->group_number);
    run_group(worker, threads, phases);
  }
}

static void work(struct context *context, uint32_t index, void *data) {
  struct schedule *schedule = data;
  struct worker *worker = ARENA_NEW(&context->arena, struct worker);
  *worker = (struct worker){
      .schedule = schedule, .index = index, .findings.by_place.arena = &context->arena};
  schedule->workers[index] = worker;
  worker->status = context_run(context, run_groups, worker);
  if (worker->status == STATUS_SUCCESS) {
    return;
  }
  uint64_t end = schedule->group_end;
  while (worker->group_number < end &&
         !atomic_compare_exchange_weak(&schedule->group_end, &end, worker->group_number)) {
  }
  // Which failure to report is decided by work-group, not by host thread.
  worker->log = context->log;
  worker->out_of_memory = context->out_of_memory;
  context->log = (struct text){.arena = &context->arena};
  context->status = STATUS_SUCCESS;
}

struct sim_statistics sim_dispatch_run(struct context *context, const struct sim_dispatch *dispatch,
                                       uint64_t instruction_limit) {
  uint32_t worker_count = dispatch->slot_count / dispatch->threads_per_group;
  struct schedule schedule = {
      .dispatch = dispatch,
      .instruction_limit = instruction_limit,
      .workers = ARENA_ARRAY(&context->arena, struct worker *, worker_count),
      .group_end = sim_dispatch_group_total(dispatch),
  };
  parallel_run(context, worker_count, worker_count, work, &schedule);
  struct sim_findings **findings =
      ARENA_ARRAY(&context->arena, struct sim_findings *, worker_count);
  for (uint32_t index = 0; index < worker_count; index++) {
    findings[index] = &schedule.workers[index]->findings;
  }
  sim_log_findings(context, dispatch, findings, worker_count, schedule.group_end);
  struct sim_statistics statistics = {0};
  for (uint32_t index = 0; index < worker_count; index++) {
    const struct worker *worker = schedule.workers[index];
    if (worker->status != STATUS_SUCCESS && worker->group_number == schedule.group_end) {
      text_append(&context->log, text_string(&worker->log), worker->log.length);
      context->status = worker->status;
      context->out_of_memory = worker->out_of_memory;
      context_propagate(context);
    }
    add_statistics(&statistics, &worker->statistics);
  }
  context_propagate(context);
  return statistics;
}
