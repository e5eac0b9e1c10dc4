import subprocess
import sys
from datetime import date

import pytest
from pydantic import ValidationError

from covstab.data import ReadOptions


def test_options_import_no_arrays():
    code = "import sys, covstab.data.options; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_what_yaml_makes_of_dates_and_numbers_survives_json():
    options = ReadOptions(start=date(2010, 1, 4), end=2020, columns=[7203], missing=[-99.99], sheet=2)
    assert (options.start, options.end, options.columns) == ("2010-01-04", "2020", ("7203",))
    assert ReadOptions.model_validate_json(options.model_dump_json()) == options


@pytest.mark.parametrize(
    "options",
    [
        {"start": "04/01/2010"},
        {"encoding": "klingon"},
        {"table": 0},
        {"values": "prices", "transform": "log1p"},
    ],
)
def test_bad_options(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)
