import math
from pathlib import Path

import pytest

from twinscope.hardware.board import Board
from twinscope.hardware.board_file import load_board
from twinscope.hardware.parts import (
    PAPER_RESISTORS_OHM,
    STANDARD_RESISTORS_OHM,
    coupling_strength,
)

MEASURED = Board({"R106": 57_900.0, "C101": 1.02e-9, "R104": 2e6}, supply_v=12.0)


@pytest.mark.parametrize(("number", "y_into_x"), [(1, 4525), (2, 5618)])
def test_the_parts_give_the_documented_equations(number, y_into_x):
    documented = (500, y_into_x, 1e4, 1e3, 1e4, 1536, 1e4, 15, 3.006, 1e4)
    assert Board().oscillator(number) == pytest.approx(documented, rel=3e-4)


def test_the_papers_strengths_are_ours_over_a_hundred():
    strengths = [coupling_strength(ohm) / 100 for ohm in PAPER_RESISTORS_OHM]
    assert strengths == pytest.approx([5e-4, 5.5e-4, 6.25e-4, 7.14e-4, 8.33e-4], rel=0.011)
    assert STANDARD_RESISTORS_OHM[:6] == (math.inf, *PAPER_RESISTORS_OHM)
    assert coupling_strength(math.inf) == 0


def test_a_selector_setting_uses_the_resistor_fitted_there():
    board = Board({"R312": 10e3})
    assert board.coupling(20e3) == Board().coupling(10e3)
    assert board.coupling(19e3) == Board().coupling(19e3)


def test_a_board_refuses_a_part_that_it_does_not_have():
    with pytest.raises(ValueError, match="R999"):
        Board({"R999": 1.0})


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('R106 = "57k9"\nC101 = "1n02"\nR104 = "2M"\nsupply = 12\n', "utf-8"),
        ("r106 = 57k9  # measured\r\n\r\nc101=1.02 nF\r\nR104 = 2M\r\nSupply = ±12 V", "utf-8-sig"),
        ("supply = '12V'\n[one]\nR106 = 57_900\nC101 = 1.02e-9\nR104 = '2 MΩ'\n", "utf-16"),
        ('R106 = "57,9 kΩ"\nC101 = "0.00102 µF"\nR104 = "2 MΩ"\nsupply = "±12 V"\n', "utf-8"),
        ('R106 = "57k9"\nC101 = "1n02"  # ±1%\nR104 = "2M"\nsupply = "12 V"\n', "cp1252"),
        ("R106\xa0= “57k9”\rC101 = “1n02”\rR104 = “2M”\nsupply = 12\n", "utf-8"),
    ],
)
def test_board_files_as_people_write_them(tmp_path, text, encoding):
    path = tmp_path / "board.toml"
    path.write_bytes(text.encode(encoding))
    assert load_board(path) == MEASURED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "names no part"),
        (b'R1 = "221k"', "R1 is R101 and R201"),
        (b"R106 = 57.6", "Check its prefix"),
        (b"C101 = 1", "Check its prefix"),
        (b'R104 = "2m"', "R104: .*milli or mega"),
        (b'C101 = "open"', "C101: .*capacitance"),
        (b'R302 = "open"', "R302 cannot be left open"),
        (b'R106 = "57k"\nr106 = "58k"', "given twice"),
        (b"R106 57k6", "line 1"),
        (b"R106 = [1, 2]", "R106: Cannot read"),
        (b"supply = 230", "from 5 to 18 V"),
        (b"\x89HDF\r\n\x1a\n" + bytes(range(256)), "TOML|one part a line"),
        pytest.param(b"#" * 200_000, "too large", id="large"),
    ],
)
def test_a_bad_board_file_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "board.toml"
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"board.toml: .*({cause})"):
        load_board(path)


def test_a_missing_board_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"Cannot read the board file .*absent\.toml"):
        load_board(tmp_path / "absent.toml")


def test_the_example_file_loads():
    board = load_board(Path(__file__).parents[2] / "hardware" / "example_board.toml")
    assert (board.supply_v, board["C102"], board.fitted_ohm(12e3)) == (14.9, 1.02e-9, 12_100)
