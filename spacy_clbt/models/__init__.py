"""Torch modules, their registered Thinc architectures, and the feature cache."""

from ..process import prepare_process

prepare_process()
