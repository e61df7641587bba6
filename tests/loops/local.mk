EXTRA_DIST += tests/loops/__init__.py
EXTRA_DIST += tests/loops/host.py
EXTRA_DIST += tests/loops/test_finding.py
EXTRA_DIST += tests/loops/test_jitter.py
EXTRA_DIST += tests/loops/test_pacing.py
EXTRA_DIST += tests/loops/test_public_loops.py
EXTRA_DIST += tests/loops/test_workers.py
