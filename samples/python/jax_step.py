"""A jitted step whose loss is read after every call, so the host's work on the next batch runs
beside an idle GPU. The fixed form reads the losses at the end.

JAX waits outside CUDA, so a trace shows the gap before the next step and not the read itself."""

import jax
import jax.numpy as jnp
from sample import Sample, host_work, main


@jax.jit
def update(state: jax.Array) -> tuple[jax.Array, jax.Array]:
    state = jnp.sin(state * 3) * 0.5 + state * 0.25
    return state, state[-1]


def train(sample: Sample) -> list[float]:
    state, loss = update(jnp.linspace(0, 1, 1 << 28))
    losses = []
    for _ in sample.steps(100, lambda: state.block_until_ready()):
        host_work(500)
        state, loss = update(state)  # expect: idle-gap
        losses.append(loss if sample.fixed else float(loss))  # expect: idle-gap hidden-sync
    return [float(loss) for loss in losses]


if __name__ == "__main__":
    main(train)
