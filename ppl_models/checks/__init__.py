"""Judge a model or a set of draws against an exact answer, knowing no family and no sampler."""

import lazy_loader

# Only the density check needs PyMC, so each name loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
