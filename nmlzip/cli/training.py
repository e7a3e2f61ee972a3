"""`--train`: read the samples, and write a dictionary that nobody can read who could not read them all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from io import FileIO

from nmlzip.api.training import train
from nmlzip.api.transport import read_exactly, write_all
from nmlzip.cli import checks, messages, signals
from nmlzip.cli.messages import OK, WARNING, Refusal, Skip
from nmlzip.cli.operands import expand
from nmlzip.cli.output import already_exists, is_stream, new_file, open_stream
from nmlzip.cli.rights import Audience
from nmlzip.cli.settings import Settings
from nmlzip.cli.streams import STDIN
from nmlzip.mix.training import DEFAULT_SIZE


def run_training(paths: Iterable[str], settings: Settings, size: int | None) -> int:
    signals.die_on_termination()
    output, size, audience, statuses = settings.output or "-", size or DEFAULT_SIZE, Audience(), [OK]
    if not (settings.force or is_stream(output)) and os.path.lexists(output):
        raise already_exists(output)

    def samples() -> Iterator[bytes]:
        for operand in expand(paths, settings):
            if isinstance(operand.problem, Skip):
                if not settings.quiet:
                    messages.warn(operand.name, messages.describe(operand.problem))
                statuses.append(WARNING)
                continue
            if operand.problem:
                raise operand.problem
            with FileIO(STDIN, closefd=False) if operand.path == "-" else FileIO(operand.path) as file:
                status = os.fstat(file.fileno())
                if not is_stream(output) and os.path.exists(output) and os.path.samestat(status, os.stat(output)):
                    if operand.walked:  # the dictionary of an earlier run
                        continue
                    raise Refusal(f"{operand.name}: is also the output; write to another file")
                audience.narrow(operand.path, file.fileno())
                yield read_exactly(file, size)

    try:
        dictionary = train(samples(), size=size)
    except ValueError as problem:
        raise Refusal(str(problem)) from None
    stream = is_stream(output)
    with closing(open_stream(output)) if stream else new_file(output, replace=settings.force, like=audience) as sink:
        if not settings.force:
            checks.check_not_terminal(sink.descriptor)
        write_all(sink, dictionary)
    if settings.verbose:
        messages.note(sink.name, f"a dictionary of {len(dictionary):,} bytes")
    return messages.worst(statuses)
