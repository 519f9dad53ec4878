"""The `clbt_projector` component."""

from collections.abc import Iterable, Mapping

import safetensors.torch
import torch
from spacy import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import get_torch_default_device, torch2xp, xp2torch
from torch import Tensor

from ...core.sources import from_encoder
from ...errors import ClbtError
from ..doc.handover import vectors_of
from ..folders import find_encoder
from .batched import Examples
from .serialization import StoredAsFiles


class Projector(StoredAsFiles, Pipe):
    """Maps the vectors of the component `upstream` into the source language's space: x ↦ Wx.

    It replaces them in place, so a pipeline runs without the map when this component is disabled.
    """

    FORMAT = 1

    def __init__(self, name: str, upstream: str) -> None:
        self.name, self.upstream = name, upstream
        self.weight: Tensor | None = None  # [source width, target width]

    def initialize(
        self, get_examples: Examples, *, nlp: Language | None = None, pipeline: str | None = None
    ) -> None:
        """With `pipeline`, take the map of that transferred pipeline."""
        if pipeline:
            if (folder := find_encoder(pipeline, self.upstream).projector) is None:
                raise ClbtError(f"{pipeline} has no map. Only `clbt transfer` writes one.")
            self.from_disk(folder)

    def set_map(self, weight: Tensor) -> None:
        weight = torch.as_tensor(weight)
        if weight.dim() != 2 or not weight.isfinite().all():
            raise ClbtError("A map must be a matrix of finite numbers.")
        self.weight = weight.detach().to(get_torch_default_device(), torch.float32).contiguous()

    def __call__(self, doc: Doc) -> Doc:
        vectors, stock = vectors_of(doc), doc._.trf_data if Doc.has_extension("trf_data") else None
        if stock is None or self.upstream in vectors:
            vectors[self.upstream] = self.apply(from_encoder(vectors, self.upstream))
        elif "last_hidden_state" in stock.model_output:
            states = xp2torch(stock.model_output["last_hidden_state"])
            stock.model_output["last_hidden_state"] = torch2xp(self.apply(states))
        return doc

    def update(self, examples: Iterable[Example], **settings: object) -> None:
        """In training, too, the listeners read mapped vectors. The map itself stays as it is."""
        for example in examples:
            self(example.predicted)

    def dump_files(self) -> dict[str, bytes]:
        if self.weight is None:
            return {}
        return {"map.safetensors": safetensors.torch.save({"weight": self.weight})}

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        self.set_map(safetensors.torch.load(files["map.safetensors"])["weight"])

    @property
    def map(self) -> Tensor:
        if self.weight is None:
            raise ClbtError(f"{self.name} has no map. Make one with `clbt transfer`, or set_map().")
        return self.weight

    def apply(self, vectors: Tensor) -> Tensor:
        if vectors.shape[-1] != self.map.shape[1]:
            raise ClbtError(
                f"{self.name} maps vectors of width {self.map.shape[1]}, "
                f"but {self.upstream} gives width {vectors.shape[-1]}."
            )
        return vectors @ self.map.to(vectors.device).T


def projectors_of(nlp: Language) -> list[Projector]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, Projector)]
