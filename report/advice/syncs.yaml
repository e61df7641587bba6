# explicit-sync and hidden-sync
explicit-sync.title: "{call} stops the host until the GPU has run dry"
explicit-sync.why: &drained >-
  [[{waited} of ]]{count:call/calls} waited[[ for {awaited}]][[, which thread {other_thread} launched, on
  thread {thread}]][[; the GPU then idled for {idle}[[{in_loop} an iteration]][[, {host} of it during
  host code]]]][[{serialized}, and no later work could be queued ahead]][[{!waits}. The same goes for {others}]][[{asleep}. The thread
  sleeps there: if it waits for another thread or process to make its input, that sets the pace and
  this gains less]][[{managed}. If the
  host touches managed memory next, it needs this wait]]
explicit-sync.fix:
  cuda: >-
    remove the sync: a stream keeps its work in order by itself. That is safe if the host reads no
    result and reuses no buffer here; where it does, wait on an event for that work alone, one
    iteration later
  thrust: >-
    use the thrust::cuda::par_nosync policy, and keep results on the GPU. That is safe until the
    host reads them
  cublas: >-
    use CUBLAS_POINTER_MODE_DEVICE so that the result stays on the GPU. That is safe until the host
    reads it
  pytorch: >-
    [[{!library}drop the synchronize: a stream keeps its work in order by itself]][[{library}keep the
    value on the GPU (no .item(), .cpu(), print or if on a tensor) and read it every few steps; copy
    inputs with pin_memory=True and non_blocking=True]]. That is safe unless the host needs a result
    for the next step
  cupy: >-
    keep the value in a CuPy array (no .get(), float(), if or synchronize()) and read it every few
    steps. That is safe unless the next step depends on the value
  jax: >-
    let dispatch run ahead: no block_until_ready(), float() or np.asarray() in each step. That is
    safe unless the host needs the value
  numba: >-
    drop cuda.synchronize() and pass device arrays, reading results back every few steps. That is
    safe unless the next step depends on the value
explicit-sync.idea: "Removing the [[{library}sync inside ]]{call}[[ at {place}]]"
explicit-sync.futile: &real_work >-
  it blocks for {each}, but the time would go to GPU work or another wait ({gain} to gain[[;
  {later_gain} after the fixes above]])
explicit-sync.all.title: "Several waits take turns to drain the GPU"
explicit-sync.all.why: >-
  the host waits in {call} here[[, and in {others}]]. Removing one of the waits gains little while
  the rest stay[[. The GPU idles for {idle}[[{in_loop} an iteration]] after them]]
explicit-sync.poll.title: "Polling with {call} notices the end of the work late"
explicit-sync.poll.why: >-
  the thread pauses between its polls, so it goes on {each} after the GPU has finished
explicit-sync.poll.fix: >-
  wait with cudaStreamSynchronize or cudaEventSynchronize; to spare the CPU, create the event with
  cudaEventBlockingSync. That is safe if the thread has nothing else to do between the polls
explicit-sync.poll.idea: "Waiting in place of the polls[[ at {place}]]"
explicit-sync.poll.futile: "each sees the end of its work {each} late, but the run does not wait for that ({gain} to gain)"

hidden-sync.title: "{call} waits for the GPU[[{always} in every iteration]]"
hidden-sync.why: *drained
hidden-sync.fix: >-
  move the call out of the loop, or to where the GPU has nothing queued. That is safe if it does not
  depend on the work before it
hidden-sync.idea: "Removing the [[{library}wait inside ]]{call}[[ at {place}]]"
hidden-sync.futile: *real_work
hidden-sync.innocent.futile: >-
  at {each} it is the longest operation, but it waits for nothing and holds little up ({gain} to gain)
hidden-sync.innocent.fix: "leave it as it is"
hidden-sync.read-back.fix:
  cuda: >-
    copy the [[{bytes}]][[{!bytes}result]] with cudaMemcpyAsync into [[{pageable}memory from
    cudaMallocHost]][[{!pageable}pinned memory]] and read it an iteration later, after an event, or
    only every few iterations. That is safe if the next launch does not depend on the value
  thrust: >-
    keep the result on the GPU (cub::DeviceReduce, or an output iterator), and read it every few
    iterations. That is safe if the next launch does not depend on the value
  cublas: >-
    call cublasSetPointerMode with CUBLAS_POINTER_MODE_DEVICE so that the result stays on the GPU,
    and read it every few iterations. That is safe if the next launch does not depend on the value
  pytorch: >-
    keep the value on the GPU: sum loss.detach() there and call .item() or .cpu() only every few
    steps, or copy to a pin_memory tensor with non_blocking=True. That is safe unless the next step
    depends on the value
  cupy: >-
    keep the value in a CuPy array and call .get() or float() only every few steps. That is safe
    unless the next step depends on the value
  jax: >-
    keep the value as a JAX array and call float() or jax.device_get only every few steps. That is
    safe unless the next step depends on the value
  numba: >-
    keep the data in a device array and call copy_to_host only every few steps, or on a stream into
    cuda.pinned_array. That is safe unless the next step depends on the value
hidden-sync.upload.fix:
  cuda: >-
    upload the [[{bytes}]][[{!bytes}data]] with cudaMemcpyAsync from pinned memory. That is safe if
    the host leaves that buffer alone until the copy has run: use two in turn
  pytorch: >-
    use pin_memory=True and .to(device, non_blocking=True). That is safe if the host does not change
    the tensor before the copy has run
  python: >-
    keep the data on the GPU, or upload it from pinned memory on a stream. That is safe if the host
    leaves that buffer alone until the copy has run
hidden-sync.argument.fix: &argument
  cuda: >-
    pass the [[{bytes}]][[{!bytes}data]] to the kernel as an argument, by value, in place of the
    copy. That is safe if kernels only read them
  python: >-
    pass the value as a Python scalar, or make the array on the GPU once, before the loop
launch-bound.argument.fix: *argument
hidden-sync.memset.fix: >-
  use cudaMemsetAsync, or clear the memory in the kernel that uses it. That is safe if the host does
  not read it before the next sync
hidden-sync.launch-blocking.title: "Every launch waits for its kernel"
hidden-sync.launch-blocking.why: >-
  that is what CUDA_LAUNCH_BLOCKING=1 does[[; the GPU idles for {idle}[[{in_loop} an iteration]] between
  kernels]]
hidden-sync.launch-blocking.fix: "unset CUDA_LAUNCH_BLOCKING: it is only for finding errors"
