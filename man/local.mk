dist_man_MANS += man/gapscope.1
dist_man_MANS += man/gapscope.yaml.5
dist_man_MANS += man/gapscope-plan.5
dist_man_MANS += man/gapscope-rules.7
dist_man_MANS += man/gapscope-trace.5
