"""Plain PyMC declarations that are each one step away from a conjugate model."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
