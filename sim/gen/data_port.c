// Reads, writes and atomics on buffers, local memory and scratch. Where the hardware would read
// zeros, drop a write or ignore an address's low bits, this faults.
#include "sim/access.h"
#include "sim/gen/send.h"
#include "sim/probes.h"
#include "sim/vectorize.h"

enum {
  OWORD_SIZE = 16,
  // The hardware ignores the high bits of a local address. Intel's compiler sets this one, so that
  // no local object has a null pointer.
  LOCAL_MARK = 0x10000000,
  // Dwords of a header.
  HEADER_OFFSET = 2,
  HEADER_BASE = 5, // of 32-bit stateless addresses, in its bits from 10 up
  HEADER_LANE_MASK = 7,
};

static bool is_stateless(const struct gen_message *message) {
  return message->kind == GEN_MESSAGE_SCRATCH || message->surface == GEN_SURFACE_STATELESS ||
         message->surface == GEN_SURFACE_STATELESS_NON_COHERENT;
}

static bool is_gen7_private(const struct sim_gen_request *request) {
  return request->machine->code->is_gen7 && request->message->surface == GEN7_PRIVATE_SURFACE;
}

// Haswell finds a work-group's local memory through sr0.1, which its dispatcher leaves unset.
static void require_local_index(const struct sim_gen_machine *machine) {
  if (machine->code->target->generation == 75 &&
      (sim_gen_dword(machine->registers + SIM_GEN_STATE, 1) >> 8 & 15) != SIM_GEN7_LOCAL_INDEX) {
    sim_fault(machine->thread, SIM_NO_LANE,
              "local memory is used before bits 27:24 of r0.0 are copied to bits 11:8 of sr0.1");
  }
}

// The runtime points the base of 32-bit stateless addresses at the scratch space.
ALWAYS_INLINE struct sim_gen_surface bound_surface(const struct sim_gen_request *request,
                                                   uint32_t address) {
  const struct sim_gen_machine *machine = request->machine;
  const struct sim_group *group = machine->thread->group;
  unsigned index = request->message->surface;
  if (is_stateless(request->message)) {
    return machine->scratch;
  }
  if (machine->code->is_gen7 && index == GEN7_CONSTANT_SURFACE) {
    return *sim_gen7_constants_at(machine->launch, address);
  }
  if (is_gen7_private(request)) {
    return machine->private_memory;
  }
  if (index == GEN_SURFACE_LOCAL) {
    require_local_index(machine);
    return (struct sim_gen_surface){.bytes = group->local_memory,
                                    .size = group->dispatch->local_memory_size,
                                    .is_writable = true,
                                    .name = "local memory"};
  }
  if (!machine->launch->surfaces[index].name) {
    sim_fault(machine->thread, SIM_NO_LANE, "binding table entry %u holds no buffer", index);
  }
  return machine->launch->surfaces[index];
}

// The part of the region at `address` that the access may touch; empty where there is none.
static inline struct sim_gen_surface surface_around(const struct sim_gen_machine *machine,
                                                    uint64_t address, enum sim_access access) {
  const struct sim_region *region = sim_memory_region(&machine->thread->memory, address);
  if (!region) {
    return (struct sim_gen_surface){0};
  }
  if (region == machine->launch->private_memory) {
    return machine->private_memory;
  }
  uint64_t start = access == SIM_WRITE ? region->writable_start : 0;
  uint64_t end = access == SIM_WRITE ? region->writable_end : region->size;
  return start < end ? (struct sim_gen_surface){.bytes = region->bytes + start,
                                                .start = region->address + start,
                                                .size = end - start,
                                                .is_writable = true}
                     : (struct sim_gen_surface){0};
}

static bool contains(const struct sim_gen_surface *surface, uint64_t address, unsigned size) {
  uint64_t offset = address - surface->start;
  return offset < surface->size && size <= surface->size - offset;
}

// What a message touches. All lanes usually share one surface, which is looked up once.
struct access {
  const struct sim_gen_request *request;
  struct sim_gen_surface surface;
  enum sim_access kind;
  unsigned size;
  unsigned alignment;
  bool is_local;
  bool is_private;
  struct sim_window allowed; // to the message's first lane
  uint32_t lane_stride;      // between the lanes' private memories, where the binary says
};

