"""The tables on how accurate each estimator is."""

from covstab.results.schemas.columns import KEY, schema

SCHEMAS = {
    "risk": schema(f"{KEY} loss mean:float se:float replications:int failed:int gamma:float bound:float"),
    "ranking": schema(f"{KEY} loss rank:int mean:float gap:float gap_se:float failed:int"),
    "failures": schema(f"{KEY} measure reason failed:int first_replicate:int"),
}
