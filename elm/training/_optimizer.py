"""Adam in the eigenbasis of each matrix's gradients (one-sided SOAP; Vyas et al., 2024)."""

from dataclasses import dataclass

import torch
from torch import Tensor

FIRST, SECOND = 0.9, 0.99
REFRESH = 50


@dataclass
class Moments:
    """The optimizer's state for one weight. A matrix is rotated on its shorter side; other weights get plain Adam."""

    mean: Tensor
    square: Tensor
    covariance: Tensor | None = None
    basis: Tensor | None = None

    @classmethod
    def of(cls, weight: Tensor, *, rotate: bool) -> "Moments":
        shape = _tall(weight).shape
        covariance = weight.new_zeros(shape[1], shape[1]) if rotate else None
        return cls(weight.new_zeros(shape), weight.new_zeros(shape), covariance)

    @torch.no_grad()
    def update(self, weight: Tensor, gradient: Tensor, rate: float, step: int, *, is_half: bool) -> None:
        gradient = _tall(gradient)

        def product(left: Tensor, right: Tensor) -> Tensor:
            return (left.bfloat16() @ right.bfloat16()).float() if is_half else left @ right

        if self.covariance is not None and (step % 4 == 0 or step < REFRESH):
            self.covariance.mul_(0.97).add_(product(gradient.T, gradient))
            if self.basis is None or step % REFRESH == 0 or step in (4, 12):
                self._rotate(self.covariance)
        if self.basis is not None:
            gradient = product(gradient, self.basis)
        self.mean.lerp_(gradient, 1 - FIRST)
        self.square.mul_(SECOND).addcmul_(gradient, gradient, value=1 - SECOND)
        change = self.mean / self.square.sqrt().add_(1e-9)
        scale = rate * (1 - SECOND**step) ** 0.5 / (1 - FIRST**step)
        _tall(weight).sub_(change if self.basis is None else product(change, self.basis.T), alpha=scale)

    def _rotate(self, covariance: Tensor) -> None:
        basis = torch.linalg.eigh(covariance.double() + 1e-20 * torch.eye(len(covariance)).to(covariance))[1].float()
        if self.basis is not None:
            turn = self.basis.T @ basis
            self.mean, self.square = self.mean @ turn, self.square @ turn.square()
        self.basis = basis


def _tall(weight: Tensor) -> Tensor:
    return weight.T if weight.dim() == 2 and weight.shape[0] < weight.shape[1] else weight
