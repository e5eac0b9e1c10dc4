"""One small table, saved in the ways that people and programs save it."""

import numpy as np
import pytest

from covstab import DataError, read_table
from covstab.data import ReadOptions, describe

HEAD, BODY = "a,b,c\n", "1.5,-2,30\n2.25,4,10\n0.5,1,25\n"
CLEAN = HEAD + BODY
VALUES = [[1.5, -2, 30], [2.25, 4, 10], [0.5, 1, 25]]
LABELLED = "x,1.5,-2,30\ny,2.25,4,10\nz,0.5,1,25\n"

SAME = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "aligned": "   a    b   c\n 1.5   -2  30\n2.25    4  10\n 0.5    1  25\n",
    "padded": CLEAN.replace(",", " , "),
    "quoted after a space": '"a", "b", "c"\n"1.5", "-2", "30"\n2.25, 4, 10\n0.5, 1, 25\n',
    "separator at each end": CLEAN.replace("\n", ",\n"),
    "separator after the data only": HEAD + BODY.replace("\n", ",\n"),
    "separator after the header only": "a,b,c,\n" + BODY,
    "margin": ",,,\n,a,b,c\n,1.5,-2,30\n,2.25,4,10\n,0.5,1,25\n,Source: us,,\n",
    "empty rows": "\n" + HEAD + "\n1.5,-2,30\n,,\n2.25,4,10\n  \n0.5,1,25\n,,\n\n",
    "title": "Results, final, for review, 2024\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "title of the full width": "Results,first,draft\n\n" + CLEAN,
    "metadata": "Source,Lab\nRows,3\nVersion,2\n" + CLEAN,
    "padded metadata": "Source,Lab,\nRows,3,\n,,\n" + CLEAN,
    "comments": "# seed, 1, 2\n# made by hand\n" + CLEAN + "# end\n",
    "comment between rows": HEAD + "1.5,-2,30\n# second batch\n2.25,4,10\n0.5,1,25\n",
    "excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "code fence": "```csv\n" + CLEAN + "```\n",
    "groups above": "size,,weight\n" + CLEAN,
    "units below": HEAD + "cm,cm,kg\n" + BODY,
    "footer": CLEAN + "\nCopyright 2024, the authors\n\nRows,3\n",
    "labelled total": "name,a,b,c\n" + LABELLED + "Total,4.25,3,65\n",
    "mean and sd": "name,a,b,c\n" + LABELLED + "\nMean,1.4,1,21.7\nSD,0.9,3,10.4\n",
    "joined files": HEAD + "1.5,-2,30\n" + HEAD + "2.25,4,10\n0.5,1,25\n",
    "numpy.savetxt": "# a b c\n" + BODY.replace(",", " "),
    "numpy.savetxt with commas": "# a,b,c\n" + BODY,
    "pandas index": ",a,b,c\n0,1.5,-2,30\n1,2.25,4,10\n2,0.5,1,25\n",
    "r write.csv": '"","a","b","c"\n"1",1.5,-2,30\n"2",2.25,4,10\n"3",0.5,1,25\n',
    "r write.table": '"a" "b" "c"\n"1" 1.5 -2 30\n"2" 2.25 4 10\n"3" 0.5 1 25\n',
    "r write.table with tabs": (HEAD + LABELLED).replace(",", "\t"),
    "identifiers": "subject,a,b,c,site_id\n7,1.5,-2,30,1\n8,2.25,4,10,1\n19,0.5,1,25,2\n",
    "text columns": 'a,note,b,c\n1.5,"one, two",-2,30\n2.25,"line\nbreak",4,10\n0.5,,1,25\n',
    "geo series matrix": '!Series_title\t"T"\n!Sample_count\t"1"\t"1"\t"1"\n!series_matrix_table_begin\n'
    + ("ID_REF," + HEAD + LABELLED).replace(",", "\t")
    + "!series_matrix_table_end\n",
    "gct": "#1.2\n3\t3\n" + ("Name," + HEAD + LABELLED).replace(",", "\t"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_the_same_table_is_found(save, text):
    frame = read_table(save(text))
    assert list(frame.columns) == ["a", "b", "c"]
    np.testing.assert_array_equal(frame, VALUES)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (BODY, ["v1", "v2", "v3"]),
        ("# no names here at all\n" + BODY.replace(",", " "), ["v1", "v2", "v3"]),
        (LABELLED, ["v2", "v3", "v4"]),
        (",0,1,2\n" + LABELLED, ["0", "1", "2"]),
        ("item,2001,2002,2003\n" + LABELLED, ["2001", "2002", "2003"]),
        ("AAPL,7203,NA\n" + BODY, ["AAPL", "7203", "NA"]),
        ("=1+1,<script>,-2+3\n" + BODY, ["=1+1", "<script>", "-2+3"]),
        ('"net\nweight","5"" disk","a, b"\n' + BODY, ["net weight", '5" disk', "a, b"]),
        ("a,b,a\n" + BODY, ["a", "b", "a (2)"]),
        ("left,,right\nx,y,x\n" + BODY, ["left x", "left y", "right x"]),
        ("PAR1,b,c\n" + BODY, ["PAR1", "b", "c"]),
    ],
)
def test_names(save, text, names):
    frame = read_table(save(text))
    assert list(frame.columns) == names
    np.testing.assert_array_equal(frame, VALUES)


