"""Train one network on whole batches, and another on four replicas that each take a quarter of every batch."""

from collections.abc import Callable

import numpy as np

import tfc
from tfc import raw_ops

REPLICAS, STEPS, BATCH, RATE = 4, 200, 64, 0.1


class Network:
    def __init__(self, combine: Callable[[tfc.Tensor], tfc.Tensor]) -> None:
        """`combine` turns a replica's own loss or gradient into that of the whole batch."""
        rng = np.random.default_rng(0)
        self.weights = [tfc.Variable(rng.normal(0, 0.5, shape).astype(np.float32)) for shape in [(3, 16), (16, 1)]]
        self.combine = combine

    @tfc.function
    def step(self, x: tfc.Tensor, y: tfc.Tensor) -> tfc.Tensor:
        with tfc.GradientTape() as tape:
            error = raw_ops.Tanh(x=x @ self.weights[0]) @ self.weights[1] - y
            loss = raw_ops.Mean(input=error * error, axis=[0, 1])
        for weight, gradient in zip(self.weights, tape.gradient(loss, self.weights), strict=True):
            weight.assign_sub(RATE * self.combine(gradient))
        return self.combine(loss)


def mean_of_replicas(value: tfc.Tensor) -> tfc.Tensor:
    mean: tfc.Tensor = raw_ops.CollectiveReduceV2(
        input=value, group_size=REPLICAS, group_key=1, instance_key=1, ordering_token=[], merge_op="Add", final_op="Div"
    )
    return mean


def main() -> None:
    device = tfc.ParallelDevice([f"CPU:{index}" for index in range(REPLICAS)])
    single = Network(combine=lambda value: value)
    with device:
        replicated = Network(combine=mean_of_replicas)

    rng = np.random.default_rng(1)
    for step in range(STEPS):
        x = rng.normal(size=(BATCH, 3)).astype(np.float32)
        y = np.sin(x[:, :1]) + x[:, 1:2] - x[:, 2:] / 2
        loss = single.step(x, y)
        with device:
            losses = replicated.step(device.pack(np.split(x, REPLICAS)), device.pack(np.split(y, REPLICAS)))
        if step in (0, STEPS - 1):
            print(f"step {step}: loss {loss:.4f} on one device, {device.unpack(losses)[0]:.4f} on {REPLICAS} replicas")

    difference = max(
        np.abs(own.numpy() - weight.numpy()).max()
        for replica in device.unpack(replicated.weights)
        for own, weight in zip(replica, single.weights, strict=True)
    )
    print(f"the weights differ by at most {difference:.1e}")


if __name__ == "__main__":
    main()
