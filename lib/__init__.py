"""The models, data handling and statistics that the riskbook notebooks import."""

__version__ = "0.3.0.dev0"
