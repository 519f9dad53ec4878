"""The `[search]` section of a config."""

from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator
from spacy import registry
from thinc.api import Config

from ..core.encoder_io import published_config
from ..errors import ClbtError


class Encoder(BaseModel, extra="forbid", frozen=True):
    """A Hugging Face model, or the encoder of a pipeline. It is frozen during the search."""

    name: str | None = None
    pipeline: str | None = None
    # Default: the model's last layer, or those that the pipeline reads.
    layers: list[int] | None = None
    # Whether the pipeline's CLBT map is applied.
    map: bool = False
    # So many of a model's top layers first learn from the treebank. That needs a `start`.
    tune: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.name is None) == (self.pipeline is None):
            raise ValueError("give either `name` or `pipeline`")
        if self.map and (self.name or self.layers):
            raise ValueError("a map comes from a `pipeline`, and fits only its layers")
        if self.tune and self.pipeline:
            raise ValueError("only a model that is given by `name` is tuned")
        return self

    def published_layers(self) -> list[int]:
        """Those to read of a model that is given by `name`."""
        return self.layers or [published_config(str(self.name)).num_hidden_layers]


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
    # Each source costs so many points too, as a gain below the noise is no reason to keep one.
    source_price: float = Field(0.0, ge=0)

    # A pipeline that has been adapted to the treebank. Every step then starts from its parser.
    start: str | None = None
    # A candidate is tuned for so many updates, or for one epoch if that is more.
    tuning_updates: int = Field(320, ge=1)
    # Whether a model that hardly knows the treebank's script is left out.
    skip_unreadable: bool = False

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
        section["encoders"] = {key: own for key, own in encoders.items() if not _is_unset(own)}
    try:
        return Settings(**section)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ClbtError(f"The config's [search] section is wrong: {'; '.join(problems)}.") from None


def _is_unset(encoder: object) -> bool:
    """A candidate is left out if it is null, or if its model or its pipeline is."""
    if not isinstance(encoder, dict):
        return encoder is None
    given = [encoder[key] for key in ("name", "pipeline") if key in encoder]
    return bool(given) and not any(given)
