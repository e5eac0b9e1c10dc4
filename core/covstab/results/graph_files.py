"""The trusted network as a graph: for networkx, and in the files that Cytoscape, Gephi and igraph open."""

import json
import re
from functools import partial
from typing import IO, TYPE_CHECKING

from covstab.errors import InputError
from covstab.results.archive import Archive
from covstab.results.files import Writers
from covstab.results.schemas.columns import CELL_COLUMNS

if TYPE_CHECKING:
    import networkx

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_networkx(archive: Archive, model: str | None = None, n: int | None = None) -> "networkx.Graph":
    """Every variable with its row of `strengths`, and every trusted edge with its row of `network`.

    A study with several networks gives its last, or the last with this `model` label and `n`.
    """
    import networkx

    variables, pairs = archive.table("strengths"), archive.table("network")
    for column, wanted in ("model", model), ("n", n):
        if wanted is not None:
            variables = variables[variables[column] == wanted]
    if variables.empty:
        raise InputError(f"this result has no network with model={model!r} and n={n}; see its table network")
    cell = variables[CELL_COLUMNS].iloc[-1]
    variables, edges = (
        rows[(rows[CELL_COLUMNS] == cell).all(axis=1)].drop(columns=CELL_COLUMNS).dropna(axis=1, how="all")
        for rows in (variables, pairs[pairs["trusted"]])
    )
    graph = networkx.Graph(name=cell["model"])
    for row in variables.to_dict("records"):
        graph.add_node(row.pop("variable"), **row)
    for row in edges.to_dict("records"):
        # Layouts and centralities read `weight`, and need it to be positive.
        graph.add_edge(row.pop("source"), row.pop("target"), weight=abs(row["partial_correlation"]), **row)
    return graph


def _write_graphml(archive: Archive, file: IO[bytes]) -> None:
    """XML cannot hold control characters even as references, so those are spelled out."""
    import networkx

    graph = networkx.relabel_nodes(to_networkx(archive), _spelled_out)
    graph.name = _spelled_out(graph.name)
    networkx.write_graphml_xml(graph, file)


def _spelled_out(name: str) -> str:
    return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", name)


def _write_cytoscape(archive: Archive, file: IO[bytes]) -> None:
    import networkx

    file.write(json.dumps(networkx.cytoscape_data(to_networkx(archive))).encode())


_WRITERS = {"network.graphml": _write_graphml, "network.cyjs": _write_cytoscape}
GRAPH_FILES = tuple(_WRITERS)


def graph_files(archive: Archive) -> Writers:
    if "network" not in archive.tables:
        return {}
    return {name: partial(write, archive) for name, write in _WRITERS.items()}
