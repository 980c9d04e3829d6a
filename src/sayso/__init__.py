"""Never take an agent's say-so. The names in `__all__` are the whole public interface."""

from sayso.version import __version__

__all__ = ["__version__"]