// With a `lane_stride`, that of channel 0.
ALWAYS_INLINE struct sim_extent extent_of(const struct access *access,
                                          const struct sim_gen_surface *surface) {
  struct sim_extent extent = {access->is_local     ? OBJECT_SPACE_LOCAL
                              : access->is_private ? OBJECT_SPACE_PRIVATE
                                                   : OBJECT_SPACE_GLOBAL,
                              surface->bytes,
                              surface->start,
                              surface->size,
                              .is_read_only = !surface->is_writable,
                              surface->name};
  if (access->lane_stride) {
    uint32_t offset =
        access->request->machine->thread->group->dispatch->kernel->debug->frame.private_offset;
    extent.bytes += offset;
    extent.start += offset;
    extent.size = access->lane_stride;
    extent.name = "private memory";
  }
  return extent;
}

ALWAYS_INLINE struct access begin_access(const struct sim_gen_request *request,
                                         uint64_t first_address, unsigned size, unsigned alignment,
                                         unsigned count) {
  const struct gen_message *message = request->message;
  struct sim_gen_machine *machine = request->machine;
  enum sim_access kind =
      message->is_write || message->kind == GEN_MESSAGE_ATOMIC ? SIM_WRITE : SIM_READ;
  struct access access = {
      .request = request,
      .surface = message->is_a64 ? surface_around(machine, first_address, kind)
                                 : bound_surface(request, first_address),
      .kind = kind,
      .size = size,
      .alignment = alignment,
  };
  access.is_local = !message->is_a64 && message->surface == GEN_SURFACE_LOCAL;
  access.is_private = message->is_a64 ? access.surface.name != NULL
                                      : is_stateless(message) || is_gen7_private(request);
  if (access.is_private && !request->operation->forced && sim_source_access(machine->thread)) {
    const struct object_debug *debug = machine->thread->group->dispatch->kernel->debug;
    uint64_t end =
        debug->frame.private_offset + (uint64_t)debug->frame.private_stride *
                                          machine->thread->group->dispatch->kernel->lane_count;
    access.lane_stride = end <= access.surface.size ? debug->frame.private_stride : 0;
  }
  struct sim_extent extent = extent_of(&access, &access.surface);
  access.allowed = sim_allowed(machine->thread, &extent, size, kind);
  access.allowed.start += (uint64_t)request->operation->first_channel * access.lane_stride;
  // A lane's private memory starts at a multiple of 8, and no more.
  access.allowed.alignment = MAX(alignment, access.is_private ? MIN(access.allowed.alignment, 8)
                                                              : access.allowed.alignment);
  struct sim_statistics *statistics = &machine->thread->statistics;
  statistics->memory_requests++;
  if (access.is_private) {
    statistics->scratch_bytes += size * count;
  }
  return access;
}

static bool is_bound_read(const struct access *access) {
  const struct gen_message *message = access->request->message;
  return access->kind == SIM_READ && !message->is_a64 && !is_stateless(message) &&
         message->surface != GEN_SURFACE_LOCAL && !is_gen7_private(access->request);
}

// Beignet's compiler reads unaligned data as whole dwords, and always one more, for which the
// hardware gives zeros. Here they are garbage. Returns NULL for any other access.
static uint8_t *read_overhang(const struct access *access, const struct sim_gen_surface *surface,
                              unsigned lane, uint64_t address) {
  struct sim_gen_machine *machine = access->request->machine;
  uint64_t offset = address - surface->start;
  if (!machine->thread->group->dispatch->kernel->zebin->may_read_past_buffers ||
      access->kind != SIM_READ || access->size > sizeof *machine->overhangs || !surface->size ||
      offset > UINT32_MAX || offset + access->size > align_up(surface->size, 4) + 4 ||
      address & (access->alignment - 1)) {
    return NULL;
  }
  uint8_t *bytes = machine->overhangs[lane];
  sim_fill_with_garbage(bytes, sizeof *machine->overhangs);
  if (offset < surface->size) {
    memcpy(bytes, surface->bytes + offset, surface->size - offset);
  }
  return bytes;
}

