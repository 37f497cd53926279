"""Records `jax/`: four steps of a matrix product, in both of JAX's forms. Run it in this folder."""

import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp

step, x = jax.jit(lambda x: jnp.tanh(x @ x)), jnp.ones((600, 600))
step(x).block_until_ready()
options = jax.profiler.ProfileOptions()
options.python_tracer_level, options.enable_hlo_proto = 0, False  # Both would record paths.
with tempfile.TemporaryDirectory() as folder:
    with jax.profiler.trace(folder, profiler_options=options):
        for number in range(4):
            with jax.profiler.StepTraceAnnotation("train", step_num=number):
                step(x).block_until_ready()
    Path("jax").mkdir(exist_ok=True)
    for suffix in ("xplane.pb", "trace.json.gz"):
        Path(f"jax/host.{suffix}").write_bytes(next(Path(folder).rglob(f"*.{suffix}")).read_bytes())
