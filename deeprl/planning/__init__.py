"""Finite Markov decision processes, and solving them from their model."""

from deeprl.planning.arrays import mdp_from_arrays
from deeprl.planning.evaluation import policy_evaluation
from deeprl.planning.iteration import policy_iteration, value_iteration
from deeprl.planning.mdp import MDP
from deeprl.planning.solution import Solution
from deeprl.planning.sources import mdp_from_env, mdp_from_functions, mdp_from_table
from deeprl.planning.yaml_files import read_mdp

__all__ = [
    "MDP",
    "Solution",
    "mdp_from_arrays",
    "mdp_from_env",
    "mdp_from_functions",
    "mdp_from_table",
    "policy_evaluation",
    "policy_iteration",
    "read_mdp",
    "value_iteration",
]
