"""The contents of summary.json."""

import platform
from typing import Any

import ale_py
import gymnasium
import numpy as np
import torch

import deeprl
from deeprl.config.settings import Settings
from deeprl.reports.scores import Evaluation


def summarize(settings: Settings, steps: int, seconds: float, final: Evaluation) -> dict[str, Any]:
    libraries = deeprl, torch, gymnasium, ale_py, np
    return {
        "algo": settings.algo["name"],
        "env": settings.env.id,
        "eval_env": settings.for_evaluation().env.id,
        "seed": settings.seed,
        "steps": steps,
        "train_seconds": seconds,
        "eval_return_mean": final.mean,
        "eval_return_std": final.std,
        "eval_episodes": len(final.returns),
        "eval_episodes_capped": final.capped,
        "eval_returns": final.returns,
        "eval_info": final.info,
        "device": settings.device,
        "precision": settings.precision,
        "threads": settings.threads,
        "versions": {"python": platform.python_version()}
        | {library.__name__: str(library.__version__) for library in libraries},
    }
