#include "sim/timing.h"

#include "support/bits.h"

#include <math.h>

void sim_timing_fetch(struct sim_timing *timing, uint64_t offset, uint32_t size,
                      uint32_t branch_latency) {
  if (timing->next_offset && timing->next_offset != offset) {
    timing->load.elapsed += branch_latency;
  }
  timing->next_offset = offset + size;
}

void sim_timing_wait_until(struct sim_timing *timing, uint64_t time) {
  timing->load.elapsed = MAX(timing->load.elapsed, time);
}

// An indirect operand may point anywhere: its fault comes only when the instruction runs.
static unsigned end_of(struct sim_span span) {
  return MIN(span.first + span.count, SIM_TIMING_REGISTERS);
}

void sim_timing_wait_for(struct sim_timing *timing, const uint64_t *times, struct sim_span span) {
  for (unsigned index = span.first; index < end_of(span); index++) {
    sim_timing_wait_until(timing, times[index]);
  }
}

void sim_timing_hold(uint64_t *times, struct sim_span span, uint64_t time) {
  for (unsigned index = span.first; index < end_of(span); index++) {
    times[index] = MAX(times[index], time);
  }
}

static uint64_t finish_of(const struct sim_timing_queue *queue, unsigned later_count) {
  return later_count < MIN(queue->count, SIM_TIMING_QUEUE_DEPTH)
             ? queue->finishes[(queue->count - 1 - later_count) % SIM_TIMING_QUEUE_DEPTH]
             : 0;
}

void sim_timing_drain(struct sim_timing *timing, unsigned queue, unsigned left_running) {
  sim_timing_wait_until(timing, finish_of(&timing->queues[queue], left_running));
}

void sim_timing_enqueue(struct sim_timing *timing, unsigned queue, uint64_t time) {
  struct sim_timing_queue *chosen = &timing->queues[queue];
  uint64_t finish = MAX(time, finish_of(chosen, 0));
  chosen->finishes[chosen->count++ % SIM_TIMING_QUEUE_DEPTH] = finish;
}

uint64_t sim_timing_issue(struct sim_timing *timing, struct sim_issue issue) {
  uint64_t start = timing->load.elapsed;
  timing->load.elapsed += issue.cycles;
  timing->load.busy[issue.unit] += issue.cycles;
  return start;
}

// Mean value analysis, with the threads as customers, a queue at each unit, and the rest of the
// elapsed time as a delay that they all serve at once. Several pipes are one that is as many times
// faster, and a delay that makes up the difference. With one thread the result is the elapsed time;
// with more it falls toward the time of the busiest unit.
uint64_t sim_timing_estimate(const struct sim_load *load, struct sim_residency residency) {
  double demands[SIM_UNIT_NONE];
  double lengths[SIM_UNIT_NONE] = {0};
  double estimate = (double)load->elapsed;
  for (unsigned unit = 0; unit < SIM_UNIT_NONE; unit++) {
    demands[unit] =
        (double)load->busy[unit] / (unit == SIM_UNIT_VECTOR ? residency.vector_pipes : 1);
  }
  for (uint32_t threads = 1; threads <= residency.threads && load->elapsed; threads++) {
    double round_trip = (double)load->elapsed;
    for (unsigned unit = 0; unit < SIM_UNIT_NONE; unit++) {
      round_trip += demands[unit] * lengths[unit];
    }
    estimate = round_trip / threads;
    for (unsigned unit = 0; unit < SIM_UNIT_NONE; unit++) {
      lengths[unit] = demands[unit] * (1 + lengths[unit]) / estimate;
    }
  }
  return llround(estimate);
}