def test_numbered_tickers_above_dates(save):
    frame = read_table(save("Date,7203,0005\n2024-01-02,10,20\n2024-01-03,11,21\n"))
    assert list(frame.columns) == ["7203", "0005"]


def test_the_three_header_lines_of_yfinance(save):
    text = "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n2024-01-02,1,2,3,4\n2024-01-03,5,6,7,8\n"
    frame = read_table(save(text))
    assert list(frame.columns) == ["Close A", "Close B", "Open A", "Open B"]
    assert list(frame.index.day) == [2, 3]


def test_a_first_line_of_whole_numbers_is_asked_about(save):
    path = save("7157,672,1956\n0.5,1.5,2.5\n3.5,4.5,5.25\n")
    with pytest.raises(DataError, match="Set `header` to 1"):
        read_table(path)
    assert list(read_table(path, header=1).columns) == ["7157", "672", "1956"]
    assert read_table(path, header=0).shape == (3, 3)


def test_rows_that_are_mostly_gaps_are_data(save):
    frame = read_table(save("id,a,b,c\np,1,,\nq,NA,NA,NA\nr,2,3,4\ns,,,\nt,5,6,7\nMAX,8,,\n"))
    assert list(frame.index) == ["p", "q", "r", "s", "t", "MAX"]
    assert frame.count().tolist() == [4, 2, 2]


def test_stacked_tables(save):
    path = save(f"Notes.\n\nMonthly\n{CLEAN}\n\nAnnual\nd,e\n1,2.5\n3,4\n\nThe end\n")
    with pytest.raises(DataError, match=r"2 tables\. Set `table` to 1 for 'Monthly'; 2 for 'Annual'"):
        read_table(path)
    np.testing.assert_array_equal(read_table(path, table=1), VALUES)
    assert read_table(path, table=2).to_dict("list") == {"d": [1, 3], "e": [2.5, 4]}
    with pytest.raises(DataError, match="2 tables"):
        read_table(path, table=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEAD, "no numbers"),
        (CLEAN + "7,8", "Line 5 has 2 fields"),
        ("name,a,b,c\n" + LABELLED + "w,7", "Line 5 has 2 fields"),
        (HEAD + "1,5,2,3\n" + BODY, "Line 2 has 4 fields"),
        ("a,b\n" + BODY, "fields"),
        ("a,b,c,d\n" + BODY, "fields"),
        ("x\n1,5\n2,5\n3,25\n", "`separator`|`decimal`"),
        (HEAD + "about 7,8,9\n" + BODY, "line 2, column 'a', 'about 7'"),
        ("1.5,oops,2.5\n" + BODY, "line 1.*'oops'"),
        (CLEAN + "closed,closed,closed\n" + BODY, "line 5, column 'a', 'closed'"),
        ('a,b,note\n1,2,x\n3,4,"y\n5,6,z\n', "Line 3 opens a quotation mark"),
    ],
)
def test_refusals_name_the_cause(save, text, message):
    with pytest.raises(DataError, match=message):
        read_table(save(text))


def test_the_summary_says_what_was_skipped(save):
    summary = describe(save("Title\n\n" + CLEAN.replace(",", ";") + "Source: us\n"), ReadOptions())
    assert summary.understood == {
        "encoding": "utf-8",
        "separator": "semicolon",
        "header": "line 3",
        "skipped": "lines 1, 7",
    }
