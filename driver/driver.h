// An OpenCL 3.0 driver for the ICD loader, with a simulated device for each target. It is built on
// cruller.h alone. The API's functions have their own names here, and only the loader's entry
// points are exported.
//
// All memory is the host's, which the library lends to a kernel for each launch. Every command is
// an event with a function to run, and each queue runs its commands in order on a thread.
#ifndef DRIVER_DRIVER_H
#define DRIVER_DRIVER_H

#include <CL/cl_icd.h>
#include <cruller.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// The headers name these types, so the names are not ours to choose.
// NOLINTBEGIN(bugprone-reserved-identifier)

// Unlikely values, so that a handle of the wrong kind is caught.
enum driver_kind {
  DRIVER_PLATFORM = 0x43727500,
  DRIVER_DEVICE,
  DRIVER_CONTEXT,
  DRIVER_QUEUE,
  DRIVER_MEMORY,
  DRIVER_SAMPLER,
  DRIVER_PROGRAM,
  DRIVER_KERNEL,
  DRIVER_EVENT,
};

// The start of every object.
struct driver_object {
  const cl_icd_dispatch *dispatch; // where the loader looks
  enum driver_kind kind;
  atomic_uint references; // the application's
  atomic_uint holds;      // those, and the driver's own
  atomic_uint watchers;   // keep only this struct alive; all the holds count as one
  void (*destroy)(void *object);
  cl_context context; // which it holds; NULL for a context and what comes before one
};

// Newest first, which is the order in which destructor callbacks run.
struct driver_callback {
  struct driver_callback *next;
  void (*function)(void); // of the type that its object's callbacks have
  void *data;
  cl_int status; // that an event must reach
};

enum {
  DRIVER_MOST_DEVICES = 16,
  DRIVER_BUFFER_ALIGNMENT = 128,
  DRIVER_LARGEST_IMAGE = 16384,
  DRIVER_LARGEST_3D_IMAGE = 2048, // and the most layers
  DRIVER_LARGEST_IMAGE_BUFFER = 1 << 27,
};

#define DRIVER_NAME "Cruller"
#define DRIVER_VERSION "OpenCL 3.0 " DRIVER_NAME
#define DRIVER_PROFILE "FULL_PROFILE"

struct _cl_device_id {
  struct driver_object object;
  struct cru_target target;
};

struct driver_devices {
  cl_device_id items[DRIVER_MOST_DEVICES];
  cl_uint count;
};

// The settings come from the environment, once.
struct _cl_platform_id {
  struct driver_object object;
  struct _cl_device_id device_objects[DRIVER_MOST_DEVICES];
  struct driver_devices devices;
  uint64_t memory_size;
  _Atomic uint64_t memory_used;
  uint32_t simd_width;
  uint32_t wave_size;
  uint32_t least_waves;
  uint32_t most_waves;
  uint32_t thread_count;
  bool forces_spills;
  uint64_t instruction_limit;
  uint64_t seed;
  const char *checks;
  const char *suppressions;
  uint64_t cache_size;
  char *cache_folder; // NULL for no cache
  char *fault_path;   // a file to append to when a kernel faults, or NULL
};

struct _cl_context {
  struct driver_object object;
  struct driver_devices devices;
  cl_context_properties *properties;
  size_t properties_size;
  void(CL_CALLBACK *notify)(const char *message, const void *details, size_t size, void *data);
  void *notify_data;
  struct driver_callback *destructors;
  pthread_mutex_t lock; // over all that changes in the context's objects, bar kernels' arguments
  pthread_cond_t event_ended;
  _Atomic uint64_t printed_faults[256]; // a hash table, in which a new entry evicts an old one
};

struct _cl_command_queue {
  struct driver_object object;
  cl_device_id device;
  cl_command_queue_properties properties;
  cl_queue_properties *property_list;
  size_t property_list_size;
  cl_event first; // of the commands that have not ended
  cl_event last;
  bool has_thread;
  atomic_int failure; // of a command, since the last clFinish
};

struct _cl_event {
  struct driver_object object;
  cl_command_queue queue; // NULL for a user event
  cl_command_type type;
  cl_int status;
  cl_ulong times[CL_QUEUED + 1]; // when each status was reached
  struct driver_callback *callbacks;

