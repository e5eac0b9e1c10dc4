"""The tables on graphs."""

from covstab.results.schemas.columns import CELL, KEY, schema

SCHEMAS = {
    "network": schema(
        f"{CELL} source target partial_correlation:float low:float high:float p_value:float q_value:float"
        " trusted:bool given:int effective_rows:float true_partial_correlation:float true_edge:bool"
    ),
    "survival": schema(
        f"{CELL} contamination level:float source target partial_correlation:float"
        " contaminated_partial_correlation:float survival:float survives:bool draws:int"
    ),
    "strengths": schema(
        f"{CELL} variable strength:float low:float high:float trusted_edges:int true_strength:float"
    ),
    "strength_stability": schema(
        f"{CELL} dropped:float rows:int correlation:float low:float stable:bool draws:int"
    ),
    "graphs": schema(
        f"{KEY} lam:float edges:int mean_edges:float overlap:float instability:float ebic:float"
        " log_likelihood:float"
    ),
    "selection": schema(f"{CELL} path method estimator lam:float edges:int grid_end"),
    "edges": schema(
        f"{KEY} source target partial_correlation:float frequency:float contaminated_frequency:float"
        " p_value:float trusted:bool true_edge:bool"
    ),
}
