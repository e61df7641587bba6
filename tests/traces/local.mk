# The recordings, their tests and the script that keeps new ones.
EXTRA_DIST += $(srcdir)/tests/traces/*.gapscope.gz \
	tests/traces/format-1.csv \
	tests/traces/outputs.json \
	tests/traces/conftest.py \
	tests/traces/invariance.py \
	tests/traces/recordings.py \
	tests/traces/scrub.py \
	tests/traces/test_format.py \
	tests/traces/test_format_1_figures.py \
	tests/traces/test_founding_cases.py \
	tests/traces/test_invariance.py \
	tests/traces/test_measured_pairs.py \
	tests/traces/test_scoreboard.py \
	tests/traces/test_rules.py \
	tests/traces/test_transforms.py \
	tests/traces/transforms.py