static __attribute__((noinline)) uint8_t *locate_elsewhere(const struct access *access,
                                                           unsigned lane, uint64_t address) {
  int channel = sim_gen_channel(access->request->operation, lane);
  const struct sim_gen_machine *machine = access->request->machine;
  struct sim_gen_surface surface = access->request->message->is_a64
                                       ? surface_around(machine, address, access->kind)
                                       : bound_surface(access->request, address);
  // The runtime rounds a bound buffer up to whole dwords, and Intel's compiler reads them whole.
  bool reads_last_dword = is_bound_read(access) && access->size % 4 == 0 && address % 4 == 0 &&
                          (uintptr_t)surface.bytes % 4 == 0 && contains(&surface, address, 1) &&
                          address + access->size == surface.start + align_up(surface.size, 4);
  struct sim_touch touch = {channel, address, access->size, access->alignment, access->kind};
  if (channel == SIM_NO_LANE) {
    touch.lane = sim_blamed_lane(machine->thread, sim_gen_active_lanes(machine));
  }
  if (reads_last_dword) {
    touch.size = surface.start + surface.size - address;
  }
  uint8_t *copy = contains(&surface, address, access->size) || reads_last_dword
                      ? NULL
                      : read_overhang(access, &surface, lane, address);
  if (copy) {
    return copy;
  }
  struct sim_extent extent = extent_of(access, &surface);
  if (access->request->message->is_a64 && !surface.name) {
    extent = sim_global_extent(machine->thread, address, access->kind);
  } else if (access->lane_stride) {
    extent.bytes += (uint64_t)channel * access->lane_stride;
    extent.start += (uint64_t)channel * access->lane_stride;
  }
  if (extent.space == OBJECT_SPACE_PRIVATE) {
    touch.address -= extent.start;
    extent.start = 0;
  }
  return sim_reach(machine->thread, &extent, touch);
}

static inline uint8_t *locate(const struct access *access, unsigned lane, uint64_t address) {
  if (sim_window_holds(access->allowed, address - (uint64_t)lane * access->lane_stride,
                       access->size)) {
    return access->surface.bytes + (address - access->surface.start);
  }
  if (access->is_local && sim_is_port(access->request->machine->thread, address)) {
    return sim_port(access->request->machine->thread, address, access->size, access->kind);
  }
  return locate_elsewhere(access, lane, address);
}

static uint32_t ignored_bits(const struct sim_gen_request *request) {
  return request->message->surface == GEN_SURFACE_LOCAL && !request->machine->code->is_gen7
             ? LOCAL_MARK
             : 0;
}

static uint32_t unmarked(const struct sim_gen_request *request, uint32_t address) {
  return (int32_t)address >= 0 ? address & ~ignored_bits(request) : address;
}

static uint32_t header_base(const struct sim_gen_request *request) {
  return request->header && is_stateless(request->message)
             ? sim_gen_dword(request->header, HEADER_BASE) & ~UINT32_C(0x3ff)
             : 0;
}

void sim_gen_access_block(const struct sim_gen_request *request) {
  const struct gen_message *message = request->message;
  uint32_t offset = message->kind == GEN_MESSAGE_SCRATCH
                        ? message->scratch_offset
                        : sim_gen_dword(request->header, HEADER_OFFSET) *
                              (message->is_unaligned ? 1 : OWORD_SIZE);
  uint64_t address = message->is_a64 ? sim_gen_load(request->header, sizeof address)
                                     : unmarked(request, header_base(request) + offset);
  unsigned size = message->block_size;
  struct access access =
      begin_access(request, address, size, message->is_unaligned ? 4 : OWORD_SIZE, 1);
  unsigned start = message->is_high_half ? OWORD_SIZE : 0;
  // Intel's compiler rounds a block's size up. Past a bound buffer the bounds check covers that,
  // and otherwise it is safe to the end of the OWord.
  uint64_t end = access.surface.start + access.surface.size;
  if (contains(&access.surface, address, 1) && address + size > end &&
      (is_bound_read(&access) ||
       (message->is_a64 && !message->is_write && address + size <= align_up(end, OWORD_SIZE)))) {
    sim_fill_with_garbage(request->response + start, size);
    size = access.size = end - address;
  }
  uint8_t *memory = locate(&access, 0, address);
  uint8_t *to = message->is_write ? memory : request->response + start;
  const uint8_t *from = message->is_write ? request->data + start : memory;
  unsigned lane_count = MAX(request->operation->lane_count, 8);
  if (!message->is_dword_masked || request->mask == low_bits(lane_count)) {
    memcpy(to, from, size);
    return;
  }
  for (unsigned index = 0; index < size / sizeof(uint32_t); index++) {
    if ((request->mask >> index % lane_count) & 1) {
      sim_gen_set_dword(to, index, sim_gen_dword(from, index));
    }
  }
}

