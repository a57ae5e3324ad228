// Scalar loads, which run whatever EXEC holds and go through a cache of their own.
#include "sim/access.h"
#include "sim/amdgpu/descriptors.h"
#include "sim/amdgpu/transfer.h"

// The scalar cache does not see vector stores. The wave's latest ones are enough to catch the
// compiler that forgets it.
static void check_fresh(struct wave *wave, const struct operation *operation, uint64_t address,
                        uint32_t size) {
  for (uint64_t dword = address; wave->has_stored && dword < address + size;
       dword += sizeof(uint32_t)) {
    if (*remembered_store(wave, dword) == dword && active_lanes(wave) &&
        !(operation->instruction.flags & AMDGPU_GLC)) {
      sim_fault(wave->thread, SIM_NO_LANE,
                "'%s' may read stale data: a vector store of this wave wrote address 0x%llx",
                sim_amdgpu_describe(wave, operation), (unsigned long long)dword);
    }
  }
}

// There is no load of less than a dword, so a compiler widens one that is aligned. That cannot
// reach another page, and what lies past the buffer is garbage.
static void load_with_care(const struct wave *wave, const struct sim_extent *extent,
                           uint64_t address, uint32_t size, uint32_t *registers) {
  uint64_t room = extent->start + extent->size - address;
  uint32_t kept = room < size && room + 3 >= size ? room : size;
  sim_fill_with_garbage(registers, size);
  struct sim_touch touch = {sim_blamed_lane(wave->thread, active_lanes(wave)), address, kept,
                            .access = SIM_READ};
  memcpy(registers, sim_reach(wave->thread, extent, touch), kept);
}

void sim_amdgpu_execute_scalar_load(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  uint32_t size = instruction->destination.size * sizeof(uint32_t);
  uint64_t base = source_64(wave, &operation->sources[AMDGPU_BASE]);
  uint32_t variable_offset = source_32(wave, &operation->sources[AMDGPU_SCALAR_OFFSET]);
  int64_t offset = (int64_t)variable_offset + instruction->immediate;
  if (instruction->sources[AMDGPU_BASE].size == 4) {
    struct buffer_descriptor buffer = unpack_buffer_descriptor(
        wave->kernel->target, &wave->scalars[instruction->sources[AMDGPU_BASE].code]);
    base = buffer.base;
    if ((uint64_t)offset + size > (uint64_t)buffer.record_count * MAX(buffer.stride, 1)) {
      sim_fault(wave->thread, SIM_NO_LANE, "'%s' reaches past the %u records of its descriptor",
                sim_amdgpu_describe(wave, operation), buffer.record_count);
    }
  }
  if (offset < 0 || (base | variable_offset | instruction->immediate) % sizeof(uint32_t) != 0) {
    sim_fault(wave->thread, SIM_NO_LANE,
              "'%s' needs a base and offsets that are multiples of 4, and a positive offset, "
              "but has 0x%llx and %lld",
              sim_amdgpu_describe(wave, operation), (unsigned long long)base, (long long)offset);
  }
  uint64_t address = base + offset;
  uint32_t *registers = &wave->scalars[operation->destination];
  struct sim_extent extent = sim_global_extent(wave->thread, address, SIM_READ);
  if (sim_window_holds(sim_allowed(wave->thread, &extent, size, SIM_READ), address, size)) {
    memcpy(registers, extent.bytes + (address - extent.start), size);
  } else {
    load_with_care(wave, &extent, address, size, registers);
  }
  check_fresh(wave, operation, address, size);
  wave->thread->statistics.memory_requests++;
  sim_amdgpu_issue(wave, operation);
}

void sim_amdgpu_execute_invalidate(struct wave *wave, const struct operation *operation) {
  if (operation->instruction.format == AMDGPU_SMEM) {
    wave->has_stored &= operation->instruction.opcode == AMDGPU_S_GL1_INV;
  } else if (operation->instruction.opcode == AMDGPU_BUFFER_GL0_INV) {
    wave->acquire_time = wave->time;
  }
  sim_amdgpu_issue(wave, operation);
}

void sim_amdgpu_execute_clock(struct wave *wave, const struct operation *operation) {
  set_scalar_pair(wave, operation->destination, wave->thread->statistics.cycles);
  sim_amdgpu_issue(wave, operation);
}
