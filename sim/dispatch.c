// Host threads take work-groups in order from a shared counter. After a fault, later work-groups
// are dropped but earlier ones run to their end, so the fault reported is always the first.
#include "sim/dispatch.h"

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

uint64_t sim_dispatch_group_total(const struct sim_dispatch *dispatch) {
  return (uint64_t)dispatch->group_count[0] * dispatch->group_count[1] * dispatch->group_count[2];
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

static void start_group(struct sim_group *group, struct sim_thread *threads, uint64_t number) {
  const struct sim_dispatch *dispatch = group->dispatch;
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
  for (uint32_t index = 0; index < group->thread_count; index++) {
    threads[index].active_lane_count = MIN(lane_count, group->work_item_count - index * lane_count);
    threads[index].statistics = (struct sim_statistics){0};
    if (dispatch->is_timed) {
      *threads[index].timing = (struct sim_timing){0};
    }
    dispatch->program->core->start_thread(&threads[index]);
  }
}

static enum thread_phase take_turn(const struct schedule *schedule, struct sim_thread *thread) {
  uint64_t limit = schedule->instruction_limit;
  if (thread->statistics.instructions >= limit) {
    sim_fault(thread, SIM_NO_LANE, "runaway kernel: not finished after %llu instructions",
              (unsigned long long)limit);
  }
  thread->turn_end = MIN(thread->statistics.instructions + INSTRUCTIONS_PER_TURN, limit);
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

static void pass_barrier(struct sim_thread *threads, enum thread_phase *phases, uint32_t waiting) {
  uint32_t count = threads->group->thread_count;
  if (threads->timing) {
    wait_for_slowest(threads, count);
  }
  for (uint32_t index = 0; index < count; index++) {
    if (phases[index] == THREAD_AT_BARRIER && waiting != count) {
      sim_fault(&threads[index], SIM_NO_LANE,
                "only %u of the work-group's %u threads reach this barrier", waiting, count);
    }
    if (phases[index] == THREAD_AT_BARRIER) {
      phases[index] = THREAD_RUNNING;
    }
  }
}

static void run_group(struct worker *worker, struct sim_thread *threads,
                      enum thread_phase *phases) {
  const struct schedule *schedule = worker->schedule;
  uint32_t count = threads->group->thread_count;
  for (uint32_t index = 0; index < count; index++) {
    phases[index] = THREAD_RUNNING;
  }
  while (worker->group_number < schedule->group_end) {
    uint32_t in_phase[THREAD_ENDED + 1] = {0};
    for (uint32_t index = 0; index < count; index++) {
      if (phases[index] == THREAD_RUNNING) {
        phases[index] = take_turn(schedule, &threads[index]);
      }
      in_phase[phases[index]]++;
    }
    if (in_phase[THREAD_ENDED] == count) {
      break;
    }
    if (in_phase[THREAD_RUNNING] == 0) {
      pass_barrier(threads, phases, in_phase[THREAD_AT_BARRIER]);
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
  };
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
  *worker = (struct worker){.schedule = schedule, .index = index};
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
  return statistics;
}
