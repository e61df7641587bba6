EXTRA_DIST += tests/structure/test_structure.py
