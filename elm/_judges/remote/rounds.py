"""Settles a question that has more options than a server takes: heats first, then a final among their winners."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from elm._judges.remote.wording import Ballot

HEAT_CHARACTERS = 24_000
"""Of options in one question, since servers limit tokens as well as options."""

Odds = list[float]
Ask = Callable[[Sequence[Ballot]], Sequence[Odds]]


def settle(ballots: Sequence[Ballot], ask: Ask, most: int) -> list[Odds]:
    """Return probabilities over all of each ballot's options, asking about at most `most` (3 or more) at a time.

    Every option is put to the judge, always beside the declining one. Each round is one call of `ask`.
    """
    if not ballots:
        return []
    heats = [_heats(ballot, most) for ballot in ballots]
    answers = iter(ask([_among(ballot, heat) for ballot, own in zip(ballots, heats, strict=True) for heat in own]))
    results = [[next(answers) for _ in own] for own in heats]
    finals = [
        _among(ballot, [heat[_winner(odds)] for heat, odds in zip(own, result, strict=True)])
        for ballot, own, result in zip(ballots, heats, results, strict=True)
        if len(own) > 1
    ]
    verdicts = iter(settle(finals, ask, most))
    return [_joined(result, next(verdicts)) if len(result) > 1 else result[0] for result in results]


def _heats(ballot: Ballot, most: int) -> list[list[int]]:
    """Share out the options that do not decline. A heat takes at least two, so that every round shrinks the field."""
    count = len(ballot.options) - 1
    even = math.ceil(count / math.ceil(count / (most - 1)))
    heats: list[list[int]] = [[]]
    characters = 0
    for index, (name, about) in enumerate(ballot.options[:-1]):
        characters += len(name) + len(about)
        if len(heats[-1]) > 1 and (len(heats[-1]) >= even or characters > HEAT_CHARACTERS):
            heats.append([])
            characters = len(name) + len(about)
        heats[-1].append(index)
    return heats


def _among(ballot: Ballot, indices: Sequence[int]) -> Ballot:
    return replace(ballot, options=tuple(ballot.options[index] for index in (*indices, -1)))


def _winner(odds: Odds) -> int:
    return odds.index(max(odds[:-1]))


def _joined(heats: Sequence[Odds], final: Odds) -> Odds:
    """Weigh each loser against its heat's winner, or against declining where that led: it may have won by default."""
    weights = [
        share if index == winner else share * probability / max(odds)
        for odds, winner, share in zip(heats, map(_winner, heats), final, strict=False)
        for index, probability in enumerate(odds[:-1])
    ] + final[-1:]
    total = sum(weights)
    return [weight / total for weight in weights]
