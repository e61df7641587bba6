# The first lines of a report, and what limits the program after a fix.
verdict.subject: >-
  [[[[{main}main ]]loop ({iterations} iterations[[{!workers} of {period}]][[ on {workers} threads,
  one every {period}]])]][[[[{main}run]][[{phase}phase]] ({length})]]
verdict.pacing: >-
  [[ The trace does not show whether the pause of {pause} before each iteration is work or a wait
  for the next frame or request. As work, it is judged here; as a wait, it is no waste, and what
  counts is the latency of {latency} (--deadline judges that).]]
verdict.fragment: >-
  This trace is a fragment of a run that died of {signal}. Up to that point: {verdict}
verdict.host-bound: "The GPU was idle for {idle} of the {subject}. The host is the limit."
verdict.transfer-bound: >-
  Copies between the host and the GPU take {share} of the {subject}. The transfers are the limit.
verdict.communication-bound: >-
  Collectives and copies between GPUs take {share} of the {subject}, waits for other ranks included.
  Communication is the limit.
verdict.external-bound: >-
  For {share} of the {subject}, its work was launched and waited for {cause}. That wait is the
  limit.
verdict.unknown: >-
  The GPU was idle for {idle} of the {subject}, but the trace does not show why: it lacks the
  launches, or something that it did not record, such as another process, held the work up.
verdict.startup-bound: >-
  Start-up took {startup} of the {subject}, and the GPU worked for {busy} of it. Start-up is the
  limit.
verdict.gpu-bound: >-
  The GPU was busy for {busy} of the {subject}[[, and waited for another GPU for {for_gpus}]].
  The GPU is the limit[[, with its kernel time in {kernels}]].[[ Copies and
  memsets take {moving} of its time.]]
verdict.nothing-to-fix: >-
  The GPU was busy for {busy} of the {subject}[[, and waited for another GPU for {for_gpus}]]. The
  GPU is the limit, with nothing to fix between the kernels.[[ Kernel time goes to {kernels}.]][[
  Copies and memsets take {moving} of its time.]][[ {kernel} runs at {occupancy} occupancy
  ({per_sm:block/blocks} on each SM, limited by {limiter})[[{part_filled}, but its grid fills only
  {filled} of the GPU]].]]
verdict.paced: >-
  The [[{main}main ]]loop is paced: {iterations} iterations[[ on {workers} threads]], one every
  {period}, each with a latency of {latency}. The wait between them is not waste. Within them the
  GPU was idle for {idle}.
verdict.server: >-
  The [[{main}main ]]loop is paced by requests: {requests} on {threads:thread/threads}[[ in
  {processes} processes]][[, one every {every}]]. Half took up to {p50} and 99% up to {p99}, from
  their first CUDA call, so without any time in the server's own queue. The wait between them is not
  waste. Within them the GPU was idle for {idle}.
verdict.no-gpu-times: >-
  The trace has CUDA calls but no timed GPU work, so it cannot say whether the GPU waited[[{light}:
  record without --light for that]].[[ The [[{main}main ]]loop has {iterations} iterations of
  {period}.]]
verdict.device-launch: >-
  {missing} of the {subject} is not
  recorded: it went to kernels that the GPU launched itself. That is GPU work, not idle time.
verdict.unmatched: >-
  {missing} of the {subject} is not recorded: launches
  in it have no GPU record. The trace cannot say whether the GPU waited.
verdict.no-work: >-
  No GPU work ran in [[{main}the selected part of the trace[[ ({length})]]]][[{phase}it]].

then.compute: "the GPU is the limit: {then_share} of the time[[, most of all in {then_what}]]"
then.transfer: "copies are the limit: {then_share} of the time"
then.communication: "communication is the limit: {then_share} of the time"
then.host-code: >-
  the host is the limit: {then_share} of the time, most of all in its own
  code[[ before {then_what}[[ at {then_place}]]]]
then.cuda-call: >-
  the host is the limit: {then_share} of the time, most of all in {then_what}[[ at {then_place}]]
then.launch-latency: >-
  launching is the limit: {then_share} of the time, most of all in the GPU's delay before each
  operation[[ at {then_place}]]
then.host-function: >-
  the host is the limit: {then_share} of the time, most of all in a host function
then.first-use: "start-up is the limit: {then_share} of the time"
then.semaphore: "the wait for a semaphore is the limit: {then_share} of the time"
then.other-context: "the wait for other contexts is the limit: {then_share} of the time"
then.other-process: "the wait for other processes is the limit: {then_share} of the time"
then.unexplained: "{then_share} of the time is a wait that the trace does not explain"
then.other-loop: "the figure is for the loop on thread {loop_thread}, which is not the main loop"
