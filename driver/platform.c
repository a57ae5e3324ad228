// The platform, its settings, and finding its devices.
#include "driver/driver.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

// OpenCL has one platform object for the whole process.
static struct _cl_platform_id platform;
static pthread_once_t platform_once = PTHREAD_ONCE_INIT;

static uint64_t number_setting(const char *name, uint64_t least, uint64_t greatest,
                               uint64_t fallback) {
  const char *text = getenv(name);
  if (!text || !*text) {
    return fallback;
  }
  char *end;
  errno = 0;
  unsigned long long number = strtoull(text, &end, 10);
  if (*end || *text == '-' || errno || number < least || number > greatest) {
    fprintf(stderr, "cruller: warning: %s is ignored: '%s' is not a number from %llu to %llu\n",
            name, text, (unsigned long long)least, (unsigned long long)greatest);
    return fallback;
  }
  return number;
}

static void add_device(struct cru_target target) {
  if (platform.devices.count < DRIVER_MOST_DEVICES) {
    cl_device_id device = &platform.device_objects[platform.devices.count];
    *device = (struct _cl_device_id){
        .object = {.dispatch = &driver_dispatch, .kind = DRIVER_DEVICE}, .target = target};
    platform.devices.items[platform.devices.count++] = device;
  }
}

static void add_named_device(const char *start, size_t length) {
  struct cru_target target;
  char name[NAME_MAX];
  snprintf(name, sizeof name, "%.*s", (int)length, start);
  if (cru_find_target(name, &target)) {
    add_device(target);
  } else {
    fprintf(stderr, "cruller: warning: CRULLER_TARGETS names the unknown target '%.*s'\n",
            (int)length, start);
  }
}

// A copy if there is memory for one, since the host may change its environment.
static char *text_setting(const char *name) {
  char *text = getenv(name);
  if (!text || !*text) {
    return NULL;
  }
  char *copy = strdup(text);
  return copy ? copy : text;
}

static char *find_cache_folder(void) {
  const char *caches = getenv("XDG_CACHE_HOME");
  const char *home = getenv("HOME");
  char *folder = NULL;
  int length = caches && *caches == '/' ? asprintf(&folder, "%s/cruller", caches)
               : home && *home == '/'   ? asprintf(&folder, "%s/.cache/cruller", home)
                                        : -1;
  return length < 0 ? NULL : folder;
}

static void set_up(void) {
  enum { MEBIBYTE_BITS = 20, MOST_MEBIBYTES = 1 << 24 };
  platform.object = (struct driver_object){.dispatch = &driver_dispatch, .kind = DRIVER_PLATFORM};
  const char *names = getenv("CRULLER_TARGETS");
  if (!names || !*names) {
    struct cru_target target;
    for (size_t index = 0; cru_get_target(index, &target); index++) {
      add_device(target);
    }
  }
  while (names && *names) {
    size_t length = strcspn(names, ",");
    add_named_device(names, length);
    names += length + (names[length] == ',');
  }
  platform.memory_size = number_setting("CRULLER_MEMORY_MIB", 1, MOST_MEBIBYTES, 2048)
                         << MEBIBYTE_BITS;
  platform.cache_size = number_setting("CRULLER_CACHE_MIB", 0, MOST_MEBIBYTES, 256)
                        << MEBIBYTE_BITS;
  platform.simd_width = number_setting("CRULLER_SIMD", 8, 32, 0);
  platform.wave_size = number_setting("CRULLER_WAVE", 32, 64, 0);
  platform.least_waves = number_setting("CRULLER_LEAST_WAVES", 1, UINT16_MAX, 0);
  platform.most_waves = number_setting("CRULLER_MOST_WAVES", 1, UINT16_MAX, 0);
  platform.thread_count = number_setting("CRULLER_THREADS", 1, UINT16_MAX, 0);
  platform.forces_spills = number_setting("CRULLER_FORCE_SPILL", 0, 1, 0);
  platform.instruction_limit = number_setting("CRULLER_INSTRUCTION_LIMIT", 1, INT64_MAX, 0);
  platform.cache_folder = platform.cache_size ? find_cache_folder() : NULL;
  platform.seed = number_setting("CRULLER_SEED", 0, UINT64_MAX, 0);
  platform.checks = text_setting("CRULLER_CHECK");
  platform.suppressions = text_setting("CRULLER_SUPPRESS");
  platform.fault_path = text_setting("CRULLER_FAULT_FILE");
}

