// Cruller's library: compiles OpenCL C to GPU machine code, and runs that code on simulators.
//
// Any number of threads may call any function at once, on stacks as small as 64 KiB. The library
// has no global state or lock, and never exits, aborts, prints or installs a signal handler.
//
// Set up each input structure with a designated initialiser: zero is every member's default. Later
// versions add members only in place of `reserved` ones.
#ifndef CRULLER_H
#define CRULLER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum cru_status {
  CRU_SUCCESS,
  CRU_BAD_INPUT,      // the source, the binary or the kernel is at fault
  CRU_BAD_USAGE,      // an unknown target or option, or a request that makes no sense
  CRU_INTERNAL_ERROR, // a bug in Cruller
  CRU_OUT_OF_MEMORY,
  CRU_CANCELLED,
};

struct cru_bytes {
  const void *data;
  size_t size;
};

// "MAJOR.MINOR.PATCH"
const char *cru_version(void);
// Differs between any two builds of the library, for the key of a cache.
struct cru_bytes cru_build_id(void);

// Targets

struct cru_target {
  const char *name; // "skl"
  const char *description;
  uint32_t local_memory_size;
  uint32_t largest_work_group;
  uint32_t sub_group_sizes; // the sum of the widths that a kernel may have, each a power of two
  const char *binary_name;  // the target that its binaries name: parts may share a product code
  uint64_t largest_buffer;  // in bytes; 0 where only memory limits it
  bool flushes_float_denormals;
  uint64_t reserved[1];
};

// These count from 0, and return false or NULL after the last.
bool cru_get_target(size_t index, struct cru_target *target);
// Also finds the parts that are not listed, such as "kbl". Returns false for an unknown name.
bool cru_find_target(const char *name, struct cru_target *target);
// The extensions and OpenCL C 3.0 features of a target, named as their macros are.
const char *cru_get_feature(const char *target, size_t index);

// Programs

struct cru_file {
  const char *name;
  struct cru_bytes contents;
};

enum cru_output {
  CRU_OUTPUT_BINARY, // a zebin or an HSA code object
  CRU_OUTPUT_OBJECT, // an input for a later build; it may lack definitions
};

struct cru_build {
  const char *target;
  const struct cru_file *inputs; // OpenCL C or objects, which are linked into one program
  size_t input_count;
  const struct cru_file *headers; // named as in #include, and found before any file on disk
  size_t header_count;
  const char *options; // as for clBuildProgram; quotes keep white space inside a word
  enum cru_output output;
  uint32_t simd_width; // on Gen: 8, 16 or 32, or 0 to choose for each kernel
  uint32_t wave_size;  // on RDNA: 32 or 64, or 0 for 32
  // On AMDGPU: bounds on the waves that share a SIMD, or 0 for none. The first caps a kernel's
  // registers, and the second makes it declare more.
  uint32_t least_waves;
  uint32_t most_waves;
  // The most that the build uses, the caller's included; 0 for all processors.
  uint32_t thread_count;
  bool forces_spills; // uses few registers, to exercise spilling
  // Asked between the steps of the build, from any of its threads. One `true` ends the build.
  bool (*is_cancelled)(void *data);
  void *cancellation_data;
  // NULL, or such as "bounds,races,uninit": launches then find those faults too. The binary runs
  // only in the simulators.
  const char *checks;
  // A launch's faults always name their lines. This puts them in the binary, as -g does.
  bool keeps_lines;
  uint64_t reserved[6];
};

enum cru_parameter_kind {
  CRU_PARAMETER_VALUE,
  CRU_PARAMETER_GLOBAL,
  CRU_PARAMETER_CONSTANT,
  CRU_PARAMETER_LOCAL,
  CRU_PARAMETER_IMAGE,
  CRU_PARAMETER_SAMPLER,
};

// A string is NULL where a vendor's binary does not give it.
struct cru_parameter {
  enum cru_parameter_kind kind;
  uint32_t size;      // of a value
  uint32_t alignment; // of a value, or of what a local pointer points to
  const char *name;
  const char *type_name;
  const char *type_qualifiers; // "const restrict"
  const char *access;          // "read_only"
};

