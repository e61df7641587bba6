EXTRA_DIST += tests/support/rows.py
EXTRA_DIST += tests/top/__init__.py tests/top/conftest.py
EXTRA_DIST += tests/top/test_memory.py tests/top/test_output.py
EXTRA_DIST += tests/top/test_sums.py tests/top/test_views.py
EXTRA_DIST += tests/top/test_peers.py
