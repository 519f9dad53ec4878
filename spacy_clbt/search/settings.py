"""The `[search]` section of a config."""

from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator
from spacy import registry
from thinc.api import Config

from ..errors import ClbtError

_UNSET = {"pipeline": None}


class Encoder(BaseModel, extra="forbid", frozen=True):
    """A frozen candidate: a Hugging Face model, or the encoder of a pipeline."""

    name: str | None = None
    pipeline: str | None = None
    # Default: the model's last layer, or those that the pipeline reads.
    layers: list[int] | None = None
    # Whether the pipeline's CLBT map is applied.
    map: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.name is None) == (self.pipeline is None):
            raise ValueError("give either `name` or `pipeline`")
        if self.map and (self.name or self.layers):
            raise ValueError("a map comes from a `pipeline`, and fits only its layers")
        return self


class Settings(BaseModel, extra="forbid", frozen=True):
    steps: int = Field(30, ge=1)
    metric: Literal["ELAS", "LF1", "LAS"] = "ELAS"

    # The controller, as the ACE authors' code sets it. The paper calls the discount gamma.
    discount: float = Field(0.5, gt=0, le=1)
    learn_rate: float = Field(0.1, ge=0)
    momentum: float = Field(0.9, ge=0, lt=1)

    # A mask's time is the seconds that its sources take for 1,000 words. Each second costs `price`
    # points of score, and a mask that takes more than `budget` is not chosen.
    price: float = Field(0.0, ge=0)
    budget: float | None = Field(None, gt=0)

    # The first step starts from nothing, so it trains this many times as long as the others.
    first_step: float = Field(1.0, gt=0)
    # What a constant learning rate is multiplied by when an evaluation shows no gain.
    decay: float = Field(1.0, gt=0, le=1)
    # A larger treebank is searched on a sample of this size, and the winner then trains on it all.
    sentences: int | None = Field(None, ge=1)
    final_epochs: float = Field(4.0, gt=0)

    encoders: dict[str, Encoder] = {}


def read_settings(config: Config) -> Settings:
    section = registry.resolve({"search": config.interpolate().get("search", {})})["search"]
    if isinstance(encoders := section.get("encoders"), dict):
        # A candidate is left out if it is null, or names only a path that was not given.
        section["encoders"] = {k: e for k, e in encoders.items() if e not in (None, _UNSET)}
    try:
        return Settings(**section)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ClbtError(f"The config's [search] section is wrong: {'; '.join(problems)}.") from None
