// Starts waves as ROCm's runtime and the command processor do, and runs them.
#include "sim/amdgpu/core.h"

#include "sim/amdgpu/runtime.h"
#include "sim/amdgpu/timing.h"

#include <assert.h>

enum {
  DYNAMIC_STACK_SIZE = 16 << 10, // for each work-item
  PACKED_ID_BITS = 10,
  QUEUE_SIZE = 256,
  QUEUE_APERTURES_OFFSET = 64,
  KERNEL_DISPATCH_PACKET = 2,
};

struct dispatch_packet {
  uint16_t header;
  uint16_t dimension_count;
  uint16_t group_size[3];
  uint16_t reserved_0;
  uint32_t grid_size[3];
  uint32_t private_size;
  uint32_t local_size;
  uint64_t kernel_object;
  uint64_t argument_address;
  uint64_t reserved_1;
  uint64_t completion_signal;
};
static_assert(sizeof(struct dispatch_packet) == 64, "HSA fixes the layout");

static uint64_t make_packet(struct context *context, struct sim_dispatch *dispatch,
                            uint32_t private_size) {
  struct dispatch_packet packet = {
      .header = KERNEL_DISPATCH_PACKET,
      .dimension_count = dispatch->range.dimension_count,
      .private_size = private_size,
      .local_size = dispatch->local_memory_size,
      .argument_address = dispatch->payload->address,
  };
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    packet.group_size[dimension] = dispatch->range.local_size[dimension];
    packet.grid_size[dimension] = dispatch->range.global_size[dimension];
  }
  struct sim_region *region = sim_dispatch_allocate(
      context, dispatch,
      (struct sim_allocation){
          .name = "the dispatch packet", .size = sizeof packet, .is_read_only = true});
  memcpy(region->bytes, &packet, sizeof packet);
  return region->address;
}

static uint64_t make_queue(struct context *context, struct sim_dispatch *dispatch) {
  static const uint32_t apertures[] = {LOCAL_APERTURE >> 32, PRIVATE_APERTURE >> 32};
  struct sim_region *region = sim_dispatch_allocate(
      context, dispatch,
      (struct sim_allocation){.name = "the queue", .size = QUEUE_SIZE, .is_read_only = true});
  memcpy(region->bytes + QUEUE_APERTURES_OFFSET, apertures, sizeof apertures);
  return region->address;
}

static void set_input(uint32_t *scalars, const struct hsa_kernel *hsa, enum hsa_input input,
                      uint64_t value) {
  if (hsa->inputs[input]) {
    memcpy(&scalars[hsa_input_register(hsa, input)], &value,
           MIN(sizeof value, hsa_input_size(input) * sizeof *scalars));
  }
}

static void set_user_inputs(struct context *context, struct sim_dispatch *dispatch,
                            struct launch_state *state) {
  // Swizzled by dwords over the wave's lanes, with the lane's number as the index.
  const struct target *target = ((const struct decoded_kernel *)dispatch->code)->target;
  uint32_t index_stride = target->wave_size == WAVE_LANES ? 3 : 2;
  const uint32_t scratch_descriptor[] = {
      (uint32_t)SCRATCH_BASE, SCRATCH_BASE >> 32 | 1U << 31, UINT32_MAX,
      (amdgpu_is_rdna(target) ? 0x21814fac : 0x008a4fac) | index_stride << 21};
  const struct hsa_kernel *hsa = dispatch->kernel->hsa;
  uint32_t *scalars = state->first_scalars;
  if (hsa->inputs[HSA_INPUT_PRIVATE_SEGMENT_BUFFER]) {
    memcpy(scalars, scratch_descriptor, sizeof scratch_descriptor);
  }
  if (hsa->inputs[HSA_INPUT_DISPATCH_POINTER]) {
    set_input(scalars, hsa, HSA_INPUT_DISPATCH_POINTER,
              make_packet(context, dispatch, state->private_size));
  }
  if (hsa->inputs[HSA_INPUT_QUEUE_POINTER]) {
    set_input(scalars, hsa, HSA_INPUT_QUEUE_POINTER, make_queue(context, dispatch));
  }
  set_input(scalars, hsa, HSA_INPUT_ARGUMENT_POINTER, dispatch->payload->address);
  set_input(scalars, hsa, HSA_INPUT_DISPATCH_ID, 0);
  set_input(scalars, hsa, HSA_INPUT_FLAT_SCRATCH_INIT, SCRATCH_BASE);
  set_input(scalars, hsa, HSA_INPUT_PRIVATE_SEGMENT_SIZE, state->private_size);
}