// The runtime gives that surface texels of four dwords with a pitch of one byte. The message's
// other half is garbage, and so is all but the first dword of a texel at the end of its buffer.
void sim_gen_load_constant(const struct sim_gen_request *request) {
  if (request->message->surface != GEN7_CONSTANT_SURFACE) {
    sim_fault(request->machine->thread, SIM_NO_LANE,
              "a SIMD4x2 load is simulated on the constant surface only");
  }
  uint32_t address = sim_gen_dword(request->addresses, 0);
  struct access access = begin_access(request, address, sizeof(uint32_t), sizeof(uint32_t), 1);
  const uint8_t *texel = locate(&access, 0, address);
  sim_fill_with_garbage(request->response, GEN_REGISTER_SIZE);
  memcpy(request->response, texel,
         contains(&access.surface, address, OWORD_SIZE) ? OWORD_SIZE : sizeof(uint32_t));
}

static uint64_t apply_atomic(const struct gen_message *message, uint8_t *memory, uint64_t first,
                             uint64_t second) {
  static const enum sim_atomic operations[] = {
      [GEN_ATOMIC_AND] = SIM_ATOMIC_AND,
      [GEN_ATOMIC_OR] = SIM_ATOMIC_OR,
      [GEN_ATOMIC_XOR] = SIM_ATOMIC_XOR,
      [GEN_ATOMIC_MOVE] = SIM_ATOMIC_EXCHANGE,
      [GEN_ATOMIC_INCREMENT] = SIM_ATOMIC_ADD,
      [GEN_ATOMIC_DECREMENT] = SIM_ATOMIC_SUBTRACT,
      [GEN_ATOMIC_ADD] = SIM_ATOMIC_ADD,
      [GEN_ATOMIC_SUBTRACT] = SIM_ATOMIC_SUBTRACT,
      [GEN_ATOMIC_REVERSE_SUBTRACT] = SIM_ATOMIC_REVERSE_SUBTRACT,
      [GEN_ATOMIC_SIGNED_MAX] = SIM_ATOMIC_SIGNED_MAXIMUM,
      [GEN_ATOMIC_SIGNED_MIN] = SIM_ATOMIC_SIGNED_MINIMUM,
      [GEN_ATOMIC_UNSIGNED_MAX] = SIM_ATOMIC_UNSIGNED_MAXIMUM,
      [GEN_ATOMIC_UNSIGNED_MIN] = SIM_ATOMIC_UNSIGNED_MINIMUM,
      [GEN_ATOMIC_COMPARE_WRITE] = SIM_ATOMIC_COMPARE_EXCHANGE,
      [GEN_ATOMIC_PREDECREMENT] = SIM_ATOMIC_SUBTRACT,
      [GEN_ATOMIC_FLOAT_MAX] = SIM_ATOMIC_FLOAT_MAXIMUM,
      [GEN_ATOMIC_FLOAT_MIN] = SIM_ATOMIC_FLOAT_MINIMUM,
      [GEN_ATOMIC_FLOAT_COMPARE_WRITE] = SIM_ATOMIC_FLOAT_COMPARE_EXCHANGE,
  };
  uint64_t old =
      sim_atomic(memory, message->element_size, operations[message->atomic], second, first);
  return old - (message->atomic == GEN_ATOMIC_PREDECREMENT);
}

