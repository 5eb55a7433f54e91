"""`optimize` and `generate`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from metaprompts.api.measuring import Models, as_list
from metaprompts.api.result import Result
from metaprompts.datasets import Source, load_questions
from metaprompts.evaluation.checks import CheckSpec
from metaprompts.evaluation.grid import set_up
from metaprompts.evaluation.session import Options, Session
from metaprompts.files import write_text
from metaprompts.metrics import Comparison, analyse
from metaprompts.metrics.verdict import Verdict
from metaprompts.models import Model
from metaprompts.prompts import Prompt, PromptSpec
from metaprompts.prompts.cards import make_card, write_card
from metaprompts.records import Mode
from metaprompts.search.effort import EffortName
from metaprompts.search.generation import MAX_CHARS, Generation, save_templates
from metaprompts.search.optimization import OPTIMIZED, Optimization
from metaprompts.search.searching import Optimizer
from metaprompts.sync import run_sync

_ON_A_CARD = (
    *("cmfg", "cmfg_star", "constant_baseline", "lift", "spearman", "decisiveness_when_sure"),
    *("accuracy", "scored", "punted", "failed"),
)


@dataclass(frozen=True, repr=False)
class Optimized(Result):
    """The chosen prompt, and how it did on the held-out questions."""

    @property
    def system(self) -> str:
        """The whole system message that was measured: your own text, then the block."""
        return self.arms[self.comparisons[0].arm].run.system

    @property
    def prompt(self) -> Prompt:
        """The block alone."""
        return Prompt(self.analysis.experiment.search["block"], name=OPTIMIZED)

    @property
    def verdict(self) -> Verdict:
        """On the model where it is least favourable."""
        return self._worst.verdict

    @property
    def reason(self) -> str:
        return self._worst.reason if len(self._own) == 1 else f"On {self._worst.model}: {self._worst.reason}"

    @property
    def card(self) -> dict[str, Any]:
        experiment = self.analysis.experiment
        run = self.arms[self.comparisons[0].arm].run
        findings = {
            "verdict": self.verdict,
            "reason": self.reason,
            "created": experiment.created,
            "data": experiment.data,
            "judge": run.judge,
            "samples": run.samples,
            "seed": experiment.seed,
            "held_out": [self._held_out(comparison) for comparison in self._own],
            **{
                key: experiment.search[key]
                for key in ("splits", "effort", "optimizer", "examples_from_your_data", "block")
            },
        }
        return make_card(self.system, findings)

    def write_prompt(self, path: str | Path) -> None:
        """Write `system` byte for byte, whatever the verdict, with the card beside it."""
        write_text(path, self.system)
        write_card(Path(path), self.card)

    @property
    def _own(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.prompt == OPTIMIZED]

    @property
    def _worst(self) -> Comparison:
        return min(self._own, key=lambda comparison: ("worse", "inconclusive", "better").index(comparison.verdict))

    def _held_out(self, comparison: Comparison) -> dict[str, Any]:
        before, after = self.arms[comparison.baseline_arm], self.arms[comparison.arm]
        return {
            **{key: getattr(comparison, key) for key in ("model", "verdict", "difference", "low", "high")},
            "settings": dict(after.run.settings),
            "before": {name: getattr(before.summary, name) for name in _ON_A_CARD},
            "after": {name: getattr(after.summary, name) for name in _ON_A_CARD},
        }


def optimize(
    questions: Source = None,
    *,
    model: Models = None,
    system: str | Path | None = None,
    prompts: Sequence[PromptSpec] = (),
    test: Source = None,
    effort: EffortName | None = None,
    optimizer: Optimizer = "gepa",
    reflector: str | Model | None = None,
    reflector_api_base: str | None = None,
    examples: bool = True,
    max_chars: int = MAX_CHARS,
    samples: int = 10,
    mode: Mode | None = None,
    checks: Iterable[CheckSpec] = (),
    tolerance: float = 0.05,
    columns: Mapping[str, str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Optimized:
    """Search for a block to add to `system`, and check it on held-out questions.

    The search starts from `prompts`, or from the library. With several models, the block must serve the worst.
    """
    with Session(as_list(model), **options) as session:
        setup = set_up(
            session,
            questions,
            system=system,
            samples=samples,
            checks=checks,
            columns=columns,
            limit=limit,
            seed=seed,
            tolerance=tolerance,
        )
        optimization = Optimization(
            setup=setup,
            test=() if test is None else load_questions(test, columns=columns),
            effort=effort,
            optimizer=optimizer,
            seeds=[prompts] if isinstance(prompts, str | Path | Prompt) else prompts,
            reflector=reflector,
            reflector_api_base=reflector_api_base,
            examples=examples,
            max_chars=max_chars,
            mode=mode,
        )
        return Optimized(analyse(run_sync(optimization.run())))


def generate(
    count: int = 6,
    *,
    model: str | Model | None = None,
    strategies: Sequence[str] = (),
    app: str | None = None,
    audience: str | None = None,
    language: str | None = None,
    max_chars: int = MAX_CHARS,
    out: str | Path | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> list[Prompt]:
    """Have a model write up to `count` untested system prompts. With `out`, save them as templates in that folder."""
    with Session([model], **options) as session:
        generation = Generation(
            session=session,
            count=count,
            strategies=[strategies] if isinstance(strategies, str) else strategies,
            app=app,
            audience=audience,
            language=language,
            max_chars=max_chars,
            seed=seed,
        )
        prompts = run_sync(generation.run())
    return save_templates(prompts, Path(out)) if out else prompts
