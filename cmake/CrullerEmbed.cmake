# The step of cruller_add_kernels() that follows each compile: turns ${base}.bin into source code.
cmake_minimum_required(VERSION 3.21)

cmake_path(GET base FILENAME symbol)
string(REGEX REPLACE "([\"\\\\?])" "\\\\\\1" program "${program}")
file(READ "${base}.bin" bytes HEX)
string(REPEAT "." 32 line)
string(REGEX REPLACE "${line}" "\\0\n" bytes "${bytes}")
string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${bytes}")
file(WRITE "${base}.new" "#include \"${library}.h\"

/* Loaders read an ELF file's tables in place. */
static const unsigned char data[] __attribute__((aligned(16))) = {
${bytes}};

const struct cruller_binary ${symbol} = {\"${program}\", \"${target}\", data, sizeof data};
")

function(escape_for_make variable)
  string(REPLACE "$" "$$" text "${${variable}}")
  string(REGEX REPLACE "[ #]" "\\\\\\0" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Each header has a line of the rule to itself. CMake would look for a relative one in the build.
set(output "${base}.${extension}")
escape_for_make(output)
escape_for_make(source)
escape_for_make(working_folder)
file(READ "${base}.d" rule)
string(REGEX MATCH " \\\\\n.*" headers "${rule}")
string(REGEX REPLACE "\n  ([^/])" "\n\t\\1" headers "${headers}")
string(REPLACE "\n\t" "\n  ${working_folder}/" headers "${headers}")
file(WRITE "${base}.d" "${output}: ${source}${headers}\n")

file(RENAME "${base}.new" "${base}.${extension}")
