import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from twinscope.charts.chart import Chart, Guide, Key, Series, channel_color, matrix_chart
from twinscope.charts.svg import svg_of


def drawn(chart, tag):
    return ElementTree.fromstring(svg_of(chart)).findall(f".//{{*}}{tag}")


def label_places(chart, coordinate):
    return {text.text: int(text.get(coordinate)) for text in drawn(chart, "text")}


def test_a_line_passes_the_ticks_of_its_values_and_breaks_at_nan():
    x, y = np.array([10, 20, 30, 40, 50]), np.array([1, 100, np.nan, 1000, 10])
    chart = Chart("", "", "", (Series("", x, y, 0),), log_y=True)
    (line,) = (path for path in drawn(chart, "path") if path.get("stroke") == channel_color(0))
    moves = re.findall(r"([ml])(\S+) (-?\d+)", line.get("d").replace("l", " l").replace("m", " m"))
    across, down = label_places(chart, "x"), label_places(chart, "y")
    expected = [("10", "10⁰"), ("20", "10²"), ("40", "10³"), ("50", "10¹")]
    assert [move[0] for move in moves] == ["m", "l", "m", "l"]
    points = np.array([move[1:] for move in moves], int).cumsum(axis=0)
    assert points.tolist() == [[across[x], down[y]] for x, y in expected]
    assert down["10³"] < down["10⁰"]


def test_a_dense_cloud_has_its_ink_at_the_ticks_of_its_values():
    x, y = np.tile([[10.0, 50.0], [1.0, 5.0]], 1000)
    chart = Chart("", "", "", (Series("", x, y, style="cloud"),))
    (image,) = drawn(chart, "image")
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(image.get("href").split(",")[1]))))
    rows, columns = np.nonzero(pixels)
    scale = int(image.get("width")) / pixels.shape[1]
    across, down = label_places(chart, "x"), label_places(chart, "y")
    assert scale * columns[[0, -1]] == pytest.approx([across["50"], across["10"]], abs=3)
    assert scale * rows[[0, -1]] == pytest.approx([down["5"], down["1"]], abs=3)


def test_a_matrix_has_its_signs_in_place_and_names_stay_text():
    keys = (Key("no", "#ffffff"), Key("yes", "#000000", "Y"), Key("never", "#888888", "N"))
    chart = matrix_chart("", "", "", ["<b>&\x01", "x2"], np.array([[-1, 1], [0, -1]]), keys)
    texts = [(text.text, text.get("x"), text.get("y")) for text in drawn(chart, "text")]
    (_, x, y), column, row = (
        [text for text in texts if text[0] == name][at]
        for name, at in (("Y", 0), ("x2", 0), ("<b>& ", 1))
    )
    assert (int(x), int(y)) == pytest.approx((int(column[1]), int(row[2])), abs=1)
    assert {"no", "Y: yes", "N: never"} & {text[0] for text in texts} == {"no", "Y: yes"}


@given(
    st.lists(st.tuples(st.floats(width=32), st.floats(width=32)), min_size=1, max_size=4),
    st.sampled_from(["line", "marked", "steps", "cloud"]),
    st.booleans(),
)
def test_any_numbers_give_a_picture(points, style, log):
    x, y = np.array(points).T
    series = Series("a", x, y, style=style, interval=(y, y))
    chart = Chart("", "", "", (series,), (Guide("b", "x", x[0]),), log_x=log, log_y=log)
    assert not re.search("nan|inf", " ".join(path.get("d") for path in drawn(chart, "path")))