static void check_launch(struct context *context, const struct sim_dispatch *dispatch) {
  const struct object_kernel *kernel = dispatch->kernel;
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    uint64_t size = dispatch->range.global_size[dimension];
    if (kernel->hsa->needs_uniform_groups && size % dispatch->range.local_size[dimension] != 0) {
      context_fail(context, NO_LOCATION,
                   "kernel '%s' needs a global size that is a multiple of the local size",
                   kernel->name);
    }
  }
  // COMPUTE_TMPRING_SIZE counts a wave's bytes in 13 bits of KiB, or in 15 bits of 256.
  uint32_t most = (amdgpu_is_rdna3(dispatch->program->object->target) ? 32767 * 256 : 8191 * 1024) /
                  kernel->lane_count;
  if (kernel->hsa->private_size > most) {
    context_fail(context, NO_LOCATION,
                 "kernel '%s' needs %u bytes of private memory, and the hardware gives at most %u",
                 kernel->name, kernel->hsa->private_size, most);
  }
}

static void prepare(struct context *context, struct sim_dispatch *dispatch) {
  check_launch(context, dispatch);
  const struct hsa_kernel *hsa = dispatch->kernel->hsa;
  const struct decoded_kernel *kernel = dispatch->code;
  struct launch_state *state = ARENA_NEW(&context->arena, struct launch_state);
  if (hsa->inputs[HSA_INPUT_SCRATCH_WAVE_OFFSET]) {
    state->private_size = align_up(hsa->private_size, sizeof(uint32_t)) +
                          (hsa->has_dynamic_stack ? DYNAMIC_STACK_SIZE : 0);
  }
  state->first_mode = hsa->rounding_32 << MODE_ROUNDING_32_SHIFT |
                      hsa->rounding_16_64 << MODE_ROUNDING_16_64_SHIFT |
                      hsa->denormals_32 << MODE_DENORMALS_32_SHIFT |
                      hsa->denormals_16_64 << MODE_DENORMALS_16_64_SHIFT |
                      (hsa->dx10_clamp ? MODE_DX10_CLAMP : 0) | (hsa->ieee_mode ? MODE_IEEE : 0) |
                      (hsa->half_overflow_clamps ? MODE_HALF_OVERFLOW_CLAMPS : 0);
  size_t garbage_size = MAX((kernel->vector_count + kernel->accumulator_count) * ROW_BYTES,
                            state->private_size * WAVE_LANES);
  state->garbage = arena_allocate_uncleared(&context->arena, garbage_size);
  sim_fill_with_garbage(state->garbage, garbage_size);
  sim_fill_with_garbage(state->first_scalars, AMDGPU_ZERO * sizeof(uint32_t));
  set_user_inputs(context, dispatch, state);
  for (enum hsa_input input = HSA_FIRST_SYSTEM_INPUT; input < HSA_INPUT_COUNT; input++) {
    state->input_places[input] =
        hsa->inputs[input] ? hsa_input_register(hsa, input) : DISCARDED_SCALARS;
  }
  sim_amdgpu_bind_images(context, dispatch, state);
  sim_amdgpu_open_printf_buffer(context, dispatch);
  dispatch->core_state = state;
}

static void *create_thread(struct sim_thread *thread) {
  struct arena *arena = &thread->group->context->arena;
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  const struct launch_state *state = dispatch->core_state;
  const struct decoded_kernel *kernel = dispatch->code;
  // A register's row is found from its operand code, so the accumulators lie after a gap.
  uint32_t row_count = kernel->accumulator_count ? AMDGPU_VGPR_COUNT + kernel->accumulator_count
                                                 : kernel->vector_count;
  struct wave *wave =
      arena_allocate_aligned(arena, sizeof *wave + row_count * ROW_BYTES, alignof(struct wave));
  wave->thread = thread;
  wave->kernel = kernel;
  wave->lane_count = dispatch->kernel->lane_count;
  wave->all_lanes = low_bits(wave->lane_count);
  wave->group_stores = thread->index
                           ? ((struct wave *)(thread - thread->index)->state)->group_stores
                           : &wave->own_stores;
  size_t scratch_size = state->private_size * WAVE_LANES;
  wave->scratch = arena_allocate_aligned(arena, scratch_size, alignof(struct wave));
  wave->private_size = wave->dirty_size = state->private_size;
  // Never zero, so that a kernel that forgets to add it faults.
  wave->scratch_offset = (uint64_t)(thread->index + 1) * state->private_size * wave->lane_count;
  return wave;
}

