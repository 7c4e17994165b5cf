"""`elm calibrate`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from elm import ElmError
from elm._calibration import Bound, Trial, calibrated, is_answered, nearest_claims, tried_rows, unseen_rows
from elm._cli._options import Engine, make_judge, with_engine
from elm._policy import Policy, read_policy


@with_engine
def calibrate(
    rows: Annotated[Path, typer.Argument(help="Labelled rows, as `elm serve --record` writes them.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The policy to write. Its other settings are kept.")],
    precision: Annotated[float, typer.Option(min=0.5, max=0.9999, help="The share of calls to get right.")] = 0.98,
    certainty: Annotated[float, typer.Option(min=0.5, max=0.9999, help="The level of the confidence bound.")] = 0.95,
    *,
    engine: Engine,
) -> None:
    """Find the threshold at which each tool's calls reach a precision, and write a policy."""
    from rich.console import Console
    from rich.progress import track

    from elm.bench._files import write_text

    if engine.generator_url:
        raise ElmError("A generator gives no confidence, so there is nothing of it to calibrate")
    if not out.parent.is_dir():
        raise ElmError(f"{out}: there is no folder {out.parent}")
    judge, bound, before = make_judge(engine), Bound(precision, certainty), read_policy(out if out.exists() else None)
    unseen, trained, repeats = unseen_rows(rows, judge)
    if not unseen:
        raise ElmError(f"{rows} has no rows{' that the model was not trained on; record more' * bool(trained)}")
    typer.echo(f"{len(unseen)} rows. Left out: {trained} that the model was trained on, and {repeats} repeats.")
    console = Console(stderr=True)
    shown = track(unseen, "Deciding", console=console, transient=True, disable=not console.is_terminal)
    trials = tried_rows(rows, shown, judge, before)
    policy = calibrated(before, trials, bound, judge)
    write_text(out.resolve(), json.dumps(asdict(policy), indent=2, ensure_ascii=False) + "\n")
    typer.echo("\n".join(_report(policy, trials, bound)))
    if not any(is_answered(trial, policy) for trial in trials):
        for claim in nearest_claims(before, trials, bound, judge):
            typer.echo(f"These rows can show --precision {claim.precision:g} --certainty {claim.certainty:g}")
    typer.echo(f"Wrote {out}. Use it with --policy {out}{f' --model {engine.model}' * bool(engine.model)}")


def _report(policy: Policy, trials: Sequence[Trial], bound: Bound) -> list[str]:
    tried = {name: settings for name, settings in policy.tools.items() if "evidence" in settings}
    width = max(map(len, ["tool", *tried]))
    lines = [f"{'tool':{width}}  needed  calls  right  threshold"]
    for name, settings in tried.items():
        evidence, needed = settings["evidence"], sum(name in trial.wanted for trial in trials)
        if "threshold" in settings:
            verdict = f"{settings['threshold']:.4f}{' (shared)' * (evidence['bound'] == 'shared')}"
        elif settings.get("off"):
            verdict = "off, as you set it"
        else:
            is_wrong = bound.is_refuted(evidence["calls"], evidence["calls"] - evidence["right"])
            verdict = f"off: too {'many wrong' if is_wrong else 'few calls'}"
        lines.append(f"{name:{width}}  {needed:6}  {evidence['calls']:5}  {evidence['right']:5}  {verdict}")
    answered = [trial for trial in trials if is_answered(trial, policy)]
    needed, right = sum(bool(trial.wanted) for trial in trials), sum(trial.is_right for trial in answered)
    lines.append(
        f"ELM would answer {len(answered)} of these {len(trials)} requests ({len(answered) / len(trials):.0%})."
    )
    if answered:
        share = f"{right / len(answered):.1%} of its answers, and {right / max(needed, 1):.0%} of the {needed}"
        lines.append(f"{right} would be right: {share} requests that needed a call.")
    if any("threshold" not in settings and not settings.get("off") for settings in tried.values()):
        claim = f"{bound.precision * 100:g}% precision with {bound.certainty * 100:g}% certainty"
        lines.append(f"Showing {claim} takes {bound.fewest} calls with none wrong, and more if any is.")
    return lines
