"""Public mode: a studio for each visitor, on the owner's models and within the owner's limits."""

from graph.public.house import House
from graph.public.studio import VisitorStudio

__all__ = ["House", "VisitorStudio"]