static void set_local_ids(struct wave *wave, unsigned id_count) {
  const uint32_t *size = wave->thread->group->size;
  uint32_t id[3];
  sim_local_id(wave->thread, 0, id);
  bool is_packed = hsa_packs_local_ids(wave->kernel->target);
  uint32_t lane_count = wave->thread->active_lane_count;
  // One run of consecutive ids at a time.
  for (uint32_t first = 0, count; first < lane_count; first += count) {
    count = MIN(size[0] - id[0], lane_count - first);
    uint32_t *row = wave->vectors + first;
    uint32_t start = id[0];
    for (unsigned dimension = 1; dimension < id_count; dimension++) {
      start |= is_packed ? id[dimension] << dimension * PACKED_ID_BITS : 0;
      for (uint32_t lane = 0; !is_packed && lane < count; lane++) {
        row[dimension * WAVE_LANES + lane] = id[dimension];
      }
    }
    FIRST_LANES (lane, count) {
      row[lane] = start + lane;
    }
    id[0] = 0;
    id[1] = id[1] + 1 < size[1] ? id[1] + 1 : 0;
    id[2] += id[1] == 0;
  }
}

static void start_thread(struct sim_thread *thread) {
  struct wave *wave = thread->state;
  const struct sim_group *group = thread->group;
  const struct launch_state *state = group->dispatch->core_state;
  const struct hsa_kernel *hsa = group->dispatch->kernel->hsa;
  const struct decoded_kernel *kernel = wave->kernel;
  memcpy(wave->vectors, state->garbage, kernel->vector_count * ROW_BYTES);
  if (kernel->accumulator_count) {
    memcpy(vector_row(wave, AMDGPU_AGPR0),
           (const uint8_t *)state->garbage + kernel->vector_count * ROW_BYTES,
           kernel->accumulator_count * ROW_BYTES);
  }
  memcpy(wave->scratch, state->garbage, align_up(wave->dirty_size, sizeof(uint32_t)) * WAVE_LANES);
  wave->dirty_size = 0;
  set_local_ids(wave, hsa->local_id_count);

  memcpy(wave->scalars, state->first_scalars, sizeof state->first_scalars);
  const uint8_t *places = state->input_places;
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    wave->scalars[places[HSA_INPUT_GROUP_ID_X + dimension]] = group->id[dimension];
  }
  wave->scalars[places[HSA_INPUT_GROUP_INFO]] =
      (uint32_t)(thread->index == 0) << 31 | group->thread_count;
  if (hsa_has_architected_scratch(kernel->target)) {
    set_scalar_pair(wave, kernel->flat_scratch, SCRATCH_BASE + wave->scratch_offset);
  } else {
    wave->scalars[places[HSA_INPUT_SCRATCH_WAVE_OFFSET]] = wave->scratch_offset;
  }
  if (hsa->preload_count) {
    memcpy(&wave->scalars[hsa_implied_user_registers(hsa) - hsa->preload_count],
           group->dispatch->payload->bytes + hsa->preload_start * sizeof(uint32_t),
           hsa->preload_count * sizeof(uint32_t));
  }
  set_scalar_pair(wave, AMDGPU_EXEC, low_bits(thread->active_lane_count));
  wave->scalars[AMDGPU_SCC] = (group->id[0] + thread->index + 1) & 1;
  wave->mode = state->first_mode;
  wave->resume = wave->kernel->entry;

  memset(&wave->outstanding, 0, offsetof(struct outstanding, loads));
  wave->has_stored = false;
  wave->time = wave->acquire_time = wave->own_stores.count = 0;
}

ALWAYS_INLINE void run(struct sim_thread *thread, bool is_timed) {
  struct wave *wave = thread->state;
  for (const struct operation *operation = wave->resume; operation; operation = wave->next) {
    size_t step = is_timed ? 1 : 1 + operation->padding_count;
    wave->next = operation + step;
    thread->code_offset = operation->offset;
    thread->statistics.instructions += step;
    thread->statistics.cycles += is_timed ? operation->cycles : operation->step_cycles;
    if (is_timed) {
      sim_amdgpu_time(wave, operation);
    }
    if ((operation->touched_scalars & wave->outstanding.scalars) |
        (operation->touched_vectors & wave->outstanding.vectors)) {
      sim_amdgpu_check_operands(wave, operation);
    }
    operation->execute(wave, operation);
  }
}

static enum sim_stop run_thread(struct sim_thread *thread) {
  if (thread->timing) {
    run(thread, true);
  } else {
    run(thread, false);
  }
  return ((const struct wave *)thread->state)->stop;
}

const struct sim_core sim_amdgpu_core = {
    .decode = sim_amdgpu_decode,
    .prepare = prepare,
    .create_thread = create_thread,
    .start_thread = start_thread,
    .run_thread = run_thread,
    .residency = sim_amdgpu_residency,
    .read_printf_buffer = sim_amdgpu_read_printf_buffer,
};
