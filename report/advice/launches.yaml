# launch-bound, batched-submit, queue-full and idle-gap
launch-bound.title: >-
  [[{!ahead}Launching the [[{!memsets}kernels]][[{?memsets}memsets]] takes longer than running
  them]][[{ahead}The GPU waits between launches]]
launch-bound.why: >-
  [[{launches} launches[[{both_kinds}, copies and memsets]][[{with_copies} and
  copies]][[{with_memsets} and memsets]][[{in_loop} an iteration]] take {affected} to issue and
  {work} to run[[{ahead}, but the host falls behind for part of that time]]]][[{!launches}each
  launch takes
  {issue_each} to issue and {work_each} to run]][[. The {workers} threads also take turns for the
  GIL, and sleep for {gil} of the time between launches]][[. The {workers} threads also contend for
  the driver: {contended} of their launches meet another's call]]
launch-bound.fix:
  cuda: >-
    [[clear the memory with one kernel that takes a list of buffers, or allocate them as one and
    clear that, in place of {memsets} memsets: that can gain more than the figure. Or ]]capture
    [[{!spanning}[[{!stretches}the {launches} launches in a CUDA graph]][[each of the {stretches}
    stretches between the waits in a CUDA graph]]]][[some {spanning} launches, over several
    iterations, in a CUDA graph]] once (cudaStreamBeginCapture[[{legacy}, in a stream that you
    create: the default one cannot be captured]]) and launch that[[{argument}. First move what
    changes to device memory, or patch it before each launch with
    cudaGraphExecKernelNodeSetParams]][[{size}. Launch the largest grid and let spare blocks return,
    or keep a graph for each size]][[{presence}. Leave the launches that come and go out of it]].
    Fusing the kernels helps too
  pytorch: >-
    [[{size}pad the inputs to a few fixed shapes first. Then ]]replay the step as a CUDA graph
    (torch.cuda.graph after a warm-up, or torch.compile with mode="reduce-overhead"), with its
    inputs copied into the same tensors and capturable=True for an optimizer that takes
    it[[{?workers}; each thread needs a graph of its own, captured while the others pause]]. A
    larger batch helps too[[. The {tensor_launches} launches at {tensor_loop} go through tensors one
    by one: the torch._foreach_ functions do that in a few]]
  cupy: >-
    [[{refuses}fuse the elementwise operations with cupy.fuse or an ElementwiseKernel, which gains
    only part of this: the figure is for a graph of the whole step]][[{!refuses}capture the step
    once, on arrays that you keep (out=, no temporaries), with begin_capture() on a non-blocking
    stream and launch the graph; or fuse the operations with cupy.fuse]]
  jax: "put the whole step under one jax.jit, and the loop under jax.lax.scan"
  numba: "fuse the kernels into one, and pass device arrays"
launch-bound.generate.fix: >-
  pass cache_implementation="static" to generate(). That keeps the shapes fixed, and transformers
  then compiles the decoding step into a CUDA graph if the model allows it; with the default cache,
  which grows with each token, a graph fails. Larger batches help too
launch-bound.idea: "A CUDA graph[[ for the launches at {place}]]"
launch-bound.futile: >-
  [[{!cost}issuing takes {affected}[[{in_loop} an iteration]], but the GPU is not waiting for
  it]][[making it takes {cost}, which so short a loop does not repay]] ({gain} to gain[[;
  {later_gain} after the fixes above]])
launch-bound.blocked.title: >-
  {call} stops the host {waits:time/times} an iteration, and rules out a graph
launch-bound.blocked.why: >-
  each time, the host waits for the GPU and then has to refill it launch by launch: {launches}
  launches[[{both_kinds}, copies and memsets]][[{with_copies} and copies]][[{with_memsets} and
  memsets]] an iteration take {affected} to issue and {work} to run. A graph would end that, but
  cannot hold a wait. The figure is for the graph, once the waits are gone
launch-bound.blocked.fix:
  pytorch: >-
    [[{sizing}get the sizes once for all of these (sort or count, then one .tolist() and split), or
    avoid them with fixed shapes: a mask and the three-argument torch.where, or
    padding]][[{read}keep the values on the GPU, with no .item(), .cpu(), print or if on a tensor;
    stack them and read them once after the step. For a list of tensors, torch._foreach_norm and its
    kin take a few launches]][[{upload}make these tensors on the GPU, once, or copy them from pinned
    memory with non_blocking=True, and leave it unchanged until the copy has run]][[{plain}drop the
    synchronize]]. That gains part of this by itself. For the rest, capture the parts with fixed
    shapes and no waits (torch.cuda.graph, make_graphed_callables)[[. The {tensor_launches} launches
    at {tensor_loop} go through tensors one by one: the torch._foreach_ functions do that in a few]]
  python: >-
    [[{upload}keep this data on the GPU]][[{!upload}keep the values on the GPU, and read them once
    after the step]]. That gains part of this by itself. For the rest, fuse the operations
launch-bound.fuse.fix:
  cuda: "fuse the small kernels, or give each launch more of the work"
  pytorch: >-
    use a larger batch, or fuse the operations with torch.compile. If the program repeats this step,
    profile several of them: mode="reduce-overhead" may then take nearly all of this time away
  python: "fuse the operations, or give each more of the work"
launch-bound.batch.title: "{kernel} is launched once for each item"
launch-bound.batch.why: >-
  {count:launch/launches} of a tiny grid take {issue_each} each to issue and {work_each} to run, on
  a GPU that could hold hundreds of them at once. Streams would not help: the host is the limit
launch-bound.batch.fix: >-
  make it one launch, with a block or thread for each item. If each launch needs the one before,
  loop inside the kernel or use a graph
launch-bound.batch.idea: "One batched launch of {kernel}[[ at {place}]]"
launch-bound.copies.title: "{call} moves data in many tiny pieces"
launch-bound.copies.why: >-
  {count:copy/copies} of {bytes} take {issue_each} each to issue
launch-bound.copies.fix: >-
  copy pieces that are neighbours on both sides with one call: they come in runs of about {pieces}
launch-bound.copies.idea: "Merging the small copies[[ at {place}]]"
launch-bound.gather.title: "{call} moves data in many tiny pieces"
launch-bound.gather.why: "{count:copy/copies} of {bytes} take {issue_each} each to issue"
launch-bound.gather.fix:
  cuda: >-
    copy neighbouring pieces with one call, and evenly spaced ones with cudaMemcpy2DAsync. Give
    scattered ones to cudaMemcpyBatchAsync (CUDA 12.8, not in the default stream), or
    [[{upload}gather them in one pinned buffer first]][[{download}fetch all at once, through a
    kernel that gathers them if need be]][[{!upload}[[{!download}copy them with one kernel]]]]; the
    figure is for gathering
  thrust: >-
    each access to an element of a device_vector is a copy: move the whole range with one
    thrust::copy, and work on that
  python: >-
    [[{download}each value that is read is a copy: fetch the whole array once (.tolist(), .cpu(),
    .get()), and loop over that]][[{!download}join the pieces in one array first (stack or
    concatenate), and copy that once]]
launch-bound.gather.idea: "Gathering the small copies[[ at {place}]]"
launch-bound.argument.title: "A tiny upload goes before each launch"
launch-bound.argument.why: >-
  {count:copy/copies} of {bytes} take {issue_each} each to issue, about as much as a launch
launch-bound.argument.idea: "Dropping the small upload[[ at {place}]]"

batched-submit.title: "The driver holds launches back while the GPU is idle"
batched-submit.why: >-
  launches reach the GPU in bursts of about {burst}, after {held} in the driver's queue, as on
  Windows (WDDM) and WSL 2
batched-submit.fix: >-
  capture the launches in a CUDA graph[[{legacy} (in a stream that you create)]], or make fewer of
  them. Flush with cudaStreamQuery only before long host work: a flush after each launch costs more
  than it gains
batched-submit.idea: "Avoiding the driver's batching[[ at {place}]]"
batched-submit.futile: "launches wait {held} in its queue, but the run does not ({gain} to gain)"

queue-full.title: "{call} blocks because the launch queue is full"
queue-full.why: >-
  the host ran {depth} operations ahead, and {count:call/calls} then blocked for {blocked} in all.[[
  A host timer shows {quickest} to {slowest} an iteration, but the quick ones only enqueue: the true
  time is the GPU's {gpu_time}]]
queue-full.fix: >-
  nothing here makes it faster: the GPU is the limit. Time it with events (cudaEventElapsedTime),
  and for steady latency keep two or three frames in flight by waiting on the event of an earlier
  one

idle-gap.title: >-
  [[{!rare}The GPU has nothing to do while the host works]][[{rare}Now and then the host leaves the
  GPU idle for long]]
idle-gap.cycle.title: >-
  [[{!rare}The host and the GPU take turns: sync, host work, launch]][[{rare}Now and then the host
  leaves the GPU idle for long]]
idle-gap.why: >-
  [[{repeated}{count} times, ]]{each} passes[[ with the thread {state}]][[, mostly in {function}[[
  at {sampled}]][[ ({sampled_via})]],]] [[between {after_call}[[ at {after_place}]]
  and]][[{!after_call}before]] {next_call}[[ at {next_place}]]; the GPU idles for {idle}[[{in_loop}
  an iteration]] in it[[{managed}. With managed memory, this time may be page faults]]
idle-gap.fix:
  cuda: "take that work off this thread: do it ahead on others, move it to the GPU, or shorten it"
  pytorch: >-
    take that work off this thread, or shorten it: move it to the GPU, do it less often, or do it
    ahead[[{has_loader} in the workers of the DataLoader]][[{!has_loader} in another process]]
  python: >-
    take that work off this thread: move it to the GPU, do it ahead in another process, or shorten
    it
idle-gap.asleep.fix:
  cuda: >-
    the thread waits, and the trace does not show for what: look for a lock, I/O, a timer or another
    process here. Fetch its input ahead on another thread, or queue more GPU work before it blocks
  pytorch: >-
    the thread waits, and the trace does not show for what. [[{has_loader}If it is the next batch,
    raise the DataLoader's num_workers and prefetch_factor, and set
    persistent_workers=True]][[{!has_loader}Look for a lock, I/O or another process here, and fetch
    its input ahead]]
  jax: >-
    the thread usually waits for a result (float(), np.asarray, block_until_ready), and its host
    code then runs on an idle GPU: read results only every few steps, so that dispatch runs ahead
idle-gap.not-scheduled.fix: >-
  the thread was ready but had no CPU: give it a core of its own, run fewer threads, or raise the
  container's CPU quota
idle-gap.host-function.title: "The stream waits for a host function"
idle-gap.host-function.why: >-
  the work queued behind this {call} starts {each} late: its stream stands still while the function
  runs
idle-gap.host-function.fix: >-
  queue the function in a second stream, after an event, or let it only wake another thread. The
  next kernel must then need nothing that the function does, and overwrite nothing that it reads
