"""The torch modules: the encoder, the parser and its heads. They know no Doc."""

from ..process import prepare_process

prepare_process()
