# launch-bound, batched-submit, queue-full and idle-gap
launch-bound.title: >-
  [[{!ahead}Launching the kernels takes longer than running them]][[{ahead}The GPU waits between
  launches]]
launch-bound.why: >-
  [[{launches} launches[[{in_loop} an iteration]] take {affected} to issue and {work} to
  run[[{ahead}, but the host falls behind for part of that time]]]][[{!launches}each launch takes {issue_each} to issue and {work_each} to run]]
launch-bound.fix:
  cuda: >-
    capture [[the {launches} launches]][[{!launches}some 100 iterations]] in a CUDA graph once
    (cudaStreamBeginCapture) and launch that. That is safe if their arguments stay the same, or live
    in device memory. Fusing the kernels helps too
  pytorch: >-
    replay the step as a CUDA graph (torch.cuda.graph, or torch.compile with mode="reduce-overhead"),
    or use a larger batch. A graph needs fixed shapes, and inputs copied into the same tensors
  cupy: >-
    capture the step once with stream.begin_capture() and launch the graph, or fuse the operations
    with cupy.fuse. A graph needs the same arrays each time
  jax: "put the whole step under one jax.jit, and the loop under jax.lax.scan"
  numba: "fuse the kernels into one, and pass device arrays"
launch-bound.idea: "A CUDA graph[[ for the launches at {place}]]"
launch-bound.futile: >-
  issuing takes {affected}[[{in_loop} an iteration]], but the GPU is not waiting for it ({gain} to
  gain[[; {later_gain} after the fixes above]])
launch-bound.fuse.fix:
  cuda: "fuse the small kernels, or give each launch more of the work"
  pytorch: >-
    use a larger batch, or fuse the operations with torch.compile. If the program repeats this step,
    profile several of them: mode="reduce-overhead" may then take nearly all of this time away
  python: "fuse the operations, or give each more of the work"
launch-bound.batch.title: "{kernel} is launched once for each item"
launch-bound.batch.why: >-
  {count:launch/launches} of a tiny grid take {issue_each} each to issue and {work_each} to run, on a GPU
  that could hold hundreds of them at once. Streams would not help: the host is the limit
launch-bound.batch.fix: >-
  make it one launch, with a block or thread for each item. That is safe if the items are
  independent; if each launch needs the one before, loop inside the kernel or use a graph
launch-bound.batch.idea: "One batched launch of {kernel}[[ at {place}]]"
launch-bound.copies.title: "{call} moves data in many tiny pieces"
launch-bound.copies.why: >-
  {count:copy/copies} of {bytes} take {issue_each} each to issue
launch-bound.copies.fix: >-
  gather the pieces in one buffer and copy that once. That is safe if nothing needs a piece before
  the last is ready
launch-bound.copies.idea: "Merging the small copies[[ at {place}]]"
launch-bound.argument.title: "A tiny upload goes before each launch"
launch-bound.argument.why: >-
  {count:copy/copies} of {bytes} take {issue_each} each to issue, about as much as a launch
launch-bound.argument.idea: "Dropping the small upload[[ at {place}]]"

batched-submit.title: "The driver holds launches back while the GPU is idle"
batched-submit.why: >-
  launches reach the GPU in bursts of about {burst}, after {held} in the driver's queue, as on Windows
  (WDDM) and WSL 2
batched-submit.fix: >-
  capture the launches in a CUDA graph, or make fewer of them. Flush with cudaStreamQuery only before
  long host work: a flush after each launch costs more than it gains
batched-submit.idea: "Avoiding the driver's batching[[ at {place}]]"
batched-submit.futile: "launches wait {held} in its queue, but the run does not ({gain} to gain)"

queue-full.title: "{call} blocks because the launch queue is full"
queue-full.why: >-
  the host ran {depth} operations ahead, and {count:call/calls} then blocked for {blocked} in all.[[ A host
  timer shows {quickest} to {slowest} an iteration, but the quick ones only enqueue: the true time is
  the GPU's {gpu_time}]]
queue-full.fix: >-
  nothing here makes it faster: the GPU is the limit. Time it with events (cudaEventElapsedTime), and
  for steady latency keep two or three frames in flight by waiting on the event of an earlier one

idle-gap.title: "The GPU has nothing to do while the host works"
idle-gap.cycle.title: "The host and the GPU take turns: sync, host work, launch"
idle-gap.rare.title: "Now and then the host leaves the GPU idle for long"
idle-gap.why: >-
  [[{repeated}{count} times, ]]{each} passes[[ with the thread {state}]][[, mostly in {function},]]
  [[between {after_call}[[ at {after_place}]] and]][[{!after_call}before]] {next_call}[[ at {next_place}]]; the GPU idles
  for {idle}[[{in_loop} an iteration]] in it[[{managed}. With managed memory, this time may be page
  faults]]
idle-gap.fix:
  cuda: >-
    take that work off this thread: do it ahead on others, move it to the GPU, or shorten it. That is
    safe if it does not need the result of the GPU work just before
  pytorch: >-
    take that work off this thread, or shorten it: prepare inputs in DataLoader workers (num_workers,
    persistent_workers=True), log less often, and compile Python-heavy layers with torch.compile
  python: >-
    take that work off this thread: prepare the next input ahead in a worker, move the work to the
    GPU, or shorten it
idle-gap.asleep.fix:
  cuda: >-
    the thread waits for a lock, I/O, a timer or another process: fetch its input ahead on another
    thread, or queue more GPU work before it blocks
  pytorch: >-
    the thread waits, usually for its next batch: raise the DataLoader's num_workers and
    prefetch_factor, and set persistent_workers=True
  jax: >-
    the thread usually waits for a result (float(), np.asarray, block_until_ready), and its host code
    then runs on an idle GPU: read results only every few steps, so that dispatch runs ahead
idle-gap.not-scheduled.fix: >-
  the thread was ready but had no CPU: give it a core of its own, run fewer threads, or raise the
  container's CPU quota
idle-gap.host-function.title: "The stream waits for a host function"
idle-gap.host-function.why: >-
  the work queued behind this {call} starts {each} late: its stream stands still while the function runs
idle-gap.host-function.fix: >-
  queue the function in a second stream, after an event, or let it only wake another thread. That is
  safe if the next kernel needs nothing that the function does