enum cru_field_kind {
  CRU_FIELD_ARGUMENT, // a value's bytes, an offset in local memory, or an address
  CRU_FIELD_WORK_DIMENSIONS,
  CRU_FIELD_GLOBAL_OFFSET,
  CRU_FIELD_GLOBAL_SIZE,
  CRU_FIELD_LOCAL_SIZE,
  CRU_FIELD_ENQUEUED_LOCAL_SIZE,
  CRU_FIELD_GROUP_COUNT,
  CRU_FIELD_FULL_GROUP_COUNT,   // without a last, smaller work-group
  CRU_FIELD_GROUP_REMAINDER,    // the size of that work-group, or 0
  CRU_FIELD_DYNAMIC_LOCAL_SIZE, // bytes of local memory that the arguments take
  CRU_FIELD_PRINTF_BUFFER,
  CRU_FIELD_PRIVATE_BASE,
  // The rest are only on Gen, and belong to the argument that `index` names.
  CRU_FIELD_BUFFER_OFFSET,
  CRU_FIELD_IMAGE_WIDTH,
  CRU_FIELD_IMAGE_HEIGHT,
  CRU_FIELD_IMAGE_DEPTH,
  CRU_FIELD_IMAGE_ARRAY_SIZE,
  CRU_FIELD_IMAGE_CHANNEL_TYPE,
  CRU_FIELD_IMAGE_CHANNEL_ORDER,
  CRU_FIELD_SAMPLER_ADDRESSING,
  CRU_FIELD_SAMPLER_NORMALIZED,
  CRU_FIELD_SAMPLER_SNAP,
};

// A little-endian piece of the payload that a driver fills in for each launch: Gen's cross-thread
// data, or AMDGPU's kernel argument segment.
struct cru_field {
  enum cru_field_kind kind;
  uint32_t offset;
  uint32_t size;
  uint32_t index;         // the argument or the dimension
  uint32_t source_offset; // where in a value argument the piece starts
};

// On Gen, an argument's entry in the binding table or, for a sampler, in the sampler table.
struct cru_binding {
  uint32_t argument;
  uint32_t index;
};

enum cru_addressing {
  CRU_ADDRESS_NONE,
  CRU_ADDRESS_CLAMP_TO_EDGE,
  CRU_ADDRESS_CLAMP,
  CRU_ADDRESS_REPEAT,
  CRU_ADDRESS_MIRRORED_REPEAT,
};

struct cru_sampler {
  enum cru_addressing addressing;
  bool is_normalized;
  bool is_linear;
};

// On Gen, a sampler that the source declares, and its entry in the sampler table.
struct cru_inline_sampler {
  struct cru_sampler sampler;
  uint32_t index;
};

struct cru_kernel {
  const char *name;
  const struct cru_parameter *parameters;
  size_t parameter_count;
  const struct cru_field *fields;
  size_t field_count;
  const struct cru_binding *bindings;
  size_t binding_count;
  const struct cru_inline_sampler *inline_samplers;
  size_t inline_sampler_count;
  uint32_t payload_size;

  uint32_t code_segment;
  uint64_t code_offset;
  uint64_t code_size;

  uint32_t simd_width;            // or wave size
  uint32_t register_count;        // general registers on Gen, vector registers on AMDGPU
  uint32_t scalar_register_count; // on AMDGPU
  uint32_t local_id_count;        // dimensions of the local id that a thread must start with
  uint32_t local_size;            // bytes of local memory, before that of the arguments
  uint32_t scratch_size;          // bytes of the hardware's scratch space for each thread or wave
  uint32_t private_size;          // bytes for each thread at CRU_FIELD_PRIVATE_BASE
  uint32_t spill_count;
  // The attributes work_group_size_hint and vec_type_hint; zeros and NULL where there is none.
  uint32_t size_hint[3];
  const char *type_hint;
  uint32_t required_size[3]; // zeros where the kernel takes any work-group size
  uint32_t largest_work_group;
  bool has_barrier;
  bool needs_uniform_groups; // where the binary says so; a zebin cannot
  uint64_t reserved[8];
};

