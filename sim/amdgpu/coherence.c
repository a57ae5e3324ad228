// Catches a barrier that is taken for a fence on RDNA.
//
// In WGP mode the waves of a work-group may sit behind different vector caches. One sees another's
// store only if the writer waits for it with s_waitcnt_vscnt before their barrier, and the reader
// runs buffer_gl0_inv after it or bypasses the cache. A sample of the latest stores is enough to
// catch the compiler that forgets either.
#include "sim/amdgpu/wave.h"

void sim_amdgpu_sample_store(struct wave *wave, uint64_t address) {
  struct sampled_stores *sampled = wave->group_stores;
  sampled->stores[sampled->count++ % SAMPLED_STORES] =
      (struct sampled_store){.address = address,
                             .wave_index = wave->thread->index,
                             .time = wave->time,
                             .release_time = UINT32_MAX};
}

void sim_amdgpu_release_stores(struct wave *wave, const struct operation *operation) {
  struct sampled_stores *sampled = wave->group_stores;
  uint32_t left_running = operation->wait.counts[AMDGPU_VS_COUNTER];
  for (uint32_t age = 1; age <= MIN(sampled->count, SAMPLED_STORES); age++) {
    struct sampled_store *store = &sampled->stores[(sampled->count - age) % SAMPLED_STORES];
    if (store->wave_index == wave->thread->index && left_running) {
      left_running--;
    } else if (store->wave_index == wave->thread->index) {
      store->release_time = MIN(store->release_time, wave->time);
    }
  }
}

// An atomic tells other waves of what this one has waited for, as the next barrier would.
void sim_amdgpu_publish_stores(struct wave *wave) {
  struct sampled_stores *sampled = wave->group_stores;
  for (uint32_t index = 0; index < MIN(sampled->count, SAMPLED_STORES); index++) {
    struct sampled_store *store = &sampled->stores[index];
    if (store->wave_index == wave->thread->index && store->release_time != UINT32_MAX) {
      store->release_time = store->time;
    }
  }
}

void sim_amdgpu_check_visible(const struct wave *wave, const struct operation *operation,
                              uint64_t base, const uint32_t *offsets, uint64_t lanes) {
  const struct sampled_stores *sampled = wave->group_stores;
  for (uint32_t index = 0; index < MIN(sampled->count, SAMPLED_STORES); index++) {
    const struct sampled_store *store = &sampled->stores[index];
    bool is_released = store->release_time < wave->time;
    bool is_acquired =
        wave->acquire_time > store->time || operation->instruction.flags & AMDGPU_GLC;
    if (store->time >= wave->time || store->wave_index == wave->thread->index ||
        (is_released && is_acquired)) {
      continue;
    }
    EACH_LANE_OF (lane, lanes) {
      if (base + offsets[lane] == store->address) {
        sim_fault(
            wave->thread, (int)lane,
            "'%s' may read stale data: another wave wrote address 0x%llx before a barrier that "
            "is no global fence (there is no %s)",
            sim_amdgpu_describe(wave, operation), (unsigned long long)store->address,
            is_released ? "buffer_gl0_inv after it" : "s_waitcnt_vscnt before it");
      }
    }
  }
}
