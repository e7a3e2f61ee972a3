"""A report's tables. Proven bounds and approximations never share one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from nmlzip.rendering.document import Answer, Element, Table, number, plural
from nmlzip.reporting import findings
from nmlzip.reporting.rows import Row

_HEADINGS: Final = (
    "model", "best fit", "ideal", "regret", "bound", "log C", "payload", "file bytes", "bits/byte", "holds",
)  # fmt: skip
_KEY: Final = (
    "The number after a model is its order. Best fit: the best source of its class, in hindsight. Ideal: the model's "
    "unquantised length. Regret: ideal less best fit. Bound: the model's own proven worst regret. log C: the least "
    "worst-case regret that any code can have, summed over the contexts; it bounds only NML. Payload: the real "
    "bitstream. Holds: the checks below passed."
)
_SHOWN_CANDIDATES: Final = 8
_FEW_BITS: Final = 200


def lengths(rows: Sequence[Row]) -> Table:
    # A finite class's regrets, and a tiny input's lengths, differ only in their decimals.
    length_decimals = _decimals(row.ideal_bits for row in rows)
    regret_decimals = _decimals(row.bound_bits for row in rows)
    cells = [
        [
            row.label,
            *(number(bits, length_decimals) for bits in (row.ml_bits, row.ideal_bits)),
            *(number(bits, regret_decimals) for bits in (row.regret_bits, row.bound_bits, row.minimax_bits)),
            number(row.payload_bits),
            number(row.file_bytes),
            number(row.bits_per_byte, 3),
            "yes" if row.within_bound else "NO",
        ]
        for row in rows
    ]
    shortest = rows.index(findings.by_size(rows)[0])
    return Table("Code lengths, in bits", _HEADINGS, cells, [_KEY, *_notes(rows)], marked_rows=[shortest])


def particulars(rows: Sequence[Row]) -> Iterator[Element]:
    for guarantee, labels in _grouped((_guarantee(row), row.label) for row in rows).items():
        yield Answer(f"Checked for {', '.join(labels)}", guarantee)
    yield from _candidates(rows)
    yield from _signal_orders(rows)
    yield from _approximations(rows)


def _guarantee(row: Row) -> str:
    text = f"{row.guarantee[:1].upper()}{row.guarantee[1:]}."
    if row.bound_bits is not None and row.blocks:
        text += " The payload is within the range coder's bound of the ideal length."
    if (limit := row.details.get("certificate_bits")) is not None:
        text += f" That allows a payload of {number(limit)} bits. It took {number(row.payload_bits)}, as {row.chosen}."
    return text


def _decimals(column: Iterable[float | None]) -> int:
    return 2 if any(bits is not None and bits < _FEW_BITS for bits in column) else 0


def _grouped(pairs: Iterator[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, label in pairs:
        groups[key].append(label)
    return groups


def _notes(rows: Sequence[Row]) -> Iterator[str]:
    alphabets = ((row.alphabet, row.label) for row in rows if row.alphabet and row.alphabet != "bytes")
    for alphabet, labels in _grouped(alphabets).items():
        naming = " The bits that name it count as framing." * (alphabet == "used")
        yield f"Alphabet '{alphabet}': {', '.join(labels)}.{naming}"
    if split := _grouped((plural(row.blocks, "block"), row.label) for row in rows if row.blocks > 1):
        counts = "; ".join(f"{blocks} for {', '.join(labels)}" for blocks, labels in split.items())
        yield f"Figures add up over blocks, each of which learns afresh: {counts}."


def _candidates(rows: Sequence[Row]) -> Iterator[Table]:
    if row := findings.selecting_row(rows):
        ranking = sorted(row.details["candidates"].items(), key=lambda pair: pair[1])[:_SHOWN_CANDIDATES]
        cells = [[label, number(bits, 1), number(bits - ranking[0][1], 1)] for label, bits in ranking]
        note = "A code on the alphabet 'used' includes the bits that name it."
        yield Table(f"The best candidates of {row.model}", ("code", "bits", "behind"), cells, [note], marked_rows=[0])


def _signal_orders(rows: Sequence[Row]) -> Iterator[Table]:
    if row := findings.signal_row(rows):
        densities, references = row.details["density_bits_by_order"], row.details["reference_bits_by_order"]
        best, least = findings.ranked(densities)[0]
        cells = [
            [str(order), number(bits), number(bits - least), number(bits / row.details["samples"], 3), number(other)]
            for order, (bits, other) in enumerate(zip(densities, references, strict=True))
        ]
        note = (
            "Density: the length before samples are rounded, which MDL minimises. Reference: the Gaussian "
            "least-squares fit plus (k + 1)/2 log n. Neither is a bound."
        )
        headings = ("order", "density", "behind", "a sample", "reference")
        yield Table("Autoregression: length against order, in bits", headings, cells, [note], (), [best])


def _approximations(rows: Sequence[Row]) -> Iterator[Table]:
    if row := next((row for row in rows if "rissanen_bits" in row.details and row.minimax_bits), None):
        formulas = {"Rissanen's eq. 9": "rissanen_bits", "Szpankowski": "szpankowski_bits"}
        cells = [
            [name, number(row.details[key], 2), number(row.details[key] - row.minimax_bits, 2)]
            for name, key in formulas.items()
        ]
        title = f"Approximations, which bound nothing, to log C = {number(row.minimax_bits, 2)} bits at order 0"
        yield Table(title, ("formula", "bits", "error"), cells)
