"""The tables on how accurate each estimator is, and on which one to use."""

from covstab.results.schemas.columns import CELL, KEY, schema

_TERMS = "target:float short:bool max_weight:float periods_per_year:float"

SCHEMAS = {
    "risk": schema(
        f"{KEY} loss mean:float se:float replications:int failed:int gamma:float bound:float"
        " median:float heavy_tail:bool"
    ),
    "ranking": schema(
        f"{KEY} loss rank:int mean:float gap:float gap_se:float failed:int median_gap:float heavy_tail:bool"
    ),
    "failures": schema(f"{KEY} measure reason failed:int first_replicate:int"),
    "recommendation": schema(
        f"{CELL} estimator loss sureness candidates:int tied:int as_good:int runner_up margin:float"
        f" margin_se:float rows:int first_row last_row lam:float failure {_TERMS} predicted_volatility:float"
        " risk_ratio:float corrected_volatility:float corrected_low:float corrected_high:float"
    ),
    "candidates": schema(
        f"{CELL} estimator loss recommended:bool rank:int as_good:bool mean:float se:float gap:float"
        " gap_se:float failed:int worst_contamination worst_level:float worst_mean:float worst_se:float"
        " worst_gap:float worst_gap_se:float worst_failed:int"
    ),
    "recommended_fit": schema(f"{CELL} variable weight:float covariance:floats precision:floats"),
    "portfolios": schema(
        f"{KEY} loss {_TERMS} volatility:float low:float high:float median:float risk_ratio:float"
        " turnover:float"
    ),
    "periods": schema(
        f"{CELL} estimator loss replicate:int first_row last_row volatility:float predicted_volatility:float"
        " turnover:float"
    ),
}
