# `make samples` builds them all; nvcc is too slow to make that part of `make`.
SAMPLES = \
	samples/async-free \
	samples/audio-filter \
	samples/blas-norm \
	samples/busy-kernel \
	samples/cache-pages \
	samples/child-process \
	samples/clear-flags \
	samples/cold-start \
	samples/collector-pauses \
	samples/default-stream-threads \
	samples/device-query \
	samples/driver-only \
	samples/fan-out \
	samples/fft-plan \
	samples/fft-streams \
	samples/frame-priority \
	samples/fresh-buffer \
	samples/graph-rebuild \
	samples/host-function \
	samples/host-work \
	samples/jitter \
	samples/launch-chain \
	samples/layer-timers \
	samples/low-occupancy \
	samples/managed-bounce \
	samples/many-streams \
	samples/narrow-rows \
	samples/nested-launch \
	samples/oscillating-loop \
	samples/pageable-copy \
	samples/pool-threshold \
	samples/rare-pauses \
	samples/read-back \
	samples/repeated-upload \
	samples/round-trip \
	samples/serial-copies \
	samples/serial-streams \
	samples/sleeping-poll \
	samples/sleeping-sync \
	samples/small-matrices \
	samples/small-upload \
	samples/stack-limit \
	samples/staging-buffer \
	samples/step-streams \
	samples/step-sync \
	samples/stream-overlap \
	samples/temp-buffer \
	samples/thread-contexts \
	samples/thread-free \
	samples/tiny-kernels
SAMPLE_COMMON = samples/sample.h samples/sample.cuh

EXTRA_DIST += $(SAMPLES:=.cu) $(SAMPLE_COMMON) samples/sample.cpp samples/pairs.toml
EXTRA_DIST += \
	samples/python/cupy_plan.py \
	samples/python/cupy_solver.py \
	samples/python/jax_step.py \
	samples/python/models.py \
	samples/python/mpi_ranks.py \
	samples/python/numba_arrays.py \
	samples/python/sample.py \
	samples/python/torch_compile.py \
	samples/python/torch_experts.py \
	samples/python/torch_generate.py \
	samples/python/torch_grad_norm.py \
	samples/python/torch_inference.py \
	samples/python/torch_item.py \
	samples/python/torch_launches.py \
	samples/python/torch_loader.py \
	samples/python/torch_server.py \
	samples/python/torch_upload.py \
	samples/python/triton_sync.py
CLEANFILES += $(SAMPLES) samples/sample.o

.PHONY: samples
if HAVE_CUDA
# Machine code for one architecture, and PTX for all others.
SAMPLE_CODE = [sm_90,compute_75]
SAMPLE_RUNTIME = shared
SAMPLE_FLAGS =
SAMPLE_LIBS =

samples/cold-start: SAMPLE_CODE = compute_75
samples/temp-buffer samples/read-back samples/child-process: SAMPLE_RUNTIME = static
samples/driver-only: SAMPLE_RUNTIME = none
samples/driver-only: SAMPLE_FLAGS = -x c++ --no-device-link
samples/driver-only samples/thread-contexts: SAMPLE_LIBS = -L$(CUDA_HOME)/lib64/stubs -lcuda
samples/tiny-kernels samples/fft-streams samples/fft-plan: SAMPLE_LIBS = -lcufft
samples/blas-norm: SAMPLE_LIBS = -lcublas
samples/nested-launch: SAMPLE_FLAGS = -rdc=true

# Compiled from the top of the sources, so that debug information says samples/NAME.cu wherever
# the tree lies.
SAMPLE_COMPILE = $(MKDIR_P) samples && cd $(srcdir) && $(NVCC) -std=c++17 -g -O1 \
	-Xcompiler -Wall,-Wextra,-fdebug-prefix-map="$$PWD"=. -o '$(abs_builddir)/$@'

samples: $(SAMPLES)

samples/sample.o: samples/sample.cpp samples/sample.h
	$(AM_V_GEN)$(SAMPLE_COMPILE) -Xcompiler -g1 -c samples/sample.cpp

$(SAMPLES): samples/%: samples/%.cu $(SAMPLE_COMMON) samples/sample.o
	$(AM_V_GEN)$(SAMPLE_COMPILE) -gencode 'arch=compute_75,code=$(SAMPLE_CODE)' \
		-cudart $(SAMPLE_RUNTIME) $(SAMPLE_FLAGS) $@.cu -Xlinker '$(abs_builddir)/samples/sample.o' \
		-Xlinker -rpath,$(CUDA_HOME)/lib64 $(SAMPLE_LIBS)
else
samples:
	@echo 'The samples need nvcc: install the CUDA toolkit and run configure again.' >&2; exit 1
endif

EXTRA_DIST += tests/support/pairs.py tests/support/jitter.py
EXTRA_DIST += tests/bench/accuracy.py tests/bench/scoreboard.py

# PYTHON_FOR_GPU is the Python that has the frameworks.
PYTHON_FOR_GPU = python3
PYTHON_ON_GPU = PYTHONPATH=$(srcdir)/tests PYTHONDONTWRITEBYTECODE=1 $(PYTHON_FOR_GPU)
ACCURACY = $(PYTHON_ON_GPU) -m bench.accuracy --gapscope ./gapscope --samples samples

.PHONY: bench-accuracy
bench-accuracy: all samples
	XDG_CACHE_HOME='$(abs_builddir)/accuracy' ./gapscope calibrate >&2
	-XDG_CACHE_HOME='$(abs_builddir)/accuracy' $(ACCURACY) collect accuracy $(ACCURACY_FLAGS)
	$(ACCURACY) score accuracy $(ACCURACY_FLAGS)