cl_platform_id driver_platform(void) {
  pthread_once(&platform_once, set_up);
  return &platform;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id *platforms, cl_uint *count_out) {
  if (platforms ? capacity == 0 : !count_out) {
    return CL_INVALID_VALUE;
  }
  if (platforms) {
    *platforms = driver_platform();
  }
  if (count_out) {
    *count_out = 1;
  }
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id handle, cl_platform_info name, DRIVER_QUERY) {
  if (handle && !driver_is(handle, DRIVER_PLATFORM)) {
    return CL_INVALID_PLATFORM;
  }
  switch (name) {
  case CL_PLATFORM_PROFILE:
    return ANSWER_STRING(DRIVER_PROFILE);
  case CL_PLATFORM_VERSION:
    return ANSWER_STRING(DRIVER_VERSION);
  case CL_PLATFORM_NUMERIC_VERSION:
    return ANSWER(cl_version, CL_MAKE_VERSION(3, 0, 0));
  case CL_PLATFORM_NAME:
  case CL_PLATFORM_VENDOR:
  case CL_PLATFORM_ICD_SUFFIX_KHR:
    return ANSWER_STRING(DRIVER_NAME);
  case CL_PLATFORM_EXTENSIONS:
    return ANSWER_STRING("cl_khr_icd");
  case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
    return ANSWER(cl_name_version, {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"});
  case CL_PLATFORM_HOST_TIMER_RESOLUTION:
    return ANSWER(cl_ulong, 1);
  default:
    return CL_INVALID_VALUE;
  }
}

void *clGetExtensionFunctionAddress(const char *name) {
  if (name && strcmp(name, "clIcdGetPlatformIDsKHR") == 0) {
    return (void *)clIcdGetPlatformIDsKHR;
  }
  return name && strcmp(name, "clGetKernelSubGroupInfoKHR") == 0 ? (void *)clGetKernelSubGroupInfo
                                                                 : NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id handle, const char *name) {
  return driver_is(handle, DRIVER_PLATFORM) ? clGetExtensionFunctionAddress(name) : NULL;
}

cl_int clUnloadCompiler(void) {
  return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id handle) {
  return driver_is(handle, DRIVER_PLATFORM) ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int driver_devices_of_type(cl_device_type type, struct driver_devices *chosen) {
  cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                         CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  if (type == 0 || (type != CL_DEVICE_TYPE_ALL && (type & ~known))) {
    return CL_INVALID_DEVICE_TYPE;
  }
  *chosen = driver_platform()->devices;
  if (!(type & CL_DEVICE_TYPE_GPU)) {
    chosen->count = MIN(chosen->count, type & CL_DEVICE_TYPE_DEFAULT ? 1 : 0);
  }
  return chosen->count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count_out) {
  if (handle && !driver_is(handle, DRIVER_PLATFORM)) {
    return CL_INVALID_PLATFORM;
  }
  if (devices ? capacity == 0 : !count_out) {
    return CL_INVALID_VALUE;
  }
  struct driver_devices chosen = {0};
  cl_int error = driver_devices_of_type(type, &chosen);
  if (devices) {
    memcpy(devices, chosen.items, MIN(capacity, chosen.count) * sizeof *devices);
  }
  if (count_out) {
    *count_out = chosen.count;
  }
  return error;
}

int driver_find_device(const struct driver_devices *devices, cl_device_id device) {
  for (cl_uint index = 0; index < devices->count; index++) {
    if (devices->items[index] == device) {
      return (int)index;
    }
  }
  return -1;
}

cl_int driver_choose_devices(const struct driver_devices *allowed, cl_uint count,
                             const cl_device_id *list, struct driver_devices *chosen) {
  if (!list != (count == 0)) {
    return CL_INVALID_VALUE;
  }
  *chosen = list ? (struct driver_devices){0} : *allowed;
  for (cl_uint index = 0; index < count; index++) {
    if (driver_find_device(allowed, list[index]) < 0) {
      return CL_INVALID_DEVICE;
    }
    if (driver_find_device(chosen, list[index]) < 0) {
      chosen->items[chosen->count++] = list[index];
    }
  }
  return CL_SUCCESS;
}
