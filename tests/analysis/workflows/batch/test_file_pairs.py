from pathlib import Path

import pytest

from twinscope.analysis.workflows.batch.file_pairs import paired


@pytest.mark.parametrize(
    ("names", "groups", "odd"),
    [
        ("F1CH1 F2CH1 F2CH2 F3CH2", "F2CH1+F2CH2", "F1CH1 F3CH2"),
        ("C1Trace1 C1Trace2 C2Trace1 C2Trace2", "C1Trace1+C2Trace1 C1Trace2+C2Trace2", ""),
        ("ch1_a ch1_b ch2_a ch2_b", "ch1_a+ch2_a ch1_b+ch2_b", ""),
        ("T0CH1 T0CH2 T0CH3", "T0CH1+T0CH2+T0CH3", ""),
        ("scope_9_1 scope_10_1 scope_10_2", "scope_10_1+scope_10_2", "scope_9_1"),
        ("1k_x 2k_x 2k_y 3k_y", "2k_x+2k_y", "1k_x 3k_y"),
        ("mon/ch1 tue/ch1 tue/ch2", "tue/ch1+tue/ch2", "mon/ch1"),
        ("run_a_1 run_a_2 march11 march12", "run_a_1+run_a_2 march11+march12", ""),
        ("one two three", "", "one two three"),
        ("F1CH1 F2CH2", "", "F1CH1 F2CH2"),
    ],
)
def test_files_are_paired_by_name(names, groups, odd):
    found, faults = paired([Path(name) for name in names.split()], named=False)
    assert ["+".join(file.as_posix() for file in group) for group in found] == groups.split()
    assert [Path(line.partition(":")[0]).as_posix() for line in faults] == odd.split()


def test_two_files_that_the_user_names_are_a_pair_unless_they_are_one_channel():
    files = [Path("F1CH1.csv"), Path("F2CH2.csv")]
    assert paired(files, named=True) == ([files], [])
    assert paired([Path("F1CH1.csv"), Path("F2CH1.csv")], named=True)[0] == []