  cl_event next; // in the queue
  cl_int (*run)(void *data);
  void *data;
  void **held; // the events to wait for, then the objects that the command uses
  size_t wait_count;
  size_t held_count;
};

struct driver_mapping {
  struct driver_mapping *next;
  void *pointer;
};

struct _cl_mem {
  struct driver_object object;
  cl_mem_object_type type;
  cl_mem_flags flags;
  uint8_t *bytes;
  size_t size;
  bool owns_bytes;
  bool has_properties; // an empty list of them, which is the only valid one
  cl_mem parent;       // of a sub-buffer or of an image made on a buffer
  size_t offset;
  struct driver_mapping *mappings;
  struct driver_callback *destructors;
  struct cru_image image; // with both its pitches set
};

struct _cl_sampler {
  struct driver_object object;
  struct cru_sampler sampler;
  cl_sampler_properties *properties;
  size_t properties_size;
};

// A program on one device.
struct driver_build {
  cl_build_status status;
  cl_program_binary_type type;
  char *options;
  char *log;
  const struct cru_program *result; // NULL while the type is NONE
  bool allows_partial_groups;
  bool hides_arguments; // built from source without -cl-kernel-arg-info
};

// An earlier build that a launch may still be running. It is freed with its program.
struct driver_retired {
  const struct cru_program *result;
  struct driver_retired *next;
};

struct _cl_program {
  struct driver_object object;
  char *source; // NULL if it came from binaries or a link
  size_t source_size;
  bool is_linked;
  struct driver_devices devices;
  struct driver_build builds[DRIVER_MOST_DEVICES]; // as `devices`
  bool is_building;
  atomic_uint kernel_count; // of the application's kernels, which forbid another build
  atomic_uint launch_count; // of the clones that enqueued launches hold, which do not
  struct driver_retired *retired;
};

struct driver_argument {
  bool is_set;
  size_t size;
  void *value;
  cl_mem memory; // watched, and also held if the kernel is enqueued
  struct cru_sampler sampler;
};

struct _cl_kernel {
  struct driver_object object;
  bool is_enqueued;
  cl_program program;
  const struct cru_kernel *description; // on the first device that has it
  struct driver_argument *arguments;
};

// NOLINTEND(bugprone-reserved-identifier)

extern const cl_icd_dispatch driver_dispatch;
cl_platform_id driver_platform(void);

// Objects

static inline bool driver_is(const void *handle, enum driver_kind kind) {
  return handle && ((const struct driver_object *)handle)->kind == kind;
}

// A zeroed object with one reference, or NULL. `destroy` frees only what the object points to.
void *driver_create(enum driver_kind kind, size_t size, cl_context context,
                    void (*destroy)(void *object));
// These take NULL too. `driver_hold` returns its argument.
void *driver_hold(void *handle);
void driver_drop(void *handle);
// The same for a watcher, which may only ask whether the object still has references.
void *driver_watch(void *handle);
void driver_unwatch(void *handle);
// For the functions that create an object. The first frees it if there is an error.
void *driver_created(void *handle, cl_int error, cl_int *error_out);
static inline void *driver_fail(cl_int error, cl_int *error_out) {
  return driver_created(NULL, error, error_out);
}

void *driver_copy(const void *bytes, size_t size);
// Of a list of names and values that ends with a zero; 0 for NULL.
size_t driver_list_size(const void *properties);
cl_int driver_add_callback(cl_context context, struct driver_callback **list,
                           struct driver_callback callback);
// Its place in the list, or -1.
int driver_find_device(const struct driver_devices *devices, cl_device_id device);
// Copies a list of devices that must be among `allowed`. No list stands for all of those.
cl_int driver_choose_devices(const struct driver_devices *allowed, cl_uint count,
                             const cl_device_id *list, struct driver_devices *chosen);
cl_int driver_devices_of_type(cl_device_type type, struct driver_devices *chosen);

// Queries. The macros take the usual last three parameters of a clGet*Info function.