enum cru_relocation_kind {
  CRU_RELOCATION_ABSOLUTE_64,
  CRU_RELOCATION_ABSOLUTE_LOW,
  CRU_RELOCATION_ABSOLUTE_HIGH,
  CRU_RELOCATION_RELATIVE_LOW, // from the patched bytes' own address
  CRU_RELOCATION_RELATIVE_HIGH,
};

// A loader writes the address of `target_offset` in `target_segment` at `offset`.
struct cru_relocation {
  enum cru_relocation_kind kind;
  uint32_t target_segment;
  uint64_t offset;
  int64_t target_offset;
};

enum cru_segment_kind {
  CRU_SEGMENT_CODE,
  CRU_SEGMENT_CONSTANT,
  CRU_SEGMENT_GLOBAL,
  CRU_SEGMENT_PRINTF_STRINGS, // on Gen: a record in the printf buffer holds addresses in this
};

struct cru_segment {
  enum cru_segment_kind kind;
  uint32_t alignment;
  struct cru_bytes contents;
  uint64_t size;    // zeros follow the contents
  uint64_t address; // on AMDGPU, from the program's base: code finds its data by distance
  const struct cru_relocation *relocations;
  size_t relocation_count;
};

// On AMDGPU, a printf call. Its records in the printf buffer start with its id.
struct cru_printf_format {
  uint32_t id;
  const char *format;
  const uint32_t *argument_sizes;
  size_t argument_count;
};

struct cru_program {
  enum cru_status status; // unless CRU_SUCCESS, only `log` is set
  const char *log;        // diagnostics, or ""
  struct cru_bytes binary;
  // Each file that the build read from disk, and with NULL data each that it looked for in vain.
  const struct cru_file *dependencies;
  size_t dependency_count;

  // An object has none of these.
  const char *target;
  const struct cru_kernel *kernels;
  size_t kernel_count;
  const struct cru_segment *segments;
  size_t segment_count;
  const struct cru_printf_format *printf_formats;
  size_t printf_format_count;
};

// These never return NULL, and keep no pointer to their input. Free the result, even a failed one.
const struct cru_program *cru_compile(const struct cru_build *build);
// Takes what cru_compile gave, or a binary from ocloc or clang.
const struct cru_program *cru_load(struct cru_bytes binary);
void cru_free_program(const struct cru_program *program);
// NULL if there is none of that name.
const struct cru_kernel *cru_find_kernel(const struct cru_program *program, const char *name);

// Reports

// Figures for one line of source. A report sets two of them, and a profile the other two.
struct cru_line {
  const char *file; // NULL for the code that has no line
  uint32_t line;
  const char *text; // NULL where neither the binary nor the disk has the file
  uint32_t spills;  // places in the code that store a value which this line computes
  uint32_t reloads; // places that bring one back for this line
  uint64_t instructions;
  uint64_t cycles;
};

enum cru_limit {
  CRU_LIMIT_NONE,
  CRU_LIMIT_WORK_GROUP_SIZE,
  CRU_LIMIT_LOCAL_MEMORY,
  CRU_LIMIT_SCALAR_REGISTERS,
  CRU_LIMIT_REGISTERS,
};

// What a kernel takes of the GPU, beyond what its cru_kernel says.
struct cru_usage {
  const struct cru_kernel *kernel;
  uint32_t register_count;        // on Gen, those that the code names; on AMDGPU, vector registers
  uint32_t scalar_register_count; // on AMDGPU
  uint32_t spill_count;           // registers that go to memory
  uint32_t scalar_spill_count;    // on AMDGPU
  uint64_t scratch_size;          // bytes of spill and private memory for each thread or wave
  uint64_t code_size;             // without the padding after it
  uint32_t work_group_size;       // that the occupancy assumes
  uint32_t occupancy;             // threads on an execution unit, or waves on a SIMD
  uint32_t greatest_occupancy;
  enum cru_limit limit;               // what keeps it below that
  const struct cru_line *spill_lines; // by file and line, if Cruller made the binary with -g
  size_t spill_line_count;
  uint64_t reserved[4];
};

struct cru_report {
  enum cru_status status;
  const char *log;
  const struct cru_usage *kernels; // as the program's
  size_t kernel_count;
};

