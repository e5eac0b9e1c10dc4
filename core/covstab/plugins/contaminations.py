"""A user's way to spoil the rows."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import Field

from covstab.component import NonNegative, Several
from covstab.errors import InputError
from covstab.models.contaminations.base import Contamination, Coupling, Levels
from covstab.models.inputs import Tables
from covstab.models.populations import Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from covstab.plugins.base import Plugin
from covstab.plugins.calling import Call, checked_array, own_generators


class PluginContamination(Plugin, Contamination):
    """Your own contamination, from the entry point group `covstab.contaminations`."""

    levels: Several[NonNegative] = Field([0.05], description="Each is passed to the function as `level`.")

    group = "covstab.contaminations"

    def check_code(self) -> None:
        self._call().require("rows")
        if not self._call().takes("level") and len(set(self.levels) - {0}) > 1:
            raise InputError(f"{self.label} takes no level, so it cannot have several")

    def variants(self) -> Iterator[Self]:
        """A function that takes no level is either applied or not."""
        yield self if self._call().takes("level") else self.model_copy(update={"levels": [1.0]})

    def couple(self, population: Population, tables: Tables) -> Coupling:
        call, what = self._call(), f"the sample of {self.label}"

        def spoil(clean: Sample, streams: Streams) -> Levels:
            def at_level(level: float) -> Sample:
                spoiled = np.empty(clean.shape)
                for at, rng in enumerate(own_generators(iter(streams))):
                    rows = call(rows=clean.rows[at].copy(), level=level, rng=rng)
                    spoiled[at] = checked_array(rows, clean.shape[1:], what)
                return Sample(spoiled)

            return at_level

        return Coupling(None, spoil, independent_rows=False)

    def _call(self) -> Call:
        return Call(self.target, self.label, self.params, ["rows", "level", "rng"])