static void run_atomics(const struct sim_gen_request *request, uint32_t mask,
                        uint8_t *const places[]) {
  const struct gen_message *message = request->message;
  unsigned size = message->element_size;
  unsigned source_count = gen_atomic_source_count(message->atomic);
  // Counters in local memory are common, and no other host thread can reach them.
  if (message->surface == GEN_SURFACE_LOCAL && !message->is_a64 && size == sizeof(uint32_t) &&
      (message->atomic == GEN_ATOMIC_INCREMENT || message->atomic == GEN_ATOMIC_ADD)) {
    SIM_GEN_EACH_LANE (lane, mask) {
      uint32_t old = sim_gen_dword(places[lane], 0);
      sim_gen_set_dword(places[lane], 0,
                        old + (source_count ? sim_gen_dword(request->data, lane) : 1));
      if (message->has_result) {
        sim_gen_set_dword(request->response, lane, old);
      }
    }
    return;
  }
  SIM_GEN_EACH_LANE (lane, mask) {
    const uint8_t *data = request->data + lane * size;
    uint64_t first = source_count ? sim_gen_load(data, size) : 1;
    uint64_t second =
        source_count == 2 ? sim_gen_load(data + message->lane_count * size, size) : first;
    uint64_t old = apply_atomic(message, places[lane], first, second);
    if (message->has_result) {
      sim_gen_store(request->response + lane * size, size, old);
    }
  }
}

typedef uint32_t register_of_dwords
    __attribute__((vector_size(GEN_REGISTER_SIZE), aligned(1), may_alias));

// Moves `size` bytes for each lane, between `offset` past its place and a row of the message.
ALWAYS_INLINE void move_row(const struct sim_gen_request *request, uint32_t mask,
                            uint8_t *const places[], unsigned offset, unsigned row, unsigned size) {
  unsigned pitch = MAX(size, sizeof(uint32_t));
  unsigned start = row * request->message->lane_count * pitch;
  if (request->message->is_write) {
    const uint8_t *data = request->data + start;
    SIM_GEN_EACH_LANE (lane, mask) {
      memcpy(places[lane] + offset, data + lane * pitch, size);
    }
    return;
  }
  uint8_t *response = request->response + start;
  // A vector that is written whole reaches the next instruction sooner on the host.
  if (size == sizeof(uint32_t) && mask == low_bits(request->message->lane_count)) {
    for (uint8_t *const *place = places; mask;
         mask >>= 8, place += 8, response += GEN_REGISTER_SIZE) {
#define AT(lane) sim_gen_dword(place[lane] + offset, 0)
      *(register_of_dwords *)response =
          (register_of_dwords){AT(0), AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7)};
#undef AT
    }
    return;
  }
  SIM_GEN_EACH_LANE (lane, mask) {
    // The rest of a narrow value's dword is undefined.
    uint64_t value = 0xa5c3e197;
    memcpy(&value, places[lane] + offset, size);
    memcpy(response + lane * pitch, &value, pitch);
  }
}

ALWAYS_INLINE void move_elements(const struct sim_gen_request *request, uint32_t mask,
                                 uint8_t *const places[], unsigned size, unsigned elements) {
  for (unsigned row = 0; elements; elements &= elements - 1, row++) {
    unsigned offset = __builtin_ctz(elements) * size;
    switch (size) {
    case 1:
      move_row(request, mask, places, offset, row, 1);
      break;
    case 2:
      move_row(request, mask, places, offset, row, 2);
      break;
    case 4:
      move_row(request, mask, places, offset, row, 4);
      break;
    default:
      move_row(request, mask, places, offset, row, 8);
    }
  }
}

static uint32_t offset_unit(const struct gen_message *message) {
  return message->kind == GEN_MESSAGE_SCATTERED ? sizeof(uint32_t) : 1;
}

ALWAYS_INLINE uint64_t lane_address(const struct sim_gen_request *request, uint32_t base,
                                    unsigned lane) {
  return request->message->is_a64
             ? sim_gen_load(request->addresses + lane * sizeof(uint64_t), sizeof(uint64_t))
             : unmarked(request, base + sim_gen_dword(request->addresses, lane) *
                                            offset_unit(request->message));
}

