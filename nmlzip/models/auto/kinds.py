from nmlzip.models.auto.coders import Mixed, Stretch


def group_by_kind(data: object, gaps: list[tuple[int, int]], members: object, found: object) -> list[Stretch]:
    return [Stretch(a, b, Mixed(0)) for a, b in gaps]
