"""The tables on how far contamination moves each estimator."""

from covstab.results.schemas.columns import KEY, schema

SCHEMAS = {
    "stability": schema(
        f"{KEY} statistic distance:float se:float lower:float lower_se:float input_distance:float"
        " input_se:float input_lower:float slope:float bound:float replications:int failed:int"
        " limit_distance:float limit_se:float limit_bound:float limit_bias:float"
    ),
}
