# The actor names libcuda.so.1, and is given the fake or the real one as it runs.
if HAVE_CUDA
check_PROGRAMS += tests/recorder/actor
endif
tests_recorder_actor_SOURCES = tests/recorder/actor.cc tests/recorder/actor.h
tests_recorder_actor_SOURCES += tests/recorder/steps_cuda.cc
tests_recorder_actor_SOURCES += tests/recorder/steps_nvtx.cc
tests_recorder_actor_SOURCES += tests/recorder/steps_process.cc
tests_recorder_actor_SOURCES += tests/recorder/steps_signals.cc
tests_recorder_actor_CPPFLAGS = $(CUDA_CPPFLAGS)
tests_recorder_actor_CXXFLAGS = -std=c++17 -pthread -Wall $(SANITIZE_FLAGS)
tests_recorder_actor_LDFLAGS = $(AM_LDFLAGS) -rdynamic
tests_recorder_actor_LDADD = tests/fake/libcuda.so.1 -ldl

EXTRA_DIST += tests/recorder/conftest.py tests/recorder/stage.py tests/recorder/test_faults.py
EXTRA_DIST += tests/recorder/test_long_runs.py tests/recorder/test_records.py
EXTRA_DIST += tests/recorder/test_signals.py tests/recorder/test_nvtx.py
EXTRA_DIST += tests/recorder/test_warnings.py
EXTRA_DIST += tests/recorder/live/conftest.py tests/recorder/live/test_on_gpu.py
EXTRA_DIST += tests/recorder/live/test_other_profilers.py

EXTRA_DIST += tests/bench/launches.cu tests/bench/overhead.py
CLEANFILES += tests/bench/launches

.PHONY: bench-overhead
if HAVE_CUDA
tests/bench/launches: tests/bench/launches.cu
	$(AM_V_GEN)$(MKDIR_P) tests/bench && $(NVCC) -std=c++17 -O2 \
		-gencode 'arch=compute_75,code=$(SAMPLE_CODE)' -o $@ $(srcdir)/tests/bench/launches.cu

bench-overhead: all tests/bench/launches
	$(PYTHON_ON_GPU) -m bench.overhead --library libgapscope.so --program tests/bench/launches \
		$(OVERHEAD_FLAGS)
else
bench-overhead:
	@echo 'The benchmark needs the CUDA toolkit, and configure found none.' >&2; exit 1
endif
