"""A Q-network is an encoder, which turns observations into features, and a head."""

from deeprl.networks.convolutional import CompactCNN, ImpalaCNN, NatureCNN
from deeprl.networks.distributional import CategoricalHead, ImplicitQuantileHead, QuantileHead
from deeprl.networks.encoder import Encoder
from deeprl.networks.features import RBF, Fourier, FunctionFeatures, OneHot, Polynomial, TileCoding
from deeprl.networks.heads import DuelingHead, LinearHead
from deeprl.networks.mixed import Mixed
from deeprl.networks.mlp import MLP
from deeprl.networks.noisy import NoisyLinear
from deeprl.networks.q_network import QNetwork

__all__ = [
    "MLP",
    "RBF",
    "CategoricalHead",
    "CompactCNN",
    "DuelingHead",
    "Encoder",
    "Fourier",
    "FunctionFeatures",
    "ImpalaCNN",
    "ImplicitQuantileHead",
    "LinearHead",
    "Mixed",
    "NatureCNN",
    "NoisyLinear",
    "OneHot",
    "Polynomial",
    "QNetwork",
    "QuantileHead",
    "TileCoding",
]
