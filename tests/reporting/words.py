"""Find a report's answers."""

from nmlzip.rendering.document import Answer


def answer(report, word):
    (found,) = (part.text for part in report.section().parts if isinstance(part, Answer) and word in part.question)
    return found
