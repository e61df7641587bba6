EXTRA_DIST += tests/analysis/__init__.py
EXTRA_DIST += tests/analysis/machine.py
EXTRA_DIST += tests/analysis/test_account.py
EXTRA_DIST += tests/analysis/test_overlap.py
EXTRA_DIST += tests/analysis/test_predictions.py
EXTRA_DIST += tests/analysis/test_properties.py
EXTRA_DIST += tests/analysis/test_windows.py
EXTRA_DIST += tests/analysis/test_wording.py
