# The first lines of a report, and what limits the program after a fix.
verdict.fragment: >-
  This trace is a fragment of a run that died of {signal}. Up to that point: {verdict}
verdict.host-bound: >-
  The GPU was idle for {idle} of the [[main loop ({iterations} iterations of {period})]][[run
  ({length})]]. The host is the limit.
verdict.transfer-bound: >-
  Copies between the host and the GPU take {copying} of the [[main loop ({iterations} iterations of
  {period})]][[run ({length})]]. The transfers are the limit.
verdict.startup-bound: >-
  Start-up took {startup} of the [[main loop ({iterations} iterations of {period})]][[run
  ({length})]], and the GPU worked for {busy} of it. Start-up is the limit.
verdict.gpu-bound: >-
  The GPU was busy for {busy} of the [[main loop ({iterations} iterations of {period})]][[run
  ({length})]][[, and waited for another GPU for {for_gpus}]].
  The GPU is the limit[[, with its kernel time in {kernels}]].[[ Copies and
  memsets take {moving} of its time.]]
verdict.nothing-to-fix: >-
  The GPU was busy for {busy} of the [[main loop ({iterations} iterations of {period})]][[run
  ({length})]][[, and waited for another GPU for {for_gpus}]].
  The GPU is the limit, with nothing to fix between the kernels.[[ Kernel time goes to
  {kernels}.]][[ Copies and memsets take {moving} of its time.]][[ {kernel} runs at {occupancy} occupancy ({per_sm} blocks fit on each SM, limited by
  {limiter})[[{part_filled}, but its grid fills only {filled} of the GPU]].]]
verdict.paced: >-
  The main loop is paced: {iterations} iterations, one every {period}, each with a latency of
  {latency}. The wait between them is not waste. Within them the GPU was idle for {idle}.
verdict.no-gpu-times: >-
  The trace has CUDA calls but no timed GPU work, so it cannot say whether the GPU
  waited[[{light}: record without --light for that]].[[ The main loop has {iterations} iterations of {period}.]]
verdict.unexplained: >-
  The GPU was idle for {idle} of the [[main loop ({iterations} iterations of {period})]][[run
  ({length})]], but the trace does not show why: it lacks the launches, or another process had the GPU.
verdict.device-launch: >-
  {missing} of the [[main loop ({iterations} iterations of {period})]][[run ({length})]] is not
  recorded: it went to kernels that the GPU launched itself. That is GPU work, not idle time.
verdict.unmatched: >-
  {missing} of the [[main loop ({iterations} iterations)]][[run ({length})]] is not recorded: launches
  in it have no GPU record. The trace cannot say whether the GPU waited.
verdict.no-work: >-
  No GPU work ran in the selected part of the trace[[ ({length})]].

then.kernels: "the GPU is the limit: {then_what}, {then_share} of the time"
then.copies: "copies are the limit: {then_share} of the time"
then.host-code: >-
  the host is the limit: its own code, most of all before {then_what}[[ at {then_place}]],
  {then_share} of the time
then.calls: "the host is the limit: {then_what}[[ at {then_place}]], {then_share} of the time"
then.other-loop: "the figure is for the loop on thread {loop_thread}, which is not the main loop"
