"""Where the weights that come with kws are."""

from pathlib import Path

SHIPPED = Path(__file__).parent / "models"
