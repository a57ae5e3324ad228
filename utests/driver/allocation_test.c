// Fails each allocation that the driver and the library make, one at a time, by standing in for
// libc's. The call must succeed or name the lack of memory, succeed when repeated, and leak
// nothing.
#include "utests/driver/session.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");
void *real_aligned_alloc(size_t alignment, size_t size) __asm__("__libc_memalign");
void real_free(void *memory) __asm__("__libc_free");

enum { CALLER_SLOTS = 4093, TURNS_OF_A_CALLER = 3, SMALLEST_CHUNK = 32 << 10, WORK_ITEMS = 64 };

static atomic_long held;      // blocks and mappings
static atomic_long countdown; // fails the allocation that takes it to zero
static void *failed_caller;
static atomic_int turns[CALLER_SLOTS];
static _Thread_local bool is_compiling; // on the front end's own stack

static bool is_dynamic_linker(void *caller) {
  struct dl_find_object found;
  return _dl_find_object(caller, &found) == 0 &&
         (uintptr_t)found.dlfo_map_start == getauxval(AT_BASE);
}

// Clang's may not fail. Beside it, an arena's chunk is known by its size: a power of two and a
// head. libyaml allocates thousands of times from a few places, so each other place gets a few
// turns.
static bool fails(void *caller, size_t size) {
  bool is_chunk = size > SMALLEST_CHUNK && is_power_of_two(size - 2 * sizeof(size_t));
  if (!is_chunk && (is_compiling || is_dynamic_linker(caller) ||
                    turns[(uintptr_t)caller % CALLER_SLOTS]++ >= TURNS_OF_A_CALLER)) {
    return false;
  }
  if (--countdown != 0) {
    return false;
  }
  failed_caller = caller;
  errno = ENOMEM;
  return true;
}

#define CALLER __builtin_return_address(0)

// The dynamic linker keeps what it makes for a thread, for the next one.
static void *allocate(void *caller, void *old, size_t alignment, size_t size) {
  if (fails(caller, size)) {
    return NULL;
  }
  held += !old && !is_dynamic_linker(caller);
  return alignment ? real_aligned_alloc(alignment, size) : real_realloc(old, size);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
void *malloc(size_t size) {
  return allocate(CALLER, NULL, 0, size);
}

void *calloc(size_t count, size_t size) {
  void *memory = allocate(CALLER, NULL, 0, count * size);
  return memory ? memset(memory, 0, count * size) : NULL;
}

void *realloc(void *memory, size_t size) {
  return allocate(CALLER, memory, 0, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
  return allocate(CALLER, NULL, alignment, size);
}

void free(void *memory) {
  held -= memory && !is_dynamic_linker(CALLER);
  real_free(memory);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
  if (fails(CALLER, 0)) {
    return MAP_FAILED;
  }
  held++;
  is_compiling = flags & MAP_STACK;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

int munmap(void *address, size_t size) {
  held--;
  is_compiling = false;
  return (int)syscall(SYS_munmap, address, size);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *data) {
  __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
  return fails(CALLER, 0) ? EAGAIN : real(thread, attributes, body, data);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static int refusal_count;

// Check's own assertions allocate, unless they are reached only on a failure.
static bool must_repeat(cl_int error, int line, bool is_repeat) {
  if (error != CL_SUCCESS && (is_repeat || (error != CL_OUT_OF_HOST_MEMORY &&
                                            error != CL_MEM_OBJECT_ALLOCATION_FAILURE))) {
    ck_abort_msg("line %d gives error %d", line, error);
  }
  refusal_count += error != CL_SUCCESS;
  return error != CL_SUCCESS;
}

#define INSIST(call)                                                                               \
  for (bool is_repeat = false; must_repeat(call, __LINE__, is_repeat);)                            \
  is_repeat = true
#define CREATE(object, function, ...) INSIST(((object) = function(__VA_ARGS__, &error), error))

static const char *source =
    "#warning seen\n"
    "kernel void other(global int *out) { *out = 1; }\n"
    "kernel void k(global int *out, int n) {\n"
    "  volatile int own[300]; int i = get_global_id(0); own[i] = i * n; out[i] = own[i]; }\n";

static cl_int launch(cl_command_queue queue, cl_kernel kernel) {
  cl_int error = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){WORK_ITEMS},
                                        &(size_t){WORK_ITEMS / 2}, 0, NULL, NULL);
  return error ? error : clFinish(queue);
}

static cl_program build(cl_context context, cl_device_id device) {
  cl_int error;
  cl_program program;
  char log[256];
  CREATE(program, clCreateProgramWithSource, context, 1, &source, NULL);
  INSIST(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  INSIST(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
  if (!strstr(log, "warning: seen")) {
    ck_abort_msg("the log is '%s'", log);
  }
  return program;
}

// Builds, builds again from the cache, loads the binary, and runs it.
static bool computes_rightly(cl_device_id device) {
  cl_int error;
  cl_context context;
  cl_command_queue queue;
  cl_program loaded;
  cl_kernel kernel;
  cl_mem buffer;
  CREATE(context, clCreateContext, NULL, 1, &device, NULL, NULL);
  CREATE(queue, clCreateCommandQueueWithProperties, context, device, NULL);
  clReleaseProgram(build(context, device));
  cl_program built = build(context, device);
  static unsigned char storage[1 << 20];
  const unsigned char *binary = storage;
  size_t size;
  INSIST(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  INSIST(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
  CREATE(loaded, clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL);
  INSIST(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
  CREATE(kernel, clCreateKernel, loaded, "k");
  int values[WORK_ITEMS] = {0};
  CREATE(buffer, clCreateBuffer, context, 0, sizeof values, NULL);
  INSIST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
  INSIST(clSetKernelArg(kernel, 1, sizeof(int), &(int){3}));
  INSIST(launch(queue, kernel));
  INSIST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(loaded);
  clReleaseProgram(built);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return values[1] == 3 && values[WORK_ITEMS - 1] == 3 * (WORK_ITEMS - 1);
}

// A queue's thread frees the last of it. The folder of tasks has two links, and one for each
// thread.
static long held_when_idle(void) {
  for (struct stat tasks; stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;) {
    sched_yield();
  }
  glob_t entries;
  glob("cache/cruller/*", 0, NULL, &entries);
  for (size_t index = 0; index < entries.gl_pathc; index++) {
    unlink(entries.gl_pathv[index]);
  }
  globfree(&entries);
  return held;
}

START_TEST(any_allocation_of_our_own_may_fail) {
  setenv("CRULLER_THREADS", "2", true);
  mallopt(M_PERTURB, 0x5a);
  cl_device_id device = open_session(_i == 0 ? 0 : DEVICE_COUNT - 1).device;
  ck_assert(computes_rightly(device));
  long before = held_when_idle();
  for (long number = 1, left = 0; left <= 0; number++) {
    for (size_t slot = 0; slot < CALLER_SLOTS; slot++) {
      turns[slot] = 0;
    }
    countdown = number;
    bool is_right = computes_rightly(device);
    left = atomic_exchange(&countdown, 0);
    long after = held_when_idle();
    Dl_info place;
    ck_assert(dladdr(failed_caller, &place));
    // libyaml loses the node that it could not list.
    before = strstr(place.dli_fname, "libyaml") ? after : before;
    ck_assert_msg(is_right && after == before, "allocation %ld, in %s of %s, %s", number,
                  place.dli_sname, place.dli_fname, is_right ? "leaks" : "damages the result");
  }
  ck_assert_int_gt(refusal_count, 30);
}
END_TEST

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, any_allocation_of_our_own_may_fail, 0, 2);
}
