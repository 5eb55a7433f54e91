"""Pure arithmetic: faithfulness, the verdict between arms, calibration and utility."""

from metaprompts.metrics.analysis import Analysis, Arm, Comparison, Recommendation
from metaprompts.metrics.analysis import analyse as analyse  # internal: it takes a private record
from metaprompts.metrics.breakdown import Group, breakdown
from metaprompts.metrics.calibration import (
    abstention_threshold,
    auroc,
    brier,
    ece,
    recalibrate,
    reliability,
    smooth_ece,
    utility_curve,
    utility_tax,
)
from metaprompts.metrics.faithfulness import bin_weights, cmfg, cmfg_star, constant_baseline, lift, mfg, spearman
from metaprompts.metrics.guards import Guard
from metaprompts.metrics.summary import Summary, summarize
from metaprompts.metrics.trust import Calibration, calibrate, phrase_table

__all__ = [
    "Analysis",
    "Arm",
    "Calibration",
    "Comparison",
    "Group",
    "Guard",
    "Recommendation",
    "Summary",
    "abstention_threshold",
    "auroc",
    "bin_weights",
    "breakdown",
    "brier",
    "calibrate",
    "cmfg",
    "cmfg_star",
    "constant_baseline",
    "ece",
    "lift",
    "mfg",
    "phrase_table",
    "recalibrate",
    "reliability",
    "smooth_ece",
    "spearman",
    "summarize",
    "utility_curve",
    "utility_tax",
]
