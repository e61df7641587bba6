check_PROGRAMS += tests/calibrate/libcuda.so.1
tests_calibrate_libcuda_so_1_SOURCES = tests/calibrate/driver.c
tests_calibrate_libcuda_so_1_CFLAGS = -std=c11 -fPIC $(WARN_CFLAGS)
tests_calibrate_libcuda_so_1_LDFLAGS = -shared
tests_calibrate_libcuda_so_1_LDADD =

EXTRA_DIST += tests/calibrate/test_calibrate.py
