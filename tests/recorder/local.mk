# The actor names libcuda.so.1, and is given the fake or the real one as it runs.
if HAVE_CUDA
check_PROGRAMS += tests/recorder/actor
endif
tests_recorder_actor_SOURCES = tests/recorder/actor.cc
tests_recorder_actor_CPPFLAGS = $(CUDA_CPPFLAGS)
tests_recorder_actor_CXXFLAGS = -std=c++17 -pthread -Wall $(SANITIZE_FLAGS)
tests_recorder_actor_LDFLAGS = $(AM_LDFLAGS) -rdynamic
tests_recorder_actor_LDADD = tests/fake/libcuda.so.1 -ldl