#define DRIVER_QUERY size_t capacity, void *value, size_t *size_out
cl_int driver_answer(const void *answer, size_t size, DRIVER_QUERY);
#define ANSWER_BYTES(bytes, size) driver_answer(bytes, size, capacity, value, size_out)
#define ANSWER(type, ...) ANSWER_BYTES(((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__}))
#define ANSWER_STRING(string) ANSWER_BYTES(string, strlen(string) + 1)
#define ANSWER_NOTHING() ANSWER_BYTES(NULL, 0)

// Commands

#define DRIVER_EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *event_out
#define EVENTS wait_count, wait_list, event_out

struct driver_command {
  cl_command_type type;
  bool is_blocking;
  cl_int (*run)(void *data); // NULL for a marker; returns the event's final status
  const void *data;          // is copied
  size_t data_size;
  void *objects[2]; // held until the command ends
};

cl_int driver_enqueue(cl_command_queue queue, const struct driver_command *command, DRIVER_EVENTS);
cl_event driver_create_event(cl_context context, cl_command_type type, cl_int status);
// Also runs the callbacks that this makes due.
void driver_set_status(cl_event event, cl_int status);
// Returns whether all of them completed without an error.
bool driver_wait(cl_uint count, const cl_event *events);

// Memory

// Bytes in three dimensions.
struct driver_region {
  uint8_t *start;
  size_t row_pitch;
  size_t slice_pitch;
};

uint64_t driver_largest_allocation(void);
// Checks the flags against the host's pointer, and gives them those that `parent` passes on.
cl_int driver_check_flags(cl_mem_flags *flags, const void *host, cl_mem parent);
// Over `parent`'s bytes from `offset`, or the host's under CL_MEM_USE_HOST_PTR, or else new ones.
cl_mem driver_create_memory(cl_context context, const struct _cl_mem *description, void *host,
                            cl_int *error_out);
enum driver_memory_kinds { DRIVER_BUFFERS = 1, DRIVER_IMAGES, DRIVER_BUFFERS_AND_IMAGES };
// Checks a queue, and that it may use the object.
cl_int driver_check_memory(cl_command_queue queue, cl_mem memory, enum driver_memory_kinds kinds);
enum driver_host_access { DRIVER_HOST_READS, DRIVER_HOST_WRITES };
cl_int driver_check_host_access(cl_mem memory, enum driver_host_access access);

struct driver_transfer {
  struct driver_region to;
  struct driver_region from;
  size_t extent[3]; // the first in bytes
  // For a fill, in place of `from`.
  uint8_t pattern[sizeof(cl_long16)];
  size_t pattern_size;
};

cl_int driver_run_transfer(void *transfer);
// Enqueues a command whose type, blocking and objects are set.
cl_int driver_enqueue_transfer(cl_command_queue queue, struct driver_command command,
                               const struct driver_transfer *transfer, DRIVER_EVENTS);
// Reads or writes `region`, which is in command.objects[0], as the host's `host`.
cl_int driver_enqueue_host_transfer(cl_command_queue queue, struct driver_command command,
                                    enum driver_host_access access, struct driver_region region,
                                    struct driver_region host, const size_t extent[3],
                                    DRIVER_EVENTS);
// Checks a rectangle of `size` bytes at `bytes`, and fills in pitches that are 0.
cl_int driver_locate(void *bytes, size_t size, const size_t origin[3], const size_t extent[3],
                     struct driver_region *region);
void *driver_enqueue_map(cl_command_queue queue, struct driver_command command, cl_map_flags flags,
                         void *pointer, DRIVER_EVENTS, cl_int *error_out);

// Programs and kernels

// Follows a library's bitcode, to tell it from a compiled object's. LLVM ignores so short a tail.
#define DRIVER_LIBRARY_MARK "CLIB"
enum { DRIVER_LIBRARY_MARK_SIZE = sizeof DRIVER_LIBRARY_MARK - 1 };

// cru_compile, or a copy of what it gave before. `log` gets the messages, to be freed, or NULL.
const struct cru_program *driver_compile_cached(const struct cru_build *build, char **log);
cl_program driver_create_program(cl_context context, const struct driver_devices *devices);
void driver_clear_build(struct driver_build *build);
// A device's build if it is an executable, or NULL. With no device, the first that is.
const struct driver_build *driver_executable(cl_program program, cl_device_id device);

#endif
