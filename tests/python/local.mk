# The frame reader alone, for ctypes. It has no sanitizer, because the interpreters have none.
check_PROGRAMS += tests/python/frames.so
tests_python_frames_so_SOURCES = cupti/python.c cupti/python.h src/util/map.c
tests_python_frames_so_CFLAGS = -std=c11 -fPIC $(WARN_CFLAGS)
tests_python_frames_so_LDFLAGS = -shared
tests_python_frames_so_LDADD = -ldl

EXTRA_DIST += tests/python/compare_frames.py tests/python/test_frames.py
