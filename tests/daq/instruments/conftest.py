from tests.daq.standins.fixtures import daq, impatient, serve

__all__ = ["daq", "impatient", "serve"]
