"""Random-shift augmentation (Kostrikov et al. 2021): learn from slightly moved images."""

import torch

from deeprl import UserError
from deeprl.learners import Addon
from deeprl.parts import Draws
from deeprl.spaces.observations import image_axes, is_image


class Shift(Addon):
    """Moves each image by up to `pixels` each way, and repeats its edge to fill the gap."""

    recordable = True

    def __init__(self, observation_space, seed: int, pixels: int = 4):
        super().__init__()
        if not is_image(observation_space):
            raise UserError(f"only images can be shifted, not {observation_space}.")
        self.axes, self.pixels = image_axes(observation_space.shape), pixels
        self.draws = Draws(seed)

    def on_batch(self, batch):
        observation, next_observation = map(self.shift, (batch.observation, batch.next_observation))
        return batch._replace(observation=observation, next_observation=next_observation)

    def shift(self, images):
        rows = torch.arange(len(images), device=images.device).unsqueeze(1)
        for axis in self.axes:
            lines = images.movedim(axis + 1, 1)  # the first axis counts the samples
            choices = rows.new_full((), 2 * self.pixels + 1)
            self.offsets = self.draws.below(choices, len(rows)).unsqueeze(1) - self.pixels
            places = torch.arange(lines.shape[1], device=rows.device) + self.offsets
            images = lines[rows, places.clamp(0, lines.shape[1] - 1)].movedim(1, axis + 1)
        return images

    def metrics(self):
        return {"shift": self.offsets.abs().float().mean()} if hasattr(self, "offsets") else {}
