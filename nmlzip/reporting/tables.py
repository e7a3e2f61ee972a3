"""A report's tables. Proven bounds and approximations never share one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from nmlzip.exact.alphabets import largest_alphabet
from nmlzip.exact.estimators.model import Code
from nmlzip.rendering.document import Answer, Element, Table, number, plural
from nmlzip.reporting import findings
from nmlzip.reporting.rows import Row, Subject

_KEY: Final = (
    "The number after a model is its order. Best fit: the best source of its class, in hindsight. Ideal: the model's "
    "unquantised length. Regret: ideal less best fit. {} {} Payload: the real bitstream. "
    "Holds: the checks below passed."
)
_MEANINGS: Final = {
    "bound": "Bound: the model's proven worst regret on any input of this length.",
    "bound here": (
        "Bound here: a proven limit to the regret on this input. Above order 0 it adds up the model's worst case in "
        "each context that the input visits, so another input has another."
    ),
    "log C": "log C: the least worst-case regret that any code can have; it bounds only NML.",
    "fNML penalty": (
        "fNML penalty: log C, added up over the same contexts. At order 0 that is the least worst-case regret that "
        "any code can have. Above it, it depends on the input, and is no worst case."
    ),
}
_KEY_GIVEN: Final = (
    "The number after a model is its order. Best fit: what the input adds to the best fit of the given data, in "
    "hindsight. Ideal: the model's unquantised length. Regret: ideal less best fit. Bound: a proven limit to the "
    "regret after this given data, where one is known. log C: the least worst-case regret that any code can have after "
    "it, at order 0. Payload: the real bitstream. Holds: the checks below passed."
)
_SHOWN_CANDIDATES: Final = 8
_FEW_BITS: Final = 200


def lengths(rows: Sequence[Row], subject: Subject) -> Table:
    # A finite class's regrets, and a tiny input's lengths, differ only in their decimals.
    length_decimals = _decimals(row.ideal_bits for row in rows)
    regret_decimals = _decimals(row.bound_bits for row in rows)
    cells = [
        [
            row.label,
            *(number(bits, length_decimals) for bits in (row.ml_bits, row.ideal_bits)),
            *(number(bits, regret_decimals) for bits in (row.regret_bits, row.bound_bits, row.minimax_bits)),
            number(row.payload_bits),
            *([number(row.file_bytes)] if subject.symbols is None else []),
            number(row.bits_per_byte if subject.is_ranked_by_file else row.bits_per_symbol, 3),
            "yes" if row.within_bound else "NO",
        ]
        for row in rows
    ]
    is_given = subject.given is not None
    names = ("bound", "log C") if is_given else (findings.bound_name(rows), findings.penalty_name(rows))
    rate = "bits/byte" if subject.is_ranked_by_file else f"ideal/{subject.noun}"
    sizes = ["file bytes", rate] if subject.symbols is None else [rate]
    headings = ["model", "best fit", "ideal", "regret", *names, "payload", *sizes, "holds"]
    notes = [_KEY_GIVEN if is_given else _KEY.format(*map(_MEANINGS.get, names)), *_notes(rows, is_given)]
    shortest = rows.index(findings.by_length(rows, subject)[0])
    return Table("Code lengths, in bits", headings, cells, notes, marked_rows=[shortest])


def particulars(rows: Sequence[Row]) -> Iterator[Element]:
    for guarantee, labels in _grouped((_guarantee(row), row.label) for row in rows).items():
        yield Answer(f"Checked for {', '.join(labels)}", guarantee)
    yield from _shares(rows)
    yield from _candidates(rows)
    yield from _members(rows)
    yield from _signal_orders(rows)
    yield from _approximations(rows)


def _guarantee(row: Row) -> str:
    text = f"{row.guarantee[:1].upper()}{row.guarantee[1:]}."
    if row.bound_bits is not None and row.payload_bits is not None and row.blocks:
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


def _notes(rows: Sequence[Row], is_given: bool) -> Iterator[str]:
    for row in rows:
        if (order := row.details.get("reference_order")) is not None:
            yield f"The best fit of {row.label} is that of the Markov source at MDL's order {order}, which it may beat."
        if is_given and "candidates" in row.details:
            yield f"The length of {row.label} includes the bits that name its choice."
        elif "uniform_bits" in row.details and row.alphabet != "symbols" and (row.order or 0) > _highest_in_a_file(row):
            yield f"The code of {row.label} was written only for this report; a file cannot name so high an order."
    alphabets = ((row.alphabet, row.label) for row in rows if row.alphabet in ("bits", "used"))
    for alphabet, labels in _grouped((str(name), label) for name, label in alphabets).items():
        naming = "its new values count in the ideal length" if is_given else "it count as framing"
        yield f"Alphabet '{alphabet}': {', '.join(labels)}." + f" The bits that name {naming}." * (alphabet == "used")
    if split := _grouped((plural(row.blocks, "block"), row.label) for row in rows if row.blocks > 1):
        counts = "; ".join(f"{blocks} for {', '.join(labels)}" for blocks, labels in split.items())
        yield f"Figures add up over blocks, each of which learns afresh: {counts}."


def _highest_in_a_file(row: Row) -> int:
    return Code(row.model, 0, largest_alphabet(row.alphabet)).highest_order


def _shares(rows: Sequence[Row]) -> Iterator[Table]:
    for row in (row for row in rows if "shares" in row.details):
        cells = [
            [
                share["kind"],
                number(share["bytes"] or None),
                number(share["file_bytes"]),
                number(8 * share["file_bytes"] / share["bytes"] if share["bytes"] else None, 3),
                f"{share['file_bytes'] / row.file_bytes:.1%}",
            ]
            for share in row.details["shares"]
        ]
        headings = "kind", "input bytes", "file bytes", "bits/byte", "of the file"
        yield Table(f"Where the bytes of {row.label} went", headings, cells)


def _candidates(rows: Sequence[Row]) -> Iterator[Table]:
    if row := findings.selecting_row(rows):
        ranking = findings.candidate_scores(row.details)[:_SHOWN_CANDIDATES]
        cells = [[each.label, number(each.bits, 1), number(each.bits - ranking[0].bits, 1)] for each in ranking]
        notes = ["A code on the alphabet 'used' includes the bits that name it."] * (row.alphabet in (None, "used"))
        yield Table(f"The best candidates of {row.model}", ("code", "bits", "behind"), cells, notes, marked_rows=[0])


def _members(rows: Sequence[Row]) -> Iterator[Table]:
    for row in rows:
        if members := row.details.get("member_bits"):
            names = row.details.get("member_names", ())
            cells = [
                [names[at] if names else str(at), number(bits, 1), number(row.ideal_bits - bits, 1)]
                for at, bits in enumerate(members)
            ]
            headings = "member", "bits", "the mixture's regret"
            yield Table(f"The members of the mixture {row.label}{'' if names else ', from 0'}", headings, cells)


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
            "least-squares fit plus (k + 2)/2 log n. Neither is a bound."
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
