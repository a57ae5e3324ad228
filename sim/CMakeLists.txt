cruller_add_folder(cruller_object)
# No kernel sees the host's errno or exception flags, and keeping them stops loops from vectorising.
target_compile_options(cruller_sim PRIVATE -ftree-vectorize -fno-math-errno -fno-trapping-math)