// `work_group_size` is for kernels that require none; 0 stands for 256. Never returns NULL. The
// report points into the program.
const struct cru_report *cru_report(const struct cru_program *program, uint32_t work_group_size);
void cru_free_report(const struct cru_report *result);

// The hardware's rules

struct cru_check {
  // A program, ours or a vendor's; any AMDGPU ELF file that an assembler made; or bare machine
  // code.
  struct cru_bytes binary;
  const char *target; // needed only for bare machine code
  uint32_t wave_size; // of RDNA code that no kernel descriptor covers, or 0 for 32
  uint64_t reserved[4];
};

struct cru_verdict {
  enum cru_status status; // CRU_BAD_INPUT if a rule is broken
  const char *log;        // a line for each breach, with the instruction and the rule; or ""
};

// Applies the rules along every path, without running anything. Never returns NULL.
const struct cru_verdict *cru_check(const struct cru_check *check);
void cru_free_verdict(const struct cru_verdict *verdict);

// The simulators

// The values are those of cl_channel_order and cl_channel_type.
struct cru_image_format {
  uint32_t order;
  uint32_t type;
};

struct cru_image {
  struct cru_image_format format;
  uint32_t size[3];     // 0 in the dimensions that it lacks
  uint32_t layer_count; // 0 unless it is an array
  size_t row_pitch;     // in bytes; 0 for no gaps
  size_t slice_pitch;   // from one slice or layer to the next; 0 for no gaps
  bool is_buffer;       // image1d_buffer_t
};

// A value, a buffer or an image is `size` bytes of the caller's memory, and a kernel that strays
// from them faults. A null pointer has no data, and local memory has only a size.
struct cru_argument {
  void *data;
  size_t size;
  bool is_read_only; // makes a write a fault
  const struct cru_image *image;
  const struct cru_sampler *sampler;
};

// Of one launch. A global size is at most UINT32_MAX.
#define CRU_MOST_WORK_ITEMS (UINT64_C(1) << 36)

struct cru_request {
  const char *kernel;
  const struct cru_argument *arguments;
  size_t argument_count;
  uint32_t dimension_count; // 0 stands for 1
  uint64_t global_offset[3];
  uint64_t global_size[3];
  uint32_t local_size[3];     // zeros to have one chosen
  uint32_t thread_count;      // the most host threads to use; 0 for all processors
  uint64_t instruction_limit; // for each hardware thread, which stops a runaway; 0 for 2^28
  bool is_timed;              // asks for the result's estimate, which slows the launch
  bool is_profiled;           // asks for its lines, which slows it more
  uint64_t seed; // 0 runs work-groups and their threads in order, and others shuffle them
  // NULL, or where faults are not reported: FILE, FILE:LINE or FILE:FIRST-LAST, with commas
  // between.
  const char *suppressions;
  uint64_t reserved[5];
};

struct cru_result {
  enum cru_status status;
  const char *log;    // why the launch was refused, or the kernel's fault; or ""
  const char *output; // what the kernel printed, also if it had a fault; or ""
  // Each is summed over hardware threads. Cycles are modelled from the vendor's documented rates.
  uint64_t instructions;
  uint64_t cycles;
  uint64_t memory_requests;
  uint64_t scratch_bytes;
  uint64_t estimated_cycles;    // of one execution unit, with latencies, if the launch was timed
  uint32_t occupancy;           // the threads or waves that the estimate assumes it holds
  const struct cru_line *lines; // by file and line, if it was profiled; they need -g
  size_t line_count;
};

// Runs a kernel to its end. Never returns NULL. A program's variables keep their values from one
// launch to the next, and so its launches take turns.
const struct cru_result *cru_launch(const struct cru_program *program,
                                    const struct cru_request *request);
void cru_free_result(const struct cru_result *result);

// In bytes; 0 for a format that does not exist.
size_t cru_texel_size(struct cru_image_format format);
// Stores a colour of four floats, or of four 32-bit integers, as a kernel's write would.
void cru_pack_texel(struct cru_image_format format, const void *colour, void *texel);

#ifdef __cplusplus
}
#endif

#endif
