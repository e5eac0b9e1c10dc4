"""A user's loss."""

from itertools import cycle

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.errors import NoSolutionError
from covstab.estimators.estimate import Estimate
from covstab.measures.losses.base import Better, Loss, Reference, Scores
from covstab.plugins.base import Plugin
from covstab.plugins.calling import REPLICATE_ERRORS, Call, checked_array, own_generators, reason_for

_OPTIONAL = "precision", "true_precision", "held_out", "rng"


class PluginLoss(Plugin, Loss):
    """Your own loss, from the entry point group `covstab.losses`."""

    higher_is_better: bool = Field(False, description="Which way the ranking goes.")

    group = "covstab.losses"

    def check_code(self) -> None:
        self._call().require("estimate", "precision")

    @property
    def better(self) -> Better:
        return "higher" if self.higher_is_better else "lower"

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        call, values = self._call(), np.zeros(len(estimate.mean))
        failures = dict(estimate.precision_failures if call.takes("precision") else estimate.failures)
        stacks = _arguments(call, estimate, reference)
        # Outside a study's replicates, one stream serves a whole stack.
        generators = cycle(own_generators(iter(reference.streams.child("loss"))))
        for at, rng in zip(range(len(values)), generators, strict=False):
            if at in failures:
                continue
            try:
                value = call(
                    REPLICATE_ERRORS, rng=rng, **{name: stack[at].copy() for name, stack in stacks.items()}
                )
                values[at] = checked_array(value, (), "the loss")
            except REPLICATE_ERRORS as error:
                failures[at] = reason_for(error)
        return values, failures

    def _call(self) -> Call:
        return Call(self.target, self.label, self.params, ["estimate", "truth"], _OPTIONAL)


def _arguments(call: Call, estimate: Estimate, reference: Reference) -> dict[str, Array]:
    """What the function takes, each with the replicate as its first axis."""
    shape, truth = estimate.covariance.shape, reference.truth.target("truth", call.takes("true_precision"))
    stacks = {"estimate": estimate.covariance, "truth": np.broadcast_to(truth.covariance, shape)}
    if call.takes("precision"):
        stacks["precision"] = estimate.precision
    if call.takes("true_precision"):
        stacks["true_precision"] = np.broadcast_to(truth.precision, shape)
    if call.takes("held_out"):
        if reference.clean.held_out is None:
            raise NoSolutionError("the loss takes held_out, but this model holds no rows out")
        stacks["held_out"] = reference.clean.held_out().rows
    return {name: stack for name, stack in stacks.items() if call.takes(name)}
