import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from singlepixel import InputError
from singlepixel.files import TextFormat, read_array

TABLE = [[1.5, -2.25], [30.0, 0.04], [5.125, 6.0]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(text, encoding="utf-8", **options):
        path.write_bytes(text.encode(encoding))
        return read_array(path, text=TextFormat(**options)).tolist()

    return read


@given(
    seed=st.integers(0, 999),
    marks=st.sampled_from([",.", ";.", "\t.", " .", "|.", ";,", "\t,", " ,"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from([[], ["Messung für Probe 3, 20 °C", ""], ["# gain 10"]]),
    form=st.sampled_from(["{:.5f}", "{:.6e}"]),
)
def test_any_dialect_gives_the_same_numbers(read, seed, marks, newline, encoding, title, form):
    values = np.random.default_rng(seed).normal(size=(9, 3)).round(5)
    rows = [marks[0].join(form.format(v).replace(".", marks[1]) for v in row) for row in values]
    assert read(newline.join([*title, marks[0].join("abc"), *rows]), encoding) == values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "   1.5e0  -2.25\n  30       .04\n  5.125    6\n",
        '"1,5","-2,25"\n"30","0,04"\n"5,125","6"\n',
        "sep=;\na;b\n1,5;−2,25;\n;;\n30;0,04;\n5,125;6;\n",
        "1.5, -2.25\n\n30, 0.04\n5.125, 6\n% end\n",
        "Exposure,10\nat,a,b\n12:00:01,1.5,-2.25\n12:00:02,30,0.04\n12:00:03,5.125,6",
    ],
)
def test_untidy_tables(read, text):
    assert read(text) == TABLE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1+2i,3-4i\n-1.5j,2\n", [[1 + 2j, 3 - 4j], [-1.5j, 2]]),
        ("1,5 + 2,5i\n3 - 4,5i\n", [[1.5 + 2.5j], [3 - 4.5j]]),
        (" (1e0+2e0j)  (3e0+-4e0j)\n", [[1 + 2j, 3 - 4j]]),
        ("0,5\n0,04\n1,25\n", [[0.5], [0.04], [1.25]]),
        ("1.234,5;2\n7,25;1.000\n", [[1234.5, 2], [7.25, 1000]]),
        ("plus,minus\n12,34\n56,78\n", [[12, 34], [56, 78]]),
        ("frame 1,523\nframe 2,498\nframe 3,511\n", [[523], [498], [511]]),
        ("1,2,3,4\n", [[1, 2, 3, 4]]),
    ],
)
def test_spellings_of_numbers(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.5,2\n3,\n4,5\n6,7\n", "line 2"),
        ("1.5,\n3,1\n4,5\n6,7\n", "line 1"),
        ("ERR\n2\n3\n4\n", "line 1.*'ERR'"),
        ("1\n2\nbroken\n4\n5\n", "line 3.*'broken'"),
        ("1\n#DIV/0!\n4\n5\n", "line 2"),
        ("1\nNaN\n3\n", "line 2"),
        ("1\t2\toops\t4\n", "cell 3"),
        ("0;1.5 mV\n1;2.5 V\n2;3.5 V\n", "'1.5 mV'"),
        ("1;2\n3;4;5\n6;7\n", "line 2"),
        ("12,34\n56,78\n", "--decimal"),
        ("1,234\t987\n2,500\t654\n", "--decimal"),
        ("only words\n", "found none"),
        ("1.5\n(2.5)\n3.5\n", "line 2"),
        ("about 1.5;1\n2.5;2\n3.5;3\n4.5;4\n", "line 1"),
    ],
)
def test_doubtful_tables_are_refused_by_name(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_doubts(read):
    assert read("12,34\n56,78\n", decimal="comma") == [[12.34], [56.78]]
    assert read("12,34\n56,78\n", decimal="point") == [[12, 34], [56, 78]]
    assert read("1,234\t987\n", decimal="point") == [[1234, 987]]
    assert read("2\n1.5 2\n3 4\n", skip_rows=1) == [[1.5, 2], [3, 4]]
