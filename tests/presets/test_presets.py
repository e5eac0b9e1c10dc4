import pytest

import covstab
from covstab import presets
from covstab.spec.spec import load_spec


@pytest.mark.parametrize("name", presets.names())
def test_a_preset_describes_itself_and_runs(name):
    spec = load_spec(name)
    assert spec.description
    assert presets.description(name) == spec.title
    assert len(spec.title) <= 80
    result = covstab.run(load_spec(name, sample_sizes=[min(spec.sample_sizes)]), replications=2)
    assert result.risk["mean"].notna().any() or result.stability["distance"].gt(0).any()
    # Only minimax has an estimator that is meant to fail.
    assert set(result.failures["estimator"]) == ({"sample"} if name == "minimax" else set())
    assert result.summary().startswith(spec.title)


def test_the_gene_network_takes_the_users_matrix_as_its_comment_says(tmp_path):
    lines = presets.text("gene-network").splitlines()
    comment = next(number for number, line in enumerate(lines) if "precision.csv" in line)
    lines[comment : comment + 2] = [lines[comment].replace("#   ", "")]
    (tmp_path / "spec.yaml").write_text("\n".join(lines), encoding="utf-8")
    (tmp_path / "precision.csv").write_text(",a,b,c\na,2,-1,0\nb,-1,2,-1\nc,0,-1,2\n")
    risk = covstab.run(load_spec(tmp_path / "spec.yaml", sample_sizes=[1000]), replications=2).risk
    assert set(risk["dim"]) == {3}
    assert risk["mean"].min() >= 7 / 9
