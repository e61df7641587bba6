# repeated-setup, the frees among hidden-sync, pageable-copy, first-use and managed-migration
repeated-setup.title:
  cuda: "{call} is repeated[[{always} in every iteration]]"
  python: "{call} calls {api} [[{always}in every iteration]][[{!always}again and again]]"
repeated-setup.why: >-
  {count:call/calls}[[, with {others},]] take {affected}[[{in_loop} an
  iteration]][[{waits}, and wait for [[{awaited}]][[{!awaited}the GPU]][[, which thread
  {other_thread} launched, on thread {thread}]]]]
repeated-setup.idea: "Moving the {call}[[ at {place}]] [[{in_loop}out of the loop]][[{!in_loop}to the start]]"
repeated-setup.futile: &hidden_cost >-
  these calls take {affected}[[{in_loop} an iteration]], but little of the run waits for them ({gain}
  to gain[[; {later_gain} after the fixes above]])
repeated-setup.memory.fix: &allocate_once
  cuda: >-
    allocate the [[{bytes} ]]buffer once, before the [[{in_loop}loop]][[{!in_loop}work]], or use
    cudaMallocAsync and cudaFreeAsync. That is safe if nothing relies on fresh memory
  thrust: >-
    make the device_vector once, before the loop, and give algorithms a caching allocator:
    thrust::cuda::par(allocator). Clear the vector yourself where you relied on a fresh one
  pytorch: >-
    let the caching allocator keep its memory: drop torch.cuda.empty_cache(), keep shapes steady, or
    set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
  cupy: >-
    keep CuPy's memory pool on, drop free_all_blocks(), and reuse arrays through out=
  numba: >-
    make the device array once, before the loop, with cuda.device_array or cuda.to_device, and pass
    that to the kernel
repeated-setup.pool.fix: >-
  the pool gives its memory back at each sync: raise its cudaMemPoolAttrReleaseThreshold with
  cudaMemPoolSetAttribute, or allocate the [[{bytes} ]]buffer once. Both are safe while memory lasts
repeated-setup.pinned.fix: &pin_once
  cuda: >-
    allocate or register the [[{bytes} ]]pinned buffer once[[{in_loop}, before the loop]]. Wait for the
    copy from it before filling it again, or use two in turn
  python: >-
    make the pinned buffer once, before the loop. Wait for the copy from it before filling it again
repeated-setup.library.fix:
  cuda: "create the handle once, before the loop, and destroy it after. Use one for each thread"
  cufft: >-
    make the plan once, before the loop, and destroy it after. Keep one for each size, and for each
    stream that runs at the same time
  cupy: &plan_cache >-
    keep CuPy's plan cache on and large enough (cupy.fft.config.get_plan_cache().set_size), or make
    the plan once with cupyx.scipy.fft.get_fft_plan
  pytorch: "keep sizes steady, or raise torch.backends.cuda.cufft_plan_cache.max_size"
repeated-setup.module.fix:
  cuda: "load the module once, before the loop, and keep the function handles"
  cupy: *plan_cache
  python: "compile once, before the loop, and keep shapes steady so that nothing is compiled again"
repeated-setup.handle.fix: >-
  create the streams, events or graphs once and reuse them; change a graph with cudaGraphExecUpdate
repeated-setup.query.fix: >-
  ask once, before the loop, and keep the answer. That is safe for all but free memory, which can be
  asked for less often

hidden-sync.free.fix: *allocate_once
hidden-sync.pinned-free.fix: *pin_once
hidden-sync.free.idea: &free_idea "Moving the {call}[[ at {place}]] out of the [[{in_loop}loop]][[{!in_loop}work]]"
hidden-sync.pinned-free.idea: *free_idea

pageable-copy.title: "{call} copies through pageable memory"
pageable-copy.why: >-
  {count:copy/copies} of {bytes} {direction} take {each} each, staged through the driver's buffer[[{async}
  and holding the host up despite the Async]]; from pinned memory each would take {pinned}[[. The same goes for {others}]]
pageable-copy.fix:
  cuda: >-
    allocate the host buffer once with cudaMallocHost, or pin it with cudaHostRegister.[[{async} The
    copy then really is asynchronous: sync before the host touches the buffer.]] Pinned memory cannot
    be swapped out, so keep it to what you copy
  thrust: >-
    keep the host data in a pinned vector (thrust::universal_host_pinned_vector), made once
  pytorch: >-
    use pin_memory=True in the DataLoader (or .pin_memory() once), and .to(device, non_blocking=True).
    Leave the tensor unchanged until the copy has run
  cupy: "keep the host array in cupyx.empty_pinned memory, made once"
  numba: >-
    a host array passed to a kernel is copied in and out at each launch: pass a device array, made
    once with cuda.to_device, which gains more. The figure is for keeping it in cuda.pinned_array
  jax: "keep the data on the GPU, or start jax.device_put for the next batch a step ahead"
pageable-copy.idea: "Pinning the memory of the {call}[[ at {place}]]"
pageable-copy.futile: >-
  each copy would fall from {each} to {pinned}, but [[{once}pinning has its own cost]][[{!once}little of the
  run waits for it]] ({gain} to gain[[;
  {later_gain} after the fixes above]])

first-use.title: "One-off costs of first use fall in the timed work"
first-use.why: "{total} of {whole}, untraced, is spent once only: {split}"
first-use.fix:
  cuda: >-
    run the work once to warm up before timing it: cudaFree(0) creates the context but loads no
    kernel. CUDA_MODULE_LOADING=EAGER moves loading to start-up, and building for this GPU
    (-arch=native) does away with compiling
  python: "run a few steps with each shape to warm up before timing or serving"
first-use.start-up.title: "Starting CUDA takes {share} of the run"
first-use.start-up.idea: "Avoiding the slow first {call}[[ at {place}]]"
first-use.start-up.futile: "its {total} is start-up: the context is created in whichever call is first"
first-use.start-up.fix: >-
  pay it once: keep the process alive and give it many inputs. To time the work itself, put it in an
  NVTX range and use --range. The figure is for a run in a process that has started already

managed-migration.title: "Managed memory moves between the host and the GPU by page faults"
managed-migration.why: >-
  [[{to_device} goes to the GPU and {to_host} comes back[[{in_loop} in each iteration]], and the faults
  take {affected}]][[{!to_device}the host's page faults before this call, and sending those pages back,
  take about {affected}[[{in_loop} an iteration]]. The trace has no migration records, so the GPU's
  share is an estimate]]
managed-migration.fix: >-
  use device memory with explicit copies to and from a pinned buffer (the figure is for this), or
  call cudaMemPrefetchAsync before each side touches the data
managed-migration.idea: "Replacing the managed memory[[ used at {place}]]"
managed-migration.futile: *hidden_cost
