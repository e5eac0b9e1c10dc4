"""What the report of one result holds, and in which order. Each part is made once, when it is asked for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from covstab.lazy import lazy
from covstab.report.figures.catalogue import catalogue_of
from covstab.report.figures.chart import Chart, Network
from covstab.report.names import whole
from covstab.report.standings import Standings
from covstab.report.text import accuracy, appendix, influence, network, portfolio, stability
from covstab.report.text.answer import Answer, answer_of
from covstab.report.text.parts import Excerpt, Section
from covstab.report.view import View
from covstab.results.archive import Archive
from covstab.text import plain

if TYPE_CHECKING:
    from covstab.report.figures.canvas import Picture, Tile


class Illustration(NamedTuple):
    title: str
    caption: str
    svg: str
    tiles: list["Tile"]
    width: float
    """In inches."""


class Contents:
    def __init__(self, archive: Archive) -> None:
        self.view = View(archive)
        self.title = plain(archive.spec["title"] or "A covstab study", 200)
        self._catalogue = catalogue_of(self.view)
        self.figure_names = list(self._catalogue)
        self.first_figure = next((name for name in ("risk", "movement") if name in self._catalogue), None)
        self._planned: dict[str, Chart | Network] = {}
        self._illustrations: dict[str, Illustration] = {}

    @lazy
    def standings(self) -> Standings | None:
        return Standings(self.view) if self.view.has("risk") else None

    @lazy
    def answer(self) -> Answer:
        return answer_of(self.view, self.standings)

    @property
    def label_note(self) -> str:
        """How to find the recommended estimator in the tables."""
        if self.view.recommendation is None or self.standings is None or not self.standings.can_compare:
            return ""
        return f"The tables call the recommended estimator {whole(self.view.recommendation.estimator)}."

    def main_excerpt(self, most: int) -> Excerpt | None:
        """The numbers of the first figure."""
        if self.standings is not None:
            return accuracy.main_excerpt(self.view, self.standings, most)
        return stability.main_excerpt(self.view, most)

    @lazy
    def subject(self) -> list[Section]:
        """What the reader came for, without the sentences that the answer has."""
        if self.view.holds_portfolios:
            found = [*portfolio.sections(self.view), *influence.sections(self.view)]
        else:
            swept = self._swept_figure()
            found = [self._about_figure(swept)] if swept else []
            found += network.sections(self.view)
        said = {remark.text for remark in self.answer.remarks}
        return [
            replace(each, sentences=[text for text in each.sentences if text not in said]) for each in found
        ]

    @lazy
    def folded(self) -> list[Section]:
        shown = {section.title for section in self.subject}
        found = [section for section in self._other_sections() if section.title not in shown]
        drawn = {self.first_figure, *(section.figure for section in [*self.subject, *found])}
        found += [self._about_figure(name) for name in self.figure_names if name not in drawn]
        return [*found, *appendix.sections(self.view)]

    def figure(self, name: str) -> tuple[Chart | Network, "Picture"]:
        """What it shows, and a new drawing of that."""
        from covstab.report.figures.canvas import styled

        planned = self._plan(name)
        with styled():
            if isinstance(planned, Network):
                from covstab.report.figures.draw_network import draw_network

                return planned, draw_network(name, planned)
            from covstab.report.figures.draw_chart import draw_chart

            return planned, draw_chart(name, planned)

    def illustration(self, name: str) -> Illustration:
        if name not in self._illustrations:
            planned, figure = self.figure(name)
            drawing = figure._repr_svg_(), figure.tiles, figure.get_figwidth()
            self._illustrations[name] = Illustration(planned.title, planned.caption, *drawing)
        return self._illustrations[name]

    def _plan(self, name: str) -> Chart | Network:
        if name not in self._planned:
            self._planned[name] = self._catalogue[name]()
        return self._planned[name]

    def _other_sections(self) -> Iterator[Section]:
        if self.standings is not None:
            yield accuracy.section(self.view, self.standings)
        yield from influence.sections(self.view)
        yield from network.sections(self.view)

    def _swept_figure(self) -> str | None:
        """The figure that a study is about: the worst case, a curve of distances, or its longest sweep."""
        view = self.view
        if "slopes" in self._catalogue:
            return "slopes"
        if "distance" in self._catalogue and view.most_levels > 2:
            return "distance"
        lengths = {
            "risk-level": view.most_levels,
            "distance": view.most_levels,
            "risk-n": view.cells["n"].nunique(),
            "risk-dim": view.cells.groupby(["model", "n"]).size().max(),
            "risk-lam": max(map(len, view.paths), default=0),
        }
        swept = [name for name, length in lengths.items() if name in self._catalogue and length > 1]
        return max(swept, key=lengths.__getitem__, default=None)

    def _about_figure(self, name: str) -> Section:
        view = self.view
        sentences = {
            "risk-n": lambda: accuracy.rates(view, "n"),
            "risk-dim": lambda: accuracy.rates(view, "dim"),
            "distance": lambda: stability.comparisons(view),
            "slopes": lambda: stability.sharpness(view),
        }
        about = list(sentences[name]()) if name in sentences else []
        return Section(self._plan(name).title, about, figure=name)
