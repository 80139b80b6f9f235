"""What to buy: each kind of part's rating, tolerance and footprint, and the list as CSV."""

import csv
import io
from dataclasses import dataclass

from .parts import PARTS, Kind, Part


@dataclass(frozen=True, slots=True)
class Specification:
    description: str
    footprint: str
    """The name of a footprint in KiCad's standard libraries."""
    tolerance: float | None = None


_DISC = "Capacitor_THT:C_Disc_D5.0mm_W2.5mm_P5.00mm"
_QUAD_OPAMP = Specification("Quad JFET op-amp, DIP-14", "Package_DIP:DIP-14_W7.62mm_Socket")
_SPECIFICATIONS: dict[Kind, Specification] = {
    "resistor": Specification(
        "Resistor, metal film, 0.25 W",
        "Resistor_THT:R_Axial_DIN0207_L6.3mm_D2.5mm_P10.16mm_Horizontal",
        0.01,
    ),
    "capacitor": Specification("Capacitor, C0G (NP0), 50 V", _DISC, 0.01),
    "compensation": Specification("Capacitor, C0G (NP0), 50 V", _DISC, 0.05),
    "bypass": Specification("Capacitor, X7R, 50 V", _DISC, 0.1),
    "reservoir": Specification(
        "Capacitor, electrolytic, 35 V", "Capacitor_THT:CP_Radial_D5.0mm_P2.00mm", 0.2
    ),
    "diode": Specification("Switching diode", "Diode_THT:D_DO-35_SOD27_P7.62mm_Horizontal"),
    "opamp": _QUAD_OPAMP,
    "opamp_power": _QUAD_OPAMP,
    "selector": Specification(
        "Rotary switch, 1 pole, 12 positions, break before make, wired to a 13-pin header",
        "Connector_PinHeader_2.54mm:PinHeader_1x13_P2.54mm_Vertical",
    ),
    "bnc": Specification(
        "BNC socket, board mounting", "Connector_Coaxial:BNC_Amphenol_031-5539_Vertical"
    ),
}


def specification(part: Part) -> Specification:
    if part.kind != "terminal":
        return _SPECIFICATIONS[part.kind]
    ways = len(part.nets)
    return Specification(
        f"Screw terminal, {ways} ways, 5.08 mm",
        "TerminalBlock_Phoenix:"
        f"TerminalBlock_Phoenix_MKDS-1,5-{ways}-5.08_1x0{ways}_P5.08mm_Horizontal",
    )


def parts_list_csv() -> str:
    """Return one row for each thing to order."""
    orders: dict[tuple[str, Specification], list[Part]] = {}
    for part in sorted(PARTS, key=lambda part: part.name):
        orders.setdefault((part.value, specification(part)), []).append(part)
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(
        ("References", "Quantity", "Value", "Tolerance", "Description", "Used for", "Footprint")
    )
    for (value, wanted), parts in orders.items():
        references = dict.fromkeys(part.reference for part in parts)
        uses = dict.fromkeys(part.purpose for part in parts if part.kind != "opamp_power")
        tolerance = "" if wanted.tolerance is None else f"{wanted.tolerance:.0%}"
        described = (wanted.description, "; ".join(uses), wanted.footprint)
        table.writerow((" ".join(references), len(references), value, tolerance, *described))
    return text.getvalue()
