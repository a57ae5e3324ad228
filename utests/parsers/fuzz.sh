#!/bin/sh
# fuzz.sh FOLDER SECONDS: builds the libFuzzer targets in FOLDER, and runs each for that long.
# The corpus grows from one run to the next, and a finding is saved in FOLDER.
set -eu
cmake -S "$(dirname "$0")/../.." -B "$1" -G Ninja --log-level=WARNING -DCRULLER_FUZZERS=ON
cd "$1"
ninja fuzzers parsers_mutation_test
CRULLER_CORPUS=corpus CRULLER_MUTANTS=0 utests/parsers/parsers_mutation_test
for corpus in corpus/*/; do
  "utests/parsers/fuzz_$(basename "$corpus")" -max_total_time="$2" -timeout=10 -malloc_limit_mb=512 "$corpus"
done
