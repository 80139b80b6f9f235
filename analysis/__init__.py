"""Methods on arrays of shape (channels, samples), and the workflows that apply them to captures."""

import lazy_loader

# The names are listed in __init__.pyi; each is imported at its first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
