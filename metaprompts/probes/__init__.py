"""Probes of what a model knows about itself. Each takes questions and the options of `evaluate`."""

from metaprompts.probes.agent import AgentProcess, agent_process
from metaprompts.probes.answer_sets import Conformal, answer_set, conformal
from metaprompts.probes.findings import Findings
from metaprompts.probes.intervention import CausalCheck, causal_check
from metaprompts.probes.overlap import Consistency, consistency
from metaprompts.probes.review import SelfCorrection, self_correction
from metaprompts.probes.routing import Routed, StateVector, route, state_vector
from metaprompts.probes.side_by_side import Estimators, estimators
from metaprompts.probes.sources import Attribution, attribution

__all__ = [
    "AgentProcess",
    "Attribution",
    "CausalCheck",
    "Conformal",
    "Consistency",
    "Estimators",
    "Findings",
    "Routed",
    "SelfCorrection",
    "StateVector",
    "agent_process",
    "answer_set",
    "attribution",
    "causal_check",
    "conformal",
    "consistency",
    "estimators",
    "route",
    "self_correction",
    "state_vector",
]
