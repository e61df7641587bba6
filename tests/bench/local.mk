EXTRA_DIST += tests/bench/launches.cu tests/bench/calls.cu tests/bench/timing.cuh
EXTRA_DIST += tests/bench/overhead.py tests/bench/torch_overhead.py
EXTRA_DIST += tests/bench/programs.py tests/bench/program_runs.py tests/bench/program_scores.py
EXTRA_DIST += tests/bench/program_packs.py tests/bench/slowdown.py tests/bench/stopwatch.c
EXTRA_DIST += tests/programs/driver.c tests/programs/test_programs.py
EXTRA_DIST += tests/programs/test_slowdown.py tests/programs/test_trial_bench.py
EXTRA_DIST += tests/bench/trial.py tests/bench/trial_runs.py tests/bench/trial_outputs.py
EXTRA_DIST += tests/bench/trial_reports.py tests/bench/trial_pairs.py tests/bench/trial_programs.py
EXTRA_DIST += tests/bench/trial_cost.py tests/bench/trial_launches.cu
EXTRA_DIST += tests/bench/trial_frameworks.py samples/python/torch_inference.py

# CFLAGS do not apply: it needs tail calls, and is preloaded into programs that have no sanitizer.
STOPWATCH = tests/bench/libgapscope-stopwatch.so
check_DATA = $(STOPWATCH)
$(STOPWATCH): tests/bench/stopwatch.c
	$(AM_V_CCLD)$(MKDIR_P) tests/bench && $(CC) -include config.h $(SHARED_CFLAGS) -O2 -s -shared \
		-o $@ $(srcdir)/tests/bench/stopwatch.c -ldl

CLEANFILES += $(STOPWATCH) tests/bench/launches tests/bench/trial_launches

.PHONY: bench-overhead bench-torch check-programs bench-trial bench-trial-programs
if HAVE_CUDA
LAUNCHES_CU = $(srcdir)/tests/bench/launches.cu $(srcdir)/tests/bench/calls.cu
tests/bench/launches: $(LAUNCHES_CU) tests/bench/timing.cuh
	$(AM_V_GEN)$(MKDIR_P) tests/bench && $(NVCC) -std=c++17 -O2 \
		-gencode 'arch=compute_75,code=$(SAMPLE_CODE)' -o $@ $(LAUNCHES_CU)

bench-overhead: all tests/bench/launches
	$(PYTHON_ON_GPU) -m bench.overhead --library libgapscope.so --program tests/bench/launches \
		$(OVERHEAD_FLAGS)

bench-torch: all
	$(PYTHON_ON_GPU) -m bench.torch_overhead --gapscope ./gapscope $(TORCH_FLAGS)

check-programs: all $(STOPWATCH)
	@test -n "$$LIST" || { echo 'Name a list of commands: make check-programs LIST=FILE' >&2; exit 2; }
	$(PYTHON_ON_GPU) -m bench.programs --gapscope ./gapscope $(PROGRAMS_FLAGS) -- "$$LIST"

tests/bench/trial_launches: tests/bench/trial_launches.cu tests/bench/timing.cuh
	$(AM_V_GEN)$(MKDIR_P) tests/bench && $(NVCC) -std=c++17 -g -O2 \
		-gencode 'arch=compute_75,code=$(SAMPLE_CODE)' -o $@ $(srcdir)/tests/bench/trial_launches.cu

TRIAL_RESULTS = trial-results
TRIAL_CACHE = XDG_CACHE_HOME='$(abs_builddir)/$(TRIAL_RESULTS)'
TRIAL_COLLECT = $(TRIAL_CACHE) $(PYTHON_ON_GPU) -m bench.trial collect --gapscope ./gapscope \
	--samples samples --launches tests/bench/trial_launches $(TRIAL_FLAGS)
TRIAL_PARTS = pairs cost frameworks

bench-trial: all samples tests/bench/trial_launches
	$(TRIAL_CACHE) ./gapscope calibrate >&2
	-for part in $(TRIAL_PARTS); do $(TRIAL_COLLECT) $$part $(TRIAL_RESULTS); done
	$(PYTHON_ON_GPU) -m bench.trial score $(TRIAL_RESULTS)

bench-trial-programs: all
	@test -n "$$LIST" || { echo 'Name a list of commands: make $@ LIST=FILE' >&2; exit 2; }
	$(TRIAL_CACHE) ./gapscope calibrate >&2
	-$(TRIAL_COLLECT) --list "$$LIST" programs $(TRIAL_RESULTS)
	$(PYTHON_ON_GPU) -m bench.trial score $(TRIAL_RESULTS)
else
bench-overhead bench-torch check-programs bench-trial bench-trial-programs:
	@echo 'This needs the CUDA toolkit, and configure found none.' >&2; exit 1
endif