typedef uint32_t dwords __attribute__((vector_size(16), aligned(1), may_alias));
typedef int32_t signed_dwords __attribute__((vector_size(16)));
typedef uint64_t qwords __attribute__((vector_size(32), aligned(1), may_alias));

// What `locate` does, for four lanes at a time. Returns the lanes that it must look at again.
ALWAYS_INLINE uint32_t locate_all(const struct access *access, uint32_t base, bool is_a64,
                                  uint8_t *places[]) {
  const struct sim_gen_request *request = access->request;
  const struct sim_gen_surface *surface = &access->surface;
  struct sim_window allowed = access->allowed;
  uint64_t limit = allowed.size < access->size ? 0 : allowed.size - access->size + 1;
  uint64_t stride = access->lane_stride;
  qwords starts = allowed.start + (qwords){0, stride, 2 * stride, 3 * stride};
  uint32_t ignored = is_a64 ? 0 : ignored_bits(request);
  unsigned shift = __builtin_ctz(offset_unit(request->message));
  qwords weights = {1, 2, 4, 8};
  qwords inside = {0};
  for (unsigned lane = 0; lane < request->message->lane_count; lane += 4, weights <<= 4) {
    qwords addresses;
    if (is_a64) {
      addresses = *(const qwords *)(request->addresses + lane * sizeof(uint64_t));
    } else {
      dwords narrow =
          base + (*(const dwords *)(request->addresses + lane * sizeof(uint32_t)) << shift);
      narrow &= ~(ignored & (dwords)((signed_dwords)narrow >= 0));
      addresses = __builtin_convertvector(narrow, qwords);
    }
    inside |= weights &
              (qwords)((addresses - starts < limit) & ((addresses & (allowed.alignment - 1)) == 0));
    *(qwords *)&places[lane] = addresses + ((uintptr_t)surface->bytes - surface->start);
    starts += 4 * stride;
  }
  return ~(inside[0] | inside[1] | inside[2] | inside[3]);
}

SIM_VECTORIZED static void access_lanes(const struct sim_gen_request *request) {
  const struct gen_message *message = request->message;
  enum gen_message_kind kind = message->kind;
  uint32_t mask = request->mask;
  uint32_t base = header_base(request);
  if (request->header && (kind == GEN_MESSAGE_UNTYPED || kind == GEN_MESSAGE_ATOMIC)) {
    mask &= sim_gen_dword(request->header, HEADER_LANE_MASK);
  } else if (request->header) {
    base += sim_gen_dword(request->header, HEADER_OFFSET) * offset_unit(message);
  }
  // A bit for each element of `size` bytes that a lane moves.
  unsigned elements = kind == GEN_MESSAGE_UNTYPED     ? message->component_mask
                      : kind == GEN_MESSAGE_SCATTERED ? low_bits(message->element_count)
                                                      : 1;
  unsigned size = kind == GEN_MESSAGE_UNTYPED          ? sizeof(uint32_t)
                  : kind == GEN_MESSAGE_BYTE_SCATTERED ? message->element_count
                                                       : message->element_size;
  if (mask == 0 || elements == 0) {
    return;
  }
  struct access access =
      begin_access(request, lane_address(request, base, __builtin_ctz(mask)),
                   (32 - __builtin_clz(elements)) * size,
                   kind == GEN_MESSAGE_BYTE_SCATTERED ? 1 : size, __builtin_popcount(mask));
  uint8_t *places[SIM_GEN_LANES];
  _Static_assert(sizeof *places == sizeof(uint64_t), "pointers are computed as qwords");
  uint32_t others = message->is_a64 ? locate_all(&access, base, true, places)
                                    : locate_all(&access, base, false, places);
  SIM_GEN_EACH_LANE (lane, mask & others) {
    places[lane] = locate(&access, lane, lane_address(request, base, lane));
  }
  if (kind == GEN_MESSAGE_ATOMIC) {
    run_atomics(request, mask, places);
  } else {
    move_elements(request, mask, places, size, elements);
  }
}

void sim_gen_access_lanes(const struct sim_gen_request *request) {
  access_lanes(request);
}
