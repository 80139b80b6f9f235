"""Writes every file that is made from the parts table: `python -m twinscope.hardware.generate`.

The SVG and PDF are plotted by KiCad 9's `kicad-cli`. Everything else needs only Python.
"""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

from .netlist import spice_netlist
from .parts import PARTS
from .parts_list import parts_list_csv, specification
from .schematic import draw_schematic
from .sheet import PROJECT
from .symbols import LIBRARY, library_file

FOLDER = Path(__file__).parent
SCHEMATIC = f"kicad/{PROJECT}.kicad_sch"
PLOTTED_FROM = "kicad/plotted_from.sha256"
"""Holds the fingerprint of the schematic that the SVG and PDF show."""


def generated_files() -> dict[str, str]:
    """Return the text of each file, by its path within hardware/."""
    sheet = draw_schematic()
    footprints = sorted({specification(part).footprint.partition(":")[0] for part in PARTS})
    return {
        f"{PROJECT}.cir": spice_netlist(),
        "parts_list.csv": parts_list_csv(),
        SCHEMATIC: sheet.file(),
        f"kicad/{PROJECT}.kicad_pro": json.dumps({"meta": {"version": 3}}) + "\n",
        f"kicad/{LIBRARY}.kicad_sym": library_file(sheet.symbols.values()),
        "kicad/sym-lib-table": _library_table(
            "sym", {LIBRARY: f"${{KIPRJMOD}}/{LIBRARY}.kicad_sym"}
        ),
        "kicad/fp-lib-table": _library_table(
            "fp", {name: f"${{KICAD9_FOOTPRINT_DIR}}/{name}.pretty" for name in footprints}
        ),
    }


def fingerprint(schematic: str) -> str:
    return hashlib.sha256(schematic.encode()).hexdigest() + "\n"


def generate(folder: Path = FOLDER) -> bool:
    """Write the files into `folder`, and say whether KiCad was there to plot the drawings."""
    files = generated_files()
    for name, text in files.items():
        _write(folder / name, text)
    kicad = shutil.which("kicad-cli")
    if kicad is None:
        return False
    for kind, output in (("svg", folder), ("pdf", folder / f"{PROJECT}.pdf")):
        command = [kicad, "sch", "export", kind, "--output", str(output), str(folder / SCHEMATIC)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (folder / SCHEMATIC).with_suffix(".kicad_prl").unlink(missing_ok=True)
    _write(folder / PLOTTED_FROM, fingerprint(files[SCHEMATIC]))
    return True


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def _library_table(kind: str, locations: dict[str, str]) -> str:
    rows = "".join(
        f'  (lib (name "{name}") (type "KiCad") (uri "{uri}") (options "") (descr ""))\n'
        for name, uri in locations.items()
    )
    return f"({kind}_lib_table\n  (version 7)\n{rows})\n"


if __name__ == "__main__" and not generate():
    sys.exit(
        "Wrote all but the SVG and PDF. Install KiCad 9, with kicad-cli on the PATH, for those."
    )
