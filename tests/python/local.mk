# The Python readers alone, for ctypes. They have no sanitizer, because the interpreters have none.
check_PROGRAMS += tests/python/frames.so
tests_python_frames_so_SOURCES = tests/python/watcher.c src/util/map.c \
	cupti/python.c cupti/python.h cupti/python_code.c cupti/python_code.h \
	cupti/python_copy.c cupti/python_copy.h cupti/python_gc.c cupti/python_gc.h \
	cupti/python_layout.c cupti/python_layout.h cupti/python_peek.c cupti/python_peek.h
tests_python_frames_so_CFLAGS = -std=c11 -fPIC -pthread $(WARN_CFLAGS)
tests_python_frames_so_LDFLAGS = -shared
tests_python_frames_so_LDADD = -ldl

EXTRA_DIST += tests/python/compare_frames.py tests/python/count_collections.py \
	tests/python/disguise.py tests/python/peek_frames.py tests/python/reader.py \
	tests/python/test_frames.py
