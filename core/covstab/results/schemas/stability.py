"""The tables on how far contamination moves each estimator."""

from covstab.results.schemas.columns import CELL, KEY, schema

SCHEMAS = {
    "stability": schema(
        f"{KEY} statistic distance:float se:float lower:float lower_se:float input_distance:float"
        " input_se:float input_lower:float slope:float bound:float replications:int failed:int"
        " limit_distance:float limit_se:float limit_bound:float limit_bias:float"
        " slope_lower:float slope_lower_se:float slope_upper:float slope_upper_se:float slope_bound:float"
        " sensitivity:float kink:bool"
    ),
    "worst_points": schema(f"{KEY} variable offset:float sds:float share:float"),
    "worst_case": schema(
        f"{KEY} statistic replaced:int radius:float move:float se:float relative_move:float"
        " random_move:float random_se:float replications:int"
    ),
    "influence": schema(f"{CELL} estimator row move:float column masked_by:int"),
}
