"""A Q-network is an encoder, which turns observations into features, and a head."""

from deeprl.networks.convolutional import CompactCNN, NatureCNN
from deeprl.networks.encoder import Encoder
from deeprl.networks.features import RBF, Fourier, FunctionFeatures, OneHot, Polynomial, TileCoding
from deeprl.networks.heads import DuelingHead, LinearHead
from deeprl.networks.mlp import MLP
from deeprl.networks.q_network import QNetwork

__all__ = [
    "MLP",
    "RBF",
    "CompactCNN",
    "DuelingHead",
    "Encoder",
    "Fourier",
    "FunctionFeatures",
    "LinearHead",
    "NatureCNN",
    "OneHot",
    "Polynomial",
    "QNetwork",
    "TileCoding",
]
