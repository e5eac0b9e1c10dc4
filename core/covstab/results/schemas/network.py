"""The tables on graphs."""

from covstab.results.schemas.columns import CELL, KEY, schema

SCHEMAS = {
    "graphs": schema(
        f"{KEY} lam:float edges:int mean_edges:float overlap:float instability:float ebic:float"
        " log_likelihood:float"
    ),
    "selection": schema(f"{CELL} path method estimator lam:float edges:int grid_end"),
    "edges": schema(
        f"{KEY} source target partial_correlation:float frequency:float contaminated_frequency:float"
        " p_value:float trusted:bool"
    ),
}
