// How the cores ask the host's compiler for its vector instructions.
#ifndef SIM_VECTORIZE_H
#define SIM_VECTORIZE_H

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// Before a function with loops over lanes. The x86-64 baseline has no fused multiply-add, per-lane
// shift or blend, so the function also gets a copy for AVX2, chosen when the program is loaded.
// ThreadSanitizer is not yet running when that choice is made.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define SIM_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define SIM_VECTORIZED
#endif

// Before a loop in which no lane reads what another writes, though its arrays may be the same.
#ifdef __clang__
#define SIM_INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define SIM_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

#define FIRST_LANES(lane, count)                                                                   \
  SIM_INDEPENDENT_LANES for (size_t lane = 0; (lane) < (count); (lane)++)

#endif
