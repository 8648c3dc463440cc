from intently.process.threads import give_way
from intently_models.arrays import Floats
from intently_models.packing import Packing, SupportLayout
from intently_models.runtime.backend import Backend, EncoderOutput, MatcherInput


class YieldingBackend:
    """Before each pass of a network, bulk work and long texts give way to short queries."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def encode(self, texts: Packing) -> EncoderOutput:
        give_way()
        return self._backend.encode(texts)

    def encode_for_matcher(self, texts: Packing) -> Floats:
        give_way()
        return self._backend.encode_for_matcher(texts)

    def match(self, inputs: MatcherInput, layout: SupportLayout) -> Floats:
        give_way()
        return self._backend.match(inputs, layout)
